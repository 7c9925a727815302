#include "matrix/neighbours.h"

#include <string.h>

#include "base/memory.h"
#include "kernels/matrix/nearest.h"
#include "matrix/operand.h"

#define NEIGHBOURS_PER_PORTION 16384
#define NEIGHBOURS_PER_TURN 2048
#define INDICES_SHARE 0.5 /* of the progress of JSON */
#define CSV_LINE_MAX (4 * (REAL_TEXT_MAX + 1))

struct writer {
    struct result_array *result;
    size_t distance_size;
    bool largest_first, merges;
    uint64_t written;       /* neighbours */
    struct blob *distances; /* in JSON they follow all the indices */
};

/* Heapsort. One heap may take many seconds. */
static bool sort_heaps(struct neighbour *heaps, uint64_t count, uint64_t k, struct task *task,
                       struct error *error)
{
    if (!task_host_enter(task, error))
        return false;
    bool going = true;
    for (struct neighbour *heap = heaps; heap < heaps + count; heap += k) {
        for (uint64_t size = k - 1; going && size > 0; size--) {
            struct neighbour farthest = heap[0];
            replace_farthest(heap, size, heap[size]);
            heap[size] = farthest;
            going = size % NEIGHBOURS_PER_TURN != 0 || task_host_turn(task, error);
        }
    }
    task_host_leave(task);
    return going;
}

static bool put_literal(struct result_array *result, const char *text, struct error *error)
{
    return result_put(result, blob_copy(text, strlen(text), error), error);
}

static bool put_npy(struct writer *writer, const struct neighbour *list, size_t count,
                    struct error *error)
{
    size_t size = sizeof list->index + writer->distance_size;
    struct blob *records = blob_new(count * size, "part of the result", error);
    for (size_t i = 0; records && i < count; i++) {
        char *end = mempcpy((char *)records->data + i * size, &list[i].index, sizeof list->index);
        memcpy(end, &list[i].key, writer->distance_size);
    }
    return result_put(writer->result, records, error);
}

static bool put_csv(struct writer *writer, const struct neighbour *list, size_t count,
                    struct error *error)
{
    struct blob *lines = blob_new(count * CSV_LINE_MAX, "the result's text", error);
    if (!lines)
        return false;
    struct result_array *result = writer->result;
    char *text = lines->data;
    for (size_t i = 0; i < count; i++) {
        uint64_t place = writer->written + i;
        uint64_t fields[] = { place / result->columns, place % result->columns, list[i].index };
        for (size_t field = 0; field < COUNT_OF(fields); field++) {
            text = matrix_text_number(text, TEXT_CSV, TEXT_I64, &fields[field]);
            *text++ = ',';
        }
        text = matrix_text_number(text, TEXT_CSV, result->f64 ? TEXT_F64 : TEXT_F32, &list[i].key);
        *text++ = '\n';
    }
    struct blob *used = blob_slice(lines, 0, text - (char *)lines->data, error);
    blob_release(lines);
    result_advance(result, writer->written + count);
    return result_put(result, used, error);
}

static bool put_json(struct writer *writer, const struct neighbour *list, size_t count,
                     struct error *error)
{
    struct blob *indices = blob_new(count * sizeof list->index, "part of the result", error);
    if (!indices)
        return false;
    size_t size = writer->distance_size;
    for (size_t i = 0; i < count; i++) {
        ((uint64_t *)indices->data)[i] = list[i].index;
        memcpy((char *)writer->distances->data + (writer->written + i) * size, &list[i].key, size);
    }
    bool done =
        result_put_text(writer->result, TEXT_I64, indices->data, writer->written, count, error);
    blob_release(indices);
    return done;
}

static const struct {
    const char *opening;
    bool (*put)(struct writer *, const struct neighbour *, size_t count, struct error *);
} formats[] = {
    [RESULT_NPY] = { "", put_npy },
    [RESULT_CSV] = { "row,rank,index,distance\n", put_csv },
    [RESULT_JSON] = { "{\"index\": ", put_json },
};

static bool put_heaps(void *context, struct output output, struct error *error)
{
    struct writer *writer = context;
    struct result_array *result = writer->result;
    struct neighbour *heaps = output.bytes->data;
    uint64_t k = result->columns, total = output.bytes->size / sizeof *heaps, sorted = 0;
    bool going = result->begun || put_literal(result, formats[result->format].opening, error);
    for (uint64_t done = 0; going && done < total; done += NEIGHBOURS_PER_PORTION) {
        size_t count = MIN(total - done, NEIGHBOURS_PER_PORTION);
        uint64_t needed = divide_up(done + count, k) * k;
        going = task_check(result->call->task, error) &&
                sort_heaps(heaps + sorted, needed - sorted, k, result->call->task, error);
        for (size_t i = done; writer->largest_first && i < done + count; i++)
            heaps[i].key = descending_key(heaps[i].key, result->f64);
        going = going && formats[result->format].put(writer, heaps + done, count, error);
        writer->written += count;
        sorted = needed;
    }
    blob_release(output.bytes);
    return going;
}

struct merger {
    const struct result_array *result;
    struct blob *heaps;
};

static bool merge_heaps(void *context, struct output output, struct error *error)
{
    (void)error;
    const struct merger *merger = context;
    const struct neighbour *found = output.bytes->data;
    struct neighbour *heap = merger->heaps->data;
    for (uint64_t row = 0, k = merger->result->columns; row < merger->result->rows;
         row++, heap += k) {
        for (uint64_t i = 0; i < k; i++, found++) {
            struct neighbour candidate = { found->key, found->index + output.tag };
            if (found->index != no_neighbour().index && is_nearer(candidate, *heap))
                replace_farthest(heap, k, candidate);
        }
    }
    blob_release(output.bytes);
    return true;
}

static bool put_merged_heaps(struct writer *writer, const struct plan *plan, struct error *error)
{
    const struct result_array *result = writer->result;
    uint64_t count = result->rows * result->columns;
    struct blob *heaps = blob_new(count * sizeof(struct neighbour), "the k nearest", error);
    for (uint64_t i = 0; heaps && i < count; i++)
        ((struct neighbour *)heaps->data)[i] = no_neighbour();
    if (heaps &&
        run_each(result->call->task, plan, merge_heaps, &(struct merger){ result, heaps }, error))
        return put_heaps(writer, (struct output){ .bytes = heaps }, error);
    blob_release(heaps);
    return false;
}

static bool put_all_heaps(struct writer *writer, const struct plan *plan, struct error *error)
{
    struct result_array *result = writer->result;
    struct plan paced = result_plan(result, plan);
    if (result->rows == 0)
        return put_literal(result, formats[result->format].opening, error) &&
               formats[result->format].put(writer, NULL, 0, error);
    if (writer->merges)
        return put_merged_heaps(writer, plan, error);

    /* A heap cannot be cut, so unlike other pieces' memory it has no bound of its own. */
    uint64_t heap_bytes = result->columns * sizeof(struct neighbour);
    if (!memory_reserve(heap_bytes, "a row's k nearest", error))
        return false;
    bool done = run_each(result->call->task, &paced, put_heaps, writer, error);
    memory_release(heap_bytes);
    return done;
}

bool neighbours_compute(struct result_array *result, struct pairs *pairs, struct error *error)
{
    const struct plan plan = pairs_plan_nearest(pairs);
    struct writer writer = { result, real_size(result->f64), formula_is_similarity(&pairs->formula),
                             pairs->divides_b };
    task_phase(result->call->task, "compute");
    if (result->format != RESULT_JSON)
        return put_all_heaps(&writer, &plan, error);

    uint64_t count = result->rows * result->columns;
    writer.distances = blob_new(count * writer.distance_size, "a k-nearest result as JSON", error);
    task_stage(result->call->task, INDICES_SHARE);
    bool done = writer.distances && put_all_heaps(&writer, &plan, error);
    task_stage(result->call->task, 1);
    done = done && put_literal(result, ", \"distance\": ", error) &&
           result_put_text(result, result->f64 ? TEXT_F64 : TEXT_F32, writer.distances->data, 0,
                           count, error) &&
           put_literal(result, "}\n", error);
    blob_release(writer.distances);
    return done;
}
