#include "formats/table_layout.h"

#include <string.h>

#include "formats/table_cells.h"

#define SURVEYED_ROWS 32

struct row {
    size_t line, cells;
    size_t start, extent; /* the cells outside these are empty */
    size_t filled, numbers, words;
    bool has_real; /* a number that is not a plain integer */
    char first_word[41];
};

struct survey {
    struct row rows[SURVEYED_ROWS];
    size_t count;
    bool is_spaced; /* separated by spaces, so a title has a cell for each word */
    bool is_wide;   /* the data has more than one column */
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

static bool on_cell(void *context, const struct cell *cell)
{
    struct survey *survey = context;
    struct row *row = &survey->rows[survey->count];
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

static bool is_title(const struct survey *survey, const struct row *row)
{
    const struct row *next = row + 1, *last = &survey->rows[survey->count - 1];
    if (!row->words || row == last)
        return false;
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

/* Names with spaces in them split where the data does not, which costs only the names. But one
 * name too few means row labels, which must not pass for data. */
static bool header_fits(const struct survey *survey, const struct row *header,
                        const struct row *data)
{
    if (survey->is_spaced || !survey->is_wide)
        return header->cells + 1 != data->cells;
    return header->extent <= data->cells && data->extent <= header->cells;
}

static bool read_top(struct table_layout *layout, const struct survey *survey,
                     const struct matrix_reading *reading, struct error *error)
{
    enum header_mode mode = reading->header;
    const struct row *row = survey->rows, *end = row + survey->count, *header = NULL;
    while (mode != HEADER_OFF && row < end && is_title(survey, row))
        row++;
    if (mode == HEADER_AUTO && row < end && row->words && row->numbers)
        return fail(
            error, STATUS_INVALID,
            "line %zu mixes numbers and words, such as '%s'; say header=on if it names the "
            "columns, or header=off if it is data, and pick the numeric ones with `columns`",
            row->line, row->first_word);
    if (row < end && (mode == HEADER_ON || (mode == HEADER_AUTO && row->words)))
        header = row++;
    if (row == end && header)
        return fail(error, STATUS_INVALID, "line %zu is a header with no rows of numbers below it",
                    header->line);
    if (row == end)
        return fail(error, STATUS_INVALID, "the input is empty");
    if (header && !header_fits(survey, header, row))
        return fail(error, STATUS_INVALID,
                    "the header on line %zu has %zu columns, but line %zu has %zu", header->line,
                    header->cells, row->line, row->cells);
    if (header && mode == HEADER_AUTO && !reading->columns && row->start < header->start)
        return fail(error, STATUS_INVALID,
                    "line %zu, column %zu: the column has no name, like the row labels that pandas "
                    "and R write; pick the others with `columns`, or say header=on to keep it",
                    header->line, row->start + 1);
    if (!header && layout->separator == ',' && could_be_decimal_commas(survey, row))
        return fail(error, STATUS_INVALID,
                    "line %zu may be a title, or the header of one column with decimal commas; "
                    "start a title with #, or use decimal points",
                    row[-1].line);

    layout->header_line = header ? header->line : 0;
    layout->data_line = row->line;
    layout->width = row->cells;
    return true;
}

bool table_find_layout(struct table_layout *layout, struct text text,
                       const struct matrix_reader *reader)
{
    layout->separator = table_separator(text);
    struct survey survey = { .is_spaced = layout->separator == ' ' };
    struct table_walk walk = { layout->separator, SURVEYED_ROWS, on_cell, on_row, &survey };
    return table_walk(&walk, text, reader->task, reader->error) &&
           read_top(layout, &survey, reader->reading, reader->error);
}
