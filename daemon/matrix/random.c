#include "matrix/random.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define PREFIX "random:"
#define VALUES_PER_PORTION (UINT64_C(1) << 19) /* a huge page of f32 */

bool random_is_named(const char *text)
{
    return text && strncmp(text, PREFIX, strlen(PREFIX)) == 0;
}

static bool take_number(const char **text, const char *introduction, uint64_t *number)
{
    size_t length = strlen(introduction);
    if (strncasecmp(*text, introduction, length) != 0 || !isdigit((unsigned char)(*text)[length]))
        return false;
    errno = 0;
    *number = strtoull(*text + length, (char **)text, 10);
    return errno == 0;
}

bool random_parse(struct operand *operand, const char *text, const struct limits *limits,
                  struct error *error)
{
    const char *rest = text;
    if (!take_number(&rest, PREFIX, &operand->rows) ||
        !take_number(&rest, "x", &operand->columns) ||
        (*rest && !take_number(&rest, ":", &operand->seed)) || *rest || !operand->rows ||
        !operand->columns)
        return fail(error, STATUS_INVALID,
                    "%s must be random:ROWSxCOLS or random:ROWSxCOLS:SEED, such as random:100x3, "
                    "with at least one row and column, not '%.64s'",
                    operand->name, text);
    operand->dimensions = 2;

    double bytes = (double)operand->rows * (double)operand->columns * real_size(operand->f64);
    bool is_upload_tighter = limits->max_upload <= memory_limit();
    uint64_t allowed = is_upload_tighter ? limits->max_upload : memory_limit();
    return bytes <= (double)allowed ||
           fail(error, STATUS_LIMIT, "%s: %.64s takes %.0f bytes, and %s is %" PRIu64,
                operand->name, text, bytes, is_upload_tighter ? "max-upload" : "max-memory",
                allowed);
}

/* Output number `index` of SplitMix64. */
static uint64_t split_mix(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

struct turn {
    struct operand operand;
    uint64_t first, end; /* values */
};

/* With 24 bits each, the values are the same in both types. */
static void draw_portion(void *context, size_t index)
{
    const struct turn turn = *(const struct turn *)context;
    uint64_t first = turn.first + index * VALUES_PER_PORTION;
    for (uint64_t i = first; i < MIN(first + VALUES_PER_PORTION, turn.end); i++)
        operand_set(&turn.operand, i, (int32_t)(split_mix(turn.operand.seed, i) >> 40) * 0x1p-24);
}

/* On many threads, because faulting in fresh memory takes one core longer than a GPU takes to use
 * it. */
static bool draw(const struct operand *operand, struct task *task, struct error *error)
{
    uint64_t count = operand->rows * operand->columns;
    int threads = thread_pool_size(task_threads(task));
    bool going = true;
    for (struct turn turn = { *operand }; going && turn.first < count; turn.first = turn.end) {
        turn.end = MIN(turn.first + 4 * threads * VALUES_PER_PORTION, count);
        thread_pool_for(task_threads(task), divide_up(turn.end - turn.first, VALUES_PER_PORTION),
                        draw_portion, &turn);
        going = task_host_turn(task, error);
    }
    return going;
}

bool random_draw(struct operand *operand, struct task *task, struct error *error)
{
    if (operand->values)
        return true;
    if (!operand_allocate(operand, error) || !task_host_enter(task, error))
        return false;
    bool drawn = draw(operand, task, error);
    task_host_leave(task);
    return drawn;
}
