#include "reference/references.h"

#include <float.h>

#include "bla/density.h"
#include "formula/dynamics.h"
#include "formula/typed.h"
#include "reference/cache.h"

/* An orbit stops at a period once |Z_n| / |dZ_n/dC|, the distance to a nucleus, is below 2^reach
 * (ending.c). The reach is four spans, so that it holds the view, rounded up to a multiple of 12
 * octaves, so that a zoom seldom needs another orbit. Rebasing there costs an offset up to 2 + 12
 * bits, which f32 and very large pictures cannot spare, so their steps are finer. */
#define REACH_LEAST_OCTAVES 2
#define REACH_STEP_OCTAVES 12
#define FINE_REACH_STEP_OCTAVES 2
#define FINE_REACH_SIDE 16384

/* A sample of a Julia set can be a small share of the span away from 0, and is then raised to a
 * power. */
#define SPAN_OVER_SAMPLE_OCTAVES 12

/* BLA drops terms below 2^-bits of an offset. One step then errs as moving the sample by that share
 * of its distance from the anchor would. But where an orbit takes N circuits to squeeze past a
 * parabolic point, its derivative falls by N², and errors count for that much more. A larger
 * picture resolves samples that are nearer to such a point, so it needs more bits than its size
 * alone says. */
#define BLA_BITS_F32 24 /* as the rounding of one plain step */
#define BLA_BITS 32
#define ORDINARY_SIDE 4096
#define BLA_BITS_AN_OCTAVE 4

static int32_t bla_bits_of(const struct view *view, enum number_type number)
{
    int32_t bits = BLA_BITS;
    for (uint32_t side = ORDINARY_SIDE; side < MAX(view->width, view->height); side *= 2)
        bits += BLA_BITS_AN_OCTAVE;
    return number == NUMBER_F32 ? BLA_BITS_F32 : MIN(bits, DBL_MANT_DIG);
}

static int32_t reach_of(const struct view *view, long span_exponent, enum number_type number)
{
    bool is_fine = number == NUMBER_F32 || MAX(view->width, view->height) > FINE_REACH_SIDE;
    int32_t step = is_fine ? FINE_REACH_STEP_OCTAVES : REACH_STEP_OCTAVES;
    double steps = ceil((double)(span_exponent + REACH_LEAST_OCTAVES) / step);
    return (int32_t)steps * step;
}

static bool is_within_range(const struct point *point)
{
    return mpfr_cmpabs_ui(point->re, 1UL << ITERATOR_MAX_EXPONENT) < 0 &&
           mpfr_cmpabs_ui(point->im, 1UL << ITERATOR_MAX_EXPONENT) < 0;
}

bool view_is_far_out(const struct view *view)
{
    return !is_within_range(&view->anchor) || !is_within_range(&view->julia);
}

/* Real orbits there never escape, but most are chaotic, so no test for cycles could show it. */
static bool axis_is_inside(const struct view *view, const struct iteration *iteration)
{
    MPFR_DECL_INIT(room, DBL_MANT_DIG);
    mpfr_add_ui(room, view->centre.re, 2, MPFR_RNDD);
    mpfr_sub(room, room, view->span_x, MPFR_RNDD);
    return iteration->shortcuts && formula_is_quadratic(&view->formula) && !view->is_julia &&
           mpfr_zero_p(view->anchor.im) && mpfr_greater_p(room, view->span_y) &&
           mpfr_get_d(view->centre.re, MPFR_RNDU) + mpfr_get_d(view->span_x, MPFR_RNDU) +
                   mpfr_get_d(view->span_y, MPFR_RNDU) <
               0;
}

/* Across the direction of any stretch. */
static long narrowest_exponent_of(const struct view *view)
{
    return view_span_exponent(view) - lround(fabs(view->stretch.octaves));
}

static struct orbit_spec spec_of(const struct view *view, const struct iteration *iteration,
                                 int kind)
{
    long bits = MIN(view_orbit_bits(view), mpfr_get_prec(view->anchor.re));
    long span_exponent = narrowest_exponent_of(view);
    struct orbit_spec spec = {
        { &view->formula, MAX(kind - ORBIT_CRITICAL, 0), NULL,
          view->is_julia ? &view->julia : &view->anchor, bits },
        *iteration,
        reach_of(view, span_exponent, iteration->variant.number),
        bla_bits_of(view, iteration->variant.number),
    };

    /* Only what has passed near 0, and so was raised to a power, needs all of a Julia view's bits.
     * An anchor at 0 takes the critical orbit: by its own derivative, 0, it would never end. */
    long degree = formula_max_degree(&view->formula);
    if (kind == ORBIT_JULIA_ANCHOR &&
        !(mpfr_zero_p(view->anchor.re) && mpfr_zero_p(view->anchor.im))) {
        spec.start.z = &view->anchor;
        spec.start.spare_bits = bits - bits / degree;
    } else if (view->is_julia) {
        spec.reach = reach_of(view, degree * (span_exponent - SPAN_OVER_SAMPLE_OCTAVES),
                              iteration->variant.number);
    }
    return spec;
}

/* Where passes may raise the limit, the orbit allows for them, but few samples go past this share.
 */
#define PASSES_SHARE 256

/* Whether the view is dense: its samples would take many steps for want of mixed terms. */
static bool wants_mixed_terms(const struct orbit *orbit, const struct orbit_spec *spec,
                              const struct view *view, uint32_t length)
{
    uint64_t limit = spec->iteration.limit / (spec->iteration.ceiling ? PASSES_SHARE : 1);
    return bla_wants_mixed_terms(orbit->tables[ORBIT_BLA], spec->iteration.variant, spec->bla_bits,
                                 (int32_t)view_span_exponent(view) - 1, length, limit);
}

/* On the way down to the deepest view, one beside a minibrot may be dense where that is not. It
 * gets the same points up to its own period, so that its table is short. */
static bool choose_mixed_terms(struct orbit_spec *spec, const struct orbit *orbit,
                               const struct view *view, const struct view *deepest)
{
    if (!spec->may_jump || orbit->has_mixed_terms)
        return false;
    struct variant *variant = &spec->iteration.variant;
    int32_t reach = reach_of(view, narrowest_exponent_of(view), variant->number);
    uint32_t period =
        bla_length_at_reach(orbit->tables[ORBIT_BLA], *variant, spec->bla_bits, reach);
    if (reach > spec->reach && wants_mixed_terms(orbit, spec, view, period))
        spec->reach = reach;
    else if (!wants_mixed_terms(orbit, spec, deepest, orbit->shape.length))
        return false;
    variant->formula = FORMULA_MIXED_QUADRATIC;
    return true;
}

static bool add_orbit(struct references *references, int kind, const struct view *view,
                      const struct view *deepest, const struct iteration *iteration,
                      struct task *task, struct error *error)
{
    struct orbit_spec spec = spec_of(deepest, iteration, kind);
    spec.may_jump = iteration->shortcuts && formula_is_quadratic(&view->formula) && !view->is_julia;
    for (int table = 0; table < REFERENCE_TABLES; table++)
        spec.bytes_beside += references->tables[table] ? references->tables[table]->size : 0;
    struct orbit orbit;
    if (!orbit_cache_get(&orbit, &spec, task, error))
        return false;
    if (choose_mixed_terms(&spec, &orbit, view, deepest)) {
        orbit_free(&orbit);
        if (!orbit_cache_get(&orbit, &spec, task, error))
            return false;
    }
    for (int table = 0; table < ORBIT_TABLES; table++)
        references->tables[kind * ORBIT_TABLES + table] = orbit.tables[table];
    references->reference.shapes[kind] = orbit.shape;
    references->reference.iterations = MAX(references->reference.iterations, orbit.iterations);
    references->reference.has_mixed_terms = orbit.has_mixed_terms;
    orbit_report_ready();
    references->reference.is_whole &= orbit.is_whole;
    return true;
}

/* A start that depends on c makes a Julia set's demands. The rest allows for formulas whose terms
 * cancel. */
#define TYPED_SPARE_BITS 64

static bool add_typed_orbits(struct references *references, const struct view *view,
                             const struct iteration *iteration, struct task *task,
                             struct error *error)
{
    const struct typed_formula *typed = typed_formula_of(view->typed);
    long bits = view_orbit_bits(view);
    if (!view->is_julia && typed->program.start.variables)
        bits *= formula_max_degree(&view->formula);
    struct orbit_spec spec = {
        { &view->formula, 0, view->is_julia ? &view->anchor : NULL,
          view->is_julia ? &view->julia : &view->anchor,
          bits + TYPED_SPARE_BITS + 2L * ilogb(typed->leverage) },
        *iteration,
        .typed = view->typed,
    };
    struct orbit orbit;
    if (!orbit_cache_get(&orbit, &spec, task, error))
        return false;
    memcpy(references->tables + TYPED_POINTS, orbit.tables, sizeof orbit.tables);
    references->reference.is_whole = orbit.is_whole;
    return true;
}

bool references_prepare(struct references *references, struct task *task, const struct view *view,
                        const struct view *deepest, const struct iteration *iteration,
                        struct error *error)
{
    *references = (struct references){ .reference.is_whole = true };
    if (view_is_far_out(deepest))
        return fail(error, STATUS_INVALID, "precision=perturb needs coordinates within 1e9 of 0");
    if (mpfr_get_prec(deepest->anchor.re) > FLOATEXP_RANGE / 4)
        return fail(error, STATUS_LIMIT, "span must be at least 1e-15000000");
    task_phase(task, "orbit");
    if (iteration->variant.formula == FORMULA_TYPED)
        return add_typed_orbits(references, deepest, iteration, task, error);
    references->reference.axis_is_inside = axis_is_inside(view, iteration);
    int end = ORBIT_CRITICAL + (int)formula_phases(&view->formula);
    for (int kind = view->is_julia ? ORBIT_JULIA_ANCHOR : ORBIT_CRITICAL; kind < end; kind++) {
        if (!add_orbit(references, kind, view, deepest, iteration, task, error)) {
            references_release(references);
            return false;
        }
    }
    return true;
}

void references_release(struct references *references)
{
    for (int table = 0; table < REFERENCE_TABLES; table++)
        blob_release(references->tables[table]);
    *references = (struct references){ 0 };
}
