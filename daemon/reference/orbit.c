/* Only the iterator's steps are serial. It fills one round of points while another thread stores
 * the round before, and looks there for the orbit's end. The few points that it computes past the
 * end stay with the builder.
 *
 * Each time that a long orbit of z² + c has doubled, its points are asked whether jumps would pay.
 * If so, jumper.c starts it again. */
#include "reference/orbit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "bla/table.h"
#include "reference/circuits.h"
#include "reference/context.h"
#include "reference/journal.h"
#include "reference/jumper.h"

#define LEAST_ROUND 128
#define MOST_ROUND 16384

/* Fewer points take less time to store than another thread takes to wake. */
#define LEAST_HANDED_ROUND 2048

#define POINTS_A_TURN (1 << 18) /* that are only looked at, which takes about a millisecond */

struct orbit_builder {
    struct iterator iterator;
    struct orbit_store store;
    double bailout_squared;
    struct ending ending;
    struct journal journal;
    struct blob *counted; /* this struct, and the iterator's numbers */

    /* For one reach. */
    struct jumping {
        int32_t reach;
        uint64_t forecast_at;  /* the next, or the one that started the jumper */
        struct jumper *jumper; /* or NULL */
    } jumping;
};

struct round {
    struct orbit_builder *builder;
    const struct ending_rules *rules;
    uint64_t limit, horizon; /* as in struct iteration */

    struct orbit_values values;
    bool is_stored;
    struct error error;
};

static struct reference_orbit points_of(const struct orbit_builder *builder)
{
    return orbit_store_points(&builder->store, builder->store.count - 1);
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
    round->is_stored = orbit_store_append(&round->builder->store, &round->values, &round->error);
    look_for_end(round->builder, round->rules, round->limit);
}

/* A point is on the brink if it is so near the bailout that doubles would lose |Z|² − bailout² to
 * cancellation. That difference is then worked out in full. */
static void note_brink(struct orbit_builder *builder, struct orbit_values *values)
{
    values->ends_on_brink =
        values->count &&
        orbit_value_is_on_brink(&values->points[values->count - 1], builder->bailout_squared);
    if (!values->ends_on_brink)
        return;
    const struct point *z = iterator_settle(&builder->iterator);
    mpfr_t gap;
    mpfr_init2(gap, mpfr_get_prec(z->re));
    mpfr_fmma(gap, z->re, z->re, z->im, z->im, MPFR_RNDN);
    mpfr_sub_d(gap, gap, builder->bailout_squared, MPFR_RNDN);
    long exponent;
    double mantissa = mpfr_get_d_2exp(&exponent, gap, MPFR_RNDN);
    mpfr_clear(gap);
    values->brink = floatexp_normal(floatexp_of(mantissa, 0, (int32_t)exponent));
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
    iterator->folds = round->builder->store.fold_columns > 1 ? round->values.folds : NULL;
    bool filled = iterator_advance(iterator, round->values.points, count, task, error);
    round->values.count = iterator->steps - first;
    note_brink(round->builder, &round->values);
    return filled;
}

/* Whether the iterator can go on before the round has been looked at, and gains by it. */
static bool is_worth_handing_over(const struct round *round)
{
    const struct iterator *iterator = &round->builder->iterator;
    return !journal_is_due(&round->builder->journal) && round->values.count >= LEAST_HANDED_ROUND &&
           iterator->steps < round->limit &&
           orbit_value_norm(&round->values.points[round->values.count - 1]) <= iterator->stop_norm;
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
    journal_start(&builder->journal);
    while (going && is_open(builder, round->limit)) {
        going = fill_round(round, task, error);
        while (going && is_open(builder, round->limit) && is_worth_handing_over(round)) {
            struct thread_loop taking = { 1, take_round, round };
            thread_pool_begin(task_threads(task), &taking);
            going = fill_round(next, task, error);
            thread_pool_finish(task_threads(task), &taking);
            if (!round->is_stored) /* only the task's own thread can wait for memory */
                take_round(round, 0);
            if (!was_stored(round, error))
                return false;
            going = going && take_turn(round, progress, task, error);
            struct round *taken = round;
            round = next, next = taken;
        }
        take_round(round, 0);
        if (!was_stored(round, error))
            return false;
        going = going && take_turn(round, progress, task, error);
        if (journal_is_due(&builder->journal) || !going || !is_open(builder, round->limit))
            journal_write(&builder->journal, builder->store.count, !going);
    }
    return going;
}

/* One orbit may take half of the memory, and all those of a view seven eighths. */
static uint64_t steps_that_fit(const struct orbit_store *store, const struct orbit_spec *spec)
{
    uint64_t room = memory_limit_of(memory_account()) / 8 * 7;
    return MIN(store->most_steps,
               orbit_store_steps_in(store, room - MIN(spec->bytes_beside, room)));
}

static struct ending_rules rules_of(const struct orbit_spec *spec)
{
    return (struct ending_rules){ spec->start.formula, spec->start.phase, spec->start.z != NULL,
                                  spec->iteration.bailout_squared, spec->reach };
}

/* Steps up to the orbit's end, or to `wanted`. */
static bool find_end(struct orbit_builder *builder, const struct orbit_spec *spec, uint64_t wanted,
                     struct orbit_progress *progress, struct task *task, struct error *error)
{
    struct ending_rules rules = rules_of(spec);
    uint64_t fit = steps_that_fit(&builder->store, spec), limit = MIN(wanted, fit);
    struct round round = { builder, &rules, limit,
                           MAX(MIN(spec->iteration.limit, fit), spec->iteration.horizon) };
    struct round rounds[] = { round, round };
    struct reference_orbit points = points_of(builder);
    ending_resume(&builder->ending, &rules, &points, limit);
    while (is_open(builder, limit)) {
        uint32_t count = builder->store.count;
        if (builder->ending.index + 1 == count &&
            !journal_read(&builder->journal, count, fit, error))
            return false;
        if (builder->ending.index + 1 == builder->store.count)
            break;
        look_for_end(builder, &rules, MIN(limit, (uint64_t)builder->ending.index + POINTS_A_TURN));
        if (!take_turn(rounds, progress, task, error))
            return false;
    }

    size_t room = round_size(builder, limit);
    size_t each = room * MAX(builder->store.fold_columns, 1);
    struct blob *buffer =
        blob_new(2 * each * sizeof(struct orbit_value), "the reference orbit", error);
    if (!buffer)
        return false;
    struct orbit_value *values = buffer->data;
    rounds[0].values = (struct orbit_values){ values, values + room };
    rounds[1].values = (struct orbit_values){ values + each, values + each + room };
    bool appended = append_rounds(rounds, progress, task, error);
    iterator_settle(&builder->iterator);
    blob_release(buffer);
    if (appended && is_open(builder, wanted))
        return orbit_refuse(limit, limit < builder->store.most_steps, error);
    return appended;
}

/* Gives the builder a jumper, if a forecast before the limit says that one pays. */
static bool forecast(struct orbit_builder *builder, const struct orbit_spec *spec,
                     struct orbit_progress *progress, struct task *task, struct error *error)
{
    struct jumping *jumping = &builder->jumping;
    if (!jumping->forecast_at || jumping->reach != spec->reach) {
        jumper_free(jumping->jumper);
        *jumping = (struct jumping){ spec->reach, ORBIT_FIRST_FORECAST };
    }
    while (!jumping->jumper && jumping->forecast_at < spec->iteration.limit) {
        if (!find_end(builder, spec, jumping->forecast_at, progress, task, error))
            return false;
        if (ending_is_reached(&builder->ending))
            return true;
        struct reference_orbit points = orbit_store_points(&builder->store, builder->ending.index);
        struct ending_rules rules = rules_of(spec);
        bool pays;
        if (!circuits_forecast(&pays, &points, jumper_bits(spec->reach), error) ||
            (pays && !(jumping->jumper = jumper_new(spec->start.c, &rules, error))))
            return false;
        jumping->forecast_at *= pays ? 1 : 2;
    }
    return true;
}

/* ---- The orbit's tables ---- */

static bool make_tables(struct orbit *orbit, struct orbit_part part, const struct orbit_spec *spec,
                        struct task *task, struct error *error)
{
    struct blob **tables = orbit->tables, *folds = part.store->folds;
    struct bla_source source = { orbit_store_points(part.store, part.length),
                                 folds ? folds->data : NULL,
                                 part.jumps,
                                 spec->iteration,
                                 spec->start.phase,
                                 spec->bla_bits };
    struct variant *variant = &source.iteration.variant;
    if (part.jumps.taken)
        variant->formula = FORMULA_MIXED_QUADRATIC;
    source.orbit.shape.calm = part.calm;
    orbit->shape = source.orbit.shape;
    orbit->iterations = part.iterations;
    orbit->has_mixed_terms = variant->formula == FORMULA_MIXED_QUADRATIC;
    orbit->is_whole = part.is_whole;
    log_line(LOG_DEBUG, "an orbit of %" PRIu64 " iterations and %" PRIu32 " points%s",
             part.iterations, part.length, orbit->has_mixed_terms ? ", with mixed terms" : "");
    return (variant->number == NUMBER_F64 ||
            (tables[ORBIT_POINTS] = bla_round_points(&source.orbit, *variant, task, error))) &&
           orbit_store_share(part.store, &orbit->shape, tables, error) &&
           bla_build(tables, &orbit->shape, &source, task, error);
}

static bool build(struct orbit *orbit, struct orbit_builder *builder, const struct orbit_spec *spec,
                  struct orbit_progress *progress, struct task *task, struct error *error)
{
    const struct jumping *jumping = &builder->jumping;
    const struct ending *ending = &builder->ending;
    uint64_t limit = spec->iteration.limit;
    bool may_jump = spec->may_jump && limit > ORBIT_FIRST_FORECAST;
    if (may_jump && !forecast(builder, spec, progress, task, error))
        return false;
    struct orbit_part part;
    if (may_jump && jumping->jumper && jumping->forecast_at < limit) {
        if (!jumper_advance(jumping->jumper, limit, progress, task, error))
            return false;
        part = jumper_part(jumping->jumper, limit);
        orbit->least_limit = part.is_whole ? MAX(part.iterations, jumping->forecast_at + 1) : limit;
    } else {
        if (!find_end(builder, spec, limit, progress, task, error))
            return false;
        part =
            (struct orbit_part){ &builder->store, ending->index, MIN(ending->calm, ending->index),
                                 ending->index, ending_is_reached(ending) };
        orbit->least_limit = ending->index;
    }
    return make_tables(orbit, part, spec, task, error);
}

bool orbit_build(struct orbit *orbit, struct orbit_builder *builder, const struct orbit_spec *spec,
                 struct orbit_progress *progress, struct task *task, struct error *error)
{
    *orbit = (struct orbit){ 0 };
    if (build(orbit, builder, spec, progress, task, error))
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

/* What same_points compares in cache.c. */
static void archive_key(struct archive *archive, const void *of)
{
    struct orbit_spec spec = *(const struct orbit_spec *)of;
    struct formula_program formula = *spec.start.formula;
    archive_value(archive, formula);
    archive_value(archive, spec.start.phase);
    archive_value(archive, spec.start.bits);
    archive_value(archive, spec.start.spare_bits);
    archive_value(archive, spec.iteration.bailout_squared);
    archive_point(archive, (struct point *)spec.start.c);
    if (spec.start.z)
        archive_point(archive, (struct point *)spec.start.z);
}

static void archive_state(struct archive *archive, void *orbit, uint32_t first)
{
    struct orbit_builder *builder = orbit;
    iterator_archive(&builder->iterator, archive);
    orbit_store_archive(&builder->store, archive, first);
}

struct orbit_builder *orbit_builder_new(const struct orbit_spec *spec, struct error *error)
{
    struct blob *counted = blob_count(sizeof(struct orbit_builder) + iterator_bytes(&spec->start),
                                      "the reference orbit", error);
    struct orbit_builder *builder = counted ? allocate(sizeof *builder, error) : NULL;
    if (!builder) {
        blob_release(counted);
        return NULL;
    }
    builder->counted = counted;
    struct iterator *iterator = &builder->iterator;
    iterator_init(iterator, &spec->start);
    builder->bailout_squared = spec->iteration.bailout_squared;
    iterator->stop_norm =
        MIN(iterator->stop_norm, builder->bailout_squared * (1 - 2 * ORBIT_BRINK));

    struct orbit_value start = orbit_value_of(iterator_settle(iterator));
    struct orbit_values first = { &start, .count = 1 };
    note_brink(builder, &first);
    if (orbit_store_init(&builder->store, spec->start.formula, spec->start.phase, &first, error) &&
        journal_init(&builder->journal, archive_key, spec, archive_state, builder, error))
        return builder;
    orbit_builder_free(builder);
    return NULL;
}

void orbit_builder_free(struct orbit_builder *builder)
{
    if (!builder)
        return;
    iterator_free(&builder->iterator);
    orbit_store_free(&builder->store);
    jumper_free(builder->jumping.jumper);
    journal_free(&builder->journal);
    blob_release(builder->counted);
    free(builder);
}

uint64_t orbit_builder_length(const struct orbit_builder *builder)
{
    if (!builder || builder->store.count != builder->iterator.steps + 1)
        return 0;
    return MAX(builder->store.count, jumper_count(builder->jumping.jumper));
}

static size_t size_of(const struct blob *blob)
{
    return blob ? blob->size : 0;
}

uint64_t orbit_bytes(const struct orbit *orbit, enum number_type number,
                     const struct orbit_builder *builder)
{
    /* Points in f64, and folds, are the builder's own. */
    return builder->counted->size + orbit_store_bytes(&builder->store) +
           jumper_bytes(builder->jumping.jumper) + journal_bytes(&builder->journal) +
           (number == NUMBER_F64 ? 0 : size_of(orbit->tables[ORBIT_POINTS])) +
           (orbit->has_mixed_terms ? size_of(orbit->tables[ORBIT_JUMPS]) : 0) +
           size_of(orbit->tables[ORBIT_EXTENDED]) + size_of(orbit->tables[ORBIT_BLA]);
}
