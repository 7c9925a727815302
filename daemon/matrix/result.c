#include "matrix/result.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "formats/matrix/npy.h"
#include "matrix/operand.h"

#define LARGEST_RESULT (UINT64_C(1) << 62) /* so that no offset overflows */
#define VALUES_PER_PORTION 32768

const char *const result_content_types[] = {
    [RESULT_NPY] = "application/octet-stream",
    [RESULT_CSV] = "text/csv",
    [RESULT_JSON] = "application/json",
    NULL,
};

const char *const result_headers[] = { RESULT_READ, NULL };

static const char *const extensions[] = {
    [RESULT_NPY] = "npy",
    [RESULT_CSV] = "csv",
    [RESULT_JSON] = "json",
};

struct blob *result_header(const struct result_array *result, struct error *error)
{
    char descr[64];
    snprintf(descr, sizeof descr,
             result->with_indices ? "[('index', '<i8'), ('distance', '<f%zu')]" : "'<f%zu'",
             real_size(result->f64));
    return npy_header(descr, result->dimensions, (uint64_t[]){ result->rows, result->columns },
                      error);
}

static bool check_size(const struct result_array *result, long double bytes, struct error *error)
{
    uint64_t allowed = MIN(result->call->limits->max_result, LARGEST_RESULT);
    return bytes <= allowed ||
           fail(error, STATUS_LIMIT, "the result takes %s%.0Lf bytes, and max-result is %" PRIu64,
                result->format == RESULT_NPY ? "" : "some ", bytes, allowed);
}

/* Text is seldom shorter than NPY, so it is reckoned the same until it is written; but only in text
 * does an empty row take room. */
bool result_check(const struct result_array *result, uint64_t *bytes, struct error *error)
{
    struct blob *header = result_header(result, error);
    if (!header)
        return false;
    size_t cell_bytes = real_size(result->f64) + (result->with_indices ? sizeof(int64_t) : 0);
    long double size = (long double)result->rows * result->columns * cell_bytes + header->size;
    blob_release(header);
    if (result->columns == 0 && result->format != RESULT_NPY)
        size += (long double)result->rows * strlen(result->format == RESULT_JSON ? "[],\n" : "\n");
    if (!check_size(result, size, error))
        return false;
    *bytes = (uint64_t)size;
    return true;
}

static bool begin(struct result_array *result, struct error *error)
{
    struct sink *sink = result->call->sink;
    struct result_info info = { result_content_types[result->format], extensions[result->format],
                                RESULT_SIZE_UNKNOWN };
    info.headers[0].name = *result->tables_read ? RESULT_READ : NULL;
    snprintf(info.headers[0].value, sizeof info.headers[0].value, "%s", result->tables_read);
    result->begun = true;
    if (result->format != RESULT_NPY)
        return sink->begin(sink, &info, error);
    return result_check(result, &info.size, error) && sink->begin(sink, &info, error) &&
           sink_put(sink, result_header(result, error), error);
}

bool result_put(struct result_array *result, struct blob *bytes, struct error *error)
{
    if (!bytes)
        return false;
    result->bytes_written += bytes->size;
    bool going =
        check_size(result, result->bytes_written, error) && (result->begun || begin(result, error));
    if (going && bytes->size > 0)
        return sink_put(result->call->sink, bytes, error);
    blob_release(bytes);
    return going;
}

void result_advance(const struct result_array *result, uint64_t values)
{
    task_advance(result->call->task,
                 (double)values / (double)MAX(result->rows * result->columns, 1));
}

struct plan result_plan(const struct result_array *result, const struct plan *plan)
{
    struct plan paced = *plan;
    paced.silent = result->format != RESULT_NPY;
    return paced;
}

bool result_put_text(struct result_array *result, enum text_type type, const void *values,
                     uint64_t first, uint64_t count, struct error *error)
{
    struct task *task = result->call->task;
    struct matrix_text array = { result->format == RESULT_JSON ? TEXT_JSON : TEXT_CSV, type,
                                 result->dimensions, result->rows, result->columns };
    uint64_t done = 0;
    do {
        if (!task_check(task, error) || !task_host_enter(task, error))
            return false;
        uint64_t portion = MIN(count - done, VALUES_PER_PORTION);
        const char *from =
            values ? (const char *)values + done * real_size(type != TEXT_F32) : NULL;
        struct blob *text = matrix_text_write(&array, from, first + done, portion, error);
        task_host_leave(task);
        done += portion;
        result_advance(result, first + done);
        if (!result_put(result, text, error))
            return false;
    } while (done < count);
    return true;
}

struct writer {
    struct result_array *result;
    uint64_t values_written;
};

static bool put_values(void *context, struct output output, struct error *error)
{
    struct writer *writer = context;
    struct result_array *result = writer->result;
    if (result->format == RESULT_NPY)
        return result_put(result, output.bytes, error);
    uint64_t count = output.bytes->size / real_size(result->f64);
    bool done = result_put_text(result, result->f64 ? TEXT_F64 : TEXT_F32, output.bytes->data,
                                writer->values_written, count, error);
    writer->values_written += count;
    blob_release(output.bytes);
    return done;
}

bool result_compute(struct result_array *result, const struct plan *plan, struct error *error)
{
    struct writer writer = { result };
    task_phase(result->call->task, "compute");
    struct plan paced = result_plan(result, plan);
    if (result->rows > 0 && result->columns > 0)
        return run_each(result->call->task, &paced, put_values, &writer, error);
    return result->format == RESULT_NPY
               ? begin(result, error)
               : result_put_text(result, TEXT_F32, NULL, 0, result->rows, error);
}
