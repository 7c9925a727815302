#include "formats/text.h"

#include <stdio.h>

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
    if (text_take(text, "\r\r\n")) /* as Python's csv writes on Windows */
        return line;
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

/* The bytes of the blank that the text starts or ends with, or 0. */
static size_t blank_size(struct text text, bool at_end)
{
    static const char *const wide[] = { "\u00a0", "\u202f", "\u200b", "\ufeff" };
    uint8_t edge = text_is_empty(text) ? 0 : (uint8_t)(at_end ? text.end[-1] : *text.at);
    for (size_t i = 0; edge >= 0x80 && i < COUNT_OF(wide); i++) {
        size_t size = strlen(wide[i]);
        if (text_length(text) >= size && !memcmp(at_end ? text.end - size : text.at, wide[i], size))
            return size;
    }
    return edge == ' ' || edge == '\t';
}

void text_skip_blanks(struct text *text)
{
    for (size_t size; (size = blank_size(*text, false));)
        text->at += size;
}

struct text text_trimmed(struct text text)
{
    text_skip_blanks(&text);
    for (size_t size; (size = blank_size(text, true));)
        text.end -= size;
    return text;
}

struct text text_without_comment(struct text text)
{
    bool quoted = false;
    for (struct text before = { text.at, text.at }; before.end < text.end; before.end++) {
        quoted ^= *before.end == '"';
        if ((*before.end == '#' || *before.end == ';') && !quoted &&
            (text_is_empty(before) || blank_size(before, true)))
            return before;
    }
    return text;
}

struct text text_unquoted(struct text text)
{
    text = text_trimmed(text);
    bool is_quoted =
        text_length(text) > 1 && (*text.at == '"' || *text.at == '\'') && text.end[-1] == *text.at;
    return is_quoted ? text_trimmed((struct text){ text.at + 1, text.end - 1 }) : text;
}

struct character_name text_name_character(struct text text)
{
    struct character_name name = { "the end of the line" };
    if (text_is_empty(text) || *text.at == '\n' || *text.at == '\r')
        return name;
    unsigned lead = (uint8_t)*text.at, size = 1 + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    size = MIN(size, text_length(text));
    unsigned code = size > 1 ? lead & 0x7f >> size : lead;
    for (unsigned i = 1; i < size; i++)
        code = code << 6 | (text.at[i] & 0x3f);
    snprintf(name.text, sizeof name.text, "'%.*s' (U+%04X)", (int)size, text.at, code);
    return name;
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
