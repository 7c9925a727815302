#include "formats/matrix/table_cells.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS "\t;, |" /* a line that has several means the earliest */
#define VOTING_LINES 32
#define VOTING_BYTES 4096
#define BYTES_PER_TURN (64 * KIB)
#define MAX_CELL_BYTES MIB

/* ---- Lines ---- */

static bool starts_with_spreadsheet_error(struct text line)
{
    static const char *const errors[] = { "#N/A",   "#DIV/0!", "#VALUE!", "#NUM!",
                                          "#NAME?", "#REF!",   "#NULL!" };
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (text_take(&line, errors[i]))
            return true;
    return false;
}

/* Cuts "# note" and "1 2 #note", but leaves "Flat #3" and whatever is quoted. */
static struct text without_comment(struct text line, enum automatic comments)
{
    const char *first = text_trimmed(line).at;
    if (comments == SETTING_OFF || !memchr(line.at, '#', text_length(line)))
        return line;
    bool quoted = false;
    for (const char *at = first; at < line.end; at++) {
        quoted ^= *at == '"';
        if (*at != '#' || quoted || starts_with_spreadsheet_error((struct text){ at, line.end }))
            continue;
        if (at == first)
            return (struct text){ line.at, line.at };
        bool stands_alone = at + 1 == line.end || at[1] == ' ';
        if (isblank((uint8_t)at[-1]) && (stands_alone || isdigit((uint8_t)at[-2])))
            return (struct text){ line.at, at - 1 };
    }
    return line;
}

static bool is_empty_row(struct text line, char separator)
{
    char blanks[] = SEPARATORS "\x1a?"; /* DOS ended files with ^Z */
    blanks[strlen(blanks) - 1] = separator;
    text_skip(&line, blanks);
    return text_is_empty(line);
}

/* An index into SEPARATORS, or their number for none. */
static size_t vote_of(struct text line)
{
    size_t vote = strlen(SEPARATORS);
    bool quoted = false;
    for (size_t i = 0; i < MIN(text_length(line), VOTING_BYTES); i++) {
        quoted ^= line.at[i] == '"';
        const char *found = strchr(SEPARATORS, line.at[i]);
        bool is_padding = line.at[i] == '\t' && i && strchr(",;", line.at[i - 1]);
        if (found && !quoted && !is_padding)
            vote = MIN(vote, (size_t)(found - SEPARATORS));
    }
    return vote;
}

static bool take_sep_line(struct text *text, char *separator)
{
    struct text rest = *text, line = text_take_line(&rest), hint = line;
    text_take(&hint, "\"");
    if ((!text_take(&hint, "sep=") && !text_take(&hint, "SEP=")) || text_is_empty(hint) ||
        !(ispunct((uint8_t)*hint.at) || isblank((uint8_t)*hint.at)) || strchr("\"+-.", *hint.at))
        return false;
    *separator = *hint.at;
    text->at = line.end;
    return true;
}

char table_separator(struct text *whole, enum automatic comments)
{
    char named;
    if (take_sep_line(whole, &named))
        return named;
    struct text text = *whole;
    int votes[sizeof SEPARATORS] = { 0 };
    size_t none = strlen(SEPARATORS), winner = strcspn(SEPARATORS, " ");
    for (int lines = 0; lines < VOTING_LINES && !text_is_empty(text);) {
        struct text line = without_comment(text_take_line(&text), comments);
        if (is_empty_row(line, ' '))
            continue;
        lines++;
        /* A tab at the edge of a line that has no other separator stands beside an empty cell. */
        size_t vote = vote_of(text_trimmed(line));
        if (vote == none && memchr(line.at, '\t', text_length(line)))
            vote = 0;
        if (vote != none && ++votes[vote] >= votes[winner])
            winner = vote;
    }
    return SEPARATORS[winner];
}

/* ---- Cells ---- */

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words;
}

static enum cell_kind classify(struct table_cell *cell)
{
    static const char *const missing[] = {
        "NA", "NaN", "-NaN", "N/A", "#N/A", "null", "<NA>", NULL
    };
    static const char *const infinite[] = { "inf", "infinity", NULL };
    static const char *const booleans[] = { "true", "false", NULL };
    char *text = cell->text;
    if ((cell->notation = text_notation(text)))
        return CELL_NUMBER;
    char *comma = strchr(text, ',');
    if (comma) {
        *comma = '.';
        cell->notation = text_notation(text);
        cell->had_comma = cell->notation != NOT_DECIMAL;
        if (cell->had_comma)
            return CELL_NUMBER;
        *comma = ',';
    }
    if (is_one_of(text + (*text == '-' || *text == '+'), infinite))
        return CELL_NUMBER;
    if (is_one_of(text, booleans))
        return CELL_BOOLEAN;
    return !*text ? CELL_EMPTY : is_one_of(text, missing) ? CELL_MISSING : CELL_WORD;
}

struct splitter {
    const struct table_walk *walk;
    struct task *task;
    struct error *error;
    struct csv_parser csv;
    size_t line, column, rows, bytes_this_turn;
    bool in_row, starts_quoted, failed;
};

static void on_field(void *field, size_t length, void *context)
{
    struct splitter *splitter = context;
    if (splitter->failed || (!field && splitter->walk->separator == ' '))
        return;
    char nothing[1] = "", *text = field ? field : nothing;
    for (size_t i = 0; i < length; i++)
        text[i] = text[i] ? text[i] : '?';
    struct text trimmed = text_trimmed((struct text){ text, text + length });
    text[trimmed.end - text] = '\0';

    struct table_cell cell = { .text = text + (trimmed.at - text),
                               .line = splitter->line,
                               .column = splitter->column++,
                               .row_starts_quoted = splitter->starts_quoted };
    cell.kind = classify(&cell);
    splitter->failed = !splitter->walk->on_cell(splitter->walk->context, &cell);
}

static void on_record(int terminator, void *context)
{
    (void)terminator;
    struct splitter *splitter = context;
    const struct table_walk *walk = splitter->walk;
    splitter->failed =
        splitter->failed || !walk->on_row(walk->context, splitter->line, splitter->column);
    splitter->rows++;
    splitter->column = 0;
    splitter->in_row = false;
}

static bool unclosed(const struct splitter *splitter)
{
    return fail(splitter->error, STATUS_INVALID,
                "line %zu, column %zu: a quote is never closed, or the cell is over 1 MiB",
                splitter->line, splitter->column + 1);
}

static bool take_turn(struct splitter *splitter, size_t bytes)
{
    if ((splitter->bytes_this_turn += bytes) < BYTES_PER_TURN)
        return true;
    splitter->bytes_this_turn = 0;
    return task_host_turn(splitter->task, splitter->error);
}

static bool feed(struct splitter *splitter, const char *bytes, size_t size)
{
    for (size_t part; size; bytes += part, size -= part) {
        part = MIN(size, BYTES_PER_TURN);
        if (csv_parse(&splitter->csv, bytes, part, on_field, on_record, splitter) < part)
            return fail_no_memory(splitter->error);
        if (splitter->failed || !take_turn(splitter, part))
            return false;
        if (csv_get_buffer_size(&splitter->csv) > MAX_CELL_BYTES)
            return unclosed(splitter);
    }
    return true;
}

static size_t count_cells(struct text line, char separator)
{
    size_t cells = 1;
    bool quoted = false;
    for (const char *at = line.at + 1; at < line.end; at++) {
        quoted ^= *at == '"';
        cells += !quoted && *at == separator && (separator != ' ' || at[-1] != ' ');
    }
    return cells;
}

static void report_comment(const struct table_walk *walk, struct text line, size_t number)
{
    if (walk->separator == ' ')
        line = text_trimmed(line);
    if (walk->comments == SETTING_AUTO && text_length(line) > 1 && line.at[0] == '#' &&
        line.at[1] != ' ')
        walk->on_doubtful_comment(walk->context, number, count_cells(line, walk->separator));
}

static bool split(struct splitter *splitter, struct text text)
{
    for (size_t number = 1; splitter->rows < splitter->walk->max_rows; number++) {
        if (text_is_empty(text))
            return !splitter->in_row || unclosed(splitter);
        struct text line = text_take_line(&text);
        if (!splitter->in_row) { /* else a quoted cell runs on */
            struct text whole = line;
            line = without_comment(line, splitter->walk->comments);
            if (!take_turn(splitter, text_length(whole) + 1))
                return false;
            if (is_empty_row(line, splitter->walk->separator)) {
                report_comment(splitter->walk, whole, number);
                continue;
            }
            splitter->starts_quoted = *line.at == '"';
            splitter->in_row = true;
            splitter->line = number;
        }
        if (!feed(splitter, line.at, text_length(line)) || !feed(splitter, "\n", 1))
            return false;
    }
    return true;
}

bool table_walk(const struct table_walk *walk, struct text text, struct task *task,
                struct error *error)
{
    struct splitter splitter = { .walk = walk, .task = task, .error = error };
    csv_init(&splitter.csv, CSV_APPEND_NULL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&splitter.csv, walk->separator);
    csv_set_blk_size(&splitter.csv, 4 * KIB);
    bool done = split(&splitter, text);
    csv_free(&splitter.csv);
    return done;
}
