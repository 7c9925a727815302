#include "http/token.h"

#include <string.h>

#include "base/macros.h"

#define TELLING_BYTES 8

void token_set(struct token *token, const char *text, size_t length)
{
    pthread_mutex_lock(&token->lock);
    *(char *)mempcpy(token->text, text, length) = '\0';
    pthread_mutex_unlock(&token->lock);
}

bool token_is(struct token *token, const char *guess)
{
    pthread_mutex_lock(&token->lock);
    size_t guess_length = strlen(guess), length = strlen(token->text);
    volatile size_t difference = guess_length ^ length;
    for (size_t i = 0; i < guess_length; i++)
        difference |= (unsigned char)(guess[i] ^ token->text[i % length]);
    pthread_mutex_unlock(&token->lock);
    return difference == 0;
}

static bool starts_alike(const char *text, const char *part, size_t length)
{
    size_t i = 0;
    while (i < length && (text[i] == part[i] || (text[i] == ' ' && part[i] == '+')))
        i++;
    return i == length;
}

bool token_shows_in(struct token *token, const char *text)
{
    bool shows = false;
    pthread_mutex_lock(&token->lock);
    size_t length = strlen(token->text);
    while (length > 1 && token->text[length - 1] == '=') /* base64's padding ends a name */
        length--;
    size_t telling = MIN(length, TELLING_BYTES);
    for (; *text && !shows; text++)
        for (size_t start = 0; start + telling <= length && !shows; start++)
            shows = starts_alike(text, token->text + start, telling);
    pthread_mutex_unlock(&token->lock);
    return shows;
}
