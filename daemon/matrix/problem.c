#include "matrix/problem.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "matrix/random.h"

enum dtype { DTYPE_F32, DTYPE_F64 };

struct choices {
    const struct arg *a, *b;
    enum dtype dtype;
    enum result_format format;
};

const struct param problem_a_params[] = {
    { "a", PARAM_FILE, offsetof(struct choices, a), .required = true,
      .help = "A matrix: an NPY, JSON or delimited text file, or random:ROWSxCOLS[:SEED]" },
    { 0 },
};

const struct param problem_b_params[] = {
    { "b", PARAM_FILE, offsetof(struct choices, b), .required = true,
      .help = "The second matrix, in any form that a can have" },
    { 0 },
};

const struct param problem_params[] = {
    { "dtype", PARAM_CHOICE, offsetof(struct choices, dtype),
      .choices = PARAM_CHOICES("f32", "f64"),
      .help = "Of the arithmetic and the result: f32 if every input is a float32 NPY or random, "
              "else f64" },
    { "format", PARAM_CHOICE, offsetof(struct choices, format),
      .choices = PARAM_CHOICES("npy", "csv", "json"),
      .help = "Of the result: json for a JSON request, else npy" },
    { 0 },
};

static bool suits_f32(const struct arg *input)
{
    return !input || (input->file ? matrix_file_is_f32(input->file) : random_is_named(input->text));
}

static bool choose(struct choices *choices, const struct args *args, bool needs_b,
                   struct error *error)
{
    if (!params_parse(problem_a_params, args, choices, error) ||
        ((needs_b || args_find(args, "b")) &&
         !params_parse(problem_b_params, args, choices, error)))
        return false;
    choices->dtype = suits_f32(choices->a) && suits_f32(choices->b) ? DTYPE_F32 : DTYPE_F64;
    choices->format = args->from_json ? RESULT_JSON : RESULT_NPY;
    return params_parse(problem_params, args, choices, error);
}

/* A field may hold the matrix itself, as JSON or as lines of text. It is never a path. */
static struct blob *content_of(const struct arg *input, struct error *error)
{
    if (input->file)
        return blob_retain(input->file);
    if (strpbrk(input->text, "[\n"))
        return blob_copy(input->text, strlen(input->text), error);
    error_set(error, STATUS_INVALID,
              "%s must be an uploaded file (curl -F %s=@FILE), a JSON array of rows or "
              "random:ROWSxCOLS, not '%.64s'",
              input->name, input->name, input->text);
    return NULL;
}

static bool read_operand(struct operand *operand, const struct arg *input,
                         struct matrix_reading reading, bool *saw_text, const struct call *call,
                         struct error *error)
{
    *operand = (struct operand){ .name = reading.name = input->name, .f64 = reading.to_f64 };
    if (random_is_named(input->text))
        return random_parse(operand, input->text, call->limits, error);

    struct blob *content = content_of(input, error);
    struct matrix_file file;
    bool done = content && matrix_file_read(&file, content, &reading, call->task, error);
    blob_release(content);
    if (done) {
        *operand = (struct operand){ operand->name, file.rows,       file.columns, file.dimensions,
                                     operand->f64,  file.is_integer, file.values };
        *saw_text |= file.is_text;
    }
    return done;
}

static bool check_room(const struct problem *problem, struct error *error)
{
    const struct operand *a = &problem->a, *b = &problem->b;
    uint64_t bytes = a->rows * operand_row_bytes(a) + b->rows * operand_row_bytes(b);
    return a->values || b->values || bytes <= memory_limit() ||
           fail(error, STATUS_LIMIT, "a and b take %" PRIu64 " bytes, and max-memory is %" PRIu64,
                bytes, memory_limit());
}

bool problem_open(struct problem *problem, const struct call *call, bool needs_b,
                  struct error *error)
{
    *problem = (struct problem){ 0 };
    task_phase(call->task, "parse");
    struct choices choices = { 0 };
    struct matrix_reading reading = { .from_a_form = call->args->from_a_form };
    if (!choose(&choices, call->args, needs_b, error) ||
        !params_parse(matrix_reading_params, call->args, &reading, error))
        return false;
    reading.to_f64 = choices.dtype == DTYPE_F64;
    problem->result = (struct result_array){ call, choices.format, reading.to_f64 };

    bool saw_text = false;
    return read_operand(&problem->a, choices.a, reading, &saw_text, call, error) &&
           (!choices.b || read_operand(&problem->b, choices.b, reading, &saw_text, call, error)) &&
           check_room(problem, error) &&
           (saw_text || !reading.columns ||
            fail(error, STATUS_INVALID, "columns is for delimited text, and no input is that"));
}

void problem_close(struct problem *problem)
{
    blob_release(problem->a.values);
    blob_release(problem->b.values);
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
