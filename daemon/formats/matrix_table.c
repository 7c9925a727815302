/* Delimited text: the chosen columns of each row become a row of the matrix. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/table_cells.h"
#include "formats/table_layout.h"

#define UNUSED SIZE_MAX

struct table {
    struct matrix_reader *reader;
    struct table_layout layout;

    struct blob *names; /* the header's cells, each with its terminator */
    size_t name_count, names_size;

    struct blob *slots; /* size_t: where each column goes in a row; NULL if all are taken */
    size_t first_used, used_end; /* the columns outside these have been empty so far */

    /* Lines that show which decimal mark the file uses, or 0. */
    size_t point_line, comma_line;
    bool comma_is_decimal; /* rather than between thousands */
};

/* ---- `columns` ---- */

static bool add_name(struct table *table, const char *name)
{
    size_t at = table->names_size, size = strlen(name) + 1;
    table->name_count++;
    table->names_size += size;
    if (table->names_size > table->names->size &&
        !blob_resize(table->names, 2 * table->names_size, "the header", table->reader->error))
        return false;
    memcpy((char *)table->names->data + at, name, size);
    return true;
}

static const char *name_of(const struct table *table, size_t column)
{
    if (column >= table->name_count)
        return "";
    const char *name = table->names->data;
    while (column--)
        name += strlen(name) + 1;
    return name;
}

static int count_matches(const struct table *table, struct text wanted, size_t *first,
                         int (*compare)(const char *, const char *, size_t))
{
    int matches = 0;
    const char *name = table->names->data;
    for (size_t i = 0; i < MIN(table->name_count, table->layout.width); i++) {
        size_t length = strlen(name);
        if (length == text_length(wanted) && compare(name, wanted.at, length) == 0 && !matches++)
            *first = i;
        name += length + 1;
    }
    return matches;
}

static bool find_column(const struct table *table, struct text wanted, size_t *column)
{
    struct error *error = table->reader->error;
    int length = (int)text_length(wanted), matches = count_matches(table, wanted, column, strncmp);
    if (!matches)
        matches = count_matches(table, wanted, column, strncasecmp);
    if (matches)
        return matches == 1 ||
               fail(error, STATUS_INVALID, "columns: %d are named '%.*s'; give a number", matches,
                    length, wanted.at);

    struct text digits = wanted;
    if (text_skip(&digits, "0123456789") && text_is_empty(digits) &&
        (*column = strtoull(wanted.at, NULL, 10)) < table->layout.width)
        return true;
    return fail(error, STATUS_INVALID, "columns: there is no column '%.*s'; give %s from 0 to %zu",
                MIN(length, 80), wanted.at,
                table->name_count ? "a name from the header, or a number"
                                  : "a number (the table has no header)",
                table->layout.width - 1);
}

static bool choose_columns(struct table *table, const char *list)
{
    struct matrix_reader *reader = table->reader;
    table->slots = blob_new(table->layout.width * sizeof(size_t), "the columns", reader->error);
    if (!table->slots)
        return false;
    size_t *slots = memset(table->slots->data, 0xff, table->slots->size); /* UNUSED */
    reader->matrix->columns = 0;
    for (const char *end = ","; *end; list = end + 1) {
        end = strchrnul(list, ',');
        size_t column = 0;
        if (!find_column(table, text_trimmed((struct text){ list, end }), &column) ||
            !task_host_turn(reader->task, reader->error))
            return false;
        if (slots[column] != UNUSED)
            return fail(reader->error, STATUS_INVALID, "columns: %zu is given twice", column);
        slots[column] = reader->matrix->columns++;
    }
    return true;
}

/* ---- Numbers ---- */

static bool looks_like_thousands(const char *number)
{
    number += *number == '-' || *number == '+';
    const char *mark = strchr(number, '.');
    return *number != '0' && mark > number && mark - number <= 3 && strlen(mark + 1) == 3;
}

/* In a file that has both marks, one of them separates thousands. */
static bool note_decimal_mark(struct table *table, const struct cell *cell)
{
    if (cell->had_comma) {
        table->comma_line = table->comma_line ? table->comma_line : cell->line;
        table->comma_is_decimal |= !looks_like_thousands(cell->text);
    } else if (!table->point_line && strchr(cell->text, '.')) {
        table->point_line = cell->line;
    }
    return !table->point_line || !table->comma_line ||
           fail(table->reader->error, STATUS_INVALID,
                "line %zu has a point in a number and line %zu a comma; use one decimal mark, and "
                "none between thousands",
                table->point_line, table->comma_line);
}

static bool check_decimal_mark(const struct table *table)
{
    return !table->comma_line || table->comma_is_decimal || table->layout.separator == ';' ||
           fail(table->reader->error, STATUS_INVALID,
                "line %zu: the commas in numbers may be decimal or between thousands; use decimal "
                "points, and nothing between thousands",
                table->comma_line);
}

static bool store(struct table *table, const struct cell *cell, size_t slot)
{
    struct matrix_reader *reader = table->reader;
    size_t index = reader->count - reader->matrix->columns + slot;
    if (cell->kind == CELL_WORD)
        return fail(reader->error, STATUS_INVALID,
                    "'%.40s' is not a number such as -1234.5; `columns` picks the numeric columns, "
                    "by header name or by number from 0",
                    cell->text);
    if (cell->kind != CELL_NUMBER)
        return values_set(reader, index, NAN, false);
    return note_decimal_mark(table, cell) &&
           values_set_text(reader, index, cell->text, cell->notation);
}

/* ---- Rows ---- */

static bool begin_row(struct table *table)
{
    struct matrix_reader *reader = table->reader;
    if (!reader->matrix->rows && reader->reading->columns &&
        !choose_columns(table, reader->reading->columns))
        return false;
    reader->matrix->rows++;
    return values_extend(reader, reader->matrix->columns);
}

static bool take_cell(struct table *table, const struct cell *cell)
{
    if (cell->column >= table->layout.width)
        return cell->kind == CELL_EMPTY ||
               fail(table->reader->error, STATUS_INVALID, "line %zu has only %zu columns",
                    table->layout.data_line, table->layout.width);
    size_t slot = table->slots ? ((size_t *)table->slots->data)[cell->column] : cell->column;
    return slot == UNUSED || store(table, cell, slot);
}

static bool on_cell(void *context, const struct cell *cell)
{
    struct table *table = context;
    bool is_header = cell->line == table->layout.header_line;
    if (!is_header && cell->line < table->layout.data_line)
        return true;
    if (cell->kind != CELL_EMPTY && cell->column < table->layout.width) {
        table->first_used = MIN(table->first_used, cell->column);
        table->used_end = MAX(table->used_end, cell->column + 1);
    }
    if (is_header)
        return add_name(table, cell->text);
    if (cell->column == 0 && !begin_row(table))
        return false;
    if (take_cell(table, cell))
        return true;
    const char *name = name_of(table, cell->column);
    error_prefix(table->reader->error, "line %zu, column %zu%s%.40s%s: ", cell->line,
                 cell->column + 1, *name ? " (" : "", name, *name ? ")" : "");
    return false;
}

static bool on_row(void *context, size_t line, size_t cells)
{
    struct table *table = context;
    if (line < table->layout.data_line || !cells)
        return true;
    if (cells < table->used_end)
        return fail(table->reader->error, STATUS_INVALID,
                    "line %zu, column %zu: the row ends early; line %zu has %zu columns", line,
                    cells + 1, table->layout.data_line, table->layout.width);
    struct cell absent = { .text = "", .line = line, .kind = CELL_EMPTY };
    for (absent.column = cells; absent.column < table->layout.width; absent.column++)
        take_cell(table, &absent);
    return true;
}

/* A separator at the start or end of every line makes no column. */
static void drop_margins(struct table *table)
{
    struct matrix_file *matrix = table->reader->matrix;
    size_t size = values_item_size(table->reader), kept = table->used_end - table->first_used;
    if (table->slots || !table->used_end || kept == matrix->columns)
        return;
    char *values = matrix->values->data;
    for (size_t row = 0; row < matrix->rows; row++)
        memmove(values + row * kept * size,
                values + (row * matrix->columns + table->first_used) * size, kept * size);
    matrix->columns = kept;
    table->reader->count = matrix->rows * kept;
}

bool matrix_read_table(struct matrix_reader *reader, struct text text)
{
    struct table table = { .reader = reader, .first_used = UNUSED };
    if (reader->reading->from_a_form && !text_is_empty(text) &&
        !text_check_line_ends(text, reader->error))
        return false;
    if (!table_find_layout(&table.layout, text, reader) ||
        !(table.names = blob_new(0, "the header", reader->error)))
        return false;
    reader->matrix->columns = table.layout.width;
    reader->matrix->dimensions = 2;
    reader->matrix->is_text = true;

    struct table_walk walk = { table.layout.separator, SIZE_MAX, on_cell, on_row, &table };
    bool done = table_walk(&walk, text, reader->task, reader->error) && check_decimal_mark(&table);
    if (done)
        drop_margins(&table);
    blob_release(table.names);
    blob_release(table.slots);
    return done;
}
