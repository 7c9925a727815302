/* Single orbits in full precision: a lost sample's, and that of `point`. */
#include <algorithm>

#include "typed/host.h"
#include "typed/origin.hh"

/* A lost sample takes no part in later passes, so it goes this many times further at once. */
constexpr uint64_t REDO_REACH = 64;

size_t typed_redo_bytes(const void *hubs)
{
    return exact_sample::flat_bytes(origin(hubs).c.x.bits());
}

bool typed_redo_next(struct typed_redo *redo, void *memory, const struct typed_formula *typed,
                     const void *hubs, const struct escape_args *args, double deadline,
                     void *element)
{
    const struct scene &scene = args->scene;
    const struct iteration &iteration = scene.iteration;
    const auto &lost = scene.lost->list[redo->done];
    const origin from(hubs);
    const mpfr_prec_t bits = from.c.x.bits();
    const wide unit = wide_of(1, scene.camera.exponent);
    exact_formula formula(*typed, iteration.bailout_squared, bits);
    exact_sample sample;
    if (redo->is_in_orbit) {
        sample.load((const char *)memory);
    } else {
        exact offset = { { bits, wide(lost.x) * unit }, { bits, wide(lost.y) * unit } };
        sample = { formula, from.anchor + offset, iteration.is_julia ? &from.c : NULL, unit };
    }
    const auto &so_far = sample.so_far;
    const uint64_t limit = iteration.limit < iteration.ceiling / REDO_REACH
                               ? iteration.limit * REDO_REACH
                               : std::max(iteration.limit, iteration.ceiling);
    do {
        sample.take_step(formula, iteration.is_julia ? wide(0.0) : unit);
        redo->is_in_orbit = so_far.fate == TYPED_GOES_ON && so_far.count < limit;
    } while (redo->is_in_orbit && typed_now() < deadline);
    if (redo->is_in_orbit) {
        sample.store((char *)memory);
        return false;
    }
    const struct typed_ending ending =
        ending_of(typed->program, iteration.bailout_squared, so_far.fate, so_far.count, so_far.trap,
                  plain_steps(sample.last()));
    typed_deposit(&scene, &args->region, lost.element, &ending, element);
    redo->done++;
    return true;
}

/* |w|·ln|w| / |dw|, where the derivative may be far beyond a double. */
static double distance_log2(const struct typed_place *place, const exact_sample &sample)
{
    last_steps<wide> last = sample.last();
    int32_t shift = larger(exponent_of(last.by_x), exponent_of(last.by_y));
    for (complex<wide> *by : { &last.by_x.z, &last.by_x.prev, &last.earlier.by_x, &last.by_y.z,
                               &last.by_y.prev, &last.earlier.by_y })
        *by = scaled(*by, -shift);
    struct escape w = ending_of(place->formula->program, place->bailout_squared, sample.so_far.fate,
                                1, 0, plain_steps(last))
                          .escape;
    double size = hypot(w.x, w.y);
    return log2(size * log(size) / hypot(w.dx, w.dy)) - shift;
}

bool typed_follow(struct typed_answer *answer, const struct typed_place *place, double (*orbit)[2],
                  uint64_t points, struct task *task, struct error *error)
{
    const origin from(*place);
    exact_formula formula(*place->formula, place->bailout_squared, place->bits);
    exact_sample sample(formula, from.anchor, place->julia_re ? &from.c : NULL, wide(1.0));
    const auto &so_far = sample.so_far;
    while (so_far.count < place->limit &&
           (so_far.fate == TYPED_GOES_ON || (so_far.period && so_far.count < points))) {
        if (!typed_take_turn(task, error))
            return false;
        sample.take_step(formula, wide(!place->julia_re));
        if (so_far.count <= points) {
            complex<double> z = converted<double>(sample.at.z);
            orbit[so_far.count - 1][0] = z.x, orbit[so_far.count - 1][1] = z.y;
        }
    }
    const struct typed_ending ending =
        ending_of(formula.program, place->bailout_squared, so_far.fate, so_far.count, 0,
                  plain_steps(sample.last()));
    *answer = { ending.escape.count, so_far.period, so_far.count,
                (double)so_far.count + ending.fraction, distance_log2(place, sample) };
    return true;
}
