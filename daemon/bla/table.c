#include "bla/table.h"

#include "bla/steps.h"
#include "bla/tree.h"

/* A floatexp step costs as much as several plain ones, and leaves other lanes of a GPU waiting. */
#define GATE_LENGTH 64

/* A block is about a tenth of a millisecond of work. */
#define STEPS_A_BLOCK 16
#define POINTS_A_BLOCK 65536
#define BLOCKS_A_TURN 64 /* for each thread */

struct builder {
    const struct bla_arithmetic *arithmetic;
    struct bla_work work;
    const void *from;
    void *to;
};

static void merge_steps(const struct builder *builder, size_t first, size_t end)
{
    builder->arithmetic->merge(&builder->work, first, end);
}

static void round_steps(const struct builder *builder, size_t first, size_t end)
{
    builder->arithmetic->round_steps(builder->to, builder->from, first, end);
}

static void round_points(const struct builder *builder, size_t first, size_t end)
{
    builder->arithmetic->round_points(builder->to, builder->from, first, end);
}

struct range {
    const struct builder *builder;
    void (*work)(const struct builder *, size_t first, size_t end);
    size_t first, end, block;
};

static void work_on_block(void *context, size_t index)
{
    const struct range *range = context;
    size_t first = range->first + index * range->block;
    range->work(range->builder, first, MIN(first + range->block, range->end));
}

/* The blocks of a range do not depend on each other, so the host's threads share them. */
static bool for_blocks(const struct builder *builder,
                       void (*work)(const struct builder *, size_t first, size_t end), size_t first,
                       size_t end, size_t block, struct task *task, struct error *error)
{
    size_t turn = BLOCKS_A_TURN * block * thread_pool_size(task_threads(task));
    for (struct range range = { builder, work, first, first, block }; range.end < end;) {
        range.first = range.end;
        range.end = MIN(range.first + turn, end);
        if (!task_host_turn(task, error))
            return false;
        thread_pool_for(task_threads(task), divide_up(range.end - range.first, block),
                        work_on_block, &range);
    }
    return true;
}

static bool merge_levels(const struct builder *builder, size_t count, struct task *task,
                         struct error *error)
{
    /* The step that closes a level leads to the one that closes the level below. */
    size_t ends[64], levels = 0;
    for (size_t last = count - 1;; last = builder->work.nodes[last].shorter) {
        ends[levels++] = last + 1;
        if (builder->work.nodes[last].first == 0)
            break;
    }
    for (size_t first = 0; levels--; first = ends[levels])
        if (!for_blocks(builder, merge_steps, first, ends[levels], STEPS_A_BLOCK, task, error))
            return false;
    return true;
}

static uint32_t find_gate(const struct bla_node *nodes)
{
    uint32_t gate = 0;
    while (nodes[gate].length < GATE_LENGTH && nodes[gate].longer)
        gate = nodes[gate].longer;
    return gate;
}

/* Releases the blob unless its work was done. */
static struct blob *kept_if(bool done, struct blob *blob)
{
    if (done)
        return blob;
    blob_release(blob);
    return NULL;
}

static struct blob *merge(struct builder *builder, size_t count, struct task *task,
                          struct error *error)
{
    struct blob *steps =
        blob_new(count * builder->arithmetic->f64_step_bytes, "a BLA table", error);
    if (!steps)
        return NULL;
    builder->work.reference.tables[ORBIT_BLA] = builder->work.steps = steps->data;
    return kept_if(merge_levels(builder, count, task, error), steps);
}

/* Takes over the steps in f64. */
static struct blob *round_table(struct builder *builder, struct blob *f64_steps, size_t count,
                                struct task *task, struct error *error)
{
    struct blob *steps = blob_new(count * builder->arithmetic->step_bytes, "a BLA table", error);
    if (steps) {
        builder->from = f64_steps->data, builder->to = steps->data;
        steps =
            kept_if(for_blocks(builder, round_steps, 0, count, POINTS_A_BLOCK, task, error), steps);
    }
    blob_release(f64_steps);
    return steps;
}

struct blob *bla_build(const struct reference_orbit *orbit, const struct orbit_value *folds,
                       const struct iteration *iteration, uint32_t phase, uint32_t *gate,
                       struct task *task, struct error *error)
{
    struct blob *tree = bla_tree(orbit, task, error);
    if (!tree)
        return NULL;
    size_t count = tree->size / sizeof(struct bla_node);
    struct builder builder = {
        bla_arithmetic_of(iteration->variant),
        { iteration,
          phase,
          { { orbit->points, orbit->extended_points, [ORBIT_FOLDS] = folds }, { orbit->shape } },
          tree->data },
    };
    *gate = find_gate(tree->data);
    struct blob *steps = merge(&builder, count, task, error);
    blob_release(tree);
    return steps && iteration->variant.number != NUMBER_F64
               ? round_table(&builder, steps, count, task, error)
               : steps;
}

struct blob *bla_round_points(const struct reference_orbit *orbit, struct variant variant,
                              struct task *task, struct error *error)
{
    size_t count = (size_t)orbit->shape.length + 1;
    struct builder builder = { bla_arithmetic_of(variant), .from = orbit->points };
    struct blob *points = blob_new(count * builder.arithmetic->point_bytes, "an orbit", error);
    if (!points)
        return NULL;
    builder.to = points->data;
    return kept_if(for_blocks(&builder, round_points, 0, count, POINTS_A_BLOCK, task, error),
                   points);
}
