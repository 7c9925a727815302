/* The FFT orbit engine against MPFR, on each kind of device. */
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "kernels/orbit/fft_orbit.h"
#include "reference/engine.h"
#include "scheduler/scheduler.h"
#include "tests/unit/unit.h"

#define MOST_STEPS (2 * FFT_ROUND_STEPS + 9)

struct trial {
    struct task task;
    bool on_gpu;
    gmp_randstate_t random;
    long bits;
    struct point c, z, got;
    mpfr_t product;
};

static int start(void **state)
{
    struct error error;
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ *state }, &error);
    struct trial *trial = calloc(1, sizeof *trial);
    task_init(&trial->task, scheduler, PRIORITY_INTERACTIVE, 0);
    trial->on_gpu = strcmp(*state, "cuda:0") == 0;
    *state = trial;
    gmp_randinit_default(trial->random);
    mpfr_inits(trial->c.re, trial->c.im, trial->z.re, trial->z.im, trial->got.re, trial->got.im,
               trial->product, NULL);
    return 0;
}

static int stop(void **state)
{
    struct trial *trial = *state;
    mpfr_clears(trial->c.re, trial->c.im, trial->z.re, trial->z.im, trial->got.re, trial->got.im,
                trial->product, NULL);
    gmp_randclear(trial->random);
    if (trial->task.scheduler)
        scheduler_stop(trial->task.scheduler);
    free(trial);
    return 0;
}

/* All the bits that this many digits hold, with C and Z at 0. */
static void set_size(struct trial *trial, int digits)
{
    trial->bits = (digits - 2L) * FFT_DIGIT_BITS;
    mpfr_ptr numbers[] = { trial->c.re,   trial->c.im,   trial->z.re,   trial->z.im,
                           trial->got.re, trial->got.im, trial->product };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        mpfr_set_prec(numbers[i], trial->bits + 128);
        mpfr_set_zero(numbers[i], 1);
    }
}

/* near + a random number below 2^exponent */
static void set_random(struct trial *trial, mpfr_t to, double near, long exponent)
{
    mpfr_urandomb(to, trial->random);
    mpfr_mul_2si(to, to, exponent, MPFR_RNDN);
    mpfr_add_d(to, to, near, MPFR_RNDN);
}

static void step_exactly(struct trial *trial)
{
    struct point *z = &trial->z;
    mpfr_mul(trial->product, z->re, z->im, MPFR_RNDN);
    mpfr_fmms(z->re, z->re, z->re, z->im, z->im, MPFR_RNDN);
    mpfr_add(z->re, z->re, trial->c.re, MPFR_RNDN);
    mpfr_mul_2ui(z->im, trial->product, 1, MPFR_RNDN);
    mpfr_add(z->im, z->im, trial->c.im, MPFR_RNDN);
}

static void check_part(double value, int32_t exponent, mpfr_srcptr right)
{
    MPFR_DECL_INIT(rounded, 53);
    mpfr_mul_2si(rounded, right, -exponent, MPFR_RNDN);
    assert_int_equal(mpfr_cmp_d(rounded, value), 0);
    assert_true(exponent == 0 || mpfr_get_exp(right) <= -64);
}

static void check_near(mpfr_t got, mpfr_srcptr right, long bits)
{
    mpfr_sub(got, got, right, MPFR_RNDN);
    assert_true(mpfr_zero_p(got) || mpfr_get_exp(got) <= -bits);
}

/* Runs one batch from trial->z and checks each point, and then Z to `sure_bits`. Gives its length.
 */
static size_t run_batch(struct trial *trial, struct engine_batch batch, long sure_bits)
{
    if (!trial->task.scheduler)
        skip();
    struct error error;
    struct formula_program quadratic = { 0 };
    struct engine_orbit orbit = { &quadratic, &trial->c, trial->bits, &trial->task };
    struct orbit_value points[MOST_STEPS];
    batch.points = points;
    batch.stop_norm = ENGINE_MAX_NORM;
    struct blob *state = fft_engine.open(&orbit, &error);
    fft_engine.load(state->data, &trial->z);
    assert_true(task_host_enter(&trial->task, &error));
    if (!fft_engine.advance(state->data, &batch, &error))
        fail_msg("%ld bits: %s", batch.bits, error.message);
    task_host_leave(&trial->task);
    fft_engine.save(state->data, &trial->got);
    blob_release(state);
    for (size_t i = 0; i < batch.done; i++) {
        step_exactly(trial);
        check_part(points[i].x, points[i].x_exponent, trial->z.re);
        check_part(points[i].y, points[i].y_exponent, trial->z.im);
    }
    check_near(trial->got.re, trial->z.re, sure_bits);
    check_near(trial->got.im, trial->z.im, sure_bits);
    return batch.done;
}

static size_t run_whole(struct trial *trial, size_t steps, long lost_bits)
{
    return run_batch(trial, (struct engine_batch){ trial->bits, .count = steps },
                     trial->bits - lost_bits);
}

/* Just inside the main cardioid, errors neither grow nor fade. */
static void every_size_keeps_every_bit(void **state)
{
    struct trial *trial = *state;
    for (int digits = FFT_LEAST_DIGITS; digits <= FFT_MOST_DIGITS; digits *= 2) {
        size_t steps = digits <= (trial->on_gpu ? 16384 : 1024) ? MOST_STEPS : 3;
        set_size(trial, digits);
        set_random(trial, trial->c.re, -0.74, -12);
        set_random(trial, trial->c.im, 0.02, -12);
        set_random(trial, trial->z.re, -0.4, -12);
        set_random(trial, trial->z.im, -0.1, -12);
        assert_int_equal(run_whole(trial, steps, 0), steps);
    }
}

/* Every digit is near ±B / 2, so all the terms of a sum have one sign. */
static void the_largest_sums_are_exact(void **state)
{
    struct trial *trial = *state;
    set_size(trial, FFT_MOST_DIGITS);
    mpfr_set_ui(trial->z.re, 0x7fff, MPFR_RNDN);
    mpfr_div_ui(trial->z.re, trial->z.re, 0xffff, MPFR_RNDN);
    mpfr_neg(trial->z.im, trial->z.re, MPFR_RNDN);
    set_random(trial, trial->c.re, 0, -2);
    assert_int_equal(run_whole(trial, 2, 0), 2);
}

/* Near -1 the orbit dips at every second step, by cancellation, and y is tiny throughout. */
static void tiny_parts_have_all_their_bits(void **state)
{
    struct trial *trial = *state;
    for (long depth = 40; depth < 3000; depth += 211) {
        set_size(trial, FFT_LEAST_DIGITS);
        set_random(trial, trial->c.re, -1, -depth);
        if (depth % 2)
            set_random(trial, trial->c.im, 0, -2 * depth);
        assert_int_equal(run_whole(trial, 6, 0), 6);

        set_random(trial, trial->z.re, 0.3, -2);
        set_random(trial, trial->z.im, 0.3, -2);
        mpfr_fmms(trial->c.re, trial->z.im, trial->z.im, trial->z.re, trial->z.re, MPFR_RNDN);
        set_random(trial, trial->product, 0, -depth);
        mpfr_sub(trial->c.re, trial->c.re, trial->product, MPFR_RNDN);
        assert_int_equal(run_whole(trial, 2, 0), 2);
    }
}

static void the_last_bit_breaks_a_tie(void **state)
{
    struct trial *trial = *state;
    for (int sign = -1; sign <= 1; sign++) {
        set_size(trial, FFT_LEAST_DIGITS);
        mpfr_set_si_2exp(trial->c.re, sign, -8000, MPFR_RNDN);
        mpfr_add_d(trial->c.re, trial->c.re, -0x1p-54, MPFR_RNDN);
        mpfr_add_d(trial->c.re, trial->c.re, -0.5, MPFR_RNDN);
        assert_int_equal(run_whole(trial, 5, 0), 1);
    }
}

static void a_batch_ends_where_it_must(void **state)
{
    struct trial *trial = *state;
    set_size(trial, FFT_LEAST_DIGITS);
    set_random(trial, trial->c.re, 0.251, -60);
    assert_int_equal(run_whole(trial, MOST_STEPS, 8), 98); /* |Z|² passes 4.5 */

    /* With half of the orbit's digits and none to spare, the third dip of 2⁻¹⁰⁰ is too many. */
    set_size(trial, 2 * FFT_LEAST_DIGITS);
    set_random(trial, trial->c.re, -1, -100);
    long bits = (FFT_LEAST_DIGITS - 2L) * FFT_DIGIT_BITS;
    struct engine_batch batch = { bits, .count = 20, .least_gain = 0x1p-500 };
    assert_int_equal(run_batch(trial, batch, bits), 6);
}

/* Orbits take the devices in turn, so one of the two starts on the one that fails. */
static void another_device_takes_over(void **state)
{
    struct trial *trial = *state;
    set_size(trial, FFT_LEAST_DIGITS);
    set_random(trial, trial->c.im, 0.1, -4);
    for (int orbit = 0; orbit < 2; orbit++)
        assert_int_equal(run_whole(trial, 5, 0), 5);
    assert_int_equal(scheduler_device_report(trial->task.scheduler, 0).state, DEVICE_FAILED);
}

static void a_step_that_rounds_badly_is_not_reported(void **unused)
{
    (void)unused;
    static struct fft_digit c[FFT_LEAST_DIGITS], z[FFT_LEAST_DIGITS], last[FFT_LEAST_DIGITS];
    for (int i = 0; i < FFT_LEAST_DIGITS; i++)
        z[i].part[0] = (int32_t)(lrand48() % (1 << 22));
    struct fft_coordinate xy[2];
    int done;
    struct fft_orbit_args args = {
        FFT_LEAST_DIGITS,    c,    z, malloc(fft_scratch_bytes(COUNT_OF(z))), .steps = 1,
        .steps_done = &done, last, xy
    };
    cpu_fft_orbit(NULL, &args);
    free(args.scratch);
    assert_int_equal(done, 0);
    assert_memory_equal(last, z, sizeof z);
}

#define ON(device, test)                               \
    {                                                  \
#test " on " device, test, start, stop, device \
    }
#define ON_EACH(test) ON("cpu", test), ON("cuda:0", test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(every_size_keeps_every_bit),
        ON_EACH(the_largest_sums_are_exact),
        ON_EACH(tiny_parts_have_all_their_bits),
        ON_EACH(the_last_bit_breaks_a_tie),
        ON_EACH(a_batch_ends_where_it_must),
        ON("failing:1,cpu", another_device_takes_over),
        cmocka_unit_test(a_step_that_rounds_badly_is_not_reported),
    };
    return cmocka_run_group_tests_name("fft_orbit", tests, NULL, NULL);
}
