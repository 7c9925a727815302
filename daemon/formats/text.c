#include "formats/text.h"

#include <string.h>

#define DIGITS "0123456789"
#define SNIFF_BYTES 512

bool text_of_file(struct text *text, const struct blob *file, struct error *error)
{
    if (memchr(file->data, '\0', MIN(file->size, SNIFF_BYTES)))
        return fail(error, STATUS_INVALID,
                    "the file is binary, compressed or UTF-16; save text as plain UTF-8");
    *text = text_of_blob(file);
    text_take(text, "\xef\xbb\xbf");
    return true;
}

struct text text_take_line(struct text *text)
{
    struct text line = { text->at, text->at };
    while (line.end < text->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    text->at = line.end;
    text_take(text, "\r");
    text_take(text, "\n");
    return line;
}

bool text_take(struct text *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text_length(*text) < length || memcmp(text->at, prefix, length) != 0)
        return false;
    text->at += length;
    return true;
}

size_t text_skip(struct text *text, const char *characters)
{
    const char *start = text->at;
    while (text->at < text->end && *text->at && strchr(characters, *text->at))
        text->at++;
    return text->at - start;
}

struct text text_trimmed(struct text text)
{
    text_skip(&text, " \t");
    while (text.at < text.end && (text.end[-1] == ' ' || text.end[-1] == '\t'))
        text.end--;
    return text;
}

struct position text_position(struct text text, const char *at)
{
    for (size_t number = 1;; number++) {
        struct text line = text_take_line(&text);
        if (at <= line.end || at < text.at)
            return (struct position){ number, at - line.at + 1 };
    }
}

static const char *after_sign(const char *number)
{
    return number + (*number == '-' || *number == '+');
}

enum notation text_notation(const char *number)
{
    const char *at = after_sign(number);
    size_t digits = strspn(at, DIGITS);
    at += digits;
    if (digits && !*at)
        return DECIMAL_INTEGER;
    if (*at == '.') {
        size_t decimals = strspn(++at, DIGITS);
        digits += decimals;
        at += decimals;
    }
    if (digits && (*at == 'e' || *at == 'E')) {
        at = after_sign(at + 1);
        digits = strspn(at, DIGITS);
        at += digits;
    }
    return digits && !*at ? DECIMAL_REAL : NOT_DECIMAL;
}

bool text_check_line_ends(struct text text, struct error *error)
{
    return text_take_line(&text).end < text.end ||
           fail(error, STATUS_INVALID,
                "the text has no line end, as happens when `curl -d @file` removes them; "
                "send it with --data-binary or -F");
}
