#include "formats/text.h"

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
    /* Python's csv writes the first on Windows. */
    if (!text_take(text, "\r\r\n") && !text_take(text, "\r\n") && !text_is_empty(*text))
        text->at++;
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
