/* Every orbit engine against MPFR, and against the others bit for bit. */
#include <stdlib.h>

#include "formula/formula.h"
#include "reference/context.h"
#include "reference/iterator.h"
#include "scheduler/scheduler.h"

#include "tests/unit/unit.h"

#define MOST_STEPS 3000
#define MOST_HELPED_STEPS 400 /* forced helpers are slow where cores are few */
#define MOST_FOLDS 2          /* of a step, in the formulas here */

extern const struct orbit_engine ifma_standin_engine;

static struct scheduler *scheduler;
static gmp_randstate_t seed;

struct problem {
    struct formula_program formula;
    struct point c;
    long bits;
    uint32_t phase;
    size_t steps;
};

struct values {
    size_t count, fold_count;
    struct orbit_value points[MOST_STEPS], folds[MOST_STEPS * MOST_FOLDS];
};

static void nudge(mpfr_t value, long exponent)
{
    mpfr_t offset;
    mpfr_init2(offset, mpfr_get_prec(value));
    mpfr_urandomb(offset, seed);
    mpfr_sub_d(offset, offset, 0.5, MPFR_RNDN);
    mpfr_mul_2si(offset, offset, exponent, MPFR_RNDN);
    mpfr_add(value, value, offset, MPFR_RNDN);
    mpfr_clear(offset);
}

static struct problem problem_at(const char *formula, double re, double im, long bits, size_t steps)
{
    struct problem problem = { .bits = bits, .steps = steps };
    assert_true(formula_parse(formula, &problem.formula, &(struct error){ 0 }));
    mpfr_inits2(bits, problem.c.re, problem.c.im, NULL);
    mpfr_set_d(problem.c.re, re, MPFR_RNDN);
    mpfr_set_d(problem.c.im, im, MPFR_RNDN);
    return problem;
}

/* In calls of random lengths, between which it sometimes closes its engine. */
static void iterate(struct values *values, const struct problem *problem,
                    struct orbit_context context)
{
    struct task task;
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    orbit_context = context;
    struct iterator it;
    iterator_init(&it, &(struct iterator_start){ &problem->formula, problem->phase, NULL,
                                                 &problem->c, problem->bits });
    it.folds = formula_is_quadratic(&problem->formula) ? NULL : values->folds;
    struct error error;
    assert_true(task_host_enter(&task, &error));
    do {
        size_t count = 1 + gmp_urandomm_ui(seed, MIN(400, problem->steps - it.steps));
        assert_true(iterator_advance(&it, values->points + it.steps, count, &task, &error));
        if (gmp_urandomm_ui(seed, 4) == 0)
            iterator_settle(&it);
    } while (it.steps < problem->steps && orbit_value_norm(&values->points[it.steps - 1]) < 1e12);
    task_host_leave(&task);
    values->count = it.steps;
    values->fold_count = it.folds ? it.folds - values->folds : 0;
    iterator_free(&it);
}

/* The part is the exact one rounded to nearest, or else within 2^noise of that. */
static void check_part(double part, int32_t exponent, const mpfr_t exact, double noise)
{
    MPFR_DECL_INIT(rounded, 53);
    MPFR_DECL_INIT(miss, 53);
    mpfr_set(rounded, exact, MPFR_RNDN);
    mpfr_set_d(miss, part, MPFR_RNDN);
    mpfr_mul_2si(miss, miss, exponent, MPFR_RNDN);
    mpfr_sub(miss, miss, rounded, MPFR_RNDN);
    assert_true(mpfr_zero_p(miss) || (double)mpfr_get_exp(miss) <= noise);
}

static void check_value(const struct orbit_value *value, const struct point *exact, double noise)
{
    check_part(value->x, value->x_exponent, exact->re, noise);
    check_part(value->y, value->y_exponent, exact->im, noise);
}

static void check_against_mpfr(const struct values *values, const struct problem *problem)
{
    struct point z, stored;
    mpfr_t product;
    MPFR_DECL_INIT(size, 53);
    mpfr_inits2(problem->bits + 200, z.re, z.im, stored.re, stored.im, product, NULL);
    mpfr_set_zero(z.re, 1);
    mpfr_set_zero(z.im, 1);
    const struct orbit_value *fold = values->folds;
    double log_gain = 0;
    for (size_t n = 0; n < values->count; n++) {
        uint32_t phase = (problem->phase + n) % formula_phases(&problem->formula);
        uint32_t degree = formula_degree(&problem->formula, phase);
        mpfr_hypot(size, z.re, z.im, MPFR_RNDN);
        mpfr_log2(size, size, MPFR_RNDN);
        log_gain = fmax(log_gain + log2(degree) + (degree - 1) * mpfr_get_d(size, MPFR_RNDN), 0);
        double noise = log_gain - (double)problem->bits + 2;
        const uint8_t *code = formula_step_of(&problem->formula, phase)->code;
        for (const uint8_t *op = code;; op++) {
            if (op > code && *op & OP_ABS)
                check_value(fold++, &z, noise);
            if (*op & OP_ABS_X)
                mpfr_abs(z.re, z.re, MPFR_RNDN);
            if (*op & OP_ABS_Y)
                mpfr_abs(z.im, z.im, MPFR_RNDN);
            mpfr_mul_si(z.re, z.re, *op & OP_NEG_X ? -1 : 1, MPFR_RNDN);
            mpfr_mul_si(z.im, z.im, *op & OP_NEG_Y ? -1 : 1, MPFR_RNDN);
            if (op_action(*op) == OP_ADD)
                break;
            if (op_action(*op) == OP_STORE) {
                point_set(&stored, &z);
                continue;
            }
            const struct point *by = op_action(*op) == OP_SQR ? &z : &stored;
            mpfr_fmms(product, z.re, by->re, z.im, by->im, MPFR_RNDN);
            mpfr_fmma(z.im, z.re, by->im, z.im, by->re, MPFR_RNDN);
            mpfr_set(z.re, product, MPFR_RNDN);
        }
        mpfr_add(z.re, z.re, problem->c.re, MPFR_RNDN);
        mpfr_add(z.im, z.im, problem->c.im, MPFR_RNDN);
        check_value(&values->points[n], &z, noise);
    }
    assert_int_equal(fold - values->folds, values->fold_count);
    mpfr_clears(z.re, z.im, stored.re, stored.im, product, NULL);
}

static bool same_part(double a, int32_t a_exponent, double b, int32_t b_exponent)
{
    return a == 0 ? b == 0 : ldexp(a, a_exponent - b_exponent) == b;
}

static void assert_same(const struct orbit_value *a, const struct orbit_value *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_true(same_part(a[i].x, a[i].x_exponent, b[i].x, b[i].x_exponent) &&
                    same_part(a[i].y, a[i].y_exponent, b[i].y, b[i].y_exponent));
}

static void check_agrees(const struct values *expected, const struct problem *problem,
                         struct orbit_context context)
{
    static struct values other;
    iterate(&other, problem, context);
    assert_int_equal(other.count, expected->count);
    assert_int_equal(other.fold_count, expected->fold_count);
    assert_same(other.points, expected->points, other.count);
    assert_same(other.folds, expected->folds, other.fold_count);
}

/* Frees the problem, and says how many steps were checked. */
static size_t check(struct problem *problem)
{
    static struct values values;
    iterate(&values, problem, (struct orbit_context){ &gmp_engine });
    check_against_mpfr(&values, problem);
    check_agrees(&values, problem, (struct orbit_context){ 0 });
    check_agrees(&values, problem, (struct orbit_context){ &fft_engine });
    for (const struct orbit_engine *const *engine = orbit_engines; *engine; engine++) {
        if (!engine_is_supported(*engine) || !(*engine)->takes_helpers)
            continue;
        check_agrees(&values, problem, (struct orbit_context){ *engine, ORBIT_THREADS_ONE });
        if (values.count <= MOST_HELPED_STEPS)
            check_agrees(&values, problem, (struct orbit_context){ *engine, ORBIT_THREADS_THREE });
    }
#ifdef __x86_64__
    check_agrees(&values, problem, (struct orbit_context){ &ifma_standin_engine });
#endif
    mpfr_clears(problem->c.re, problem->c.im, NULL);
    return values.count;
}

static void test_orbits_that_grow_steep_and_escape(void **state)
{
    (void)state;
    for (long bits = 128; bits < 3500; bits += 37 + bits / 8) {
        struct problem problem = problem_at("mandelbrot", 0, 1, bits, MOST_STEPS);
        nudge(problem.c.re, 84 - bits);
        nudge(problem.c.im, 84 - bits);
        assert_in_range(check(&problem), (bits - 84) * 3 / 4, bits);
    }
}

/* Around the sizes at which the vector engines carry their squares, and give way to GMP. */
static void test_long_numbers(void **state)
{
    (void)state;
    for (const long *bits = (const long[]){ 26100, 26200, 105900, 106100, 0 }; *bits; bits++) {
        struct problem problem = problem_at("mandelbrot", -0.4, 0.2, *bits, 8);
        nudge(problem.c.re, -4);
        nudge(problem.c.im, -4);
        assert_int_equal(check(&problem), 8);
    }
}

static void test_short_numbers_stay_exact(void **state)
{
    (void)state;
    const double places[][2] = { { 0, 0 },    { -1, 0 },        { 0, -1 },   { -2, 0 },
                                 { 0.25, 0 }, { -0.75, 0.125 }, { 1e8, -3 }, { 2, 0.5 } };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct problem problem = problem_at("mandelbrot", places[i][0], places[i][1], 700, 100);
        check(&problem);
    }
}

/* Tiny parts of either sign are long runs of equal digits, through which carries ripple. */
static void test_parts_near_0(void **state)
{
    (void)state;
    for (int i = 0; i < 12; i++) {
        struct problem problem =
            problem_at("mandelbrot", (double[]){ 0, -1, -1.9 }[i % 3], 0, 1600, 300);
        nudge(problem.c.re, -130L * i - 20);
        nudge(problem.c.im, -90L * i - 400);
        assert_int_equal(check(&problem), 300);
    }
}

/* Beside a minibrot the orbit dips to 0, after which it needs the bits that it had shed. */
static void test_precision_returns_after_a_dip(void **state)
{
    (void)state;
    struct problem problem = problem_at("mandelbrot", -1.99, 0, 1200, MOST_STEPS);
    mpfr_t z, derivative;
    mpfr_inits2(problem.bits, z, derivative, NULL);
    for (int pass = 0; pass < 40; pass++) { /* Newton's method, to a centre of period 500 */
        mpfr_set_zero(z, 1);
        mpfr_set_zero(derivative, 1);
        for (int n = 0; n < 500; n++) {
            mpfr_mul(derivative, derivative, z, MPFR_RNDN);
            mpfr_mul_2ui(derivative, derivative, 1, MPFR_RNDN);
            mpfr_add_ui(derivative, derivative, 1, MPFR_RNDN);
            mpfr_fma(z, z, z, problem.c.re, MPFR_RNDN);
        }
        mpfr_div(z, z, derivative, MPFR_RNDN);
        mpfr_sub(problem.c.re, problem.c.re, z, MPFR_RNDN);
    }
    assert_true(mpfr_zero_p(z) || mpfr_get_exp(z) < -1100);
    nudge(problem.c.re, -mpfr_get_exp(derivative) * 7 / 4);
    nudge(problem.c.im, -mpfr_get_exp(derivative) * 7 / 4);
    mpfr_clears(z, derivative, NULL);
    assert_true(check(&problem) > 600);
}

static void test_other_formulas(void **state)
{
    (void)state;
    static const char *const formulas[] = {
        "burning-ship",
        "celtic:3",
        "mandelbrot:16",
        "buffalo:7",
        "tricorn,perpendicular:5,mandelbrot",
        "store absx negy mul absy negx sqr absx add", /* not conformal */
    };
    for (size_t i = 0; i < 8 * COUNT_OF(formulas); i++) {
        long bits = 200 + (long)gmp_urandomm_ui(seed, 1200);
        struct problem problem = problem_at(formulas[i / 8], 0, 0, bits, 150);
        problem.phase = i % formula_phases(&problem.formula);
        nudge(problem.c.re, i % 8 < 6 ? 1 : 2);
        nudge(problem.c.im, i % 2 ? 0 : -bits / 2);
        check(&problem);
    }
    struct problem needle = problem_at("burning-ship", -1.99, 0, 1400, MOST_STEPS);
    nudge(needle.c.im, -1300);
    assert_in_range(check(&needle), 1000, 2000);
}

static int batches_left;

static bool advance_and_fail(void *state, struct engine_batch *batch, struct error *error)
{
    gmp_engine.advance(state, batch, error);
    error_set(error, STATUS_DEVICE, "as the test asked");
    return --batches_left > 0;
}

static void test_an_orbit_outlives_its_engine(void **state)
{
    (void)state;
    static struct values values;
    struct problem problem = problem_at("mandelbrot", 0, 1, 1000, MOST_STEPS);
    nudge(problem.c.re, -900);
    iterate(&values, &problem, (struct orbit_context){ &gmp_engine });
    struct orbit_engine failing = gmp_engine;
    failing.advance = advance_and_fail;
    batches_left = 3;
    check_agrees(&values, &problem, (struct orbit_context){ &failing });
    assert_int_equal(batches_left, 0);
    mpfr_clears(problem.c.re, problem.c.im, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_orbits_that_grow_steep_and_escape),
        cmocka_unit_test(test_long_numbers),
        cmocka_unit_test(test_short_numbers_stay_exact),
        cmocka_unit_test(test_parts_near_0),
        cmocka_unit_test(test_precision_returns_after_a_dip),
        cmocka_unit_test(test_other_formulas),
        cmocka_unit_test(test_an_orbit_outlives_its_engine),
    };
    gmp_randinit_default(seed);
    scheduler = scheduler_start(&(struct scheduler_options){ "cpu" }, &(struct error){ 0 });
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    scheduler_stop(scheduler);
    gmp_randclear(seed);
    mpfr_free_cache();
    return failed;
}
