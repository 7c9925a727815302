#include "formats/setting_text.h"

#include <stdio.h>

struct text text_without_comment(struct text text)
{
    bool quoted = false;
    for (struct text rest = text;; quoted ^= *rest.at++ == '"') {
        const char *blanks = rest.at;
        text_skip_blanks(&rest);
        if (text_is_empty(rest))
            return text;
        if ((*rest.at == '#' || *rest.at == ';') && !quoted &&
            (rest.at == text.at || rest.at > blanks))
            return (struct text){ text.at, rest.at };
    }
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
