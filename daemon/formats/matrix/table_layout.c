#include "formats/matrix/table_layout.h"

#include <math.h>
#include <stdlib.h>

#define SURVEYED_LINES 32
#define LEAST_NUMERIC_NAME 100 /* such as a year or a wavelength */
#define SERIAL_ROWS 10         /* a first column that counts up this far is row numbers */
#define LABEL_NAMES ",#,index,idx,id,row,level_0,Unnamed: 0,Unnamed: 0.1,...1"

/* Of a line's numbers, or of its first cell. */
enum trait { WHOLE = 1, ORDERED = 2, EVEN = 4, COUNTING = 8, QUOTED = 16, CORNER = 32 };

struct line {
    size_t number, cells, start, end; /* the cells outside the last two are empty */
    size_t filled, numbers, booleans, words, names, labels; /* names are among the words */
    unsigned traits;
    bool starts_with_word;
    double first, last, step;
    char first_word[41];
};

static void note_number(struct line *line, const struct cell *cell)
{
    double value = strtod(cell->number, NULL), step = value - line->last;
    line->first = line->numbers ? line->first : value;
    line->step = line->numbers == 1 ? step : line->step;
    line->last = value;
    line->traits &= cell->notation == DECIMAL_INTEGER ? ~0 : ~WHOLE;
    line->traits &= value == (double)line->numbers ? ~0 : ~COUNTING;
    if (line->numbers++) {
        line->traits &= step * line->step > 0 ? ~0 : ~ORDERED;
        line->traits &= fabs(step - line->step) < 0.01 * fabs(step) ? ~0 : ~EVEN;
    }
}

static struct line summarise(struct table_lines *lines, struct table_layout *layout)
{
    struct line line = { lines->number, lines->count, .traits = WHOLE | ORDERED | EVEN | COUNTING };
    size_t column;
    EACH_CELL (lines, text, column) {
        struct cell cell;
        cell_parse(&cell, text, lines->reader->reading->missing, layout->decimal);
        line.start += !line.filled && !*text;
        line.starts_with_word |= *text && !line.filled++ && cell.kind == CELL_WORD;
        line.end = *text ? column + 1 : line.end;
        line.labels += line.labels == column && cell_is_listed(text_of_string(text), LABEL_NAMES);
        line.booleans += cell.kind == CELL_BOOLEAN;
        line.names += cell.kind == CELL_WORD && cell_is_name(text);
        if (cell.kind == CELL_WORD && !line.words++)
            snprintf(line.first_word, sizeof line.first_word, "%s", text);
        if (cell.kind == CELL_NUMBER)
            note_number(&line, &cell);
        layout->has_mark[cell.mark] |= cell.mark && !cell_is_doubtful(&cell);
        layout->decimal = cell.is_grouped && cell.mark ? cell.mark : layout->decimal;
    }
    line.traits &= !line.numbers || line.words || line.booleans ? 0 : line.numbers < 3 ? ~EVEN : ~0;
    line.traits |= (lines->starts_quoted ? QUOTED : 0) | (line.start ? CORNER : 0);
    return line;
}

/* A title starts with a word and is not as wide as the rows. It is also either a single cell, or
 * followed by a line of words. */
static bool is_title(const struct line *line, const struct line *rows, char separator)
{
    const struct line *next = line + 1;
    if (!line->starts_with_word || (line->end >= rows->end && line->end <= rows->cells))
        return false;
    /* A single cell may instead name a column, above R's row labels or a number like "1,5". */
    bool may_be_name = line->cells == 1 && next->cells == 2 &&
                       next->traits & ((line->traits & QUOTED) | (separator == ',' ? WHOLE : 0));
    bool is_text = line->names || (line->cells == 1 && !strpbrk(line->first_word, DIGITS));
    return (next->words && !next->numbers) || (line->filled == 1 && is_text && !may_be_name);
}

/* Numbers may be names, such as years, wavelengths or pandas' 0, 1, 2. Names are in order, and
 * unlike the next rows. A few small numbers, such as 1,2,3, are so by chance too often to count. */
static bool may_be_names(const struct line *line, const struct line *end)
{
    size_t below = MIN(end - line - 1, 3), count = line->numbers;
    double least = fmin(line->first, line->last);
    bool is_large = least >= LEAST_NUMERIC_NAME && count > 1, is_far = is_large && below > 1;
    unsigned unlike = below && count == line->end - line->start ? line->traits : 0;
    for (const struct line *row = line + 1; row <= line + below; row++) {
        unlike &= ~row->traits;
        is_far &= least > 10 * fmax(fabs(row->first), fabs(row->last));
    }
    if (unlike & CORNER) /* above row labels */
        return below > 1 || line[1].starts_with_word || line->traits & COUNTING;
    bool is_telling =
        is_large || count > 4 || (line->traits & COUNTING && count + below > 2 + (count == 1));
    return line->traits & ORDERED &&
           (is_far || (is_telling && unlike & (WHOLE | EVEN)) || (unlike & QUOTED && count > 1) ||
            (unlike & ORDERED && count > 7) ||
            (is_large && below && line->step == 1 && line[1].step != 1));
}

/* For header=auto. */
static bool find_header(const struct line *line, const struct line *end, bool *is_header,
                        struct matrix_reader *reader)
{
    bool names_booleans =
        line->booleans > 1 && line[1].numbers && !line[1].booleans && !(line[1].traits & WHOLE);
    bool is_doubtful = line->numbers && (line->names || may_be_names(line, end));
    *is_header = line->numbers ? is_doubtful && line->start == 1 && line->traits & COUNTING
                               : line->names || names_booleans;
    const char *prefix = reader->reading->prefix, *quote = line->words ? "'" : "";
    return *is_header || !is_doubtful ||
           refuse(reader,
                  "line %zu %s%s%s; say %sheader=off if it is data, %sheader=on if it is names, or "
                  "`%sskip` it. `columns` leaves out any row labels",
                  line->number,
                  *quote ? "mixes numbers and words such as '" : "is unlike the next rows",
                  line->first_word, quote, prefix, prefix, prefix);
}

/* As NumPy writes a header: "# x,y". Returns its first name, or NULL for any other line. */
static const char *names_in_comment(struct table_lines *lines, size_t width)
{
    if (lines->kind != LINE_COMMENT)
        return NULL;
    const char *first = table_lines_cells(lines);
    size_t column, names = 0;
    bool apart = !first[1] && (lines->separator == ' ' || lines->count > width);
    first += apart ? 2 : strspn(first, "# ");
    EACH_CELL (lines, text, column)
        names += cell_is_name(text) && !(column && cell_is_error(text)) &&
                 (text <= first || strcmp(text, first) != 0);
    return lines->count == width + apart && names == width ? first : NULL;
}

/* From the header, which may lack its first name, or else from a comment above the row. */
static bool read_names(struct table_layout *layout, struct table_lines *lines,
                       const struct line *header, const struct line *row, bool is_short)
{
    for (lines->place = lines->start; table_lines_next(lines) && lines->number < row->number;) {
        const char *cells = table_lines_cells(lines),
                   *first = header ? cells - is_short : names_in_comment(lines, row->cells);
        if (!first || (header && lines->number != header->number))
            continue;
        layout->header_line = lines->number;
        blob_release(layout->names);
        if (!(layout->names = blob_copy(first, cells + lines->size - first, lines->reader->error)))
            return false;
    }
    return !lines->failed;
}

static bool read_header(struct table_layout *layout, struct table_lines *lines,
                        const struct line *header, const struct line *end)
{
    const struct matrix_reading *reading = lines->reader->reading;
    const struct line *row = header + 1;
    layout->header_line = header->number;
    layout->has_default_names = header->traits & COUNTING;
    layout->is_header_assumed = reading->header == SETTING_AUTO && header->words;
    bool is_short = header->cells + 1 == row->cells && row->end == row->cells; /* as from R */
    /* Names with spaces in them split where the rows do not, which costs only the names. */
    if (!is_short && (header->end > row->cells || row->end > header->cells))
        return lines->separator == ' ' ||
               refuse(lines->reader,
                      "the header on line %zu has %zu columns, but line %zu has %zu; see `%sskip`",
                      header->number, header->cells, row->number, row->cells, reading->prefix);

    /* Row labels would be taken for a coordinate. header=on keeps those that have no name. */
    size_t labels = header->labels + is_short, serial = 0;
    while (row + serial < end && row[serial].first == (double)serial + (row->first == 1))
        serial++;
    labels = MAX(labels, serial >= SERIAL_ROWS && row + serial == end && !row->starts_with_word);
    bool are_kept =
        reading->header == SETTING_ON && labels == header->start + is_short && header->cells > 1;
    if (labels > layout->start && labels < layout->end && !reading->columns && !are_kept)
        return refuse(
            lines->reader,
            "line %zu, column %zu: the header on line %zu may stand above row labels; say "
            "%scolumns=%zu- to leave them out, or 0- to keep them. `%sskip` it if it is a title%s",
            header->number, layout->start + 1, header->number, reading->prefix, labels,
            reading->prefix, header->cells == 1 ? ", or say decimal=, for decimal commas" : "");
    return read_names(layout, lines, header, row, is_short);
}

bool table_find_layout(struct table_layout *layout, struct table_lines *lines)
{
    struct matrix_reader *reader = lines->reader;
    const struct matrix_reading *reading = reader->reading;
    struct line survey[SURVEYED_LINES + 1] = { 0 }, *top = survey, *end = survey, *rows = survey;
    *layout = (struct table_layout){ .decimal = reading->decimal, .start = SIZE_MAX };
    while (end < survey + SURVEYED_LINES && table_lines_next(lines))
        if (lines->kind == LINE_OF_CELLS)
            *end++ = summarise(lines, layout);
    if (lines->failed || end == survey)
        return !lines->failed && refuse(reader, "the input is empty");
    /* The rows are like the last with numbers, or the fullest of those that have as many cells. */
    for (struct line *line = survey; line < end; line++)
        if (!rows->numbers ||
            (line->numbers && (line->cells != rows->cells || line->end > rows->end)))
            rows = line;
    while (!reading->has_skip && top + 1 < end && is_title(top, rows, lines->separator) &&
           (reading->header != SETTING_OFF || top->cells == 1))
        top++;

    bool has_header = false;
    if (reading->header == SETTING_AUTO && !find_header(top, end, &has_header, reader))
        return false;
    bool is_plain_row = !has_header && !top->words && !may_be_names(top, end);
    if (is_plain_row && reading->header != SETTING_OFF && reading->comments == SETTING_AUTO &&
        !read_names(layout, lines, NULL, top, false))
        return false;
    has_header |= reading->header == SETTING_ON && !layout->names;
    if (has_header && reading->has_units && top[1].words && !top[1].numbers) {
        layout->units_line = top[1].number;
        top[1] = top[0]; /* the header takes its place, just above the rows */
        top++;
    }
    if (top + has_header == end)
        return refuse(reader, "line %zu is a header with no rows; see `separator`", top->number);
    layout->width = top[has_header].cells;
    layout->first_row_line = top[has_header].number;
    for (const struct line *line = top; line < end; line++) {
        layout->end = MIN(MAX(layout->end, MAX(line->end, 1)), layout->width);
        layout->start = MIN(layout->start, line->filled ? line->start : SIZE_MAX);
    }
    layout->start = layout->start < layout->end ? layout->start : 0;
    return !has_header || read_header(layout, lines, top, end);
}
