#include "render/passes.h"

#include "base/macros.h"
#include "formula/dynamics.h"
#include "typed/typed.h"
#include "view/critical.h"

/* Reaching a count costs about GROWTH / ln GROWTH times that count, which is least at e. */
#define GROWTH 3

/* The ceiling is at least LEAST_REACH times the first limit, and at least LOWEST_CEILING. */
#define LEAST_REACH 256
#define LOWEST_CEILING (UINT64_C(1) << 20)

/* Only the orbit of a neutral point, or of one very near it, goes on for so long without an end. */
#define MOST_ORBIT_POINTS (UINT64_C(1) << 26)

#define MOST_JUMPING_POINTS (UINT64_C(1) << 24) /* each of which takes more time and memory */

/* A minibrot's rim needs some hundreds of periods. This many bound samples that never end. */
#define MOST_CIRCUITS (UINT64_C(1) << 20)

/* A sample that parted from its neighbours within this share of the limit, and is still undecided,
 * is in chaos. Elsewhere, samples escape soon after they part. */
#define CHAOS_SHARE 6

/* Beside a parabolic point with q petals, the outside is about n^-(1 + 1/q) wide where its count is
 * n, as the Fatou coordinate 1/z^q shows. So it is narrower than a sample long before the count is
 * this much over the samples' spacing. */
#define NEUTRAL_COUNT_TIMES_SPACING 64
#define MOST_NEUTRAL_STEPS (UINT64_C(1) << 24) /* that the host spends to recognise such a set */
#define MOST_NEUTRAL_OPERATIONS (UINT64_C(1) << 27) /* the same, for a typed formula */
#define NEUTRAL_GRID_SIDE 12

static uint64_t product_within(uint64_t a, uint64_t b, uint64_t most)
{
    return a > most / b ? most : a * b;
}

uint64_t passes_least_ceiling(uint64_t limit, uint64_t most)
{
    return MAX(product_within(limit, LEAST_REACH, most), MIN(LOWEST_CEILING, most));
}

/* An EXR must say so before its first pixel, and is best read with counts of 31 bits. */
uint64_t passes_highest_count(const struct picture *picture, enum product product)
{
    const uint64_t narrow = INT32_MAX - CHANNELS_COUNT_BIAS - 1;
    uint64_t limit = picture->style.iterations, most = picture->style.most_iterations;
    if (product == PRODUCT_CHANNELS && passes_least_ceiling(limit, most) <= narrow)
        most = MIN(most, narrow);
    return MAX(limit, most);
}

static bool is_neutral(const struct picture *picture, uint64_t late, uint64_t steps)
{
    const struct view *view = &picture->view;
    if (!formula_needs_typing(view->typed) && formula_is_quadratic(&view->formula))
        return critical_is_neutral(view, steps);
    const struct camera grid = view_camera(view, NEUTRAL_GRID_SIDE, NEUTRAL_GRID_SIDE, false);
    const struct iteration iteration = { .bailout_squared =
                                             picture->style.bailout * picture->style.bailout,
                                         .julia_x = mpfr_get_d(view->julia.re, MPFR_RNDN),
                                         .julia_y = mpfr_get_d(view->julia.im, MPFR_RNDN) };
    const struct typed_formula *formula = typed_formula_of(view->typed);
    return steps * formula->program.longest_step <= MOST_NEUTRAL_OPERATIONS &&
           typed_julia_is_neutral(formula, &iteration, &grid, late, steps);
}

/* No test recognises the inside of a parabolic or Siegel Julia set, so every pass would iterate all
 * of it again. */
uint64_t passes_useful_ceiling(const struct picture *picture, uint64_t most)
{
    const struct view *view = &picture->view;
    if (!view->is_julia || !(formula_is_quadratic(&view->formula) || view->typed) ||
        view->projection != PROJECTION_PLANE)
        return most;
    double spacing = fmin(mpfr_get_d(view->span_x, MPFR_RNDN) / view->width,
                          mpfr_get_d(view->span_y, MPFR_RNDN) / view->height) /
                     exp2(fabs(view->stretch.octaves)) / (double)picture->style.samples;
    uint64_t limit = picture->style.iterations, ceiling = passes_least_ceiling(limit, most);
    double useful = fmax(NEUTRAL_COUNT_TIMES_SPACING / spacing, (double)limit);
    return useful < (double)ceiling && ceiling <= MOST_NEUTRAL_STEPS &&
                   is_neutral(picture, (uint64_t)useful, ceiling)
               ? (uint64_t)useful
               : most;
}

uint64_t passes_orbit_limit(uint64_t limit, uint64_t most)
{
    return MAX(limit, passes_least_ceiling(limit, MIN(most, MOST_ORBIT_POINTS)));
}

uint64_t count_after_steps(const struct scene *scene, uint64_t steps, uint64_t most)
{
    const struct reference *reference = &scene->reference;
    uint64_t count = MIN(steps, most);
    uint64_t period = reference->is_whole ? reference->iterations : 0;
    return MAX(count, product_within(period, MOST_CIRCUITS, most));
}

uint64_t count_after_points(const struct scene *scene, uint64_t most)
{
    const struct reference *reference = &scene->reference;
    uint32_t points = MAX(reference->shapes[ORBIT_CRITICAL].length, 1);
    return product_within(reference->iterations / points, MOST_JUMPING_POINTS, most);
}

bool passes_next(struct escape_args *args, const struct iteration *first)
{
    struct iteration *iteration = &args->scene.iteration;
    struct marks *marks = &args->marks;
    bool has_looked_for_chaos = iteration->finds_chaos;
    uint64_t limit = first->limit;
    for (uint32_t pass = 0; pass < marks->pass; pass++)
        limit = product_within(limit, GROWTH, first->ceiling);

    *iteration = *first;
    marks->blocks_going_on = args->progress->blocks_going_on;
    if (!marks->blocks_going_on || limit >= first->ceiling) {
        marks->pass = 0;
        return false;
    }
    iteration->shortcuts = true; /* or the whole interior would go on to the ceiling */
    if (marks->pass > 0 && !has_looked_for_chaos &&
        (first->variant.formula == FORMULA_TYPED || formula_has_folds(&first->formula))) {
        iteration->limit = divide_up(limit, CHAOS_SHARE);
        iteration->wants_derivative = iteration->finds_chaos = true;
    } else {
        iteration->limit = product_within(limit, GROWTH, first->ceiling);
        marks->pass++;
    }
    return true;
}
