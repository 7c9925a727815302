/* Each pass doubles the bits that are known below the view's span, so each works to just that
 * precision, and its derivative to half of it. */
#include "minibrot/nucleus.h"

#include <inttypes.h>

#include "reference/stepper.h"

#define SIGHTING_BITS 32 /* below the span */
#define SETTLED_BITS 40  /* a last step this far below the size leaves twice as many right */
#define SPARE_BITS 96
#define SPARE_DIGITS 18
#define MOST_PASSES 48
#define STEPS_A_TURN 16

struct pass {
    struct point z, derivative, product;
    struct floatexp stretch; /* the product of 2Z after the first step */
};

static void multiply(struct point *to, const struct point *a, const struct point *b)
{
    mpfr_fmms(to->re, a->re, b->re, a->im, b->im, MPFR_RNDN);
    mpfr_fmma(to->im, a->re, b->im, a->im, b->re, MPFR_RNDN);
}

static long exponent_of(const struct point *point)
{
    return MAX(mpfr_zero_p(point->re) ? -FLOATEXP_RANGE : mpfr_get_exp(point->re),
               mpfr_zero_p(point->im) ? -FLOATEXP_RANGE : mpfr_get_exp(point->im));
}

static bool lost(struct error *error)
{
    return fail(error, STATUS_NOT_FOUND, "the search for the minibrot's centre did not settle");
}

/* Leaves Z and its derivative after one period. */
static bool iterate(struct pass *pass, struct stepper *stepper, uint64_t period, long bits,
                    struct task *task, struct error *error)
{
    struct crew crew = { 0 };
    bool going = true;
    for (uint64_t done = 0; going && done < period; done++) {
        multiply(&pass->product, &pass->z, &pass->derivative);
        mpfr_mul_2ui(pass->derivative.re, pass->product.re, 1, MPFR_RNDN);
        mpfr_mul_2ui(pass->derivative.im, pass->product.im, 1, MPFR_RNDN);
        mpfr_add_ui(pass->derivative.re, pass->derivative.re, 1, MPFR_RNDN);
        if (done)
            pass->stretch = floatexp_normal(
                floatexp_multiply(pass->stretch, floatexp_twice(stepper_point(stepper))));
        stepper_advance(stepper, bits - exponent_of(&pass->derivative), &crew);
        stepper_get(stepper, &pass->z);
        going = (exponent_of(&pass->z) < STEPPER_MAX_EXPONENT || lost(error)) &&
                (done % STEPS_A_TURN || task_host_turn(task, error));
    }
    crew_dismiss(&crew);
    return going;
}

/* Moves c by -Z / derivative, which it leaves in pass->product. The size is 1 / |derivative ·
 * stretch|. */
static void correct(struct nucleus *nucleus, struct pass *pass)
{
    struct point *derivative = &pass->derivative, *step = &pass->product;
    mpfr_neg(derivative->im, derivative->im, MPFR_RNDN);
    multiply(step, &pass->z, derivative);
    mpfr_fmma(derivative->re, derivative->re, derivative->re, derivative->im, derivative->im,
              MPFR_RNDN);
    mpfr_div(step->re, step->re, derivative->re, MPFR_RNDN);
    mpfr_div(step->im, step->im, derivative->re, MPFR_RNDN);
    mpfr_sub(nucleus->c.re, nucleus->c.re, step->re, MPFR_RNDN);
    mpfr_sub(nucleus->c.im, nucleus->c.im, step->im, MPFR_RNDN);

    mpfr_mul_d(nucleus->size, derivative->re, floatexp_norm(pass->stretch), MPFR_RNDN);
    mpfr_rec_sqrt(nucleus->size, nucleus->size, MPFR_RNDN);
    mpfr_div_2si(nucleus->size, nucleus->size, pass->stretch.exponent, MPFR_RNDN);
}

/* One step of Newton's method, from `known` bits after the point towards `wanted`. */
static bool improve(struct nucleus *nucleus, uint64_t period, long known, long wanted,
                    long *step_exponent, struct task *task, struct error *error)
{
    long bits = MAX(wanted + SPARE_BITS, mpfr_get_prec(nucleus->c.re));
    mpfr_prec_round(nucleus->c.re, bits, MPFR_RNDN);
    mpfr_prec_round(nucleus->c.im, bits, MPFR_RNDN);
    struct blob *stepper = stepper_new(NULL, &nucleus->c, bits, error);
    if (!stepper)
        return false;
    struct pass pass = { .stretch = floatexp_of(1, 0, 0) };
    struct point *points[] = { &pass.z, &pass.derivative, &pass.product };
    for (size_t i = 0; i < COUNT_OF(points); i++) {
        mpfr_inits2(MAX(wanted - known, 0) + SIGHTING_BITS, points[i]->re, points[i]->im, NULL);
        mpfr_set_zero(points[i]->re, 1);
        mpfr_set_zero(points[i]->im, 1);
    }
    bool done = iterate(&pass, stepper->data, period, bits, task, error);
    if (done) {
        correct(nucleus, &pass);
        done = (mpfr_regular_p(nucleus->size) && exponent_of(&nucleus->c) <= 2) || lost(error);
        *step_exponent = exponent_of(&pass.product);
    }
    for (size_t i = 0; i < COUNT_OF(points); i++)
        mpfr_clears(points[i]->re, points[i]->im, NULL);
    blob_release(stepper);
    return done;
}

static bool converge(struct nucleus *nucleus, uint64_t period, long depth,
                     const struct limits *limits, struct task *task, struct error *error)
{
    long known = depth + SIGHTING_BITS, wanted = known + SIGHTING_BITS;
    for (int passes = 0; passes < MOST_PASSES; passes++) {
        long step_exponent;
        if (!improve(nucleus, period, known, wanted, &step_exponent, task, error))
            return false;
        long finest = MAX(-mpfr_get_exp(nucleus->size), depth), goal = finest + SETTLED_BITS;
        nucleus->digits = (long)((double)finest * M_LN2 / M_LN10) + SPARE_DIGITS;
        if ((uint64_t)nucleus->digits >= limits->max_digits)
            return fail(error, STATUS_LIMIT,
                        "the minibrot's centre needs %ld digits; max-digits is %" PRIu64,
                        nucleus->digits + 1, limits->max_digits);
        if (-step_exponent >= goal && wanted >= goal)
            return true;
        known =
            MIN(MAX(2 * -step_exponent - depth, depth + SIGHTING_BITS), wanted + SPARE_BITS / 2);
        wanted = MIN(2 * known - depth, goal + SETTLED_BITS);
        task_advance(task, (double)(known - depth) / (double)(goal + SETTLED_BITS - depth));
    }
    return lost(error);
}

static void set_sum(mpfr_t sum, const mpfr_t anchor, double mantissa, long exponent)
{
    mpfr_init2(sum, mpfr_get_prec(anchor));
    mpfr_set_d(sum, mantissa, MPFR_RNDN);
    mpfr_mul_2si(sum, sum, exponent, MPFR_RNDN);
    mpfr_add(sum, sum, anchor, MPFR_RNDN);
}

bool nucleus_refine(struct nucleus *nucleus, const struct view *view,
                    const struct sighting *sighting, const struct limits *limits, struct task *task,
                    struct error *error)
{
    struct floatexp offset = sighting->offset;
    set_sum(nucleus->c.re, view->anchor.re, offset.x, offset.exponent);
    set_sum(nucleus->c.im, view->anchor.im, offset.y, offset.exponent);
    mpfr_init2(nucleus->size, 53);
    long depth = MAX(-MIN(mpfr_get_exp(view->span_x), mpfr_get_exp(view->span_y)), 0);
    task_phase(task, "nucleus");
    bool done = task_host_enter(task, error) &&
                converge(nucleus, sighting->period, depth, limits, task, error);
    task_host_leave(task);
    if (!done)
        nucleus_free(nucleus);
    return done;
}

void nucleus_free(struct nucleus *nucleus)
{
    mpfr_clears(nucleus->c.re, nucleus->c.im, nucleus->size, NULL);
}
