/* An array of numbers, or of rows of numbers. YAJL streams, so no tree is built. */
#include <inttypes.h>

#include "base/json.h"
#include "formats/matrix/table_cell.h"

#define BYTES_PER_TURN (64 * KIB)
#define MAX_NUMBER_LENGTH 1100 /* every digit of any double */

struct json_matrix {
    struct matrix_reader *reader;
    int depth;
};

static bool misshapen(struct json_matrix *json)
{
    return refuse(json->reader, "expected an array of numbers, or an array of rows of numbers");
}

/* A string is read as a cell of a table is, but with a decimal point. */
static int on_number(void *context, const char *digits, size_t length)
{
    struct json_matrix *json = context;
    struct matrix_reader *reader = json->reader;
    char text[MAX_NUMBER_LENGTH + 1];
    if (json->depth != reader->matrix->dimensions)
        return misshapen(json);
    if (length > MAX_NUMBER_LENGTH)
        return refuse(reader, "a number has over %d digits", MAX_NUMBER_LENGTH);
    *(char *)mempcpy(text, digits, length) = '\0';
    struct cell cell;
    cell_parse(&cell, text, NULL, DECIMAL_POINT);
    if (cell.kind == CELL_WORD || strcspn(text, ",") < length)
        return refuse(reader, "'%.40s' is not a number such as -1234.5", text);
    return values_extend(reader, 1) &&
           values_set_text(reader, reader->count - 1, cell.number, cell.notation);
}

static int on_string(void *json, const unsigned char *text, size_t length)
{
    return on_number(json, (const char *)text, length);
}

static int on_null(void *json)
{
    return on_number(json, "", 0);
}

static int on_boolean(void *json, int value)
{
    return on_number(json, value ? "1" : "0", 1);
}

static int on_array(void *context)
{
    struct json_matrix *json = context;
    struct matrix_file *matrix = json->reader->matrix;
    if (++json->depth > 2 || (json->depth > matrix->dimensions && json->reader->count))
        return misshapen(json);
    matrix->dimensions = MAX(matrix->dimensions, json->depth);
    return true;
}

static int on_array_end(void *context)
{
    struct json_matrix *json = context;
    struct matrix_file *matrix = json->reader->matrix;
    uint64_t in_row = json->reader->count - matrix->rows * matrix->columns;
    if (matrix->dimensions == 1) {
        matrix->rows = in_row;
        matrix->columns = 1;
    } else if (json->depth == 2) {
        if (matrix->rows++ && in_row != matrix->columns)
            return refuse(json->reader,
                          "row %" PRIu64 " has %" PRIu64 " values, but row 1 has %" PRIu64,
                          matrix->rows, in_row, matrix->columns);
        matrix->columns = in_row;
    }
    json->depth--;
    return true;
}

/* Takes the next stretch for YAJL, respelling the words that Python writes and JSON lacks.
 * Takes nothing at an object, or at a string that cannot be a number. */
static struct text take_piece(struct text *rest)
{
    const char *word = text_take(rest, "NaN") ? "null" : text_take(rest, "Infinity") ? "1e999" : "";
    if (*word)
        return text_of_string(word);
    const char *start = rest->at, *limit = start + MIN(text_length(*rest), BYTES_PER_TURN);
    const char *quote = *start == '"' ? memchr(start + 1, '"', limit - start - 1) : start;
    if (*start == '{' || !quote || (quote > start && quote[-1] == '\\'))
        return (struct text){ 0 };
    rest->at = quote; /* a string is left as it is */
    do
        rest->at++;
    while (rest->at < limit && !strchr("NI\"{", *rest->at));
    return (struct text){ start, rest->at };
}

/* On failure, `rest` starts at the fault. */
static bool parse(struct json_matrix *json, yajl_handle parser, struct text *rest)
{
    struct matrix_reader *reader = json->reader;
    while (!text_is_empty(*rest)) {
        const char *start = rest->at;
        struct text piece = take_piece(rest);
        if (!piece.at)
            return misshapen(json);
        yajl_status status = yajl_parse(parser, (const uint8_t *)piece.at, text_length(piece));
        if (!json_check(parser, status, reader->error)) {
            rest->at = start + MIN(yajl_get_bytes_consumed(parser), (size_t)(rest->at - start));
            rest->at -= rest->at > start;
            return false;
        }
        if (!task_host_turn(reader->task, reader->error))
            return false;
    }
    return json_check(parser, yajl_complete_parse(parser), reader->error);
}

bool matrix_read_json(struct matrix_reader *reader, struct text text)
{
    static const yajl_callbacks callbacks = { .yajl_null = on_null,
                                              .yajl_boolean = on_boolean,
                                              .yajl_number = on_number,
                                              .yajl_string = on_string,
                                              .yajl_start_array = on_array,
                                              .yajl_end_array = on_array_end };
    struct json_matrix json = { .reader = reader };
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &json);
    if (!parser)
        return fail_no_memory(reader->error);
    struct text rest = text;
    bool done = parse(&json, parser, &rest);
    yajl_free(parser);
    if (!done && reader->error->status == STATUS_INVALID) {
        struct position fault = text_position(text, rest.at);
        error_prefix(reader->error, "line %zu, column %zu: ", fault.line, fault.column);
    }
    return done;
}
