/* What a view shows is its image under the first n iterations, once that has grown to the size of
 * the set. There shapes are round, so the view is skewed as the Jacobian J = dz/dc is. A step of
 * the usual formulas only turns, scales and mirrors, which leaves J's skew alone: it comes from
 * adding c, and so from the few steps at which J is small. The stretch that undoes it has the
 * factor √(σ₁/σ₂), of J's singular values, along the direction that J lengthens least. */
#include "render/unskew.h"

#include "formula/dynamics.h"
#include "formula/typed.h"
#include "kernels/cpu/host_orbit.h"
#include "render/drawing.h"

/* J is taken at the step where it has made 1/SIDE of the view as large as the set. */
#define SIDE 60
#define POINTS_A_SIDE 5

#define FIRST_LIMIT 4096
#define LAST_LIMIT (UINT64_C(1) << 24)
#define GROWTH 8

/* Skews are averaged as vectors: log₂ of the factor, at twice the direction's angle. */
struct skews {
    double x, y;
    int count;
};

struct survey {
    struct skews outside, inside;
    bool is_undecided;
};

static void add_skew(struct skews *skews, const struct host_orbit *orbit)
{
    int32_t exponent = MAX(orbit->by_x.exponent, orbit->by_y.exponent);
    struct floatexp a = floatexp_at(orbit->by_x, exponent), b = floatexp_at(orbit->by_y, exponent);
    double x = floatexp_norm(b) - floatexp_norm(a), y = -2 * (a.x * b.x + a.y * b.y);
    double difference = hypot(x, y); /* σ₁² − σ₂² */
    double largest_squared = (floatexp_norm(a) + floatexp_norm(b) + difference) / 2;
    double octaves = log2(largest_squared / fabs(a.x * b.y - a.y * b.x)) / 2;
    if (difference > 0 && isfinite(octaves))
        skews->x += octaves * x / difference, skews->y += octaves * y / difference;
    skews->count++;
}

static bool follow_point(struct survey *survey, const struct scene *scene, int column, int row,
                         struct task *task, struct error *error)
{
    double x, y;
    struct host_orbit orbit;
    camera_locate(&scene->camera, column, row, &x, &y);
    host_orbit_start(&orbit, scene, x, y);
    bool has_grown = false;
    for (bool goes_on = true; goes_on && !has_grown;) {
        if (!task_host_turn(task, error))
            return false;
        goes_on = host_orbit_run(&orbit);
        has_grown = MAX(orbit.by_x.exponent, orbit.by_y.exponent) >= 0;
    }
    bool is_outside = has_grown || orbit.has_escaped;
    add_skew(is_outside ? &survey->outside : &survey->inside, &orbit);
    survey->is_undecided = !is_outside && !orbit.is_inside;
    return true;
}

/* Unless this is the last limit, it gives up at the first point that needs a higher one. */
static bool take_survey(struct survey *survey, const struct picture *picture, uint64_t limit,
                        bool is_last, struct task *task, struct error *error)
{
    struct picture coarse = picture_on_grid(picture, SIDE, SIDE);
    coarse.view.projection = PROJECTION_PLANE;
    coarse.view.stretch = (struct stretch){ 0 };
    coarse.view.typed = NULL; /* it was only for a trap */
    coarse.style = (struct style){ limit, .bailout = picture->style.bailout, .samples = 1,
                                   .precision = PRECISION_PERTURB, .shortcuts = true };
    struct scene scene = picture_scene(&coarse, PRODUCT_DISTANCE);
    const struct shared_orbit *shared = picture->shared_orbit;
    coarse.shared_orbit = shared ? &(struct shared_orbit){ shared->deepest } : NULL;
    struct plan plan = { 0 }; /* only to hold the tables */
    if (!drawing_prepare(&plan, &scene, &coarse, task, error))
        return false;
    struct blob **tables = &plan.inputs[INPUT_REFERENCE];
    for (int i = 0; i < REFERENCE_TABLES; i++)
        scene.reference.tables[i] = tables[i] ? tables[i]->data : NULL;

    *survey = (struct survey){ 0 };
    task_phase(task, "probe");
    const int spacing = SIDE / POINTS_A_SIDE;
    bool entered = task_host_enter(task, error), done = entered;
    for (int i = 0; done && i < POINTS_A_SIDE * POINTS_A_SIDE; i++) {
        done = follow_point(survey, &scene, i % POINTS_A_SIDE * spacing + spacing / 2,
                            i / POINTS_A_SIDE * spacing + spacing / 2, task, error);
        if (survey->is_undecided && !is_last)
            break;
    }
    if (entered)
        task_host_leave(task);
    drawing_release(&plan);
    return done;
}

bool unskew_find(struct stretch *stretch, const struct picture *picture, struct task *task,
                 struct error *error)
{
    *stretch = (struct stretch){ 0 };
    if (formula_is_quadratic(&picture->view.formula) || view_is_far_out(&picture->view))
        return true;
    if (formula_needs_typing(picture->view.typed)) /* a conformal map skews nothing */
        return !formula_has_folds(&picture->view.formula) ||
               fail(
                   error, STATUS_INVALID,
                   "stretch=auto cannot follow the folds of a typed formula; give stretch=S,ANGLE");
    uint64_t given = picture->style.most_iterations ? 0 : picture->style.iterations;
    uint64_t last = given ? given : MIN(LAST_LIMIT, picture->style.most_iterations);
    struct survey survey = { .is_undecided = true };
    for (uint64_t limit = given ? given : FIRST_LIMIT; survey.is_undecided; limit *= GROWTH) {
        if (!take_survey(&survey, picture, MIN(limit, last), limit >= last, task, error))
            return false;
        survey.is_undecided &= limit < last;
    }
    struct skews skews = survey.outside.count ? survey.outside : survey.inside;
    stretch->octaves = fmin(hypot(skews.x, skews.y) / skews.count, log2(VIEW_MAX_STRETCH));
    stretch->degrees = atan2(skews.y, skews.x) * (90 / M_PI);
    return true;
}

/* To few digits, with the angle that it has before the view's rotation. A wrong angle is magnified
 * by the square of the factor, so the angle needs more decimal places than the factor. */
static bool round_stretch(struct stretch *stretch, double rotate_degrees, struct error *error)
{
    double factor = exp2(stretch->octaves), places = pow(10, ceil(2 * log10(factor)) + 1);
    double degrees = remainder(stretch->degrees - remainder(rotate_degrees, 180), 180);
    char text[STRETCH_TEXT_BYTES];
    snprintf(text, sizeof text, "%.*f,%.15g", factor > 1000 ? 0 : 3, factor,
             round(degrees * places) / places + 0);
    return stretch_parse(stretch, text, &(struct limits){ .max_digits = sizeof text }, error);
}

bool unskew_resolve(struct picture *picture, const struct view *where, struct task *task,
                    struct error *error)
{
    if (!picture->view.stretch_is_auto || picture->view.computed.stretch)
        return true;
    struct picture there = *picture;
    there.view = *where;
    struct view stretched = picture->view, view;
    stretched.computed.stretch = true;
    if (!unskew_find(&stretched.stretch, &there, task, error) ||
        !round_stretch(&stretched.stretch, stretched.rotate_degrees, error) ||
        !view_reread(&view, &stretched, &picture->args, task, error))
        return false;
    view_free(&picture->view);
    picture->view = view;
    return true;
}
