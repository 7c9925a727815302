#include "formats/matrix/table_lines.h"

#include <ctype.h>

#define SEPARATORS "\t;,| " /* a line that has several means the earliest */
#define VOTING_LINES 32
#define VOTING_BYTES 4096
#define BYTES_PER_TURN (16 * KIB)
#define MAX_CELL_BYTES MIB
#define NO_QUOTE '\r' /* which no line holds */

/* Cuts "# note" and "1 2 #note", but leaves "Flat #3", "#N/A" and whatever is quoted. */
static struct text without_comment(const struct table_lines *lines, struct text line)
{
    const struct matrix_reading *reading = lines->reader->reading;
    if (reading->comments == SETTING_OFF || !memchr(line.at, '#', text_length(line)))
        return line;
    const char *first = text_trimmed(line).at;
    bool quoted = false;
    for (const char *at = first; at < line.end; at++) {
        quoted ^= *at == lines->quote;
        struct text word = { at, at };
        while (*at == '#' && word.end < line.end && word.end - at < 16 &&
               !strchr(SEPARATORS, *word.end))
            word.end++;
        if (*at != '#' || quoted || (reading->missing && cell_is_listed(word, reading->missing)))
            continue;
        if (at == first ||
            (isblank((uint8_t)at[-1]) && (word.end == at + 1 || isdigit((uint8_t)at[-2]))))
            return (struct text){ line.at, at == first ? line.at : at - 1 };
    }
    return line;
}

static bool is_empty(struct text line, char separator)
{
    text_skip(&line, (char[]){ '\t', ';', ',', '|', ' ', '\x1a', separator, 0 }); /* DOS's ^Z */
    return text_is_empty(text_trimmed(line));
}

/* An index into SEPARATORS, or their number for none. */
static size_t vote_of(const struct table_lines *lines, struct text line)
{
    size_t vote = strlen(SEPARATORS), length = MIN(text_length(line), VOTING_BYTES);
    bool quoted = false, has_decimal_commas = lines->reader->reading->decimal == DECIMAL_COMMA;
    for (const char *at = line.at; at < line.at + length; at++) {
        quoted ^= *at == lines->quote && (quoted || memchr(at + 1, *at, line.end - at - 1));
        const char *found = strchr(SEPARATORS, *at);
        bool is_inside = at > line.at && at + 1 < line.end;
        bool is_padding = *at == '\t' && is_inside && strchr(",;", at[-1]);
        bool is_decimal = *at == ',' && has_decimal_commas && is_inside &&
                          isdigit((uint8_t)at[-1]) && isdigit((uint8_t)at[1]);
        if (found && !quoted && !is_padding && !is_decimal)
            vote = MIN(vote, (size_t)(found - SEPARATORS));
    }
    return vote;
}

/* Later lines weigh more, since the first may be titles. */
static char elect_separator(struct table_lines *lines, struct text text)
{
    int votes[sizeof SEPARATORS] = { 0 };
    size_t none = strlen(SEPARATORS), winner = none - 1;
    for (int weight = 1;
         weight <= VOTING_LINES && !text_is_empty(text) && table_lines_turn(lines, 1);) {
        struct text line = without_comment(lines, text_take_line(&text));
        if (is_empty(line, ' '))
            continue;
        /* A tab at the edge of a line that has no other separator stands beside an empty cell. */
        size_t vote = vote_of(lines, text_trimmed(line));
        if (vote == none && memchr(line.at, '\t', text_length(line)))
            vote = 0;
        votes[vote] += weight++;
        if (vote != none && votes[vote] >= votes[winner])
            winner = vote;
    }
    return SEPARATORS[winner];
}

static bool is_mark(const char *text)
{
    return strlen(text) == 1 && !isalnum((uint8_t)*text) && !strchr("+-.\r\n", *text);
}

/* From Excel's first line, such as sep=; */
static char named_separator(struct text text)
{
    text_take(&text, "\"");
    bool is_named = (text_take(&text, "sep=") || text_take(&text, "SEP=")) && !text_is_empty(text);
    return (char)(is_named && is_mark((char[]){ *text.at, 0 }) && *text.at != '"' ? *text.at : 0);
}

bool table_lines_open(struct table_lines *lines, struct text text, struct matrix_reader *reader)
{
    const char *quote = reader->reading->quote ? reader->reading->quote : "\"";
    const char *given = reader->reading->separator ? reader->reading->separator : "auto";
    given = cell_is_listed(text_of_string(given), "tab,\\t") ? "\t" : given;
    bool has_quote = strcmp(quote, "off") != 0, is_given = strcmp(given, "auto") != 0;
    *lines = (struct table_lines){ reader, .quote = (char)(has_quote ? *quote : NO_QUOTE) };
    csv_init(&lines->csv, CSV_EMPTY_IS_NULL);
    if (has_quote && (!is_mark(quote) || strchr(SEPARATORS, *quote)))
        return refuse(reader, "quote must be off or one character such as ', not '%.40s'", quote);
    if (is_given && (!is_mark(given) || *given == lines->quote))
        return refuse(reader, "separator must be auto, tab or a character such as :, not '%.40s'",
                      given);
    char named = named_separator(text);
    size_t skip = MAX(reader->reading->skip, named != 0), skipped = 0;
    for (; skipped < skip && !text_is_empty(text); skipped++)
        if (!table_lines_turn(lines, text_length(text_take_line(&text)) + 1))
            return false;
    lines->separator = (char)(is_given ? *given : named ? named : elect_separator(lines, text));
    lines->start = lines->place = (struct table_place){ text, skipped };
    csv_set_delim(&lines->csv, lines->separator);
    csv_set_quote(&lines->csv, lines->quote);
    csv_set_blk_size(&lines->csv, 4 * KIB);
    return !lines->failed && (lines->cells = blob_copy("", 1, reader->error));
}

void table_lines_close(struct table_lines *lines)
{
    csv_free(&lines->csv);
    blob_release(lines->cells);
}

bool table_lines_turn(struct table_lines *lines, size_t bytes)
{
    if ((lines->bytes_this_turn += bytes) >= BYTES_PER_TURN && !lines->failed) {
        lines->bytes_this_turn = 0;
        lines->failed = !task_host_turn(lines->reader->task, lines->reader->error);
    }
    return !lines->failed;
}

static void on_field(void *field, size_t length, void *context)
{
    struct table_lines *lines = context;
    if (lines->failed || (!field && lines->separator == ' '))
        return;
    const char *start = field ? field : "";
    struct text text = text_trimmed((struct text){ start, start + length });
    size_t size = 1 + lines->size + text_length(text) + 1;
    if (size > lines->cells->size)
        lines->failed = !blob_resize(lines->cells, size + size / 4, "a row", lines->reader->error);
    for (char *cells = (char *)lines->cells->data + 1; !lines->failed && text.at <= text.end;
         text.at++)
        cells[lines->size++] = (char)(text.at == text.end ? '\0' : *text.at ? *text.at : '?');
    lines->count++;
}

static void on_record(int terminator, void *lines)
{
    (void)terminator;
    ((struct table_lines *)lines)->is_open = false;
}

/* Gives libcsv a line and its end. */
static bool feed(struct table_lines *lines, struct text text)
{
    for (size_t part = 1; part; text.at += part) {
        part = MIN(text_length(text), BYTES_PER_TURN);
        csv_parse(&lines->csv, part ? text.at : "\n", MAX(part, 1), on_field, on_record, lines);
        if (csv_error(&lines->csv))
            return fail_no_memory(lines->reader->error);
        if (!part && lines->kind == LINE_COMMENT) /* whose quotes need not be closed */
            csv_fini(&lines->csv, on_field, on_record, lines);
        if (!table_lines_turn(lines, part))
            return false;
        if ((!part && lines->is_open && text_is_empty(lines->place.rest)) ||
            csv_get_buffer_size(&lines->csv) > MAX_CELL_BYTES)
            return refuse(lines->reader,
                          "line %zu, column %zu: a quote is never closed, or the cell is over 1 "
                          "MiB; quote=off makes it a plain character",
                          lines->number, lines->count + 1);
    }
    return true;
}

/* As if there were no quotes. A run of spaces is one separator, so they count up to `most`. */
static size_t count_cells(struct text line, char separator, size_t most)
{
    size_t count = 1;
    for (; line.at < line.end; line.at++)
        count += *line.at == separator && (separator != ' ' || count < most);
    return count;
}

/* A quoted cell may run on, but a stray quote in each of two rows would hide those between them. */
static bool split(struct table_lines *lines, struct text first)
{
    struct text last = first;
    lines->count = lines->size = 0;
    lines->is_open = true;
    bool fed = feed(lines, first);
    for (; fed && lines->is_open; lines->place.taken++, lines->place.joined++)
        fed = feed(lines, last = text_take_line(&lines->place.rest));
    if (!fed || last.at == first.at || lines->reader->reading->quote)
        return fed;
    return count_cells(first, lines->separator, lines->count) != lines->count ||
           count_cells(last, lines->separator, lines->count) != lines->count ||
           refuse(
               lines->reader,
               "line %zu to line %zu may be rows or one quoted cell; say quote=off or quote='\"'",
               lines->number, lines->place.taken);
}

bool table_lines_next(struct table_lines *lines)
{
    if (text_is_empty(lines->place.rest) || !table_lines_turn(lines, 1))
        return false;
    struct text whole = text_take_line(&lines->place.rest), line = without_comment(lines, whole);
    lines->saw_comment |= line.end < whole.end && lines->reader->reading->comments == SETTING_AUTO;
    lines->number = ++lines->place.taken;
    lines->starts_quoted = !text_is_empty(line) && *line.at == lines->quote;
    lines->kind = is_empty(line, lines->separator) ? LINE_EMPTY : LINE_OF_CELLS;
    lines->kind = line.end < whole.end && text_is_empty(line) ? LINE_COMMENT : lines->kind;
    if (lines->kind == LINE_EMPTY)
        lines->count = count_cells(line, lines->separator, SIZE_MAX);
    else if (!split(lines, lines->kind == LINE_COMMENT ? whole : line))
        lines->failed = true;
    return !lines->failed;
}
