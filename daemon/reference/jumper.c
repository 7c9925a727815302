/* Most long orbits are long because they circle a shorter one. After a near return to 0 at Z, the
 * orbit repeats its own start, but from Z₁ = C + w, with w = Z². So p steps later it is at
 *
 *     Zₚ + a₁·w + a₂·w² + …
 *
 * for any p. That series is found by taking the p steps on a series in place of a number, with the
 * jumps of shorter circuits where they hold. circuits.h chooses which are worth it.
 *
 * An error ε in w acts as moving C by ε / |2Z·dZ/dC| would. So a jump keeps the terms that are
 * larger than an error of 2^-bits·max(1, |2Z·dZ/dC|) in w, and needs fewer as the orbit goes on.
 *
 * Samples cross a jump by the same series in f64, with its terms in c (kernels/perturb/mixed.hh).
 * So the orbit jumps only where w is within half of that one's radius. */
#include "reference/jumper.h"

#include "base/chunked.h"
#include "reference/circuits.h"
#include "reference/context.h"
#include "reference/engine.h"
#include "reference/journal.h"

#define PURPOSE "the reference orbit"

/* Jumps carry this many bits below the reach, which is up to 2¹⁴ spans. A jump then errs no more
 * than the rounding of an offset does. */
#define BITS_BELOW_REACH 64
#define GUARD_BITS 16

#define RUN_BAILOUT_SQUARED 0x1p16

#define STEPS_A_POINT 3    /* the memory of a point here, in those of an orbit that does not jump */
#define POINTS_A_TURN 1024 /* that are merged into a circuit */
#define LIMB_WORK_A_TURN 65536 /* some milliseconds */

struct jumper {
    struct blob *memory; /* of this struct */
    struct formula_program formula;
    struct ending_rules rules;
    struct series z, c;         /* of one term each */
    uint64_t count, last_count; /* no jump passes that */
    struct orbit_store store;
    struct blob *taken; /* as in struct jumps */
    struct ending ending;
    struct circuits circuits;
    struct journal journal;

    /* For samples: one for each candidate up to the longest with a series, and then a spare. */
    struct blob *merged;
    uint32_t merged_count;

    /* The series that is due at the last point. A cancelled task leaves it to the next task. */
    bool has_earned;
    struct order order;
    double work_in_turn;
};

struct jump {
    struct candidate *candidate; /* or NULL for a step */
    int terms;
};

long jumper_bits(int32_t reach)
{
    return MAX(-reach, 0) + BITS_BELOW_REACH;
}

static struct reference_orbit points_of(const struct jumper *jumper)
{
    return orbit_store_points(&jumper->store, jumper->store.count - 1);
}

static struct jumps jumps_of(const struct jumper *jumper)
{
    return (struct jumps){ jumper->taken->data, jumper->merged->data, jumper->merged_count };
}

static uint32_t number_of(const struct jumper *jumper, const struct candidate *candidate)
{
    return candidate ? (uint32_t)(candidate - jumper->circuits.candidates) + 1 : 0;
}

static struct circuit *circuit_of(const struct jumper *jumper, const struct candidate *candidate)
{
    return (struct circuit *)jumper->merged->data + number_of(jumper, candidate) - 1;
}

/* The longest jump of at most `room` iterations from |w| < 2^size. `slack` is log₂ of how much
 * more than 2^-bits it may err by. */
static struct jump choose(const struct jumper *jumper, int64_t size, int64_t slack, uint64_t room)
{
    const struct circuits *circuits = &jumper->circuits;
    for (uint32_t i = circuits_within(circuits, size); i--;) {
        struct candidate *each = &circuits->candidates[i];
        if (!each->series.terms || size > each->reach || each->period > room)
            continue;
        int terms = series_terms_needed(&each->series, size - each->reach,
                                        MAX(slack, 0) - circuits->bits - each->reach);
        if (terms)
            return (struct jump){ each, terms };
    }
    return (struct jump){ 0 };
}

/* Returns its iterations. */
static uint64_t take(struct jumper *jumper, struct series *z, struct jump jump)
{
    if (jump.candidate)
        series_jump(z, &jump.candidate->series, jump.candidate->reach, jump.terms);
    else
        series_step(z, jumper->c.of);
    double limbs = 1 + (double)z->bits / GMP_NUMB_BITS;
    jumper->work_in_turn += (1 + jump.terms) * z->terms * z->terms * limbs * (1 + limbs / 16);
    return jump.candidate ? jump.candidate->period : 1;
}

static bool turn_is_over(struct jumper *jumper)
{
    bool is_over = jumper->work_in_turn >= LIMB_WORK_A_TURN;
    jumper->work_in_turn = is_over ? 0 : jumper->work_in_turn;
    return is_over;
}

/* ---- Building a circuit's series ---- */

/* Each circuit begins with the one before. */
static bool merge_up_to(struct jumper *jumper, const struct candidate *last, struct task *task,
                        struct error *error)
{
    struct reference_orbit points = points_of(jumper);
    if (!chunked_grow(jumper->merged, (number_of(jumper, last) + 1) * sizeof(struct circuit),
                      PURPOSE, error))
        return false;
    while (jumper->merged_count < number_of(jumper, last)) {
        const struct candidate *next = &jumper->circuits.candidates[jumper->merged_count];
        struct circuit *circuit = circuit_of(jumper, next);
        struct jumps jumps = jumps_of(jumper);
        if (!task_host_turn(task, error))
            return false;
        circuit_extend(circuit, MIN(circuit->node.length + POINTS_A_TURN, next->end), &points,
                       &jumps, jumper->rules.bailout_squared);
        if (circuit->node.length == next->end) {
            circuit[1] = *circuit;
            jumper->merged_count++;
        }
    }
    return true;
}

static struct floatexp term_of(const struct series *series, int k)
{
    struct orbit_value value = series_term(series, k);
    return orbit_value_floatexp(&value);
}

/* Takes z = C + 2^reach·t through the circuit. */
static bool run_circuit(struct jumper *jumper, struct series *z, uint64_t period, int32_t reach,
                        struct task *task, struct error *error)
{
    series_step(z, jumper->c.of);
    mpz_setbit(z->of[1].x, z->bits + reach);
    for (uint64_t count = 1; count < period;) {
        /* Over |t| ≤ 1, z stays within about 2^-CIRCUIT_LEAST_DEPTH of its first term. */
        struct floatexp point = term_of(z, 0), furthest = floatexp_scaled(point, 1.0625, 0);
        int64_t size = size_of_square(floatexp_normal(furthest)) + 2 * (int64_t)point.exponent;
        struct jump jump = { 0 };
        if (circuits_within(&jumper->circuits, size))
            jump = choose(jumper, size, (int64_t)point.exponent + term_of(z, 1).exponent - reach,
                          period - count);
        count += take(jumper, z, jump);
        if (turn_is_over(jumper) && !task_host_turn(task, error))
            return false;
    }
    return true;
}

static bool build(struct jumper *jumper, struct order order, struct task *task, struct error *error)
{
    struct candidate *candidate = order.candidate;
    if (!merge_up_to(jumper, candidate, task, error))
        return false;
    int32_t most_reach = circuit_of(jumper, candidate)->node.w_radius - 1;
    circuits_narrow(&jumper->circuits, candidate, most_reach + CIRCUIT_LEAST_DEPTH);
    int32_t reach = MIN(order.reach, most_reach);
    int terms = circuits_terms(&jumper->circuits, candidate, reach);
    if (terms > SERIES_MOST_TERMS || reach <= -jumper->circuits.bits)
        return true;
    struct series series;
    bool built = series_init(&series, terms, jumper->z.bits, error) &&
                 run_circuit(jumper, &series, candidate->period, reach, task, error);
    series_free(built ? &candidate->series : &series);
    if (!built)
        return false;
    candidate->series = series, candidate->reach = reach;
    struct floatexp by_w = term_of(&series, 1);
    by_w.exponent -= reach;
    if (jumper->circuits.bits + reach > DBL_MANT_DIG)
        circuit_correct(circuit_of(jumper, candidate), by_w);
    return true;
}

/* ---- The orbit ---- */

/* The jump from Z, after building any series that has earned its cost there. */
static bool find_jump(struct jumper *jumper, struct floatexp z, struct jump *jump,
                      struct task *task, struct error *error)
{
    int64_t size = size_of_square(z);
    *jump = (struct jump){ 0 };
    if (jumper->ending.index < ORBIT_FIRST_JUMP || !circuits_within(&jumper->circuits, size))
        return true;
    uint64_t room = jumper->last_count - jumper->count;
    int64_t slack = 2 * (int64_t)z.exponent - jumper->ending.distance;
    *jump = choose(jumper, size, slack, room);
    if (!jumper->has_earned)
        jumper->order = circuits_earn(&jumper->circuits, size, jumper->count,
                                      jump->candidate ? jump->candidate->period : 0);
    jumper->has_earned = true;
    if (jumper->order.candidate) {
        if (!build(jumper, jumper->order, task, error))
            return false;
        *jump = choose(jumper, size, slack, room);
    }
    jumper->has_earned = false;
    return true;
}

static bool store_point(struct jumper *jumper, struct jump jump, struct error *error)
{
    uint32_t from = jumper->ending.index;
    double bailout_squared = jumper->rules.bailout_squared;
    struct orbit_value value = series_term(&jumper->z, 0);
    struct orbit_values values = { &value, .count = 1 };
    values.ends_on_brink = orbit_value_is_on_brink(&value, bailout_squared);
    if (values.ends_on_brink)
        values.brink = series_gap(&jumper->z, bailout_squared);
    if (!chunked_grow(jumper->taken, ((size_t)from + 1) * sizeof(uint32_t), PURPOSE, error))
        return false;
    ((uint32_t *)jumper->taken->data)[from] = number_of(jumper, jump.candidate);
    return orbit_store_append(&jumper->store, &values, error);
}

static uint64_t most_points(const struct jumper *jumper)
{
    return jumper->store.most_steps / STEPS_A_POINT;
}

static bool add_point(struct jumper *jumper, struct task *task, struct error *error)
{
    struct ending *ending = &jumper->ending;
    struct reference_orbit points = points_of(jumper);
    struct floatexp z = orbit_point_at(&points, ending->index), by_w = z, by_c;
    struct jump jump;
    if (ending->index >= most_points(jumper))
        return orbit_refuse(most_points(jumper), false, error);
    if (!find_jump(jumper, z, &jump, task, error))
        return false;
    uint64_t iterations = take(jumper, &jumper->z, jump);
    jumper->count += iterations;
    jumper->circuits.work += jump.candidate ? jump_work(jump.terms) : 1;
    if (!store_point(jumper, jump, error))
        return false;

    points = points_of(jumper);
    if (jump.candidate) {
        circuit_slopes(circuit_of(jumper, jump.candidate), floatexp_multiply(z, z), &by_w, &by_c);
        ending_jump(ending, &jumper->rules, &points, iterations, by_w, by_c);
    } else {
        ending_advance(ending, &jumper->rules, &points, points.shape.length);
    }
    if (ending->index > 1)
        circuits_leave(&jumper->circuits, z, jump.candidate, by_w);
    return circuits_arrive(&jumper->circuits, orbit_point_at(&points, ending->index), ending->index,
                           jumper->count, error);
}

static bool is_open(const struct jumper *jumper, uint64_t limit)
{
    return !ending_is_reached(&jumper->ending) && jumper->count < limit;
}

static bool add_points(struct jumper *jumper, uint64_t limit, struct orbit_progress *progress,
                       struct task *task, struct error *error)
{
    while (is_open(jumper, limit)) {
        if (!add_point(jumper, task, error))
            return false;
        if (!turn_is_over(jumper))
            continue;
        if (journal_is_due(&jumper->journal))
            journal_write(&jumper->journal, jumper->store.count, false);
        double share = MAX(ending_progress(&jumper->ending), (double)jumper->count / (double)limit);
        progress->share = MAX(progress->share, MIN(share, 1));
        progress->points = MAX(progress->points, jumper->count);
        if (!task_host_turn(task, error) || !orbit_report(task, progress, error))
            return false;
    }
    return true;
}

bool jumper_advance(struct jumper *jumper, uint64_t limit, struct orbit_progress *progress,
                    struct task *task, struct error *error)
{
    struct journal *journal = &jumper->journal;
    for (uint32_t had = 0;
         !jumper->has_earned && is_open(jumper, limit) && had < jumper->store.count;) {
        had = jumper->store.count;
        if (!journal_read(journal, had, most_points(jumper), error) || !task_host_turn(task, error))
            return false;
    }
    journal_start(journal);
    bool added = add_points(jumper, limit, progress, task, error);
    if (added || (error->status == STATUS_CANCELLED && !jumper->has_earned))
        journal_write(journal, jumper->store.count, !added);
    return added;
}

struct orbit_part jumper_part(const struct jumper *jumper, uint64_t limit)
{
    struct orbit_part part = { &jumper->store, .jumps = jumps_of(jumper) };
    while (part.length < jumper->ending.index && part.iterations < limit) {
        uint32_t taken = part.jumps.taken[part.length++];
        part.iterations += taken ? jumper->circuits.candidates[taken - 1].period : 1;
    }
    part.calm = MIN(jumper->ending.calm, part.length);
    part.is_whole = part.length == jumper->ending.index && ending_is_reached(&jumper->ending);
    return part;
}

static void archive_key(struct archive *archive, const void *orbit)
{
    struct jumper *jumper = (struct jumper *)orbit;
    char kind[] = "jumps";
    archive_value(archive, kind);
    archive_value(archive, jumper->rules.bailout_squared);
    archive_value(archive, jumper->rules.reach);
    series_archive(&jumper->c, archive);
}

/* Only between points, when no series is half built. */
static void archive_state(struct archive *archive, void *orbit, uint32_t first)
{
    struct jumper *jumper = orbit;
    series_archive(&jumper->z, archive);
    archive_value(archive, jumper->count);
    archive_value(archive, jumper->ending);
    archive_value(archive, jumper->merged_count);
    orbit_store_archive(&jumper->store, archive, first);
    circuits_archive(&jumper->circuits, archive);
    archive_items(archive, jumper->taken, sizeof(uint32_t), first - 1, jumper->store.count - 1);
    archive_items(archive, jumper->merged, sizeof(struct circuit), 0, jumper->merged_count + 1);
}

static struct jumper *make(const struct point *c, const struct ending_rules *rules, long bits,
                           struct error *error)
{
    struct blob *memory = blob_new(sizeof(struct jumper), PURPOSE, error);
    if (!memory)
        return NULL;
    struct jumper *jumper = memory->data;
    *jumper = (struct jumper){ memory, *rules->formula, *rules };
    jumper->rules.formula = &jumper->formula;
    jumper->last_count = UINT64_MAX;
    struct orbit_values first = { &(struct orbit_value){ 0 }, .count = 1 };
    if (!series_init(&jumper->z, 1, bits + GUARD_BITS, error) ||
        !series_init(&jumper->c, 1, bits + GUARD_BITS, error) ||
        !circuits_init(&jumper->circuits, bits, error) ||
        !orbit_store_init(&jumper->store, rules->formula, 0, &first, error) ||
        !(jumper->taken =
              chunked_new(jumper->store.most_steps * sizeof(uint32_t), PURPOSE, error)) ||
        !(jumper->merged =
              chunked_new((CIRCUIT_MOST + 1) * sizeof(struct circuit), PURPOSE, error))) {
        jumper_free(jumper);
        return NULL;
    }
    series_set(&jumper->c, c);
    struct reference_orbit points = points_of(jumper);
    ending_resume(&jumper->ending, &jumper->rules, &points, 0);
    return jumper;
}

struct jumper *jumper_new(const struct point *c, const struct ending_rules *rules,
                          struct error *error)
{
    struct jumper *jumper = make(c, rules, jumper_bits(rules->reach), error);
    if (jumper && journal_init(&jumper->journal, archive_key, jumper, archive_state, jumper, error))
        return jumper;
    jumper_free(jumper);
    return NULL;
}

struct jumper *jumper_run(const struct point *c, long bits, uint64_t count, struct point *end,
                          struct task *task, struct error *error)
{
    const struct formula_program quadratic = { 0 };
    const struct ending_rules rules = { &quadratic, .bailout_squared = RUN_BAILOUT_SQUARED,
                                        .reach = INT32_MIN };
    struct jumper *jumper = make(c, &rules, bits + GUARD_BITS, error);
    bool going = jumper;
    if (jumper)
        jumper->last_count = count;
    while (going && is_open(jumper, count))
        going = add_point(jumper, task, error) &&
                (!turn_is_over(jumper) || task_host_turn(task, error));
    if (going && end)
        series_get(&jumper->z, end);
    if (going)
        return jumper;
    jumper_free(jumper);
    return NULL;
}

void jumper_free(struct jumper *jumper)
{
    if (!jumper)
        return;
    series_free(&jumper->z);
    series_free(&jumper->c);
    circuits_free(&jumper->circuits);
    journal_free(&jumper->journal);
    orbit_store_free(&jumper->store);
    blob_release(jumper->taken);
    blob_release(jumper->merged);
    blob_release(jumper->memory);
}

uint64_t jumper_count(const struct jumper *jumper)
{
    return jumper ? jumper->count : 0;
}

uint64_t jumper_bytes(const struct jumper *jumper)
{
    if (!jumper)
        return 0;
    uint64_t bytes = jumper->memory->size + journal_bytes(&jumper->journal) +
                     2 * series_bytes(&jumper->z) + orbit_store_bytes(&jumper->store) +
                     jumper->taken->size + jumper->merged->size + jumper->circuits.memory->size;
    for (uint32_t i = 0; i < jumper->circuits.count; i++)
        bytes += series_bytes(&jumper->circuits.candidates[i].series);
    return bytes;
}
