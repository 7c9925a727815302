/* Near a nucleus C of period p, p steps take a small z to L·f(z) + J·c, where f is the first step
 * and has degree d, L = ∂Zₚ/∂Z₁, J = ∂Zₚ/∂C, and c is the offset from C. That is the whole set
 * again in the variable λ^(1/(d-1))·J·c, with λ = √|det L|. So the copy's
 *
 *     size = 1 / (λ^(1/(d-1))·√|det J|)
 *
 * (Hunt and Ott, "Structure in the parameter dependence of order and chaos for the quadratic map",
 * 1997; for folds, Heiland-Allen, "At the helm of the Burning Ship", 2019), and its skew is J⁻¹'s.
 *
 * It is a copy only if L hardly changes across it. How much it does is
 *
 *     distortion = |∇ log λ|·size, with ∇ log λ = Σ (dₙ - 1)·Re(∂Zₙ/∂C / Zₙ) over 0 < n < p,
 *
 * which is the part of Dolotin and Morozov's shape estimate (2008) that any formula has. */
#include "minibrot/nucleus.h"

#include "formula/dynamics.h"
#include "reference/iterator.h"
#include "reference/jumper.h"
#include "reference/orbit.h"

/* As a share of d^(-1/(d-1)), which is the distortion of the bulb of period 2. In thousands of
 * components of z² + c, bulbs had at least 0.92 of that and cardioids at most 0.37. Bulbs of higher
 * powers had 0.6 or more; there the largest copies are as distorted, and are passed over too. */
#define BULB_DISTORTION 0.55

/* A minibrot reaches twice its size from its centre, in whichever direction it points. */
#define SIZES_A_SPAN 4.5

#define SPARE_DIGITS 18
#define SPARE_BITS 16    /* beyond each estimate of an error */
#define JACOBIAN_BITS 40 /* that are right in a product of floatexp matrices */
#define MEASURED_BITS 20 /* of the size */
#define MOST_MEASUREMENTS 5
#define MOST_PASSES 48
#define CHUNK_POINTS 4096

/* What the points of an orbit add up to. */
struct sums {
    struct floatexp z;
    struct jacobian j;
    struct floatexp determinant; /* of L */
    struct floatexp gradient;    /* of log λ */
};

/* Takes the sums from Zₙ, for n ≥ 1, to the next step, which is of this phase. */
static void add_step(struct sums *sums, const struct formula_program *formula, uint32_t phase)
{
    struct floatexp z = sums->z, by_x = sums->j.by_x, by_y = sums->j.by_y;
    struct floatexp term = jacobian_gradient(&sums->j, z);
    term = floatexp_scaled(term, formula_degree(formula, phase) - 1, term.exponent);
    sums->gradient = floatexp_normal(floatexp_add(sums->gradient, term));

    struct jacobian step = jacobian_of_step(formula, phase, z);
    sums->determinant =
        floatexp_normal(floatexp_multiply(sums->determinant, jacobian_determinant(&step)));
    sums->j.by_x = floatexp_normal(floatexp_add(jacobian_apply(&step, by_x), floatexp_of(1, 0, 0)));
    sums->j.by_y = floatexp_normal(floatexp_add(jacobian_apply(&step, by_y), floatexp_of(0, 1, 0)));
}

/* z² + c is holomorphic. So J is one complex number, det L is |L|², and the gradient of log |f| is
 * the conjugate of d(log f)/dC. */
static inline void add_holomorphic(struct sums *sums, struct floatexp log_slope,
                                   struct floatexp factor, struct floatexp j)
{
    struct floatexp gain = floatexp_of(floatexp_norm(factor), 0, 2 * factor.exponent);
    log_slope.y = -log_slope.y;
    sums->gradient = floatexp_normal(floatexp_add(sums->gradient, log_slope));
    sums->determinant = floatexp_normal(floatexp_multiply(sums->determinant, gain));
    sums->j = (struct jacobian){ j, floatexp_of(-j.y, j.x, j.exponent) };
}

/* add_step for z² + c, in half the time. */
static void add_square(struct sums *sums)
{
    struct floatexp twice = floatexp_twice(sums->z), j = sums->j.by_x;
    add_holomorphic(sums, floatexp_multiply(j, floatexp_inverse(sums->z)), twice,
                    floatexp_multiply_add(twice, j, floatexp_of(1, 0, 0)));
}

/* A jump is a step to w = Z², and then the circuit. */
static void add_jump(struct sums *sums, const struct circuit *circuit,
                     const struct reference_orbit *orbit, uint32_t index)
{
    struct floatexp dw = floatexp_multiply(floatexp_twice(sums->z), sums->j.by_x);
    struct floatexp bend_by_w, bend_by_c, by_w, by_c;
    circuit_bends(circuit, orbit, index, &bend_by_w, &bend_by_c);
    circuit_slopes(circuit, floatexp_multiply(sums->z, sums->z), &by_w, &by_c);
    add_square(sums);
    add_holomorphic(sums, floatexp_multiply_add(bend_by_w, dw, bend_by_c), by_w,
                    floatexp_multiply_add(by_w, dw, by_c));
}

static bool iterate_by_jumps(const struct nucleus *nucleus, const struct point *c, long bits,
                             struct point *end, struct sums *sums, struct task *task,
                             struct error *error)
{
    struct jumper *jumper = jumper_run(c, bits, nucleus->period, end, task, error);
    if (!jumper)
        return false;
    struct orbit_part part = jumper_part(jumper, nucleus->period);
    struct reference_orbit orbit = orbit_store_points(part.store, part.length);
    bool going = true;
    for (uint32_t index = 1; going && sums && index <= part.length; index++) {
        sums->z = orbit_point_at(&orbit, index);
        if (index == part.length)
            break;
        uint32_t taken = part.jumps.taken[index];
        if (taken)
            add_jump(sums, &part.jumps.circuits[taken - 1], &orbit, index);
        else
            add_square(sums);
        going = index % CHUNK_POINTS || task_host_turn(task, error);
    }
    jumper_free(jumper);
    return going;
}

/* Iterates c for one period, or until it escapes, and gives Zₚ in `end` or in `sums`. */
static bool iterate(const struct nucleus *nucleus, const struct point *c, long bits,
                    struct point *end, struct sums *sums, struct task *task, struct error *error)
{
    if (nucleus->jumps)
        return iterate_by_jumps(nucleus, c, bits, end, sums, task, error);
    struct blob *chunk = blob_new(CHUNK_POINTS * sizeof(struct orbit_value), "an orbit", error);
    if (!chunk)
        return false;
    struct orbit_value *points = chunk->data;
    struct iterator it;
    iterator_init(&it, &(struct iterator_start){ nucleus->formula, .c = c, .bits = bits });
    bool is_quadratic = formula_is_quadratic(nucleus->formula), going = true, has_escaped = false;
    while (going && !has_escaped && it.steps < nucleus->period) {
        uint64_t first = it.steps;
        going =
            task_host_turn(task, error) &&
            iterator_advance(&it, points, MIN(nucleus->period - first, CHUNK_POINTS), task, error);
        for (uint64_t n = first; sums && n < it.steps; n++) {
            if (n > 0 && is_quadratic)
                add_square(sums);
            else if (n > 0)
                add_step(sums, nucleus->formula, n % formula_phases(nucleus->formula));
            sums->z = orbit_value_floatexp(&points[n - first]);
        }
        has_escaped = going && orbit_value_norm(&points[it.steps - first - 1]) > 0x1p16;
    }
    if (end)
        point_set(end, iterator_settle(&it));
    iterator_free(&it);
    blob_release(chunk);
    return going;
}

static void add_scaled(mpfr_t to, double mantissa, long exponent)
{
    MPFR_DECL_INIT(term, 53);
    mpfr_set_d(term, mantissa, MPFR_RNDN);
    mpfr_mul_2si(term, term, exponent, MPFR_RNDN);
    mpfr_add(to, to, term, MPFR_RNDN);
}

void point_move_by(struct point *c, struct floatexp offset, double sign)
{
    add_scaled(c->re, sign * offset.x, offset.exponent);
    add_scaled(c->im, sign * offset.y, offset.exponent);
}

/* Gives c at least this many bits after the point. */
static void widen(struct point *c, long bits)
{
    bits = MAX(bits + 8, mpfr_get_prec(c->re));
    mpfr_prec_round(c->re, bits, MPFR_RNDN);
    mpfr_prec_round(c->im, bits, MPFR_RNDN);
}

/* One orbit gives all the measurements, and a step of Newton's method with a short Jacobian. */
static bool measure(struct nucleus *nucleus, struct task *task, struct error *error)
{
    long bits = (long)-nucleus->error_log2 + JACOBIAN_BITS + 2L * SPARE_BITS;
    struct sums sums = { .j = { floatexp_of(1, 0, 0), floatexp_of(0, 1, 0) },
                         .determinant = floatexp_of(1, 0, 0),
                         .gradient = floatexp_zero() };
    widen(&nucleus->c, bits);
    if (!iterate(nucleus, &nucleus->c, bits, NULL, &sums, task, error))
        return false;
    nucleus->skew = jacobian_skew(&sums.j);
    double skew_log2 = 2 * log2(nucleus->skew.factor);
    double degree = formula_degree(nucleus->formula, 0);
    double scale_log2 = floatexp_log2_abs(sums.determinant) / 2 / (degree - 1);
    double determinant_log2 = floatexp_log2_abs(jacobian_determinant(&sums.j));
    nucleus->size_log2 = -scale_log2 - determinant_log2 / 2;
    nucleus->linear_log2 = fmin(-floatexp_log2_abs(sums.gradient), 0) - skew_log2;

    /* The gradient in the copy's own coordinates is Jᵀ⁻¹·∇, and |Jᵀ⁻¹·v| = |J·iv| / |det J|. */
    struct floatexp turned = floatexp_of(-sums.gradient.y, sums.gradient.x, sums.gradient.exponent);
    double distortion_log2 =
        floatexp_log2_abs(jacobian_apply(&sums.j, turned)) - determinant_log2 - scale_log2;

    struct floatexp step = jacobian_solve(&sums.j, sums.z);
    double step_log2 = floatexp_log2_abs(step), bend_log2 = step_log2 - nucleus->linear_log2;
    if (!(bend_log2 < 0 && isfinite(nucleus->size_log2))) {
        nucleus->error_log2 = NAN;
        return true;
    }
    point_move_by(&nucleus->c, step, -1);
    nucleus->error_log2 =
        fmax(step_log2 + fmax(bend_log2, skew_log2 - JACOBIAN_BITS), (double)-bits);
    bool is_copy = distortion_log2 < log2(BULB_DISTORTION) - log2(degree) / (degree - 1);
    if (bend_log2 < -MEASURED_BITS)
        nucleus->shape = is_copy ? SHAPE_CARDIOID : SHAPE_BULB;
    return true;
}

static double log2_or_more(mpfr_srcptr value)
{
    return mpfr_regular_p(value) ? (double)mpfr_get_exp(value)
           : mpfr_zero_p(value)  ? -INFINITY
                                 : INFINITY;
}

static bool may_be_on_fold(const struct nucleus *nucleus)
{
    return nucleus->shape && !formula_is_quadratic(nucleus->formula) &&
           log2_or_more(nucleus->c.im) < nucleus->error_log2 + SPARE_BITS;
}

/* The real axis may be a fold, with another Jacobian on each side. A ship on the needle is shown
 * best by the one that has its hull. */
static bool measure_larger_side(struct nucleus *nucleus, struct task *task, struct error *error)
{
    struct nucleus larger = { .size_log2 = -INFINITY };
    for (int side = -1; side <= 1; side += 2) {
        nucleus->error_log2 = fmin(nucleus->error_log2, nucleus->linear_log2 - 2 * MEASURED_BITS);
        mpfr_set_si_2exp(nucleus->c.im, side, (long)nucleus->error_log2, MPFR_RNDN);
        if (!measure(nucleus, task, error))
            return false;
        if (nucleus->size_log2 > larger.size_log2)
            larger = *nucleus;
        if (isnan(nucleus->error_log2)) {
            nucleus->shape = SHAPE_UNKNOWN;
            return true;
        }
    }
    nucleus->size_log2 = larger.size_log2;
    nucleus->skew = larger.skew;
    nucleus->shape = larger.shape;
    return true;
}

/* Newton's step may lead across a fold, and the next one back, with no root on either side. So a
 * second step must be far shorter than the one that was just taken. */
static bool confirm_root(struct nucleus *nucleus, struct task *task, struct error *error)
{
    double expected_log2 = nucleus->error_log2;
    if (!measure(nucleus, task, error))
        return false;
    if (!(nucleus->error_log2 < expected_log2 - 1))
        nucleus->shape = SHAPE_NO_ROOT;
    return true;
}

bool nucleus_measure(struct nucleus *nucleus, const struct view *view, struct floatexp offset,
                     uint64_t period, bool jumps, struct task *task, struct error *error)
{
    double span_log2 = (double)MIN(view_span_exponent(view), 0);
    *nucleus = (struct nucleus){ .period = period,
                                 .jumps = jumps && period > ORBIT_FIRST_FORECAST,
                                 .formula = &view->formula,
                                 .error_log2 = span_log2 - JACOBIAN_BITS };
    mpfr_inits2(mpfr_get_prec(view->anchor.re), nucleus->c.re, nucleus->c.im, NULL);
    point_set(&nucleus->c, &view->anchor);
    point_move_by(&nucleus->c, offset, 1);
    bool done = true;
    for (int i = 0; done && i < MOST_MEASUREMENTS && !nucleus->shape && !isnan(nucleus->error_log2);
         i++)
        done = measure(nucleus, task, error);
    if (done && may_be_on_fold(nucleus))
        done = measure_larger_side(nucleus, task, error);
    else if (done && nucleus->shape == SHAPE_CARDIOID && formula_has_folds(nucleus->formula))
        done = confirm_root(nucleus, task, error);
    if (!done) {
        nucleus_free(nucleus);
        return false;
    }
    if (nucleus->shape) {
        nucleus->span_log2 = nucleus->size_log2 + log2(SIZES_A_SPAN);
        double finest_log2 =
            fmin(floor(nucleus->size_log2 - log2(nucleus->skew.factor)) + 1, span_log2);
        nucleus->digits = (long)(-finest_log2 * M_LN2 / M_LN10) + SPARE_DIGITS;
    }
    return true;
}

/* Zₚ at c, and its differences over a distance h in x and in y. */
struct differences {
    struct point z, by_x, by_y;
    struct point moved; /* c + h */
};

static bool take_difference(const struct nucleus *nucleus, struct differences *d, struct point *to,
                            struct floatexp h, long bits, struct task *task, struct error *error)
{
    point_set(&d->moved, &nucleus->c);
    point_move_by(&d->moved, h, 1);
    if (!iterate(nucleus, &d->moved, bits, to, NULL, task, error))
        return false;
    mpfr_sub(to->re, to->re, d->z.re, MPFR_RNDN);
    mpfr_sub(to->im, to->im, d->z.im, MPFR_RNDN);
    return true;
}

/* Newton's step with differences for a Jacobian, so that the orbit engines do all the work. With
 * h as small as c's error, it still doubles the bits that are known. y moves away from the real
 * axis, which may be a fold. */
static bool improve(struct nucleus *nucleus, struct differences *d, long bits, double *step_log2,
                    struct task *task, struct error *error)
{
    int32_t h_log2 = (int32_t)nucleus->error_log2;
    double side = mpfr_sgn(nucleus->c.im) < 0 ? -1 : 1;
    if (!iterate(nucleus, &nucleus->c, bits, &d->z, NULL, task, error) ||
        !take_difference(nucleus, d, &d->by_x, floatexp_of(side, 0, h_log2), bits, task, error))
        return false;
    if (formula_is_quadratic(nucleus->formula)) {
        mpfr_neg(d->by_y.re, d->by_x.im, MPFR_RNDN);
        mpfr_set(d->by_y.im, d->by_x.re, MPFR_RNDN);
    } else if (!take_difference(nucleus, d, &d->by_y, floatexp_of(0, side, h_log2), bits, task,
                                error)) {
        return false;
    }

    struct point *step = &d->moved;
    mpfr_ptr divisor = d->z.re;
    mpfr_fmms(step->re, d->z.re, d->by_y.im, d->z.im, d->by_y.re, MPFR_RNDN);
    mpfr_fmms(step->im, d->by_x.re, d->z.im, d->by_x.im, d->z.re, MPFR_RNDN);
    mpfr_fmms(divisor, d->by_x.re, d->by_y.im, d->by_x.im, d->by_y.re, MPFR_RNDN);
    mpfr_mul_d(divisor, divisor, side, MPFR_RNDN);
    mpfr_div_2si(divisor, divisor, h_log2, MPFR_RNDN);
    mpfr_div(step->re, step->re, divisor, MPFR_RNDN);
    mpfr_div(step->im, step->im, divisor, MPFR_RNDN);
    mpfr_sub(nucleus->c.re, nucleus->c.re, step->re, MPFR_RNDN);
    mpfr_sub(nucleus->c.im, nucleus->c.im, step->im, MPFR_RNDN);
    *step_log2 = fmax(log2_or_more(step->re), log2_or_more(step->im));
    return true;
}

/* A pass leaves an error of step·max(step, h) / linear, and works to just that precision. */
static bool take_pass(struct nucleus *nucleus, double goal_log2, struct task *task,
                      struct error *error)
{
    double h_log2 = nucleus->error_log2, step_log2;
    double wanted_log2 = fmax(2 * h_log2 - nucleus->linear_log2, goal_log2 - SPARE_BITS);
    long bits =
        (long)(2 * log2(nucleus->skew.factor) - fmin(wanted_log2, h_log2)) + 2L * SPARE_BITS;
    widen(&nucleus->c, bits);
    struct differences d;
    mpfr_inits2(mpfr_get_prec(nucleus->c.re), d.z.re, d.z.im, d.by_x.re, d.by_x.im, d.by_y.re,
                d.by_y.im, d.moved.re, d.moved.im, NULL);
    bool done = improve(nucleus, &d, bits, &step_log2, task, error);
    mpfr_clears(d.z.re, d.z.im, d.by_x.re, d.by_x.im, d.by_y.re, d.by_y.im, d.moved.re, d.moved.im,
                NULL);
    if (!done)
        return false;
    double predicted_log2 = step_log2 + fmax(step_log2, h_log2) - nucleus->linear_log2;
    nucleus->error_log2 = fmax(predicted_log2, wanted_log2);

    /* A fold within h upsets that estimate, so other formulas go on until a step is tiny too. */
    if (!formula_is_quadratic(nucleus->formula) && step_log2 > goal_log2)
        nucleus->error_log2 = fmax(nucleus->error_log2, goal_log2 + 1);
    return true;
}

bool nucleus_refine(struct nucleus *nucleus, struct task *task, struct error *error)
{
    double goal_log2 = -(double)nucleus->digits * M_LN10 / M_LN2 - SPARE_BITS;
    double first_log2 = nucleus->error_log2;
    task_phase(task, "nucleus");
    bool going = task_host_enter(task, error);
    for (int passes = 0; going && (passes == 0 || nucleus->error_log2 > goal_log2); passes++) {
        if (passes == MOST_PASSES || nucleus->error_log2 >= nucleus->linear_log2)
            going = fail(error, STATUS_NOT_FOUND,
                         "the search for a minibrot gave up, since its centre did not settle");
        going = going && take_pass(nucleus, goal_log2, task, error);
        task_advance(task,
                     fmin((first_log2 - nucleus->error_log2) / fmax(first_log2 - goal_log2, 1), 1));
    }
    task_host_leave(task);
    return going;
}

void nucleus_free(struct nucleus *nucleus)
{
    mpfr_clears(nucleus->c.re, nucleus->c.im, NULL);
}
