/* A stretch of a text file, which has no terminator and stays its blob's. */
#pragma once

#include <string.h>

#include "base/blob.h"

#define DIGITS "0123456789"

struct text {
    const char *at, *end;
};

static inline struct text text_of_blob(const struct blob *blob)
{
    return (struct text){ blob->data, (const char *)blob->data + blob->size };
}

static inline struct text text_of_string(const char *string)
{
    return (struct text){ string, string + strlen(string) };
}

/* All of a file but its byte-order mark. Refuses a binary one. */
bool text_of_file(struct text *, const struct blob *file, struct error *);

/* Takes the next line off the front, and returns it without its LF, CRLF or CR. */
struct text text_take_line(struct text *);

/* Takes `prefix` off the front, if it is there. */
bool text_take(struct text *, const char *prefix);

/* Takes any of `characters` off the front, and counts them. */
size_t text_skip(struct text *, const char *characters);

/* Blanks are tabs and spaces, with the no-break and zero-width ones that pasting leaves. */
void text_skip_blanks(struct text *);
struct text text_trimmed(struct text);

static inline size_t text_length(struct text text)
{
    return text.end - text.at;
}

static inline bool text_is_empty(struct text text)
{
    return text.at == text.end;
}

struct position {
    size_t line, column; /* from 1 */
};

struct position text_position(struct text, const char *at);

enum notation { NOT_DECIMAL, DECIMAL_INTEGER, DECIMAL_REAL };

/* How a number such as -12 or 1.5e3 is written. */
enum notation text_notation(const char *number);

/* For a file that came labelled as a form: refuses it if it has no line end. */
bool text_check_line_ends(struct text, struct error *);
