#include "matrix/problem.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formats/matrix/matrix_values.h"
#include "formats/matrix/npy.h"
#include "formats/text.h"
#include "formats/unpack.h"
#include "matrix/columns.h"
#include "matrix/random.h"
#include "matrix/rows.h"
#include "matrix/stored.h"

/* Of max-memory: the scheduler's window of finished pieces, and a few that are being made. */
#define PIECES_SHARE (1.0 / 8 + 1.0 / 16)
#define MOST_TEXT_BYTES (3 * MIB) /* that are made of them at a time */
#define MOST_TEXT_A_VALUE 128

enum dtype { DTYPE_F32, DTYPE_F64, DTYPE_FLOAT32, DTYPE_FLOAT64 };

struct choices {
    const struct arg *a, *b;
    enum dtype dtype;
    enum result_format format;
};

const struct param problem_a_params[] = {
    { "a", PARAM_FILE, offsetof(struct choices, a), .required = true,
      .help = "A matrix: an NPY, JSON or delimited text file, stored:NAME, or "
              "random:ROWSxCOLS[:SEED]" },
    { 0 },
};

const struct param problem_b_params[] = {
    { "b", PARAM_FILE, offsetof(struct choices, b), .required = true,
      .help = "The second matrix, in any form that a can have" },
    { 0 },
};

const struct param problem_type_params[] = {
    { "dtype", PARAM_CHOICE, offsetof(struct choices, dtype),
      .choices = PARAM_CHOICES("f32", "f64", "float32", "float64"),
      .help = "Of the arithmetic and the result: f32 if every input is a float32 NPY or random, "
              "else f64" },
    { 0 },
};

const struct param problem_format_params[] = {
    { "format", PARAM_CHOICE, offsetof(struct choices, format),
      .choices = PARAM_CHOICES("npy", "csv", "json"),
      .help = "Of the result: json for a JSON request, else npy" },
    { 0 },
};

/* An input on its way to being an operand. */
struct input {
    const struct arg *arg; /* or NULL */
    struct operand *operand;
    struct blob *content; /* NULL for a random one */
    struct matrix_reading reading;
    struct matrix_file file; /* if it is an upload; its blobs are the operand's */
};

/* A text field is never a path. It holds the matrix itself: JSON, lines of text or a number. */
static bool fetch(struct input *input, const struct call *call, struct error *error)
{
    const struct arg *arg = input->arg;
    if (!arg || random_is_named(arg->text))
        return true;
    if (stored_name_in(arg)) /* a daemon would have put the matrix in its place */
        return fail(error, STATUS_INVALID,
                    "%s: stored matrices belong to a daemon, so ask that over HTTP, or give a file",
                    arg->name);
    if (arg->file)
        input->content = unpack_compressed(arg->file, call->limits->max_upload, call->task, error);
    else if (strpbrk(arg->text, "[\n") || text_notation(arg->text))
        input->content = blob_copy(arg->text, strlen(arg->text), error);
    else
        return fail(error, STATUS_INVALID,
                    "%s must be an uploaded file (curl -F %s=@FILE), a JSON array of rows, a "
                    "number, stored:NAME or "
                    "random:ROWSxCOLS, not '%.64s'",
                    arg->name, arg->name, arg->text);
    return input->content || fail_within(error, "%s: ", arg->name);
}

static bool suits_f32(const struct input *input)
{
    struct npy_array array;
    struct error ignored;
    return !input->content ||
           (npy_is_file(input->content) && npy_parse(&array, input->content, &ignored) &&
            array.kind == 'f' && array.item_size == sizeof(float));
}

static bool read_stored(struct operand *operand, const struct stored_matrix *stored,
                        struct task *task, struct error *error)
{
    struct npy_array array;
    if (!npy_parse(&array, stored->npy, error))
        return false;
    struct derivation derivation = { operand->f64, operand->f64 };
    struct matrix_reading reading = { operand->f64,
                                      .holds_integers = stored->integers != INTEGERS_NOT_ALL };
    struct matrix_file file = { .values = stored_recall(stored, derivation) };
    if (!file.values && !matrix_file_read(&file, stored->npy, &reading, task, error))
        return false;
    stored_remember(stored, derivation, file.values);
    *operand = (struct operand){
        operand->name,    array.shape[0],   array.shape[1],
        array.dimensions, operand->f64,     stored->integers == INTEGERS_ALL,
        file.values,      .stored = stored, .needs_f64 = stored->integers == INTEGERS_BEYOND_F32
    };
    return stored_names(stored, &operand->names, error);
}

static bool read_file(struct input *input, struct task *task, struct error *error)
{
    struct operand *operand = input->operand;
    struct matrix_file *file = &input->file;
    if (!matrix_file_read(file, input->content, &input->reading, task, error))
        return false;
    bool is_number = input->arg->text && text_notation(input->arg->text);
    *operand = (struct operand){ operand->name,
                                 file->rows,
                                 file->columns,
                                 is_number ? 0 : file->dimensions,
                                 operand->f64,
                                 file->is_integer,
                                 file->values,
                                 file->names,
                                 .needs_f64 = file->needs_f64,
                                 .is_picked = file->is_text && input->reading.columns };
    file->is_text &= !is_number;
    return true;
}

static bool read_as(struct input *input, bool f64, struct task *task, struct error *error)
{
    const struct stored_matrix *stored = stored_of(input->content);
    input->operand->f64 = input->reading.to_f64 = f64;
    return stored ? read_stored(input->operand, stored, task, error)
                  : read_file(input, task, error);
}

static bool read_operand(struct input *input, const struct result_array *result,
                         struct error *error)
{
    const struct call *call = result->call;
    const struct arg *arg = input->arg;
    if (!arg)
        return true;
    *input->operand = (struct operand){ .name = arg->name, .f64 = result->f64 };
    if (!input->content)
        return random_parse(input->operand, arg->text, call->limits, error);

    if (!arg->file && text_notation(arg->text)) /* a single number is no table */
        input->reading = (struct matrix_reading){ .prefix = "" };
    else if (!arg->file || call->args->from_json) /* it is part of the request, and so UTF-8 */
        input->reading.encoding = NULL;
    bool done = read_as(input, result->f64, call->task, error);
    /* A value that f32 cannot hold may be in a column that is left out. Text drops such columns as
     * it is read. Other inputs are read again in f64, and `narrow` converts what was picked. */
    bool is_picked_later =
        stored_of(input->content)
            ? input->reading.columns != NULL
            : !input->file.is_text && columns_are_given_for(input->operand, call->args);
    if (!done && !result->f64 && is_picked_later && error->status == STATUS_INVALID)
        done = read_as(input, true, call->task, error);
    return done || fail_within(error, "%s: ", arg->name);
}

/* An upload that is not text takes only its own `a.columns` or `b.columns`. A stored matrix may
 * have been a table, so it takes `columns` too, unless that may be meant for the text beside it. */
static bool pick_columns(const struct input *input, const struct input *other, unsigned needs,
                         const struct call *call, struct error *error)
{
    struct operand *operand = input->operand;
    const char *list = input->reading.columns;
    if (!input->arg || !list || input->file.is_text)
        return true;
    bool is_own = columns_are_given_for(operand, call->args);
    if (!is_own && !operand->stored)
        return true;
    bool is_too_wide = needs & PROBLEM_PAIRS_COLUMNS && operand->columns > other->operand->columns;
    bool is_meant = is_own || !other->file.is_text || is_too_wide || strcmp(list, "0-") == 0;
    return columns_pick(operand, list, is_meant, call->task, error) ||
           fail_within(error, "%s: ", operand->name);
}

struct narrowing {
    const struct operand *from;
    struct matrix_reader to;
};

static bool narrow_values(void *context, uint64_t first, uint64_t end, struct error *error)
{
    struct narrowing *narrowing = context;
    const struct operand *from = narrowing->from;
    for (uint64_t i = first; i < end; i++) {
        double value = operand_get(from, i);
        bool is_integer = (from->is_integer || from->needs_f64) && value == trunc(value);
        if (!values_set(&narrowing->to, i, value, is_integer))
            return fail_within(error, "%s: at [%" PRIu64 ", %" PRIu64 "] of the columns in use: ",
                               from->name, i / from->columns, i % from->columns);
    }
    return true;
}

/* Gives an operand that waited in f64 the result's type, by the readers' rules for rounding. */
static bool narrow(struct operand *operand, const struct result_array *result, struct error *error)
{
    if (!operand->f64 || result->f64)
        return true;
    struct task *task = result->call->task;
    struct matrix_reading to_f32 = { .to_f64 = false };
    struct matrix_file file = { 0 };
    struct narrowing narrowing = { operand, { &to_f32, task, error, &file } };
    bool done = values_extend(&narrowing.to, operand->rows * operand->columns) &&
                values_visit(operand, narrow_values, &narrowing, task, error);
    blob_release(operand->values);
    operand->values = file.values;
    operand->f64 = false;
    operand->stored = NULL;
    return done;
}

static void report(const struct input *input, struct result_array *result)
{
    const struct matrix_file *file = &input->file;
    size_t length = strlen(result->tables_read);
    if (file->is_text)
        snprintf(result->tables_read + length, sizeof result->tables_read - length,
                 "%s%s;rows=%" PRIu64 ";columns=%" PRIu64 ";header=%zu;skipped=%zu",
                 length ? ", " : "", input->arg->name, file->rows, file->columns, file->header_line,
                 file->skipped_lines);
}

static bool read_inputs(struct problem *problem, struct input *a, struct input *b,
                        struct error *error)
{
    const struct call *call = problem->result.call;
    if (!fetch(a, call, error) || !fetch(b, call, error))
        return false;
    struct choices choices = { .dtype = suits_f32(a) && suits_f32(b) ? DTYPE_F32 : DTYPE_F64,
                               .format = call->args->from_json ? RESULT_JSON : RESULT_NPY };
    if (!params_parse(problem_type_params, call->args, &choices, error) ||
        !params_parse(problem_format_params, call->args, &choices, error))
        return false;
    bool f64 = choices.dtype == DTYPE_F64 || choices.dtype == DTYPE_FLOAT64;
    problem->result = (struct result_array){ call, choices.format, f64 };
    return read_operand(a, &problem->result, error) && read_operand(b, &problem->result, error);
}

static bool settle_columns(struct problem *problem, struct input *a, struct input *b,
                           unsigned needs, struct error *error)
{
    const struct call *call = problem->result.call;
    if (!pick_columns(a, b, needs, call, error) || !pick_columns(b, a, needs, call, error) ||
        !narrow(a->operand, &problem->result, error) ||
        !narrow(b->operand, &problem->result, error))
        return false;
    report(a, &problem->result);
    report(b, &problem->result);
    return problem->a.is_picked || problem->b.is_picked || !args_find(call->args, "columns") ||
           fail(error, STATUS_INVALID,
                "columns is for delimited text and stored matrices, and no input is "
                "either; a.columns and b.columns pick from any file");
}

bool problem_open(struct problem *problem, const struct call *call, unsigned needs,
                  struct error *error)
{
    *problem = (struct problem){ .result.call = call };
    task_phase(call->task, "parse");
    const struct args *args = call->args;
    struct choices choices = { 0 };
    struct matrix_reading reading = { .from_a_form = args->from_a_form,
                                      .refuses_empty_columns = needs & PROBLEM_NEEDS_NUMBERS };
    if (!params_parse(problem_a_params, args, &choices, error) ||
        ((needs & PROBLEM_NEEDS_B || args_find(args, "b")) &&
         !params_parse(problem_b_params, args, &choices, error)))
        return false;
    struct input a = { choices.a, &problem->a, .reading = reading },
                 b = { choices.b, &problem->b, .reading = reading };
    if (!matrix_reading_parse(&a.reading, "a", args, error) ||
        !matrix_reading_parse(&b.reading, "b", args, error) || !task_host_enter(call->task, error))
        return false;
    bool done = read_inputs(problem, &a, &b, error);
    task_host_leave(call->task);
    done = done && settle_columns(problem, &a, &b, needs, error);
    blob_release(a.content);
    blob_release(b.content);
    return done;
}

static uint64_t bytes_held(const struct operand *operand)
{
    return operand->values ? blob_counted_bytes(operand->values)
                           : operand->rows * operand_row_bytes(operand);
}

/* A job must fit even when the devices are a whole window ahead of its file. A direct request,
 * which is told apart by having a sink, may try with less. */
static uint64_t bytes_for_result(const struct result_array *result)
{
    double values = (double)result->rows * (double)result->columns;
    double pieces = MIN(values * 2 * sizeof(double), (double)memory_limit() * PIECES_SHARE);
    double text = MIN(values * MOST_TEXT_A_VALUE, (double)MOST_TEXT_BYTES);
    return result->call->sink ? 0
                              : (uint64_t)(result->format == RESULT_NPY ? pieces : pieces + text);
}

bool problem_check_room(const struct problem *problem, struct demand demand, struct error *error)
{
    uint64_t a = bytes_held(&problem->a), b = bytes_held(&problem->b);
    uint64_t new_a = demand.a_copy ? demand.a_copy : a, new_b = demand.b_copy ? demand.b_copy : b;
    uint64_t pieces = bytes_for_result(&problem->result);
    uint64_t copying = MAX(a + demand.a_copy + b, new_a + b + demand.b_copy);
    return memory_check(MAX(copying, new_a + new_b + demand.beside + pieces),
                        demand.a_copy || demand.b_copy
                            ? "the work, with a converted copy of its input,"
                            : "the work, with its inputs,",
                        error);
}

void problem_close(struct problem *problem)
{
    operand_release(&problem->a);
    operand_release(&problem->b);
}

bool problem_draw(struct problem *problem, struct error *error)
{
    struct task *task = problem->result.call->task;
    task_phase(task, "prepare");
    return random_draw(&problem->a, task, error) &&
           (!problem->b.name || random_draw(&problem->b, task, error));
}

static void prefix_shape(const struct operand *operand, const char *after, struct error *error)
{
    if (operand->dimensions == 0)
        error_prefix(error, "%s is a single number%s", operand->name, after);
    else if (operand->dimensions == 1)
        error_prefix(error, "%s is a vector of %" PRIu64 "%s", operand->name, operand->rows, after);
    else
        error_prefix(error, "%s is %" PRIu64 "x%" PRIu64 "%s", operand->name, operand->rows,
                     operand->columns, after);
}

bool problem_refuse_shapes(const struct problem *problem, const char *rule, struct error *error)
{
    error_set(error, STATUS_INVALID, "%s", rule);
    prefix_shape(&problem->b, ", but ", error);
    prefix_shape(&problem->a, " and ", error);
    return false;
}

bool problem_is_integral(const struct problem *problem)
{
    return problem->result.f64 && problem->a.is_integer && problem->b.is_integer;
}

bool problem_check_reach(double reach, struct error *error)
{
    return reach < EXACT_INTEGER_LIMIT ||
           fail(error, STATUS_INVALID,
                "a and b are integers, and the result may reach %.4g; f64 is exact only up to "
                "2^53. Send a or b as floating-point numbers to accept rounding",
                reach);
}
