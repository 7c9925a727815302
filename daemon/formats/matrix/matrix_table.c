/* Delimited text: the chosen columns of each row become a row of the matrix. A line that could be a
 * row is never dropped unasked. docs/files.md has the rules. */
#include <math.h>

#include "formats/matrix/table_columns.h"
#include "formats/matrix/table_layout.h"

#define TOTAL_TOLERANCE 1e-3 /* a spreadsheet saves rounded numbers */

struct table {
    struct matrix_reader *reader;
    struct table_lines lines;
    struct table_layout layout;
    struct column_choice columns;

    size_t rows;       /* the matrix may have empty rows after these */
    size_t empty_line; /* the first since the latest row, or 0 */
    size_t total_line; /* of the latest row, if it has a label such as "Total"; else 0 */
    size_t mark_lines[DECIMAL_COMMA + 1]; /* the last that has each decimal mark, or 0 */
    bool is_mark_sure, has_title;
};

static const char *name_of(const struct table *table, size_t column)
{
    const char *name = table->layout.names ? names_next(table->layout.names, NULL) : NULL;
    for (size_t i = 0; name && i < column; i++)
        name = names_next(table->layout.names, name);
    return name && *name ? name : "unnamed";
}

/* "Ada,?,?" and "None,None" have no number, but are rows rather than names. */
static bool check_names(const struct table *table)
{
    const struct blob *names = table->reader->matrix->names;
    const char *first = names_next(names, NULL), *prefix = table->reader->reading->prefix;
    bool any_name = false, all_alike = table->columns.count > 1;
    for (const char *name = first; name; name = names_next(names, name)) {
        struct cell cell;
        cell_parse(&cell, name, table->reader->reading->missing, DECIMAL_AUTO);
        any_name |= cell.kind == CELL_WORD && cell_is_name(name);
        all_alike &= strcmp(name, first) == 0;
    }
    return (any_name && !all_alike) || table->columns.is_by_name ||
           refuse(table->reader,
                  "line %zu may be names or data, such as '%.40s'; say %sheader=on or %sheader=off",
                  table->layout.header_line, first, prefix, prefix);
}

static bool choose_columns(struct table *table)
{
    struct matrix_reader *reader = table->reader;
    const struct table_layout *layout = &table->layout;
    struct column_choice *choice = &table->columns;
    const char *list = reader->reading->columns;
    char all[24];
    snprintf(all, sizeof all, "%zu-", layout->start);
    /* pandas' own names look like numbers, but are one less where there are row labels. They count
     * only with header=on, and if they make sense. */
    bool by_place = !list || (layout->has_default_names && reader->reading->header != SETTING_ON);
    *choice = (struct column_choice){ by_place ? NULL : layout->names, layout->width, layout->end };
    bool chosen = columns_choose(choice, list ? list : all, reader->task, reader->error);
    choice->names = layout->has_default_names ? NULL : layout->names;
    if (!chosen && (!layout->has_default_names || !list ||
                    !columns_choose(choice, list, reader->task, reader->error)))
        return false;
    if (list && by_place && columns_place(choice, 0) != COLUMN_UNUSED && !strchr(list, '-'))
        return refuse(reader,
                      "columns: 0 may be the row labels, or the column that pandas named 0; "
                      "count from 1, or say header=on to go by the names");
    reader->matrix->columns = choice->count;
    return !choice->names ||
           ((reader->matrix->names = columns_chosen_names(choice, reader->error)) &&
            (!layout->is_header_assumed || check_names(table)));
}

/* Refuses a comment or a title that could be a row: it has as many cells as a row, with values or
 * marks such as "?" in the chosen columns. If the first column is chosen, it must have such a mark,
 * since with values alone it is a row that was commented out. */
static bool check_is_no_row(struct table *table)
{
    const struct matrix_reading *reading = table->reader->reading;
    struct table_lines *lines = &table->lines;
    bool is_comment = lines->kind == LINE_COMMENT, has_mark = false;
    if (lines->count != table->layout.width || (is_comment && reading->comments == SETTING_ON))
        return true;
    size_t column, values = 0;
    EACH_CELL (lines, text, column) {
        if (columns_place(&table->columns, column) == COLUMN_UNUSED)
            continue;
        struct cell cell;
        cell_parse(&cell, text, reading->missing, table->layout.decimal);
        bool is_bare_hash = strcmp(text, "#") == 0 && lines->separator != ' ';
        bool is_mark = cell_is_error(text) || is_bare_hash || (column && !cell_is_name(text));
        has_mark |= is_mark && cell.kind == CELL_WORD;
        values += is_mark || cell.kind != CELL_WORD || !column;
    }
    bool has_label = columns_place(&table->columns, 0) == COLUMN_UNUSED;
    return (has_label ? !values : !has_mark || values < table->columns.count) ||
           refuse(table->reader,
                  is_comment ? "line %zu starts with '%.40s', and may be a row; say %scomments=off "
                               "to keep such lines, or %scomments=on to skip them"
                             : "line %zu starts with '%.40s', and may be a row; say %sheader=off "
                               "to keep it, or give `%sskip` if it is a title",
                  lines->number, table_lines_cells(lines), reading->prefix, reading->prefix);
}

static bool take_cell(struct table *table, const char *text, size_t column)
{
    struct matrix_reader *reader = table->reader;
    size_t place = columns_place(&table->columns, column), line = table->lines.number;
    if (place == COLUMN_UNUSED) {
        if (strcasestr(text, "total") || strcasestr(text, "sum") || strcmp(text, "All") == 0)
            table->total_line = line;
        if (*text && column >= table->layout.width)
            return refuse(reader, "the first row has %zu columns; see `header`",
                          table->layout.width);
        return !*text || reader->reading->columns ||
               refuse(reader, "it is empty in the first rows; to use it, give `columns`");
    }
    struct cell cell;
    cell_parse(&cell, text, reader->reading->missing, table->layout.decimal);
    if (cell.kind == CELL_WORD)
        return refuse(reader,
                      "'%.40s' is not a number such as -1234.5. `columns` picks numeric columns, "
                      "and `missing` lists the words for NaN. Say %sheader=units for units below "
                      "the names; `%sskip` a title. `separator` and `decimal` give the marks",
                      text, reader->reading->prefix, reader->reading->prefix);
    table->mark_lines[cell.mark] = line;
    table->is_mark_sure = table->is_mark_sure || (cell.mark && !cell_is_doubtful(&cell));
    return values_set_text(reader, reader->count - reader->matrix->columns + place, cell.number,
                           cell.notation);
}

/* The cells from `from_column` on are NaN. */
static bool add_row(struct table *table, size_t from_column)
{
    struct matrix_reader *reader = table->reader;
    reader->matrix->rows++;
    bool going = values_extend(reader, reader->matrix->columns);
    for (size_t column = from_column; going && column < table->layout.width; column++)
        going = take_cell(table, "", column) && table_lines_turn(&table->lines, 1);
    return going;
}

static bool take_row(struct table *table)
{
    struct matrix_reader *reader = table->reader;
    struct table_lines *lines = &table->lines;
    if (table->empty_line && reader->reading->empty_rows == EMPTY_ROWS_AUTO)
        return refuse(reader, "line %zu has no value; say empty-rows=nan or empty-rows=skip",
                      table->empty_line);
    if (lines->count < table->layout.end)
        return refuse(reader, "line %zu, column %zu: the row that starts with '%.40s' ends early",
                      lines->number, lines->count + 1, table_lines_cells(lines));
    if (!add_row(table, lines->count))
        return false;
    table->rows = reader->matrix->rows;
    table->total_line = 0;
    size_t column;
    EACH_CELL (lines, text, column)
        if (!take_cell(table, text, column))
            return fail_within(reader->error, "line %zu, column %zu (%.40s): ", lines->number,
                               column + 1, name_of(table, column));
    lines->saw_comment = false;
    return true;
}

static bool take_line(struct table *table)
{
    const struct table_lines *lines = &table->lines;
    const struct table_layout *layout = &table->layout;
    if (lines->number <= MAX(layout->header_line, layout->units_line))
        return true;
    if (lines->kind == LINE_OF_CELLS && lines->number >= layout->first_row_line)
        return take_row(table);
    table->has_title |= lines->kind == LINE_OF_CELLS && lines->count == layout->width;
    if (lines->kind != LINE_EMPTY)
        return check_is_no_row(table);
    /* With no header, a blank line at the top and the gap below a title are no rows. */
    bool is_margin =
        !table->rows && !layout->header_line && (table->has_title || layout->width == 1);
    if (is_margin || lines->count != layout->width)
        return true;
    table->empty_line = table->empty_line ? table->empty_line : lines->number;
    return table->reader->reading->empty_rows != EMPTY_ROWS_NAN || add_row(table, 0);
}

/* If every number is like 1.200, other columns or the separator must show what the mark means. */
static bool check_decimal_mark(const struct table *table)
{
    const size_t *lines = table->mark_lines;
    const bool *has_mark = table->layout.has_mark;
    int mark = lines[DECIMAL_COMMA] ? DECIMAL_COMMA : DECIMAL_POINT;
    int other = DECIMAL_POINT + DECIMAL_COMMA - mark;
    bool is_usual = (mark == DECIMAL_COMMA) == (table->lines.separator == ';');
    bool is_sure = table->is_mark_sure || (!has_mark[other] && (has_mark[mark] || is_usual));
    return table->layout.decimal || !lines[mark] || (is_sure && !lines[other]) ||
           refuse(table->reader,
                  "line %zu: a point or a comma may be the decimal mark, or stand between "
                  "thousands; say decimal=. or decimal=,",
                  lines[mark]);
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
    return refuse(reader, "line %zu is the total of the rows above it; remove it",
                  table->total_line);
}

static bool check_no_column_is_empty(const struct table *table)
{
    const struct matrix_reader *reader = table->reader;
    for (size_t column = 0; column < table->layout.width; column++) {
        size_t i = columns_place(&table->columns, column);
        while (i < reader->count && isnan(values_get(reader, i)))
            i += reader->matrix->columns;
        if (i >= reader->count && i != COLUMN_UNUSED)
            return refuse(reader, "column %zu (%.40s) is empty; pick the others with `columns`",
                          column + 1, name_of(table, column));
    }
    return true;
}

bool matrix_read_table(struct matrix_reader *reader, struct text text)
{
    struct table table = { reader };
    struct matrix_file *matrix = reader->matrix;
    if (reader->reading->from_a_form && !text_is_empty(text) &&
        !text_check_line_ends(text, reader->error))
        return false;
    bool done = table_lines_open(&table.lines, text, reader) &&
                table_find_layout(&table.layout, &table.lines) && choose_columns(&table);
    for (table.lines.place = table.lines.start; done && table_lines_next(&table.lines);)
        done = take_line(&table);
    done = done && !table.lines.failed;
    matrix->rows = table.rows;
    reader->count = table.rows * matrix->columns;
    if (!done && table.lines.saw_comment && !strstr(reader->error->message, "comments="))
        error_prefix(reader->error, "with # taken to start a comment (comments=off keeps it), ");
    done = done && check_decimal_mark(&table) && check_total(&table) &&
           (!reader->reading->refuses_empty_columns || check_no_column_is_empty(&table));
    matrix->dimensions = 2;
    matrix->is_text = true;
    matrix->header_line = table.layout.header_line;
    matrix->skipped_lines =
        table.lines.place.taken - table.lines.place.joined - table.rows - (matrix->header_line > 0);
    table_lines_close(&table.lines);
    blob_release(table.layout.names);
    blob_release(table.columns.places);
    return done;
}
