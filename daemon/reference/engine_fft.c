/* The engine that runs kernels/orbit/fft_orbit.h on a device. Each batch is one piece for the
 * scheduler, and Z comes back with it, so a device that fails takes nothing with it. */
#include <string.h>

#include "kernels/orbit/fft_orbit.h"
#include "reference/engine.h"
#include "scheduler/scheduler.h"

/* A card that is slower than this at f64 would lose to the host. */
#define SLOWEST_F64_RATIO 4

/* The whole part, and a digit for what a step drops from the product. */
#define SPARE_DIGITS 2

#define NO_DEVICE (-1)

struct fft {
    const struct engine_orbit *orbit;
    int turn;                /* spreads orbits over the devices */
    int digits;              /* that c and z have room for */
    struct fft_digit *c, *z; /* these three follow the struct */
    uint16_t *words;         /* room for one coordinate's magnitude */
};

/* A piece's output. */
struct outcome {
    int steps_done;
    struct fft_digit z[]; /* then the coordinates */
};

static int digits_for(long bits)
{
    int digits = FFT_LEAST_DIGITS;
    while ((long)(digits - SPARE_DIGITS) * FFT_DIGIT_BITS < bits)
        digits *= 2;
    return digits;
}

/* 2 for a device that is worth using, 1 for one that merely can, and 0 for one that is out. */
static int merit_of(struct scheduler *scheduler, int index)
{
    struct device_report device = scheduler_device_report(scheduler, index);
    if (device.state != DEVICE_READY)
        return 0;
    return 1 + (strcmp(device.info.kind, "cpu") != 0 && device.info.f64_ratio <= SLOWEST_F64_RATIO);
}

/* The first of the highest merit, counting from `turn`, if that merit is `least` or more. */
static int choose_device(struct scheduler *scheduler, int turn, int least)
{
    int chosen = NO_DEVICE, count = scheduler ? scheduler_report(scheduler).devices : 0;
    for (int i = 0; i < count; i++) {
        int index = (turn + i) % count, merit = merit_of(scheduler, index);
        if (merit >= least)
            chosen = index, least = merit + 1;
    }
    return chosen;
}

static double fft_step_seconds(const struct engine_orbit *orbit, long bits, bool forced)
{
    int digits = digits_for(bits);
    struct scheduler *scheduler = orbit->task->scheduler;
    if (!formula_is_quadratic(orbit->formula) || digits > FFT_MOST_DIGITS)
        return INFINITY;
    if (choose_device(scheduler, 0, 2) != NO_DEVICE)
        return 4.2e-6 + 130e-12 * digits; /* on an H100, with the trips to the host */
    return forced && choose_device(scheduler, 0, 1) != NO_DEVICE ? 60e-9 * digits : INFINITY;
}

/* Cuts the value off after the last digit, and leaves each within B / 2 of 0. */
static void set_digits(const struct fft *fft, struct fft_digit *to, int axis, mpfr_srcptr value)
{
    mpz_t whole;
    engine_fix(whole, value, (fft->digits - 1L) * FFT_DIGIT_BITS);
    memset(fft->words, 0, fft->digits * sizeof *fft->words);
    mpz_export(fft->words, NULL, -1, sizeof *fft->words, 0, 0, whole);
    for (int i = 0, carry = 0; i < fft->digits; i++) {
        int sum = fft->words[i] + carry, digit = (int16_t)sum;
        carry = (sum - digit) >> FFT_DIGIT_BITS;
        to[fft->digits - 1 - i].part[axis] = mpz_sgn(whole) * digit;
    }
    mpz_clear(whole);
}

/* One coordinate of Z, times B^(digits - 1). The words are its two's complement. */
static void get_whole(const struct fft *fft, int axis, mpz_t whole)
{
    int carry = 0;
    for (int i = 0; i < fft->digits; i++) {
        carry += fft->z[fft->digits - 1 - i].part[axis];
        fft->words[i] = (uint16_t)carry;
        carry >>= FFT_DIGIT_BITS;
    }
    mpz_import(whole, fft->digits, -1, sizeof *fft->words, 0, 0, fft->words);
    if (carry < 0) {
        mpz_neg(whole, whole);
        mpz_fdiv_r_2exp(whole, whole, (long)fft->digits * FFT_DIGIT_BITS);
        mpz_neg(whole, whole);
    }
}

static struct blob *fft_open(const struct engine_orbit *orbit, struct error *error)
{
    static atomic_uint turns;
    int digits = MIN(digits_for(orbit->bits), FFT_MOST_DIGITS);
    struct blob *memory =
        blob_new(sizeof(struct fft) + digits * (2 * sizeof(struct fft_digit) + sizeof(uint16_t)),
                 "an orbit", error);
    if (!memory)
        return NULL;
    struct fft *fft = memory->data;
    struct fft_digit *c = (struct fft_digit *)(fft + 1);
    *fft = (struct fft){ orbit,      (int)(turns++ % 1024),       digits, c,
                         c + digits, (uint16_t *)(c + 2 * digits) };
    set_digits(fft, c, 0, orbit->c->re);
    set_digits(fft, c, 1, orbit->c->im);
    return memory;
}

static void fft_load(void *state, const struct point *z)
{
    struct fft *fft = state;
    set_digits(fft, fft->z, 0, z->re);
    set_digits(fft, fft->z, 1, z->im);
}

static void fft_save(void *state, struct point *z)
{
    const struct fft *fft = state;
    mpz_t whole;
    mpz_init(whole);
    for (int axis = 0; axis < 2; axis++) {
        get_whole(fft, axis, whole);
        mpfr_set_z_2exp(axis ? z->im : z->re, whole, (1L - fft->digits) * FFT_DIGIT_BITS,
                        MPFR_RNDN);
    }
    mpz_clear(whole);
}

static enum step iterate(struct piece *piece)
{
    struct fft_orbit_args args = *(const struct fft_orbit_args *)piece->recipe;
    size_t digit_bytes = args.digits * sizeof *args.z;
    size_t bytes = sizeof(struct outcome) + digit_bytes + 2 * sizeof *args.coordinates * args.steps;
    args.c = piece_stage(piece, piece->inputs[0]->data, digit_bytes);
    args.z = piece_stage(piece, piece->inputs[1]->data, digit_bytes);
    args.scratch = piece_scratch(piece, fft_scratch_bytes(args.digits));
    struct outcome *outcome = piece_scratch(piece, bytes);
    if (piece_failed(piece))
        return STEP_DONE;
    args.steps_done = &outcome->steps_done;
    args.last_z = outcome->z;
    args.coordinates = (struct fft_coordinate *)(outcome->z + args.digits);
    piece_launch(piece, fft_orbit, &args);
    piece_deliver(piece, outcome, bytes);
    return STEP_DONE;
}

/* Moves on to the next device that is as good when one fails. */
static bool run_piece(const struct fft *fft, const struct plan *plan, struct output *output,
                      struct error *error)
{
    struct task *task = fft->orbit->task;
    int device = choose_device(task->scheduler, fft->turn, 1);
    if (device == NO_DEVICE)
        return fail(error, STATUS_BUSY, "no device is left");
    int merit = MAX(merit_of(task->scheduler, device), 1);
    while (!run_on_device(task, device, plan, output, error)) {
        int failed = device;
        device = choose_device(task->scheduler, fft->turn, merit);
        if (error->status == STATUS_CANCELLED || device == NO_DEVICE || device == failed)
            return false;
    }
    return true;
}

/* If the device could not round a coordinate from its leading digits, it stopped there. All the
 * digits of that point are then in `z`. */
static double part_of(const struct fft *fft, int axis, struct fft_coordinate coordinate,
                      int32_t *exponent)
{
    if (coordinate.is_rounded)
        return engine_scale(coordinate.value, coordinate.exponent, exponent);
    mpz_t whole;
    mpz_init(whole);
    get_whole(fft, axis, whole);
    double part = mpz_sgn(whole) * engine_round(mpz_limbs_read(whole), mpz_size(whole),
                                                (1L - fft->digits) * FFT_DIGIT_BITS, exponent);
    mpz_clear(whole);
    return part;
}

static bool take_outcome(struct fft *fft, const struct outcome *outcome, int digits,
                         struct engine_batch *batch, struct error *error)
{
    memcpy(fft->z, outcome->z, digits * sizeof *fft->z);
    memset(fft->z + digits, 0, (fft->digits - digits) * sizeof *fft->z);
    const struct fft_coordinate *xy = (const struct fft_coordinate *)(outcome->z + digits);
    for (; batch->done < (size_t)outcome->steps_done; batch->done++, xy += 2) {
        struct orbit_value *point = &batch->points[batch->done];
        point->x = part_of(fft, 0, xy[0], &point->x_exponent);
        point->y = part_of(fft, 1, xy[1], &point->y_exponent);
    }
    return batch->done > 0 || fail(error, STATUS_DEVICE, "the FFT's rounding error is too large");
}

static bool fft_advance(void *state, struct engine_batch *batch, struct error *error)
{
    struct fft *fft = state;
    struct task *task = fft->orbit->task;

    /* Each bit beyond those that were asked for lets the orbit dip by one more. */
    int digits = digits_for(batch->bits);
    long held = (long)(digits - SPARE_DIGITS) * FFT_DIGIT_BITS;
    struct fft_orbit_args args = {
        .digits = digits,
        .steps = (int)MIN(batch->count, INT16_MAX),
        .stop_norm = log2(batch->stop_norm),
        .least_gain = held >= fft->orbit->bits
                          ? -INFINITY
                          : log2(batch->least_gain) - 2.0 * (double)(held - batch->bits),
    };
    struct plan plan = { 1, .step = iterate, .recipe = &args, .recipe_size = sizeof args,
                         .silent = true };
    struct output output = { 0 };
    task_host_leave(task);
    bool done = (plan.inputs[0] = blob_copy(fft->c, digits * sizeof *fft->c, error)) &&
                (plan.inputs[1] = blob_copy(fft->z, digits * sizeof *fft->z, error)) &&
                run_piece(fft, &plan, &output, error) &&
                take_outcome(fft, output.bytes->data, digits, batch, error);
    blob_release(output.bytes);
    blob_release(plan.inputs[0]);
    blob_release(plan.inputs[1]);
    return task_host_enter(task, error) && done;
}

const struct orbit_engine fft_engine = {
    .name = "fft",
    .step_seconds = fft_step_seconds,
    .batch_seconds = PIECE_SLICE_SECONDS,
    .open = fft_open,
    .load = fft_load,
    .save = fft_save,
    .advance = fft_advance,
};
