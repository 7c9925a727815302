/* An array of numbers, or of rows of numbers. YAJL streams, so no tree is built. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "formats/matrix/matrix_values.h"

#define BYTES_PER_TURN (64 * KIB)
#define MAX_NUMBER_LENGTH 1100 /* every digit of any double */

struct json_matrix {
    struct matrix_reader *reader;
    int depth;
    uint64_t in_row;
};

static bool misshapen(struct json_matrix *json)
{
    return fail(json->reader->error, STATUS_INVALID,
                "expected an array of numbers, or an array of rows of numbers");
}

/* Makes room for a value, if one may stand here. */
static bool begin_value(struct json_matrix *json)
{
    struct matrix_file *matrix = json->reader->matrix;
    if (json->depth != matrix->dimensions)
        return misshapen(json);
    json->in_row++;
    return values_extend(json->reader, 1);
}

static int on_null(void *context)
{
    struct json_matrix *json = context;
    return begin_value(json) && values_set(json->reader, json->reader->count - 1, NAN, false);
}

static int on_boolean(void *context, int value)
{
    struct json_matrix *json = context;
    return begin_value(json) && values_set(json->reader, json->reader->count - 1, value, true);
}

static int on_number(void *context, const char *digits, size_t length)
{
    struct json_matrix *json = context;
    char number[MAX_NUMBER_LENGTH + 1];
    if (length > MAX_NUMBER_LENGTH)
        return fail(json->reader->error, STATUS_INVALID, "a number has over %d digits",
                    MAX_NUMBER_LENGTH);
    *(char *)mempcpy(number, digits, length) = '\0';
    return begin_value(json) &&
           values_set_text(json->reader, json->reader->count - 1, number, text_notation(number));
}

static int on_array(void *context)
{
    struct json_matrix *json = context;
    struct matrix_file *matrix = json->reader->matrix;
    if (++json->depth > 2 || (json->depth > matrix->dimensions && json->reader->count))
        return misshapen(json);
    matrix->dimensions = MAX(matrix->dimensions, json->depth);
    json->in_row = 0;
    return true;
}

static int on_array_end(void *context)
{
    struct json_matrix *json = context;
    struct matrix_file *matrix = json->reader->matrix;
    if (matrix->dimensions == 1) {
        matrix->rows = json->in_row;
        matrix->columns = 1;
    } else if (json->depth == 2) {
        if (matrix->rows++ && json->in_row != matrix->columns)
            return fail(json->reader->error, STATUS_INVALID,
                        "row %" PRIu64 " has %" PRIu64 " values, but row 1 has %" PRIu64,
                        matrix->rows, json->in_row, matrix->columns);
        matrix->columns = json->in_row;
    }
    json->depth--;
    return true;
}

static bool explain(struct matrix_reader *reader, yajl_handle parser, yajl_status status)
{
    if (status == yajl_status_error) {
        char *cause = (char *)yajl_get_error(parser, false, NULL, 0);
        error_set(reader->error, STATUS_INVALID, "bad JSON: %.*s",
                  cause ? (int)strcspn(cause, "\n") : 0, cause ? cause : "");
        yajl_free_error(parser, (unsigned char *)cause);
    }
    return status == yajl_status_ok;
}

/* Takes the next stretch for YAJL, respelling the words that Python writes and JSON lacks. */
static struct text take_piece(struct text *rest)
{
    const char *word = text_take(rest, "NaN") ? "null" : text_take(rest, "Infinity") ? "1e999" : "";
    if (*word)
        return (struct text){ word, word + strlen(word) };
    const char *start = rest->at, *limit = start + MIN(text_length(*rest), BYTES_PER_TURN);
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
        if (*start == '"' || *start == '{')
            return misshapen(json);
        struct text piece = take_piece(rest);
        if (!explain(reader, parser,
                     yajl_parse(parser, (const uint8_t *)piece.at, text_length(piece)))) {
            rest->at = start + MIN(yajl_get_bytes_consumed(parser), (size_t)(rest->at - start));
            rest->at -= rest->at > start;
            return false;
        }
        if (!task_host_turn(reader->task, reader->error))
            return false;
    }
    return explain(reader, parser, yajl_complete_parse(parser));
}

bool matrix_read_json(struct matrix_reader *reader, struct text text)
{
    static const yajl_callbacks callbacks = { .yajl_null = on_null,
                                              .yajl_boolean = on_boolean,
                                              .yajl_number = on_number,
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
