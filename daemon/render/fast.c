/* A sample is stable if its count is the same a hundredth of a pixel away, and 99% of those must be
 * exact. Few of a sparse grid would ever be seen to be wrong, so this sums the chances instead.
 *
 * Counts step at intervals of 1 in the smooth value ν, whose gradient is g = 1 / (d·ln 2) for a
 * distance estimate of d pixels. A sample is stable unless a step lies within 0.01·g on either
 * side, so with probability s = 1 − 0.02·g. An error Δν crosses a step beyond that margin with
 * probability |Δν| − 0.01·g, at most s. */
#include "render/fast.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "render/strips.h"

#define GRID_SIDE 48
#define STABLE_WITHIN 0.01 /* pixels */

/* With 1% of the grid wrong the sum would be 23, give or take at most 5; this is 11. */
#define MOST_WRONG 0.005

/* An orbit comes to repeat its bits about twice as soon in f32, so some honest cycles are doubtful.
 * Many are a sign that f32 has stuck where the orbit only crawls, and has kept the limit low. */
#define MOST_DOUBTFUL 0.05

/* Whether an unstable sample escapes within the limit is chance, which goes either way. A surplus
 * beyond this many standard deviations is not. */
#define CHANCE_DEVIATIONS 3

struct agreement {
    double stable, wrong;         /* the expected numbers of such samples */
    int only_f32, only_f64;       /* escaped in that type alone */
    int doubtful_cycles, samples; /* doubtful: f32 found a cycle, and f64 is undecided */
};

static bool open_grid(struct run **run, const struct fast_check *check,
                      const struct picture *picture, enum precision precision, struct task *task,
                      struct error *error)
{
    struct picture grid = *picture;
    grid.view.width = check->columns;
    grid.view.height = check->rows;
    grid.style.samples = 1;
    grid.style.precision = precision;
    struct strips strips = { picture_scene(&grid, PRODUCT_RAW),
                             { 0, 0, check->columns, check->rows } };
    strips.scene.iteration.wants_derivative = true;
    struct plan plan;
    if (!strips_plan(&plan, &strips, &grid, task, error))
        return false;
    plan.silent = true;
    *run = run_open(task, &plan, error);
    drawing_release(&plan);
    return *run;
}

bool fast_check_open(struct fast_check *check, const struct picture *picture, struct task *task,
                     struct error *error)
{
    const struct style *style = &picture->style;
    *check = (struct fast_check){ 0 };
    if (style->precision != PRECISION_FAST || picture_precision(picture) != PRECISION_PERTURB32)
        return true;
    uint64_t columns = picture->view.width * style->samples,
             rows = picture->view.height * style->samples;
    check->columns = MIN(columns, GRID_SIDE);
    check->rows = MIN(rows, GRID_SIDE);
    check->shrink_x = (float)check->columns / (float)columns;
    check->shrink_y = (float)check->rows / (float)rows;
    check->limit = style->iterations;
    check->limit_is_auto = style->most_iterations;
    enum precision exact = picture_precision_needed(picture);
    return open_grid(&check->in_f64, check, picture, exact, task, error) &&
           open_grid(&check->in_f32, check, picture, PRECISION_PERTURB32, task, error);
}

static bool collect(struct raw_sample *samples, struct run *run, struct error *error)
{
    for (struct output output; run_has_more(run); blob_release(output.bytes)) {
        if (!run_next(run, &output, error))
            return false;
        memcpy(samples, output.bytes->data, output.bytes->size);
        samples += output.bytes->size / sizeof *samples;
    }
    return true;
}

/* How much the smooth value changes within STABLE_WITHIN of a sample that escaped. */
static double margin_of(const struct fast_check *check, const struct raw_sample *raw)
{
    double x = raw->de_x, y = raw->de_y, norm = x * x + y * y;
    x *= check->shrink_x, y *= check->shrink_y;
    return norm > 0 ? STABLE_WITHIN * sqrt(x * x + y * y) / (norm * M_LN2) : INFINITY;
}

/* A sample that has not escaped might do so at the next step, for all that is known. */
static double smooth_error(const struct raw_sample *f32, const struct raw_sample *f64,
                           uint64_t limit)
{
    if (!f32->count || !f64->count)
        return (double)(limit + 1 - MIN(f32->count + f64->count, limit));
    return fabs((double)(int64_t)(f32->count - f64->count) + (f32->fraction - f64->fraction));
}

static void compare(struct agreement *agreement, const struct fast_check *check,
                    const struct raw_sample *f32, const struct raw_sample *f64)
{
    agreement->samples++;
    if (!f32->count && !f64->count) {
        agreement->stable++;
        agreement->doubtful_cycles += raw_is_undecided(f64) && !raw_is_undecided(f32);
        return;
    }
    double margin = margin_of(check, f64->count ? f64 : f32), stable = fmax(1 - 2 * margin, 0);
    agreement->stable += stable;
    agreement->wrong += fmin(fmax(smooth_error(f32, f64, check->limit) - margin, 0), stable);
    agreement->only_f32 += !f64->count;
    agreement->only_f64 += !f32->count;
}

static bool is_good(const struct agreement *agreement, bool limit_is_auto)
{
    double few = MOST_WRONG * agreement->samples,
           surplus = abs(agreement->only_f32 - agreement->only_f64);
    return agreement->wrong <= MOST_WRONG * agreement->stable &&
           surplus <=
               fmax(few, CHANCE_DEVIATIONS * sqrt(agreement->only_f32 + agreement->only_f64)) &&
           !(limit_is_auto && agreement->doubtful_cycles > MOST_DOUBTFUL * agreement->samples);
}

bool fast_check_finish(struct fast_check *check, bool *passed, struct error *error)
{
    *passed = true;
    if (!check->in_f32)
        return true;
    struct raw_sample f32[GRID_SIDE * GRID_SIDE] = { 0 }, f64[GRID_SIDE * GRID_SIDE] = { 0 };
    if (!collect(f32, check->in_f32, error) || !collect(f64, check->in_f64, error))
        return false;
    struct agreement agreement = { 0 };
    for (uint32_t i = 0; i < check->columns * check->rows; i++)
        compare(&agreement, check, &f32[i], &f64[i]);
    *passed = is_good(&agreement, check->limit_is_auto);
    log_line(LOG_DEBUG,
             "f32 %s: %.1f of %.0f stable samples wrong; %d escaped only in f32, %d only in f64; "
             "%d doubtful cycles",
             *passed ? "will do" : "is too short", agreement.wrong, agreement.stable,
             agreement.only_f32, agreement.only_f64, agreement.doubtful_cycles);
    return true;
}

void fast_check_close(struct fast_check *check)
{
    run_close(check->in_f32);
    run_close(check->in_f64);
    *check = (struct fast_check){ 0 };
}

bool fast_resolve(struct picture *picture, struct task *task, struct error *error)
{
    struct fast_check check;
    bool passed, done = fast_check_open(&check, picture, task, error) &&
                        fast_check_finish(&check, &passed, error);
    fast_check_close(&check);
    if (done && !passed)
        picture->style.precision = PRECISION_AUTO;
    return done;
}
