/* A sample is stable if its count is the same a hundredth of a pixel away, and 99% of those must be
 * exact. Few of a sparse grid would ever be seen to be wrong, so this sums the chances instead.
 *
 * Counts step at intervals of 1 in the smooth value ν, whose gradient is g = 1 / (d·ln 2) for a
 * distance estimate of d pixels. A sample is stable unless a step lies within 0.01·g on either
 * side, so with probability s = 1 − 0.02·g. An error Δν crosses a step beyond that margin with
 * probability |Δν| − 0.01·g, at most s. */
#include "render/fast.h"

#include <stdlib.h>

#include "base/log.h"

#define GRID_SIDE 48
#define STABLE_WITHIN 0.01 /* pixels */

/* This allows a sum of 11. If 1% of the grid were wrong, it would be 23, give or take 5. */
#define MOST_WRONG 0.005

/* f32 finds a true cycle about twice as soon as f64, so a few doubtful cycles are normal. Many of
 * them mean that f32 has stuck where the orbit moves slowly, which kept the probe's limit too low.
 */
#define MOST_DOUBTFUL 0.05

/* By chance, as many unstable samples escape in f32 alone as in f64 alone. A difference of more
 * than this many standard deviations is a fault of f32. */
#define CHANCE_DEVIATIONS 3

struct agreement {
    double stable, wrong;         /* the expected numbers of such samples */
    int only_f32, only_f64;       /* escaped in that type alone */
    int doubtful_cycles, samples; /* doubtful: f32 found a cycle, and f64 is undecided */
};

/* What `compare` needs to know. */
struct check {
    float shrink_x, shrink_y; /* a real sample's sides, over those of the grid's */
    uint64_t limit;
};

static struct run *open_grid(const struct picture *grid, enum precision precision,
                             struct task *task, struct error *error)
{
    struct picture drawn = *grid;
    drawn.style.precision = precision;
    struct strips strips = { picture_scene(&drawn, PRODUCT_RAW), drawn.crop, .silent = true };
    strips.scene.iteration.wants_derivative = true;
    return strips_open(&strips, &drawn, task, error);
}

/* How much the smooth value changes within STABLE_WITHIN of a sample that escaped. */
static double margin_of(const struct check *check, const struct raw_sample *raw)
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

static void compare(struct agreement *agreement, const struct check *check,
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

static bool judge(const struct picture *picture, struct region grid, const struct raw_sample *f32,
                  const struct raw_sample *f64)
{
    const struct style *style = &picture->style;
    struct check check = { (float)grid.width / (float)(picture->view.width * style->samples),
                           (float)grid.height / (float)(picture->view.height * style->samples),
                           style->iterations };
    struct agreement agreement = { 0 };
    for (uint32_t i = 0; i < grid.width * grid.height; i++)
        compare(&agreement, &check, &f32[i], &f64[i]);
    bool passed = is_good(&agreement, style->most_iterations);
    log_line(LOG_DEBUG,
             "f32 %s: %.1f of %.0f stable samples wrong; %d escaped only in f32, %d only in f64; "
             "%d doubtful cycles",
             passed ? "will do" : "is too short", agreement.wrong, agreement.stable,
             agreement.only_f32, agreement.only_f64, agreement.doubtful_cycles);
    return passed;
}

bool fast_needs_check(const struct picture *picture)
{
    return picture->style.precision == PRECISION_FAST &&
           picture_precision(picture) == PRECISION_PERTURB32;
}

bool fast_check(const struct picture *picture, bool *passed, struct strips *strips,
                struct run **run, struct task *task, struct error *error)
{
    uint64_t samples = picture->style.samples;
    struct picture grid = picture_on_grid(picture, MIN(picture->view.width * samples, GRID_SIDE),
                                          MIN(picture->view.height * samples, GRID_SIDE));
    struct raw_sample f32[GRID_SIDE * GRID_SIDE] = { 0 }, f64[GRID_SIDE * GRID_SIDE] = { 0 };
    struct run *in_f32 = NULL,
               *in_f64 = open_grid(&grid, picture_precision_needed(picture), task, error);
    bool done = in_f64 && (in_f32 = open_grid(&grid, PRECISION_PERTURB32, task, error)) &&
                (!strips || (*run = strips_open(strips, picture, task, error))) &&
                strips_gather(f32, in_f32, error) && strips_gather(f64, in_f64, error);
    run_close(in_f32);
    run_close(in_f64);
    *passed = done && judge(picture, grid.crop, f32, f64);
    return done;
}
