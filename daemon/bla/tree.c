/* An iteration is nearly linear while z is small beside Z, so BLA breaks down where Z dips towards
 * 0. Since a step's first iteration is exact, each level is cut at the deepest dips of the one
 * below, as in Imagina's LA. A minibrot's whole period then becomes one step. */
#include "bla/tree.h"

#include <string.h>

#define POINTS_A_STEP 32 /* at most, on the lowest level */
#define STEPS_A_STEP 4   /* on the others */
#define WINDOW_OCTAVES 4 /* the longest cut wins unless another is this much deeper */

#define CIRCUIT_OCTAVES 2 /* by which its end is nearer to 0 than any point before */

#define NODES_A_TURN 8192

struct tree {
    const struct reference_orbit *orbit;
    struct blob *blob;
    uint32_t count;
};

/* The orbit's points, or one level of nodes. Its item at `end` closes it. */
struct level {
    uint32_t first, end;
    bool of_points;
};

static struct bla_node *node_at(const struct tree *tree, uint32_t index)
{
    return (struct bla_node *)tree->blob->data + index;
}

static uint32_t length_of(const struct tree *tree, struct level level, uint32_t from, uint32_t to)
{
    uint32_t length = level.of_points ? to - from : 0;
    for (; !level.of_points && from < to; from++)
        length += node_at(tree, from)->length;
    return length;
}

/* The exponent of Z. */
static int32_t depth_at(const struct reference_orbit *orbit, uint32_t index)
{
    int32_t depth = (magnitude_key(orbit->points[index].x, orbit->points[index].y) >> 20) - 1023;
    return depth < TINY_EXPONENT ? orbit_point_at(orbit, index).exponent : depth;
}

/* Where the step that starts with item `from`, at point `index`, ends. One of a single item is made
 * only before a deeper dip, so never two in a row, and each level is shorter than the last. */
static uint32_t choose_cut(const struct tree *tree, struct level level, uint32_t from,
                           uint32_t index)
{
    uint32_t window = level.of_points ? POINTS_A_STEP : STEPS_A_STEP, cut = 0;
    if (from + window >= level.end)
        return level.end;
    int32_t own_depth = depth_at(tree->orbit, index);
    int64_t best = INT64_MAX;
    for (uint32_t items = 1; items <= window; items++) {
        index += length_of(tree, level, from + items - 1, from + items);
        int32_t depth = depth_at(tree->orbit, index);
        int64_t score = (int64_t)depth * window - (int64_t)WINDOW_OCTAVES * items;
        bool is_best = score <= best && (items > 1 || depth < own_depth);
        best = is_best ? score : best;
        cut = is_best ? from + items : cut;
    }
    return cut;
}

static bool add_node(struct tree *tree, struct bla_node node, struct error *error)
{
    size_t size = tree->blob->size;
    if (tree->count * sizeof node == size &&
        !blob_resize(tree->blob, 2 * size, "a BLA table", error))
        return false;
    *node_at(tree, tree->count++) = node;
    return true;
}

/* Replaces `level` with a new one above it. */
static bool add_level(struct tree *tree, struct level *level, struct task *task,
                      struct error *error)
{
    struct level below = *level;
    *level = (struct level){ tree->count };
    for (uint32_t from = below.first, index = 0;;) {
        level->end = tree->count;
        uint32_t cut = choose_cut(tree, below, from, index);
        struct bla_node node = { .length = length_of(tree, below, from, cut),
                                 .shorter = from,
                                 .first = level->first };
        if ((level->end % NODES_A_TURN == 0 && !task_host_turn(task, error)) ||
            !add_node(tree, node, error))
            return false;
        if (!below.of_points)
            node_at(tree, from)->longer = level->end;
        if (from == below.end)
            return true;
        from = cut;
        index += node.length;
    }
}

struct blob *bla_tree(const struct reference_orbit *orbit, struct task *task, struct error *error)
{
    size_t guess = orbit->shape.length / (POINTS_A_STEP / 2) + 16;
    struct tree tree = { orbit, blob_new(guess * sizeof(struct bla_node), "a BLA table", error) };
    struct level level = { 0, orbit->shape.length, .of_points = true };
    bool built = tree.blob;
    while (built && (level.of_points || level.end - level.first > 1))
        built = add_level(&tree, &level, task, error);
    if (built && blob_resize(tree.blob, tree.count * sizeof(struct bla_node), "a BLA table", error))
        return tree.blob;
    blob_release(tree.blob);
    return NULL;
}

struct circuit_ends bla_circuit_ends(const struct reference_orbit *orbit)
{
    struct circuit_ends ends = { 0 };
    int32_t deepest = depth_at(orbit, MIN(1, orbit->shape.length));
    for (uint32_t index = 2; index <= orbit->shape.length; index++) {
        int32_t depth = depth_at(orbit, index);
        if (depth <= deepest - CIRCUIT_OCTAVES) {
            if (ends.count == BLA_MOST_CIRCUITS)
                memmove(ends.points, ends.points + 1, --ends.count * sizeof *ends.points);
            ends.points[ends.count++] = index;
        }
        deepest = MIN(deepest, depth);
    }
    return ends;
}
