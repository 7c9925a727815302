/* A nucleus of period n is a root of zₙ(c). The view is cut into square cells, and a sample of each
 * follows its orbit by perturbation. At the first n where Newton's step J⁻¹·zₙ, with J = ∂zₙ/∂c,
 * is about as short as the cell, a root may be near (Heiland-Allen's "ball period"). Newton's
 * method looks for it, and unless that gives a minibrot the cell is split in four.
 *
 * Cells are taken in order of n, so the first minibrot has the lowest period. */
#include "minibrot/search.h"

#include <complex.h>
#include <inttypes.h>

#include "kernels/cpu/host_orbit.h"
#include "reference/references.h"
#include "render/precision.h"

#define FIRST_CELLS 8 /* along the longer side */
#define MOST_CELLS 32768
#define MOST_REJECTS 1024

/* Folds make lines with no nucleus on them, along which the cells would double for ever. So other
 * formulas split only some of their cells. Their steps are slower too. */
#define FOLDED_CELLS 512
#define FOLDED_STEP_COST 3

/* As shares of the view. BLA's error is about 2⁻³² of a sample's offset. */
#define SMALLEST_CELL 0x1p-22
#define NEWTON_TOLERANCE 0x1p-26
#define NEWTON_STEPS 16

/* In cells. Outside the set, |z|·log|z| / |J| is at most twice the distance to it (Koebe), so
 * beyond NEAR a cell is empty. */
#define NEAR 2

/* Beside a parabolic point, samples on both sides of a thin gap are inside. The only sign of the
 * gap is that J swells and then shrinks by more than a factor of 2, the most that 1 - multiplierⁿ
 * explains. So a cell is split if its distance fell below SUSPECT cells and has grown since, while
 * its orbit became SUSPECT_DELAY times longer. */
#define SUSPECT 64
#define SUSPECT_DELAY 8

/* Around a nucleus, z → z² + c has an attracting cycle for |c| < 1/4, in units of the size. */
#define SURELY_INSIDE 0.2

/* A fold that hides one root tends to hide those around it, within this share of the view. */
#define HIDDEN_SHARE 0.25

#define BAILOUT 256.0
#define FIRST_COUNT 256
#define FIRST_LIMIT 4096
#define LIMIT_GROWTH 8

/* A few seconds of steps; a deep view, whose orbits are longer, gets this many more for each
 * BUDGET_OCTAVES of zoom. */
#define BUDGET_STEPS 0x1p25
#define BUDGET_OCTAVES 256
#define STEPS_A_TURN 4096

/* At a parabolic point J grows no faster than n³, which is 9 octaves for each LIMIT_GROWTH. An
 * orbit this long that gains no more than that is idle. */
#define IDLE_LIMIT (UINT64_C(1) << 21)
#define IDLE_OCTAVES 12

/* Places are in pixels from the middle of the view, to the right and up. */
struct cell {
    uint64_t due; /* no root in it is expected to have a lower period */
    enum { CELL_OPEN, CELL_NEAR, CELL_SUSPECT } kind;
    double size;
    double complex centre;
    double complex root; /* of period `due`, as Newton's first step has it; NAN for none */
};

/* A root that is no answer. */
struct reject {
    uint64_t period;
    double complex place;
    double radius; /* within which there is no other */
};

struct search {
    const struct search_spec *spec;
    struct task *task;
    struct references references;
    struct scene scene;
    struct jacobian camera; /* from pixels to the camera's units */
    double pixel;           /* the most that it lengthens anything, or up to √2 times that */
    double extent;          /* the longer side */
    double axis_y;          /* the real axis, in the camera's units */

    double steps, budget;
    int32_t nearest,
        nearest_before; /* log₂ of the shortest Newton step, now and at the last limit */
    bool met_highest_period;
    size_t crowd;        /* with more cells than this, those near a root are tried but not split */
    uint64_t dropped_at; /* when that last happened, or 0 */

    size_t cell_count, reject_count;
    struct cell cells[MOST_CELLS]; /* a heap, by `due` */
    struct reject rejects[MOST_REJECTS];
};

static bool give_up(uint64_t period, struct error *error)
{
    return fail(error, STATUS_NOT_FOUND,
                "the search for a minibrot gave up at period %" PRIu64
                "; try another part of the edge",
                period);
}

static struct floatexp floatexp_from(double complex a)
{
    return floatexp_normal(floatexp_of(creal(a), cimag(a), 0));
}

static double complex complex_from(struct floatexp a)
{
    a = floatexp_at(a, 0);
    return a.x + I * a.y;
}

/* In the camera's units, from the anchor. */
static double complex offset_of(const struct search *search, double complex place)
{
    const struct camera *camera = &search->scene.camera;
    return camera->origin_x + I * camera->origin_y +
           complex_from(jacobian_apply(&search->camera, floatexp_from(place)));
}

static bool is_in_view(const struct search *search, double complex place, double margin)
{
    return fabs(creal(place)) <= search->scene.camera.columns / 2.0 + margin &&
           fabs(cimag(place)) <= search->scene.camera.rows / 2.0 + margin;
}

static bool comes_before(const struct cell *a, const struct cell *b)
{
    return a->due != b->due ? a->due < b->due : a->size > b->size;
}

static bool push(struct search *search, struct cell cell, struct error *error)
{
    if (search->cell_count == MOST_CELLS)
        return give_up(search->cells[0].due, error);
    size_t at = search->cell_count++;
    for (; at > 0 && comes_before(&cell, &search->cells[(at - 1) / 2]); at = (at - 1) / 2)
        search->cells[at] = search->cells[(at - 1) / 2];
    search->cells[at] = cell;
    return true;
}

static struct cell pop(struct search *search)
{
    struct cell *cells = search->cells, first = cells[0], last = cells[--search->cell_count];
    size_t at = 0;
    for (size_t child = 1; child < search->cell_count; at = child, child = 2 * at + 1) {
        child += child + 1 < search->cell_count && comes_before(&cells[child + 1], &cells[child]);
        if (!comes_before(&cells[child], &last))
            break;
        cells[at] = cells[child];
    }
    cells[at] = last;
    return first;
}

static bool may_hold_answer(const struct search *search, const struct cell *cell)
{
    for (size_t i = 0; i < search->reject_count; i++)
        if (cabs(cell->centre - search->rejects[i].place) + cell->size * M_SQRT1_2 <
            search->rejects[i].radius)
            return false;
    return cell->size >= SMALLEST_CELL * search->extent &&
           is_in_view(search, cell->centre, cell->size / 2);
}

static bool split(struct search *search, struct cell cell, int parts, struct error *error)
{
    double size = cell.size / parts;
    double complex corner = cell.centre - (1 + I) * (cell.size - size) / 2;
    for (int row = 0; row < parts; row++) {
        for (int column = 0; column < parts; column++) {
            struct cell part = { cell.due, CELL_OPEN, size, corner + size * (column + I * row) };
            if (may_hold_answer(search, &part) && !push(search, part, error))
                return false;
        }
    }
    return true;
}

/* Makes the reference orbits long enough for `count`, and leaves the task on the host. */
static bool reach(struct search *search, uint64_t count, struct error *error)
{
    struct scene *scene = &search->scene;
    uint64_t limit = scene->iteration.limit;
    if (count <= limit)
        return true;
    if (limit >= IDLE_LIMIT && !search->spec->is_patient &&
        search->nearest > search->nearest_before - IDLE_OCTAVES)
        return fail(error, STATUS_NOT_FOUND,
                    "the search for a minibrot gave up at period %" PRIu64
                    "; name a higher one with iterations",
                    limit);
    search->nearest_before = search->nearest;
    limit = MAX(MAX(limit * LIMIT_GROWTH, FIRST_LIMIT), count);
    scene->iteration.limit = MIN(limit, search->spec->highest_period);

    task_host_leave(search->task);
    references_release(&search->references);
    if (!references_prepare(&search->references, search->task, search->spec->view,
                            search->spec->view, &scene->iteration, error))
        return false;
    scene->reference = search->references.reference;
    scene->reference.axis_is_inside = false;              /* those orbits are needed too */
    scene->reference.shapes[ORBIT_CRITICAL].circuits = 0; /* which resolve only pixels */
    for (int i = 0; i < REFERENCE_TABLES; i++) {
        const struct blob *table = search->references.tables[i];
        scene->reference.tables[i] = table ? table->data : NULL;
    }
    task_phase(search->task, "period");
    return task_host_enter(search->task, error);
}

static bool reference_jumps(const struct reference *reference)
{
    return reference->has_mixed_terms &&
           reference->iterations > reference->shapes[ORBIT_CRITICAL].length;
}

/* An orbit that ends at a count of its own. */
struct sample {
    struct scene scene;
    struct host_orbit orbit;
    bool goes_on;
};

static void sample_start(const struct search *search, struct sample *sample, double complex place,
                         uint64_t count)
{
    double complex offset = offset_of(search, place);
    sample->scene = search->scene;
    sample->scene.iteration.limit = count;
    sample->goes_on = true;
    host_orbit_start(&sample->orbit, &sample->scene, creal(offset), cimag(offset));
}

static bool sample_step(struct search *search, struct sample *sample, struct error *error)
{
    sample->goes_on = host_orbit_step(&sample->orbit);
    return (uint64_t)++search->steps % STEPS_A_TURN || task_host_turn(search->task, error);
}

/* ∂z / ∂place */
static struct jacobian sample_jacobian(const struct search *search, const struct sample *sample)
{
    struct jacobian by_offset = { sample->orbit.by_x, sample->orbit.by_y };
    return (struct jacobian){ jacobian_apply(&by_offset, search->camera.by_x),
                              jacobian_apply(&by_offset, search->camera.by_y) };
}

static double complex newton_step(const struct search *search, const struct sample *sample)
{
    struct jacobian jacobian = sample_jacobian(search, sample);
    return complex_from(jacobian_solve(&jacobian, sample->orbit.z));
}

/* Only a root at the end of a round of a hybrid is periodic. */
static bool may_be_period(const struct search *search, uint64_t count)
{
    return count % formula_phases(&search->spec->view->formula) == 0;
}

/* How far the sample is from a root or from the set, squared, in cells: |z| / |J|, where |J| is the
 * longer column, since a skewed cell stops being linear as soon as its longer side reaches 0. Most
 * points are so far that their exponents tell. */
static double distance_squared(struct search *search, const struct sample *sample, double size)
{
    const struct host_orbit *orbit = &sample->orbit;
    struct floatexp z = orbit->z;
    int32_t octaves = z.exponent - MAX(orbit->by_x.exponent, orbit->by_y.exponent);
    search->nearest = MIN(search->nearest, octaves);
    if (power_of_two(octaves - 2) > SUSPECT * size * search->pixel)
        return INFINITY;
    if (z.exponent < 0 && !may_be_period(search, orbit->count))
        z = floatexp_of(1, 0, 0);
    struct jacobian j = sample_jacobian(search, sample);
    double weight = z.exponent > 0 ? MAX(floatexp_log2_abs(z) * M_LN2, 1) / size : 1 / size;
    double by_x = floatexp_norm(floatexp_at(j.by_x, z.exponent));
    double by_y = floatexp_norm(floatexp_at(j.by_y, z.exponent));
    return floatexp_norm(z) * weight * weight / MAX(by_x, by_y);
}

/* The centre, or the point of the real axis if that crosses the cell: a cusp's gap lies along it,
 * and is too thin for any other sample to find. */
static double complex sample_place(const struct search *search, const struct cell *cell)
{
    const struct camera *camera = &search->scene.camera;
    double gap = search->axis_y - cimag(offset_of(search, cell->centre));
    double across = fabs(camera->right_y) + fabs(camera->up_y);
    double complex normal = copysign(1, camera->right_y) * (camera->right_y != 0) +
                            I * copysign(1, camera->up_y) * (camera->up_y != 0);
    return cell->centre + (fabs(gap) <= across * cell->size / 2 ? normal * gap / across : 0);
}

/* Follows the cell's sample twice as far as before, and queues what becomes of the cell. */
static bool follow(struct search *search, struct cell cell, struct error *error)
{
    uint64_t highest = search->spec->highest_period, nearest_at = 0;
    uint64_t count = MIN(MAX(2 * (cell.due - 1), FIRST_COUNT), highest);
    if (cell.due <= search->scene.iteration.limit)
        count = MIN(count, search->scene.iteration.limit);
    if (!reach(search, count, error))
        return false;
    double complex place = sample_place(search, &cell);
    double nearest = SUSPECT * SUSPECT, nearest_lately = INFINITY;
    struct sample sample;
    const struct host_orbit *orbit = &sample.orbit;
    for (sample_start(search, &sample, place, count); sample.goes_on;) {
        if (!sample_step(search, &sample, error))
            return false;
        double cells = distance_squared(search, &sample, cell.size);
        if (cells < NEAR * NEAR) {
            cell.kind = CELL_NEAR;
            cell.due = orbit->count;
            cell.root = orbit->z.exponent < 1 && may_be_period(search, orbit->count)
                            ? place - newton_step(search, &sample)
                            : NAN;
            return push(search, cell, error);
        }
        if (cells < nearest)
            nearest = cells, nearest_at = orbit->count;
        if (orbit->count > count / 2)
            nearest_lately = MIN(nearest_lately, cells);
    }
    if (orbit->has_escaped || orbit->is_inside)
        return true;
    search->met_highest_period |= count == highest;
    if (count == highest)
        return true;
    cell.due = count + 1;
    if (nearest_at && SUSPECT_DELAY * nearest_at <= count && nearest_lately > 2 * 2 * nearest)
        cell.kind = CELL_SUSPECT;
    return push(search, cell, error);
}

/* Newton's method from `place`. Lowers the period to the root's own, which may divide it, or makes
 * it 0 if no root is reached in the view. */
static bool converge(struct search *search, double complex *place, uint64_t *period,
                     struct error *error)
{
    double tolerance = NEWTON_TOLERANCE * search->extent, last = INFINITY;
    for (int steps = 0; steps < NEWTON_STEPS && is_in_view(search, *place, search->extent / 8);
         steps++) {
        struct sample sample;
        double complex step = NAN;
        for (sample_start(search, &sample, *place, *period); sample.goes_on;) {
            if (!sample_step(search, &sample, error))
                return false;
            uint64_t count = sample.orbit.count;
            if (*period % count || !may_be_period(search, count) || sample.orbit.has_escaped)
                continue;
            double complex own = newton_step(search, &sample);
            if (cabs(own) < tolerance) {
                *place -= own;
                *period = is_in_view(search, *place, 0) ? count : 0;
                return true;
            }
            step = count == *period ? own : NAN;
        }
        if (!(cabs(step) < 2 * last))
            break;
        last = cabs(step);
        *place -= step;
    }
    *period = 0;
    return true;
}

static bool is_rejected(const struct search *search, double complex place, uint64_t period,
                        double tolerance)
{
    for (size_t i = 0; i < search->reject_count; i++) {
        const struct reject *reject = &search->rejects[i];
        if (period % reject->period == 0 &&
            cabs(place - reject->place) < fmax(tolerance, reject->radius))
            return true;
    }
    return false;
}

/* Sets `found` if the cell's root is an answer, and only then needs nucleus_free. */
static bool try_root(struct search *search, const struct cell *cell, struct nucleus *nucleus,
                     bool *found, struct error *error)
{
    const struct search_spec *spec = search->spec;
    const struct camera *camera = &search->scene.camera;
    double complex place = cell->root;
    uint64_t period = cell->due;
    if (!is_in_view(search, place, cell->size / 2) ||
        is_rejected(search, place, period, cell->size / 2))
        return true;
    if (!converge(search, &place, &period, error))
        return false;
    if (!period || is_rejected(search, place, period, SMALLEST_CELL * search->extent))
        return true;

    struct floatexp offset = floatexp_from(offset_of(search, place));
    offset.exponent += camera->exponent;
    if (!nucleus_measure(nucleus, spec->view, offset, period,
                         reference_jumps(&search->scene.reference), search->task, error))
        return false;
    search->steps += (double)period;
    *found = nucleus->shape == SHAPE_CARDIOID && nucleus->span_log2 <= spec->largest_log2;
    if (*found)
        return true;
    double radius = nucleus->shape == SHAPE_UNKNOWN
                        ? 0
                        : SURELY_INSIDE * exp2(nucleus->size_log2 - camera->exponent) /
                              (nucleus->skew.factor * search->pixel);
    if (nucleus->shape == SHAPE_NO_ROOT)
        radius = HIDDEN_SHARE * search->extent;
    nucleus_free(nucleus);
    if (search->reject_count == MOST_REJECTS)
        return give_up(period, error);
    search->rejects[search->reject_count++] = (struct reject){ period, place, radius };
    return true;
}

static bool take_cells(struct search *search, struct nucleus *nucleus, struct error *error)
{
    if (!split(search, (struct cell){ 1, .size = search->extent }, FIRST_CELLS, error))
        return false;
    while (search->cell_count) {
        struct cell cell = pop(search);
        bool found = false;
        if (search->steps > search->budget)
            return give_up(cell.due, error);
        if (!may_hold_answer(search, &cell))
            continue;
        if (cell.kind == CELL_NEAR && !try_root(search, &cell, nucleus, &found, error))
            return false;
        if (found)
            return true;
        if (cell.kind == CELL_NEAR && search->cell_count > search->crowd)
            search->dropped_at = cell.due;
        else if (!(cell.kind == CELL_OPEN ? follow(search, cell, error)
                                          : split(search, cell, 2, error)))
            return false;
    }
    if (search->dropped_at)
        return give_up(search->dropped_at, error);
    if (search->met_highest_period)
        return fail(error, STATUS_NOT_FOUND,
                    "the search found no minibrot with a period up to iterations, %" PRIu64,
                    search->spec->highest_period);
    return fail(error, STATUS_NOT_FOUND,
                "the search found no minibrot in this view; try one with more of the edge");
}

bool minibrot_search(struct nucleus *nucleus, const struct search_spec *spec, struct task *task,
                     struct error *error)
{
    struct blob *memory = blob_new(sizeof(struct search), "the search for a minibrot", error);
    if (!memory)
        return false;
    const struct view *view = spec->view;
    struct search *search = memset(memory->data, 0, offsetof(struct search, cells));
    struct camera camera = view_camera(view, view->width, view->height, true);
    MPFR_DECL_INIT(axis, 53);
    mpfr_div_2si(axis, view->anchor.im, camera.exponent, MPFR_RNDN);
    search->spec = spec;
    search->task = task;
    search->scene =
        (struct scene){ camera,
                        { precision_variant(view, PRECISION_PERTURB), .formula = view->formula,
                          .bailout_squared = BAILOUT * BAILOUT, .shortcuts = true } };
    search->camera = (struct jacobian){ floatexp_from(camera.right_x + I * camera.right_y),
                                        floatexp_from(camera.up_x + I * camera.up_y) };
    search->pixel = hypot(hypot(camera.right_x, camera.right_y), hypot(camera.up_x, camera.up_y));
    search->extent = MAX(view->width, view->height);
    search->axis_y = -mpfr_get_d(axis, MPFR_RNDN);
    search->budget = BUDGET_STEPS * (1 + fmax(-camera.exponent, 0) / BUDGET_OCTAVES);
    search->nearest = FLOATEXP_RANGE;
    search->crowd = MOST_CELLS;
    if (!formula_is_quadratic(&view->formula)) {
        search->crowd = FOLDED_CELLS;
        search->budget /= FOLDED_STEP_COST;
    }

    bool found = take_cells(search, nucleus, error);
    task_host_leave(task);
    references_release(&search->references);
    blob_release(memory);
    return found;
}
