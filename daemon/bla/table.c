/* A step is nearly linear while z is small beside Z, so it is where Z dips towards 0 that leaps
 * break down. Since a leap's first step is exact, each level is cut at the deepest dips of the one
 * below: a minibrot's whole period then becomes one leap. */
#include "bla/table.h"

#include "reference/pile.h"

/* z² is dropped beside 2Zz while |z| < |Z|·2^-this. That is like moving a sample by the same share
 * of its distance from the anchor. */
#define LINEAR_BITS 32

/* Inside a leap, z stays this many bits short of what would carry Z over the bailout. */
#define BRINK_BITS 16

#define POINTS_A_LEAP 32 /* at most */
#define LEAPS_A_LEAP 4
#define WINDOW_OCTAVES 4 /* the longest cut wins unless another is this much deeper */

/* A wide step costs as much as several plain ones, and leaves other lanes of a GPU waiting. */
#define GATE_LENGTH 64

#define LEAPS_A_TURN 1024
#define ALWAYS (2 * FLOATEXP_RANGE)
#define NEVER (-3 * FLOATEXP_RANGE)

struct builder {
    struct reference_orbit track;
    double bailout_squared;
    struct pile bla;
    struct task *task;
};

/* The orbit's single steps, or one level of leaps. Its item at `end` closes it. */
struct level {
    uint32_t first, end;
    bool of_points;
};

static struct bla_step *leap_at(const struct builder *builder, uint32_t index)
{
    return (struct bla_step *)builder->bla.blob->data + index;
}

static struct floatexp start_of(const struct builder *builder, struct level level, uint32_t index)
{
    return level.of_points ? orbit_point_at(&builder->track, index)
                           : leap_at(builder, index)->start;
}

static struct bla_step item_of(const struct builder *builder, struct level level, uint32_t index)
{
    if (!level.of_points)
        return *leap_at(builder, index);
    struct floatexp one = floatexp_of(1, 0, 0);
    return (struct bla_step){
        ALWAYS, ALWAYS, index < level.end, .start = start_of(builder, level, index), one, one
    };
}

/* The exponent that z must stay below for a leap to pass over this point. */
static int64_t tolerance(const struct builder *builder, struct floatexp point, uint32_t index)
{
    int64_t linear = floatexp_log2(point) - LINEAR_BITS;
    if (point.exponent < 0 ||
        floatexp_norm(floatexp_at(point, 0)) < builder->bailout_squared * (1 - ORBIT_BRINK))
        return linear;
    const struct floatexp *gap = orbit_extended_point(&builder->track, index);
    if (!gap || gap->x >= 0)
        return NEVER;
    return MIN(linear, gap->exponent - point.exponent - BRINK_BITS);
}

static int32_t lower(int32_t bound, int64_t other)
{
    return (int32_t)MAX(MIN(bound, other), NEVER);
}

/* Continues a leap with the next, which starts at point `index`. */
static void join(const struct builder *builder, struct bla_step *leap, const struct bla_step *next,
                 uint32_t index)
{
    struct floatexp twice = floatexp_twice(next->start);
    int64_t z_below =
        MIN(tolerance(builder, next->start, index), (int64_t)next->w_below - floatexp_log2(twice));
    leap->w_below = lower(leap->w_below, z_below - floatexp_log2(leap->a));
    leap->c_below = lower(MIN(leap->c_below, next->c_below), z_below - floatexp_log2(leap->b));
    struct floatexp gain = floatexp_multiply(next->a, twice);
    leap->a = floatexp_normal(floatexp_multiply(gain, leap->a));
    leap->b = floatexp_multiply_add(gain, leap->b, next->b);
    leap->length += next->length;
}

/* Where the leap that starts at item `from` ends. One of a single item is made only before a deeper
 * dip, so never two in a row, and each level is shorter than the last. */
static uint32_t choose_cut(const struct builder *builder, struct level level, uint32_t from)
{
    uint32_t window = level.of_points ? POINTS_A_LEAP : LEAPS_A_LEAP, cut = 0;
    int32_t own_depth = start_of(builder, level, from).exponent;
    int64_t best = INT64_MAX;
    for (uint32_t items = 1; items <= window && from + items < level.end; items++) {
        int32_t depth = start_of(builder, level, from + items).exponent;
        int64_t score = (int64_t)depth * window - (int64_t)WINDOW_OCTAVES * items;
        if (score <= best && (items > 1 || depth < own_depth)) {
            best = score;
            cut = from + items;
        }
    }
    return from + window >= level.end ? level.end : cut;
}

/* Replaces `level` with a new one above it. */
static bool add_level(struct builder *builder, struct level *level, struct error *error)
{
    struct level below = *level;
    *level = (struct level){ (uint32_t)builder->bla.count };
    for (uint32_t from = below.first, index = 0;;) {
        level->end = (uint32_t)builder->bla.count;
        if (level->end % LEAPS_A_TURN == 0 && !task_host_turn(builder->task, error))
            return false;
        struct bla_step *leap = pile_add(&builder->bla, sizeof *leap, error);
        if (!leap)
            return false;
        *leap = item_of(builder, below, from);
        leap->first = level->first;
        leap->shorter = from;
        if (!below.of_points)
            leap_at(builder, from)->longer = level->end;
        if (from == below.end)
            return true;
        for (uint32_t cut = choose_cut(builder, below, from); ++from < cut;) {
            struct bla_step next = item_of(builder, below, from);
            join(builder, leap, &next, index + leap->length);
        }
        index += leap->length;
    }
}

bool bla_build(struct orbit *orbit, double bailout_squared, struct task *task, struct error *error)
{
    struct builder builder = { orbit_tables(orbit), bailout_squared, .task = task };
    struct level level = { 0, orbit->shape.length, .of_points = true };
    bool built = pile_start(&builder.bla, error);
    while (built && (level.of_points || level.end - level.first > 1))
        built = add_level(&builder, &level, error);
    if (!built || !pile_trim(&builder.bla, sizeof(struct bla_step), error)) {
        blob_release(builder.bla.blob);
        return false;
    }
    uint32_t gate = 0;
    while (leap_at(&builder, gate)->length < GATE_LENGTH && leap_at(&builder, gate)->longer)
        gate = leap_at(&builder, gate)->longer;
    orbit->shape.gate = gate;
    orbit->tables[ORBIT_BLA] = builder.bla.blob;
    return true;
}
