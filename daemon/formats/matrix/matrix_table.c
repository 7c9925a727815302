/* Delimited text: the chosen columns of each row become a row of the matrix. */
#include <math.h>
#include <string.h>

#include "formats/matrix/table_cells.h"
#include "formats/matrix/table_columns.h"
#include "formats/matrix/table_names.h"

#define CELLS_PER_TURN 64 /* missing from one row; others take turns by their bytes */

#define TOTAL_TOLERANCE 1e-3 /* a spreadsheet saves rounded numbers */

struct table {
    struct matrix_reader *reader;
    struct table_layout layout;

    struct blob *names; /* of the header; larger than `names_size` until the first row */
    size_t names_size;

    struct blob *places;         /* from table_choose_columns; NULL if all columns are taken */
    size_t first_used, used_end; /* the columns outside these have been empty so far */
    size_t hashed_line; /* the first that was taken for a comment but looks like a row, or 0 */

    size_t total_line; /* of the latest row, if it has a label such as "Total"; else 0 */

    /* Lines that show which decimal mark the file uses, or 0. */
    size_t point_line, comma_line;
    bool comma_is_decimal; /* rather than between thousands */
};

/* ---- Columns ---- */

static bool add_name(struct table *table, const char *name)
{
    size_t at = table->names_size, size = strlen(name) + 1;
    table->names_size += size;
    if (table->names_size > table->names->size &&
        !blob_resize(table->names, 2 * table->names_size, "the header", table->reader->error))
        return false;
    memcpy((char *)table->names->data + at, name, size);
    return true;
}

static void name_the_column(const struct table *table, size_t column)
{
    const char *name = names_next(table->names, NULL);
    for (size_t i = 0; name && i < column; i++)
        name = names_next(table->names, name);
    name = name ? name : "";
    error_prefix(table->reader->error, "column %zu%s%.40s%s: ", column + 1, *name ? " (" : "", name,
                 *name ? ")" : "");
}

static size_t place_of(const struct table *table, size_t column)
{
    return table->places ? ((size_t *)table->places->data)[column] : column;
}

/* ---- Numbers ---- */

static bool looks_like_thousands(const char *number)
{
    number += *number == '-' || *number == '+';
    const char *mark = strchr(number, '.');
    return *number != '0' && mark > number && mark - number <= 3 && strlen(mark + 1) == 3;
}

/* In a file that has both marks, one of them separates thousands. */
static bool note_decimal_mark(struct table *table, const struct table_cell *cell)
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

static bool store(struct table *table, const struct table_cell *cell, size_t place)
{
    struct matrix_reader *reader = table->reader;
    size_t index = reader->count - reader->matrix->columns + place;
    if (cell->kind == CELL_WORD)
        return fail(reader->error, STATUS_INVALID,
                    "'%.40s' is not a number such as -1234.5; `columns` picks the numeric columns, "
                    "by header name or by number from 0",
                    cell->text);
    if (cell->kind == CELL_BOOLEAN)
        return values_set(reader, index, strcasecmp(cell->text, "true") == 0, true);
    if (cell->kind != CELL_NUMBER)
        return values_set(reader, index, NAN, false);
    return note_decimal_mark(table, cell) &&
           values_set_text(reader, index, cell->text, cell->notation);
}

/* ---- Rows ---- */

static bool begin_row(struct table *table)
{
    struct matrix_reader *reader = table->reader;
    if (reader->matrix->rows == 0 &&
        (!blob_resize(table->names, table->names_size, "the header", reader->error) ||
         (reader->reading->columns &&
          !(table->places = table_choose_columns(&table->layout, table->names, reader)))))
        return false;
    table->total_line = 0;
    reader->matrix->rows++;
    return values_extend(reader, reader->matrix->columns);
}

static bool is_total_label(const struct table_cell *cell)
{
    return cell->kind == CELL_WORD &&
           (strcasestr(cell->text, "total") || strcasestr(cell->text, "sum") ||
            strcmp(cell->text, "All") == 0);
}

static bool take_cell(struct table *table, const struct table_cell *cell)
{
    if (cell->column >= table->layout.width)
        return cell->kind == CELL_EMPTY ||
               fail(table->reader->error, STATUS_INVALID, "line %zu has only %zu columns",
                    table->layout.data_line, table->layout.width);
    size_t place = place_of(table, cell->column);
    if (place == COLUMN_UNUSED && is_total_label(cell))
        table->total_line = cell->line;
    return place == COLUMN_UNUSED || store(table, cell, place);
}

static bool on_cell(void *context, const struct table_cell *cell)
{
    struct table *table = context;
    bool is_header = cell->line == table->layout.header_line;
    if (!is_header && cell->line < table->layout.data_line)
        return true;
    size_t column = cell->column + (is_header && table->layout.lacks_first_name);
    if (cell->kind != CELL_EMPTY && column < table->layout.width) {
        table->first_used = MIN(table->first_used, column);
        table->used_end = MAX(table->used_end, column + 1);
    }
    if (is_header)
        return column >= table->layout.width || add_name(table, cell->text);
    if (cell->column == 0 && !begin_row(table))
        return false;
    if (take_cell(table, cell))
        return true;
    name_the_column(table, cell->column);
    error_prefix(table->reader->error, "line %zu, ", cell->line);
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
    struct table_cell absent = { .text = "", .line = line, .kind = CELL_EMPTY };
    for (absent.column = cells; absent.column < table->layout.width; absent.column++)
        take_cell(table, &absent);
    return table->layout.width < cells + CELLS_PER_TURN ||
           task_host_turn(table->reader->task, table->reader->error);
}

static void on_doubtful_comment(void *context, size_t line, size_t cells)
{
    struct table *table = context;
    if (!table->hashed_line && line > table->layout.header_line && cells == table->layout.width)
        table->hashed_line = line;
}

/* ---- The whole table ---- */

/* Where the first column must be a number, a line that starts with # can only be a comment. */
static bool check_comments(const struct table *table)
{
    return !table->hashed_line || place_of(table, 0) != COLUMN_UNUSED ||
           fail(table->reader->error, STATUS_INVALID,
                "line %zu starts with #, and may be a row or a comment; say comments=off to keep "
                "such lines, or comments=on to skip them",
                table->hashed_line);
}

static bool check_total(const struct table *table)
{
    const struct matrix_reader *reader = table->reader;
    size_t columns = reader->matrix->columns;
    if (!table->total_line || reader->matrix->rows < 3)
        return true;
    for (size_t last = reader->count - columns; last < reader->count; last++) {
        double sum = 0, total = values_get(reader, last);
        for (size_t i = last % columns; i < last; i += columns)
            sum += isnan(values_get(reader, i)) ? 0 : values_get(reader, i);
        if (fabs(sum - total) > TOTAL_TOLERANCE * fabs(total))
            return true;
    }
    return fail(reader->error, STATUS_INVALID,
                "line %zu is the total of the rows above it; remove it, or start it with \"# \"",
                table->total_line);
}

/* As place_of, once the margins are dropped. */
static size_t final_place_of(const struct table *table, size_t column)
{
    if (table->places || !table->used_end)
        return place_of(table, column);
    return column >= table->first_used && column < table->used_end ? column - table->first_used
                                                                   : COLUMN_UNUSED;
}

/* A separator at the start or end of every line makes no column. */
static void drop_margins(struct table *table)
{
    struct matrix_file *matrix = table->reader->matrix;
    size_t size = values_item_size(table->reader), kept = table->used_end - table->first_used;
    if (table->places || !table->used_end || kept == matrix->columns)
        return;
    char *values = matrix->values->data;
    for (size_t row = 0; row < matrix->rows; row++)
        memmove(values + row * kept * size,
                values + (row * matrix->columns + table->first_used) * size, kept * size);
    matrix->columns = kept;
    table->reader->count = matrix->rows * kept;
}

static bool has_a_number(const struct matrix_reader *reader, size_t place)
{
    for (size_t i = place; i < reader->count; i += reader->matrix->columns)
        if (!isnan(values_get(reader, i)))
            return true;
    return false;
}

static bool check_no_column_is_empty(const struct table *table)
{
    for (size_t column = 0; column < table->layout.width; column++) {
        size_t place = final_place_of(table, column);
        if (place == COLUMN_UNUSED || has_a_number(table->reader, place))
            continue;
        error_set(table->reader->error, STATUS_INVALID,
                  "it is empty in every row, which would make every distance NaN; pick the others "
                  "with `columns`");
        name_the_column(table, column);
        return false;
    }
    return true;
}

/* Gives the matrix the names of its columns, in its own order. */
static bool keep_names(const struct table *table)
{
    struct matrix_reader *reader = table->reader;
    const struct table_layout *layout = &table->layout;
    if (!layout->header_line || layout->has_default_names || layout->has_spaced_names)
        return true;
    size_t count = reader->matrix->columns, size = count, column = 0;
    struct blob *list = blob_new(count * sizeof(char *), "the header", reader->error);
    if (!list)
        return false;
    const char **chosen = memset(list->data, 0, list->size);
    for (const char *name = NULL; (name = names_next(table->names, name));) {
        size_t place = final_place_of(table, column++);
        if (place != COLUMN_UNUSED)
            size += strlen(chosen[place] = name);
    }
    struct blob *names = reader->matrix->names = blob_new(size, "the header", reader->error);
    for (size_t place = 0, at = 0; names && place < count; place++)
        at += sprintf((char *)names->data + at, "%s", chosen[place] ? chosen[place] : "") + 1;
    blob_release(list);
    return names;
}

bool matrix_read_table(struct matrix_reader *reader, struct text text)
{
    struct table table = { .reader = reader, .first_used = SIZE_MAX };
    if (reader->reading->from_a_form && !text_is_empty(text) &&
        !text_check_line_ends(text, reader->error))
        return false;
    if (!table_find_layout(&table.layout, &text, reader) ||
        !(table.names = blob_new(0, "the header", reader->error)))
        return false;
    reader->matrix->columns = table.layout.width;
    reader->matrix->dimensions = 2;
    reader->matrix->is_text = true;

    struct table_walk walk = { table.layout.separator,
                               reader->reading->comments,
                               SIZE_MAX,
                               on_cell,
                               on_row,
                               on_doubtful_comment,
                               &table };
    bool done = (!table.layout.lacks_first_name || add_name(&table, "")) &&
                table_walk(&walk, text, reader->task, reader->error) &&
                check_decimal_mark(&table) && check_comments(&table) && check_total(&table);
    if (done)
        drop_margins(&table);
    done = done && (!reader->reading->refuses_empty_columns || check_no_column_is_empty(&table)) &&
           keep_names(&table);
    blob_release(table.names);
    blob_release(table.places);
    return done;
}
