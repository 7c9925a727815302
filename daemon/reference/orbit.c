/* Only the iterator's steps are serial. It fills one round of points while another thread stores
 * the round before, and looks there for the orbit's end. The few points that it computes past the
 * end stay with the builder. */
#include "reference/orbit.h"

#include <stdlib.h>

#include "base/chunked.h"
#include "base/memory.h"
#include "bla/table.h"
#include "reference/context.h"
#include "reference/ending.h"

#define PURPOSE "the reference orbit"

/* A point and its share of the BLA table. */
#define BYTES_A_POINT 26

#define LEAST_ROUND 128
#define MOST_ROUND 16384

/* Fewer points take less time to store than another thread takes to wake. */
#define LEAST_HANDED_ROUND 2048

#define POINTS_A_TURN (1 << 18) /* that are only looked at, which takes about a millisecond */

struct orbit_builder {
    struct iterator iterator;
    struct blob *points, *extended_points;
    struct blob *folds; /* NULL if there are no fold_columns */
    uint32_t count, extended_count, fold_columns;
    uint32_t phase, inner_folds[FORMULA_MAX_STEPS]; /* of the last point; and of each step */
    double bailout_squared;
    struct ending ending;
};

struct round {
    struct orbit_builder *builder;
    const struct ending_rules *rules;
    uint64_t limit, horizon; /* as in struct iteration */

    struct orbit_value *values, *folds;
    size_t count;
    bool ends_on_brink;
    struct floatexp brink; /* |Z|² − bailout² at the last point */

    bool is_stored;
    struct error error;
};

static uint64_t most_points(const struct orbit_builder *builder)
{
    size_t bytes = BYTES_A_POINT + builder->fold_columns * sizeof(struct orbit_value);
    return MIN(memory_limit() / 2 / bytes, UINT32_MAX / 2);
}

static struct reference_orbit points_of(const struct orbit_builder *builder)
{
    return (struct reference_orbit){
        builder->points->data,
        builder->extended_points->data,
        { .length = builder->count - 1,
          .extended_points = builder->extended_count,
          .fold_columns = builder->fold_columns },
    };
}

/* ---- Storing points ---- */

static bool add_extended_point(struct orbit_builder *builder, struct floatexp value, uint32_t index,
                               struct error *error)
{
    struct blob *blob = builder->extended_points;
    if (builder->extended_count * sizeof(struct extended_point) == blob->size &&
        !blob_resize(blob, 2 * blob->size, PURPOSE, error))
        return false;
    struct extended_point *points = blob->data;
    points[builder->extended_count++] = (struct extended_point){ value, index };
    return true;
}

/* A step's inner folds complete the row of the point that it starts from. */
static bool store_folds(struct orbit_builder *builder, const struct round *round,
                        struct error *error)
{
    size_t columns = builder->fold_columns, count = builder->count + round->count;
    if (!chunked_grow(builder->folds, count * columns * sizeof *round->folds, PURPOSE, error))
        return false;
    struct orbit_value *row = (struct orbit_value *)builder->folds->data + builder->count * columns;
    const struct orbit_value *fold = round->folds;
    for (size_t i = 0; i < round->count; i++, row += columns) {
        *row = round->values[i];
        if (builder->count == 0)
            continue;
        for (uint32_t column = 1; column <= builder->inner_folds[builder->phase]; column++)
            (row - columns)[column] = *fold++;
        builder->phase = formula_next_phase(round->rules->formula, builder->phase);
    }
    return true;
}

static bool store(struct orbit_builder *builder, const struct round *round, struct error *error)
{
    size_t count = builder->count + round->count;
    if (!chunked_grow(builder->points, count * sizeof(struct orbit_point), PURPOSE, error) ||
        (builder->folds && !store_folds(builder, round, error)))
        return false;
    struct orbit_point *points = builder->points->data;
    const struct orbit_value *value = round->values;
    for (uint32_t index = builder->count; index < count; index++, value++) {
        points[index] = (struct orbit_point){ value->x, value->y };
        if (!(value->x_exponent | value->y_exponent) &&
            fabs(value->x) + fabs(value->y) >= power_of_two(TINY_EXPONENT + 2))
            continue;
        points[index] = (struct orbit_point){ ldexp(value->x, value->x_exponent),
                                              ldexp(value->y, value->y_exponent) };
        struct floatexp z = orbit_value_floatexp(value);
        if (z.exponent < TINY_EXPONENT && !add_extended_point(builder, z, index, error))
            return false;
    }
    if (round->ends_on_brink && !add_extended_point(builder, round->brink, count - 1, error))
        return false;
    builder->count = count;
    return true;
}

static void look_for_end(struct orbit_builder *builder, const struct ending_rules *rules,
                         uint64_t last)
{
    struct reference_orbit points = points_of(builder);
    ending_advance(&builder->ending, rules, &points, MIN(last, points.shape.length));
}

static void take_round(void *context, size_t index)
{
    (void)index;
    struct round *round = context;
    round->is_stored = store(round->builder, round, &round->error);
    look_for_end(round->builder, round->rules, round->limit);
}

/* ---- Computing points ---- */

/* Near the bailout, doubles would lose |Z|² − bailout² to cancellation. */
static void note_brink(struct round *round)
{
    struct orbit_builder *builder = round->builder;
    round->ends_on_brink =
        round->count && fabs(orbit_value_norm(&round->values[round->count - 1]) -
                             builder->bailout_squared) <= ORBIT_BRINK * builder->bailout_squared;
    if (!round->ends_on_brink)
        return;
    const struct point *z = iterator_settle(&builder->iterator);
    mpfr_t gap;
    mpfr_init2(gap, mpfr_get_prec(z->re));
    mpfr_fmma(gap, z->re, z->re, z->im, z->im, MPFR_RNDN);
    mpfr_sub_d(gap, gap, builder->bailout_squared, MPFR_RNDN);
    long exponent;
    double mantissa = mpfr_get_d_2exp(&exponent, gap, MPFR_RNDN);
    mpfr_clear(gap);
    round->brink = floatexp_normal(floatexp_of(mantissa, 0, (int32_t)exponent));
}

/* A sixteenth of the orbit so far, so that little is computed in vain. A step gains two bits at
 * most, so a deep orbit is long, and can start with rounds that are worth a trip to a GPU. */
static size_t round_size(const struct orbit_builder *builder, uint64_t steps)
{
    uint64_t size = MAX(steps / 16, (uint64_t)builder->iterator.orbit.bits / 8);
    return MIN(MAX(size, LEAST_ROUND), MOST_ROUND);
}

static bool fill_round(struct round *round, struct task *task, struct error *error)
{
    struct iterator *iterator = &round->builder->iterator;
    uint64_t first = iterator->steps;
    uint64_t count = MIN(round_size(round->builder, first), round->limit - first);
    iterator->folds = round->builder->fold_columns > 1 ? round->folds : NULL;
    bool filled = iterator_advance(iterator, round->values, count, task, error);
    round->count = iterator->steps - first;
    note_brink(round);
    return filled;
}

/* Whether the iterator can go on before the round has been looked at, and gains by it. */
static bool is_worth_handing_over(const struct round *round)
{
    const struct iterator *iterator = &round->builder->iterator;
    return round->count >= LEAST_HANDED_ROUND && iterator->steps < round->limit &&
           orbit_value_norm(&round->values[round->count - 1]) <= iterator->stop_norm;
}

static bool was_stored(const struct round *round, struct error *error)
{
    if (!round->is_stored)
        *error = round->error;
    return round->is_stored;
}

static bool is_open(const struct orbit_builder *builder, uint64_t limit)
{
    return !ending_is_reached(&builder->ending) && builder->ending.index < limit;
}

static bool take_turn(const struct round *round, struct orbit_progress *progress, struct task *task,
                      struct error *error)
{
    const struct ending *ending = &round->builder->ending;
    progress->share = MAX(ending_progress(ending), ending->index / (double)round->horizon);
    progress->points = ending->index;
    return task_host_turn(task, error) &&
           (orbit_report(task, progress, error) || !is_open(round->builder, round->limit));
}

static bool append_rounds(struct round rounds[2], struct orbit_progress *progress,
                          struct task *task, struct error *error)
{
    struct orbit_builder *builder = rounds->builder;
    struct round *round = &rounds[0], *next = &rounds[1];
    bool going = true;
    while (going && is_open(builder, round->limit)) {
        going = fill_round(round, task, error);
        while (going && is_open(builder, round->limit) && is_worth_handing_over(round)) {
            struct thread_loop taking = { 1, take_round, round };
            thread_pool_begin(task_threads(task), &taking);
            going = fill_round(next, task, error);
            thread_pool_finish(task_threads(task), &taking);
            if (!was_stored(round, error))
                return false;
            going = going && take_turn(round, progress, task, error);
            struct round *taken = round;
            round = next, next = taken;
        }
        take_round(round, 0);
        going = was_stored(round, error) && going && take_turn(round, progress, task, error);
    }
    return going;
}

static bool find_end(struct orbit_builder *builder, const struct orbit_spec *spec,
                     struct orbit_progress *progress, struct task *task, struct error *error)
{
    struct ending_rules rules = { spec->start.formula, spec->start.phase, spec->start.z != NULL,
                                  builder->bailout_squared, spec->reach };
    uint64_t limit = MIN(spec->iteration.limit, most_points(builder));
    struct round round = { builder, &rules, limit, MAX(limit, spec->iteration.horizon) };
    struct round rounds[] = { round, round };
    struct reference_orbit points = points_of(builder);
    ending_resume(&builder->ending, &rules, &points, limit);
    while (is_open(builder, MIN(limit, points.shape.length))) {
        look_for_end(builder, &rules, MIN(limit, (uint64_t)builder->ending.index + POINTS_A_TURN));
        if (!take_turn(rounds, progress, task, error))
            return false;
    }

    size_t room = round_size(builder, limit);
    size_t each = room * MAX(builder->fold_columns, 1);
    struct blob *buffer = blob_new(2 * each * sizeof(struct orbit_value), PURPOSE, error);
    if (!buffer)
        return false;
    struct orbit_value *values = buffer->data;
    for (size_t i = 0; i < COUNT_OF(rounds); i++) {
        rounds[i].values = values + i * each;
        rounds[i].folds = rounds[i].values + room;
    }
    bool appended = append_rounds(rounds, progress, task, error);
    iterator_settle(&builder->iterator);
    blob_release(buffer);
    if (appended && is_open(builder, spec->iteration.limit))
        return fail(error, STATUS_LIMIT,
                    "the reference orbit is longer than the %llu points that fit in half of "
                    "max-memory (%.1f MiB); lower iterations, or raise max-memory",
                    (unsigned long long)limit, (double)memory_limit() / MIB);
    return appended;
}

/* ---- The orbit's tables ---- */

static bool make_tables(struct orbit *orbit, const struct orbit_builder *builder,
                        const struct orbit_spec *spec, struct task *task, struct error *error)
{
    struct reference_orbit points = points_of(builder);
    struct orbit_shape *shape = &points.shape;
    shape->length = builder->ending.index;
    shape->calm = MIN(builder->ending.calm, shape->length);
    while (shape->extended_points &&
           points.extended_points[shape->extended_points - 1].index > shape->length)
        shape->extended_points--;
    orbit->shape = *shape;
    orbit->is_whole = ending_is_reached(&builder->ending);

    struct variant variant = spec->iteration.variant;
    size_t point_bytes = ((size_t)shape->length + 1) * sizeof(struct orbit_point);
    size_t extended = MAX(shape->extended_points, 1); /* so that a device never copies nothing */
    size_t folds = (size_t)shape->length * shape->fold_columns + 1;
    struct blob **tables = orbit->tables;
    return (!builder->folds ||
            (tables[ORBIT_FOLDS] =
                 blob_slice(builder->folds, 0, folds * sizeof(struct orbit_value), error))) &&
           (tables[ORBIT_POINTS] = variant.number == NUMBER_F64
                                       ? blob_slice(builder->points, 0, point_bytes, error)
                                       : bla_round_points(&points, variant, task, error)) &&
           (tables[ORBIT_EXTENDED] = blob_copy(points.extended_points,
                                               extended * sizeof(struct extended_point), error)) &&
           (tables[ORBIT_BLA] =
                bla_build(&points, builder->folds ? builder->folds->data : NULL, &spec->iteration,
                          spec->start.phase, &orbit->shape.gate, task, error));
}

bool orbit_build(struct orbit *orbit, struct orbit_builder *builder, const struct orbit_spec *spec,
                 struct orbit_progress *progress, struct task *task, struct error *error)
{
    *orbit = (struct orbit){ 0 };
    if (find_end(builder, spec, progress, task, error) &&
        make_tables(orbit, builder, spec, task, error))
        return true;
    orbit_free(orbit);
    return false;
}

struct orbit orbit_retain(const struct orbit *orbit)
{
    for (int table = 0; table < ORBIT_TABLES; table++)
        blob_retain(orbit->tables[table]);
    return *orbit;
}

void orbit_free(struct orbit *orbit)
{
    for (int table = 0; table < ORBIT_TABLES; table++)
        blob_release(orbit->tables[table]);
    *orbit = (struct orbit){ 0 };
}

/* ---- The builder ---- */

static void count_folds(struct orbit_builder *builder, const struct formula_program *formula)
{
    for (uint32_t phase = 0; phase < formula->count; phase++) {
        const uint8_t *step = formula->steps[phase].code;
        for (const uint8_t *op = step; op < step + FORMULA_MAX_INSTRUCTIONS; op++) {
            builder->inner_folds[phase] += op_is_inner_fold(step, op);
            if (*op & OP_ABS)
                builder->fold_columns = MAX(builder->fold_columns, 1 + builder->inner_folds[phase]);
        }
    }
}

struct orbit_builder *orbit_builder_new(const struct orbit_spec *spec, struct error *error)
{
    struct orbit_builder *builder = calloc(1, sizeof *builder);
    if (!builder) {
        error_set(error, STATUS_BUSY, "out of memory");
        return NULL;
    }
    struct iterator *iterator = &builder->iterator;
    iterator_init(iterator, &spec->start);
    builder->bailout_squared = spec->iteration.bailout_squared;
    iterator->stop_norm =
        MIN(iterator->stop_norm, builder->bailout_squared * (1 - 2 * ORBIT_BRINK));

    struct orbit_value start = orbit_value_of(iterator_settle(iterator));
    struct round round = { builder, .values = &start, .count = 1 };
    note_brink(&round);
    builder->phase = spec->start.phase;
    count_folds(builder, spec->start.formula);
    size_t most = most_points(builder) + 1, row = builder->fold_columns * sizeof start;
    if ((builder->points = chunked_new(most * sizeof(struct orbit_point), PURPOSE, error)) &&
        (row == 0 || (builder->folds = chunked_new(most * row, PURPOSE, error))) &&
        (builder->extended_points = blob_new(4 * sizeof(struct extended_point), PURPOSE, error)) &&
        store(builder, &round, error))
        return builder;
    orbit_builder_free(builder);
    return NULL;
}

void orbit_builder_free(struct orbit_builder *builder)
{
    if (!builder)
        return;
    iterator_free(&builder->iterator);
    blob_release(builder->points);
    blob_release(builder->extended_points);
    blob_release(builder->folds);
    free(builder);
}

uint64_t orbit_builder_length(const struct orbit_builder *builder)
{
    return builder && builder->count == builder->iterator.steps + 1 ? builder->count : 0;
}

static size_t size_of(const struct blob *blob)
{
    return blob ? blob->size : 0;
}

uint64_t orbit_bytes(const struct orbit *orbit, const struct orbit_builder *builder)
{
    const struct blob *points = orbit->tables[ORBIT_POINTS];
    return size_of(builder->points) + size_of(builder->extended_points) + size_of(builder->folds) +
           (points && points->data != builder->points->data ? points->size : 0) +
           size_of(orbit->tables[ORBIT_EXTENDED]) + size_of(orbit->tables[ORBIT_BLA]);
}
