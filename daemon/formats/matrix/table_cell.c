#include "formats/matrix/table_cell.h"

#include <ctype.h>

/* Whether the mark is followed by three digits, in a number that starts with 1 to 999. */
static bool may_group(const char *number, const char *mark)
{
    number += *number == '-' || *number == '+';
    size_t first_group = strspn(number, DIGITS);
    return *number != '0' && first_group >= 1 && first_group <= 3 && strspn(mark + 1, DIGITS) == 3;
}

/* Gives it a decimal point and ASCII's minus, and nothing between thousands. */
static const char *respell(struct cell *cell, const char *text, enum decimal decimal)
{
    const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
    if (!decimal)
        decimal = comma && (!point || comma > point) ? DECIMAL_COMMA : DECIMAL_POINT;
    const char *mark = decimal == DECIMAL_COMMA ? comma : point;
    const char *grouping = decimal == DECIMAL_COMMA ? point : comma;
    cell->mark = mark ? decimal : DECIMAL_AUTO;
    struct text rest = text_of_string(text);
    if (!comma && !grouping && *text != *"−")
        return text;
    if (text_length(rest) >= sizeof cell->respelled || (mark && grouping && grouping > mark))
        return "";
    char *to = cell->respelled;
    if (text_take(&rest, "−"))
        *to++ = '-';
    for (const char *at = rest.at; at <= rest.end; at++)
        if (grouping && *at == *grouping && may_group(rest.at, at))
            cell->is_grouped = true;
        else /* any other mark becomes a comma, which no number has */
            *to++ = (char)(at == mark ? '.' : *at == '.' ? ',' : *at);
    return cell->respelled;
}

bool cell_is_listed(struct text text, const char *list)
{
    for (const char *end = ","; *end; list = end + 1) {
        struct text word = text_trimmed((struct text){ list, end = strchrnul(list, ',') });
        size_t same = text_length(word);
        if (same > text_length(text) || strncasecmp(text.at, word.at, same) != 0)
            continue;
        struct text rest = { text.at + same, text.end };
        if (same && isdigit((uint8_t)word.end[-1]) &&
            (memchr(word.at, '.', same) || text_take(&rest, ".") || text_take(&rest, ",")))
            text_skip(&rest, "0"); /* -999 stands for -999.0 too */
        if (text_is_empty(rest))
            return true;
    }
    return false;
}

void cell_parse(struct cell *cell, const char *text, const char *missing, enum decimal decimal)
{
    cell->is_grouped = false;
    cell->number = respell(cell, text, decimal);
    cell->notation = text_notation(cell->number);
    const char *bare = cell->number + (*cell->number == '-' || *cell->number == '+');
    if (!*text || (!cell->notation && strcasecmp(bare, "nan") == 0) ||
        (missing && (!cell->notation || strpbrk(missing, DIGITS)) &&
         cell_is_listed(text_of_string(text), missing)))
        *cell = (struct cell){ CELL_MISSING, "nan" };
    else if (cell->notation || strcasecmp(bare, "inf") == 0 || strcasecmp(bare, "infinity") == 0)
        cell->kind = CELL_NUMBER;
    else if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        *cell = (struct cell){ CELL_BOOLEAN, tolower(*text) == 't' ? "1" : "0", DECIMAL_INTEGER };
    else
        *cell = (struct cell){ CELL_WORD };
}

bool cell_is_doubtful(const struct cell *cell)
{
    const char *mark = strchr(cell->number, '.');
    return !cell->is_grouped && may_group(cell->number, mark) && !mark[4];
}

bool cell_is_error(const char *word)
{
    size_t hashes = strspn(word, "#");
    return word[hashes] ? hashes == 1 && (uint8_t)word[1] >= 'A' && !strpbrk(word, " aeiou")
                        : hashes > 1;
}

bool cell_is_name(const char *word)
{
    for (const uint8_t *at = (const uint8_t *)word; *at; at++) {
        bool follows_a_digit = (const char *)at > word && isdigit(at[-1]);
        /* In UTF-8, C2 and E2 begin signs and punctuation. */
        if (strchr(follows_a_digit ? "-/:" : "eE", *at) || (*at > 0xc2 && *at != 0xe2) ||
            (isalpha(*at) && tolower(*at) != 'e'))
            return true;
    }
    return false;
}
