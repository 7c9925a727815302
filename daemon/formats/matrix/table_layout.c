#include "formats/matrix/table_layout.h"

#include <stdlib.h>
#include <string.h>

#include "formats/matrix/table_cells.h"

#define SURVEYED_ROWS 32

#define LEAST_NUMERIC_NAME 100 /* such as a year or a wavelength */

struct row {
    size_t line, cells;
    size_t start, extent; /* the cells outside these are empty */
    size_t filled, numbers, reals, booleans, words;
    size_t counted; /* filled cells that are 0, 1, 2 and so on in turn */
    size_t rising;  /* whole numbers, each above the cell before */
    long latest;    /* the last cell if it is a whole number, else -1 */
    bool starts_with_word, starts_quoted;
    bool has_real; /* a number that is not a plain integer */
    char first_word[41];
};

struct survey {
    struct row rows[SURVEYED_ROWS];
    size_t count;
    bool is_spaced; /* separated by spaces, so a title has a cell for each word */
    bool is_wide;   /* the data has more than one column */
    bool skipped_hash;
};

static bool is_all_words(const struct row *row)
{
    return row->words && !row->numbers;
}

/* "1 2" among rows with tabs is data with the wrong separator, and must not pass for a title. */
static bool is_run_of_numbers(const char *text)
{
    return !text[strspn(text, "0123456789+-.eE \t,;")] && strpbrk(text, "0123456789") &&
           strpbrk(text, " \t,;");
}

static bool on_cell(void *context, const struct table_cell *cell)
{
    struct survey *survey = context;
    struct row *row = &survey->rows[survey->count];
    long integer = cell->notation == DECIMAL_INTEGER ? strtol(cell->text, NULL, 10) : -1;
    if (cell->column == 0) {
        row->latest = -1;
        row->starts_with_word = cell->kind == CELL_WORD;
        row->starts_quoted = cell->row_starts_quoted;
    }
    /* What pandas and readr call row labels that they have read and saved again. */
    if (!row->filled && (strcmp(cell->text, "Unnamed: 0") == 0 || strcmp(cell->text, "...1") == 0))
        return true;
    row->counted += integer == (long)row->filled;
    row->rising += integer > row->latest;
    row->latest = integer;
    row->booleans += cell->kind == CELL_BOOLEAN;
    row->reals += cell->notation == DECIMAL_REAL;
    if (cell->kind != CELL_EMPTY) {
        if (!row->filled++)
            row->start = cell->column;
        row->extent = cell->column + 1;
    }
    if (cell->kind == CELL_NUMBER || is_run_of_numbers(cell->text))
        row->numbers++;
    else if (cell->kind == CELL_WORD && !row->words++)
        snprintf(row->first_word, sizeof row->first_word, "%s", cell->text);
    row->has_real |= cell->notation == DECIMAL_REAL || (cell->column && *cell->text == '-');
    return true;
}

static bool on_row(void *context, size_t line, size_t cells)
{
    struct survey *survey = context;
    struct row *row = &survey->rows[survey->count++];
    row->line = line;
    row->cells = cells;
    survey->is_wide |= row->filled > 1 && !is_all_words(row);
    return true;
}

static void on_doubtful_comment(void *context, size_t line, size_t cells)
{
    (void)line, (void)cells;
    ((struct survey *)context)->skipped_hash = true;
}

static bool is_title(const struct survey *survey, const struct row *row)
{
    const struct row *next = row + 1, *last = &survey->rows[survey->count - 1];
    if (!row->words || row == last)
        return false;
    if (row->starts_quoted && next->starts_quoted && next->cells == 2 && next->numbers)
        return false; /* R's name for one column, above row labels and values */
    if (!is_all_words(next))
        return survey->is_wide && row->extent == 1;
    return row->cells != last->cells ||
           (survey->is_wide &&
            (row->filled == 1 || survey->is_spaced || next->words == last->cells));
}

/* "Weight" above "1,5" and "2,25" may be a title above two columns, or the name of one. */
static bool could_be_decimal_commas(const struct survey *survey, const struct row *data)
{
    if (data == survey->rows || data[-1].cells != 1)
        return false;
    for (const struct row *row = data; row < survey->rows + survey->count; row++)
        if (row->cells > 2 || row->has_real || row->filled < row->cells)
            return false;
    return true;
}

/* Names with spaces in them split where the data does not, which costs only the names. */
static bool header_fits(const struct survey *survey, const struct row *header,
                        const struct row *data)
{
    if (survey->is_spaced || !survey->is_wide)
        return header->cells + 1 != data->cells;
    return header->extent <= data->cells && data->extent <= header->cells;
}

/* As pandas names the columns of an array, with or without a gap above the row labels. */
static bool has_default_names(const struct row *row)
{
    return row->filled && row->counted == row->filled && row->start <= 1 &&
           row->start + row->filled == row->cells;
}

enum verdict { IS_DATA, IS_HEADER, IS_DOUBTFUL };

/* Numbers may be names too, which shows in how they differ from the rows below. */
static enum verdict judge_numbers(const struct row *row, const struct row *end)
{
    bool all_labelled = true, all_named = true, none_plain = true, all_real = true;
    bool none_quoted = true;
    for (const struct row *below = row + 1; below < end; below++) {
        all_labelled &= below->start == 0;
        all_named &= below->starts_with_word;
        none_plain &= below->reals || below->words || below->booleans || !below->numbers;
        all_real &= below->reals == below->numbers;
        none_quoted &= !below->starts_quoted;
    }
    ptrdiff_t rows_below = end - row - 1;
    if (rows_below == 0)
        return IS_DATA;
    if (row->start && row->start + row->filled == row->cells && all_labelled)
        return has_default_names(row)        ? IS_HEADER
               : all_named || rows_below > 1 ? IS_DOUBTFUL
                                             : IS_DATA;
    /* A lone 0 is weak evidence. So are rising numbers: data may well begin with 1,2. */
    bool are_default = has_default_names(row) && none_plain && (row->cells > 1 || rows_below > 2);
    bool are_rising = row->rising == row->cells && row->cells > 1 &&
                      ((all_real && rows_below > 2 && row->latest >= LEAST_NUMERIC_NAME) ||
                       (row->starts_quoted && none_quoted));
    return are_default || are_rising ? IS_DOUBTFUL : IS_DATA;
}

/* For header=auto. */
static bool find_header(const struct row *row, const struct row *end, bool *is_header,
                        struct error *error)
{
    if (row->words && row->numbers)
        return fail(
            error, STATUS_INVALID,
            "line %zu mixes numbers and words, such as '%s'; say header=on if it names the "
            "columns, or header=off if it is data, and pick the numeric ones with `columns`",
            row->line, row->first_word);
    bool names_are_booleans =
        row->booleans && !row->numbers && row + 1 < end && !row[1].booleans && row[1].numbers;
    enum verdict verdict = row->words || names_are_booleans ? IS_HEADER : judge_numbers(row, end);
    *is_header = verdict == IS_HEADER;
    return verdict != IS_DOUBTFUL ||
           fail(error, STATUS_INVALID,
                "line %zu may be data, or numbers that stand for names, as pandas writes them; "
                "say header=off if it is data, or header=on if it names the columns%s",
                row->line,
                row->start || row[1].cells > row->cells
                    ? ", and leave out row labels with `columns`"
                    : "");
}

static bool check_header(const struct table_layout *layout, const struct survey *survey,
                         const struct row *header, const struct matrix_reading *reading,
                         struct error *error)
{
    const struct row *data = header + 1;
    if (!layout->lacks_first_name && !header_fits(survey, header, data))
        return fail(error, STATUS_INVALID,
                    "the header on line %zu has %zu columns, but line %zu has %zu", header->line,
                    header->cells, data->line, data->cells);
    size_t first_named = header->start + layout->lacks_first_name;
    if (reading->header == SETTING_AUTO && !reading->columns && data->start < first_named)
        return fail(error, STATUS_INVALID,
                    "line %zu, column %zu: the header on line %zu gives the column no name, like "
                    "the row labels that pandas and R write; pick the others with `columns`, as "
                    "in columns=%zu-, or say header=on to keep it",
                    header->line, data->start + 1, header->line, first_named);
    return true;
}

static bool read_top(struct table_layout *layout, const struct survey *survey,
                     const struct matrix_reading *reading, struct error *error)
{
    const struct row *row = survey->rows, *end = row + survey->count;
    const char *hint = survey->skipped_hash ? COMMENTS_HINT : "";
    if (row == end)
        return fail(error, STATUS_INVALID, "the input is empty%s", hint);
    while (reading->header != SETTING_OFF && is_title(survey, row))
        row++;
    bool has_header = reading->header == SETTING_ON;
    if (reading->header == SETTING_AUTO && !find_header(row, end, &has_header, error))
        return false;
    const struct row *data = row + has_header;
    if (data == end)
        return fail(error, STATUS_INVALID,
                    "line %zu is a header with no rows of numbers below it%s", row->line, hint);

    *layout = (struct table_layout){ layout->separator, has_header ? row->line : 0, data->line,
                                     data->cells, .skipped_hash = survey->skipped_hash };
    for (const struct row *each = row; each < end; each++)
        layout->extent = MIN(MAX(layout->extent, each->extent), layout->width);
    if (has_header) {
        layout->lacks_first_name = row->cells + 1 == data->extent && data->extent == data->cells;
        layout->has_default_names = has_default_names(row);
        layout->has_spaced_names = survey->is_spaced && row->cells > data->cells;
        return check_header(layout, survey, row, reading, error);
    }
    return layout->separator != ',' || !could_be_decimal_commas(survey, data) ||
           fail(error, STATUS_INVALID,
                "line %zu may be a title, or the header of one column with decimal commas; "
                "start a title with #, or use decimal points",
                data[-1].line);
}

bool table_find_layout(struct table_layout *layout, struct text *text,
                       const struct matrix_reader *reader)
{
    layout->separator = table_separator(text, reader->reading->comments);
    struct survey survey = { .is_spaced = layout->separator == ' ' };
    struct table_walk walk = { layout->separator,
                               reader->reading->comments,
                               SURVEYED_ROWS,
                               on_cell,
                               on_row,
                               on_doubtful_comment,
                               &survey };
    return table_walk(&walk, *text, reader->task, reader->error) &&
           read_top(layout, &survey, reader->reading, reader->error);
}
