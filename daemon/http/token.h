/* The bearer token, which one thread may replace while others use it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#define TOKEN_MAX_BYTES 1024

struct token {
    pthread_mutex_t lock;
    char text[TOKEN_MAX_BYTES + 1];
};

/* `length` is from 1 to TOKEN_MAX_BYTES. */
void token_set(struct token *, const char *text, size_t length);

/* Its time depends on the length of the guess alone. */
bool token_is(struct token *, const char *guess);

/* Whether the text holds a telling part of it, such as is left once a parser has decoded it as a
 * form, split it or cut it short. */
bool token_shows_in(struct token *, const char *text);
