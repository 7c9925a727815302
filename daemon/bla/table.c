#include "bla/table.h"

#include <string.h>

#include "bla/steps.h"
#include "bla/tree.h"

/* A floatexp step costs as much as several plain ones, and leaves other lanes of a GPU waiting. */
#define GATE_LENGTH 64

/* A block is about a tenth of a millisecond of work. */
#define STEPS_A_BLOCK 16
#define POINTS_A_BLOCK 65536
#define BLOCKS_A_TURN 64 /* for each thread */

/* Views with mixed terms go round many circuits, over which errors add up. */
#define MIXED_EXTRA_BITS 12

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

/* After the tree come the circuits that the orbit jumps, and then those that samples go round. */
static struct blob *merge(struct builder *builder, size_t count, const struct circuit_ends *ends,
                          struct task *task, struct error *error)
{
    const struct jumps *jumps = &builder->work.jumps;
    size_t each = builder->arithmetic->f64_step_bytes, first = count + jumps->circuit_count;
    struct blob *steps = blob_new((first + ends->count) * each, "a BLA table", error);
    if (!steps)
        return NULL;
    builder->work.reference.tables[ORBIT_BLA] = builder->work.steps = steps->data;
    if (jumps->circuit_count)
        memcpy((char *)steps->data + count * each, jumps->circuits, jumps->circuit_count * each);
    bool merged = merge_levels(builder, count, task, error);
    for (uint32_t i = 0; merged && i < ends->count; i++)
        bla_merge_circuit(&builder->work, first + i, ends->points[i],
                          i + 1 < ends->count ? first + i + 1 : 0);
    return kept_if(merged, steps);
}

/* Takes over the steps in f64. */
static struct blob *round_table(struct builder *builder, struct blob *f64_steps, struct task *task,
                                struct error *error)
{
    size_t count = f64_steps->size / builder->arithmetic->f64_step_bytes;
    struct blob *steps = blob_new(count * builder->arithmetic->step_bytes, "a BLA table", error);
    if (steps) {
        builder->from = f64_steps->data, builder->to = steps->data;
        steps =
            kept_if(for_blocks(builder, round_steps, 0, count, POINTS_A_BLOCK, task, error), steps);
    }
    blob_release(f64_steps);
    return steps;
}

static struct blob *list_jumps(const struct bla_source *source, const struct bla_node *nodes,
                               uint32_t count, struct error *error)
{
    uint32_t length = source->orbit.shape.length;
    struct blob *blob =
        blob_new(((size_t)length + 1) * sizeof(struct orbit_jump), "a BLA table", error);
    if (!blob)
        return NULL;
    struct orbit_jump *jumps = blob->data;
    jumps[length] = (struct orbit_jump){ .steps_to_jump = ORBIT_FIRST_JUMP };
    for (uint32_t i = length, steps = ORBIT_FIRST_JUMP; i--;) {
        uint32_t taken = source->jumps.taken[i];
        steps = taken ? 0 : steps + 1;
        jumps[i] = (struct orbit_jump){ taken ? count + taken - 1 : 0, { steps } };
    }
    for (uint32_t i = 0; nodes[i].length; i++)
        if (jumps[nodes[i].shorter].circuit)
            jumps[nodes[i].shorter].bla_step = i;
    return blob;
}

bool bla_build(struct blob *tables[ORBIT_TABLES], struct orbit_shape *shape,
               const struct bla_source *source, struct task *task, struct error *error)
{
    const struct reference_orbit *orbit = &source->orbit;
    struct variant variant = source->iteration.variant;
    struct blob *tree = bla_tree(orbit, task, error);
    if (!tree)
        return false;
    size_t count = tree->size / sizeof(struct bla_node);
    bool is_mixed = variant.formula == FORMULA_MIXED_QUADRATIC;
    bool is_finer = is_mixed && variant.number == NUMBER_F64;
    struct builder builder = {
        bla_arithmetic_of(variant),
        { &source->iteration,
          source->phase,
          MIN(source->bits + (is_finer ? MIXED_EXTRA_BITS : 0), DBL_MANT_DIG),
          source->jumps,
          { { orbit->points, orbit->extended_points, [ORBIT_FOLDS] = source->folds },
            { orbit->shape } },
          tree->data },
    };
    struct circuit_ends ends = is_mixed ? bla_circuit_ends(orbit) : (struct circuit_ends){ 0 };
    shape->gate = find_gate(tree->data);
    shape->circuits = ends.count ? count + source->jumps.circuit_count : 0;
    struct blob *steps = NULL;
    if (!source->jumps.taken ||
        (tables[ORBIT_JUMPS] = list_jumps(source, tree->data, count, error)))
        steps = merge(&builder, count, &ends, task, error);
    blob_release(tree);
    if (steps && variant.number != NUMBER_F64)
        steps = round_table(&builder, steps, task, error);
    return (tables[ORBIT_BLA] = steps);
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
