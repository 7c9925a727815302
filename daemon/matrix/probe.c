#include "matrix/probe.h"

#include <string.h>

#include "base/clock.h"
#include "kernels/matrix/probe.h"

#define TIMING_SECONDS 0.02
#define MOST_LAUNCHES 1024 /* in a timing; FMA_ROUNDS of each keep f32 sums whole */

#define FMA_CHAINS (1 << 23) /* on a large GPU */
#define FMA_ROUNDS 4096

#define START_VALUES 4093 /* a prime, so that misplaced values show */
#define FIVE_STEPS_GAIN (5 - 3 + 10)

double probe_time(struct piece *piece, void (*launch)(struct piece *, void *), void *context)
{
    launch(piece, context); /* the first one loads the kernel */
    piece_wait(piece);
    for (int launches = 1;; launches *= 2) {
        double started = clock_now();
        for (int i = 0; i < launches; i++)
            launch(piece, context);
        piece_wait(piece);
        double seconds = clock_now() - started;
        if (seconds >= TIMING_SECONDS || launches == MOST_LAUNCHES)
            return seconds / launches;
    }
}

/* Whole numbers, to which each launch adds a known amount. */
struct trial {
    enum { TRIAL_I32, TRIAL_F32, TRIAL_F64 } type;
    size_t count, bytes;
    void *host, *values, *copies;
    int64_t gain;
};

static struct trial start_trial(struct piece *piece, int type, size_t count)
{
    struct trial trial = { type, count, count * (type == TRIAL_F64 ? 8 : 4) };
    trial.host = piece_mapped_buffer(piece, trial.bytes);
    trial.values = piece_scratch(piece, trial.bytes);
    for (size_t i = 0; !piece_failed(piece) && i < count; i++) {
        int32_t value = (int32_t)(i % START_VALUES);
        if (type == TRIAL_I32)
            ((int32_t *)trial.host)[i] = value;
        else if (type == TRIAL_F32)
            ((float *)trial.host)[i] = (float)value;
        else
            ((double *)trial.host)[i] = value;
    }
    piece_copy(piece, trial.values, trial.host, trial.bytes);
    return trial;
}

static void verify(struct piece *piece, const struct trial *trial, const void *values)
{
    piece_wait(piece);
    if (!piece_failed(piece))
        memset(trial->host, 0, trial->bytes);
    piece_copy(piece, trial->host, values, trial->bytes);
    piece_wait(piece);
    for (size_t i = 0; !piece_failed(piece) && i < trial->count; i++) {
        double expected = (double)((int64_t)(i % START_VALUES) + trial->gain);
        double found = trial->type == TRIAL_I32   ? (double)((const int32_t *)trial->host)[i]
                       : trial->type == TRIAL_F32 ? ((const float *)trial->host)[i]
                                                  : ((const double *)trial->host)[i];
        if (found != expected)
            error_set(&piece->error, STATUS_DEVICE, "element %zu came out as %.17g, not %.17g", i,
                      found, expected);
    }
}

static void launch_chains(struct piece *piece, void *context)
{
    struct trial *trial = context;
    struct fma_chains_args args = { trial->values, trial->count, FMA_ROUNDS,
                                    .factor = 1,   .addend = 1,  .f64 = trial->type == TRIAL_F64 };
    piece_launch(piece, fma_chains, &args);
    trial->gain += FMA_ROUNDS;
}

static void launch_copy(struct piece *piece, void *context)
{
    struct trial *trial = context;
    piece_copy(piece, trial->copies, trial->values, trial->bytes);
}

static void launch_five_steps(struct piece *piece, void *context)
{
    struct trial *trial = context;
    struct five_steps_args args = { trial->values,   trial->count, .addend = 5,
                                    .subtrahend = 3, .factor = 7,  .divisor = 7 };
    piece_launch(piece, five_steps, &args);
    trial->gain += FIVE_STEPS_GAIN;
}

static void launch_with_transfer(struct piece *piece, void *context)
{
    struct trial *trial = context;
    piece_copy(piece, trial->values, trial->host, trial->bytes);
    launch_five_steps(piece, trial);
    piece_copy(piece, trial->host, trial->values, trial->bytes);
}

/* Goes past the caching allocator, whose purpose is to avoid this cost. */
static void launch_with_allocation(struct piece *piece, void *context)
{
    struct trial *trial = context;
    const struct device_ops *ops = piece->device->ops;
    void *kept = trial->values;
    if (piece_failed(piece))
        return;
    if ((trial->values = ops->allocate(divide_up(trial->bytes, 64) * 64))) {
        launch_with_transfer(piece, trial);
        piece_wait(piece);
        ops->free(trial->values);
    } else {
        error_set(&piece->error, STATUS_BUSY, "out of memory");
    }
    trial->values = kept;
}

static double measure_fma(struct piece *piece, int type)
{
    size_t groups = (size_t)ceil(FMA_CHAINS * piece->device->speed / FMA_CHAINS_MULTIPLE);
    struct trial trial = start_trial(piece, type, groups * FMA_CHAINS_MULTIPLE);
    double seconds = probe_time(piece, launch_chains, &trial);
    verify(piece, &trial, trial.values);
    return (double)trial.count * FMA_ROUNDS / seconds;
}

static double measure_copy(struct piece *piece, size_t count)
{
    struct trial trial = start_trial(piece, TRIAL_I32, count);
    trial.copies = piece_scratch(piece, trial.bytes);
    double seconds = probe_time(piece, launch_copy, &trial);
    verify(piece, &trial, trial.copies);
    return 2 * (double)trial.bytes / seconds;
}

static enum step report(struct piece *piece, const void *figures, size_t bytes)
{
    piece_deliver_host(piece, figures, bytes);
    return STEP_DONE;
}

static enum step measure_rates(struct piece *piece)
{
    struct probe_rates rates;
    rates.f32_fma = measure_fma(piece, TRIAL_F32);
    rates.f64_fma = measure_fma(piece, TRIAL_F64);
    rates.copied_bytes = measure_copy(piece, *(const uint64_t *)piece->recipe);
    return report(piece, &rates, sizeof rates);
}

static enum step measure_five_steps(struct piece *piece)
{
    struct trial trial = start_trial(piece, TRIAL_I32, *(const uint64_t *)piece->recipe);
    struct probe_times times;
    times.with_allocation = probe_time(piece, launch_with_allocation, &trial);
    times.with_transfer = probe_time(piece, launch_with_transfer, &trial);
    times.compute = probe_time(piece, launch_five_steps, &trial);
    verify(piece, &trial, trial.values);
    return report(piece, &times, sizeof times);
}

static bool measure(struct task *task, int device, enum step (*step)(struct piece *),
                    uint64_t elements, void *figures, struct error *error)
{
    struct plan plan = { 1, .step = step, .recipe = &elements, .recipe_size = sizeof elements };
    struct output output;
    if (!run_on_device(task, device, &plan, &output, error))
        return false;
    memcpy(figures, output.bytes->data, output.bytes->size);
    blob_release(output.bytes);
    return true;
}

bool probe_rates(struct task *task, int device, uint64_t elements, struct probe_rates *rates,
                 struct error *error)
{
    return measure(task, device, measure_rates, elements, rates, error);
}

bool probe_five_steps(struct task *task, int device, uint64_t elements, struct probe_times *times,
                      struct error *error)
{
    return measure(task, device, measure_five_steps, elements, times, error);
}
