/* A scout from each cell of a coarse grid follows its orbit by perturbation. Where zₙ / (dzₙ/dc)
 * is no longer than the cell, zₙ may have a root there, and Newton's method looks for it. Each find
 * lowers the iteration limit for the scouts that come after. A cell whose scout is misled
 * holds finer detail, and is split in four. */
#include "minibrot/period.h"

#include <complex.h>
#include <inttypes.h>

#include "kernels/cpu/host_orbit.h"
#include "reference/references.h"

#ifndef CMPLX /* glibc offers it only to GCC */
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#endif

/* Along a side. Even, so that no scout is on the anchor and leaps over its neighbour. */
#define CELLS 24
#define MOST_CELLS 4096
#define TRIES_A_SCOUT 3
#define NEWTON_STEPS 24
#define NEWTON_TOLERANCE 1e-7 /* cells */

#define BAILOUT 256.0
#define FIRST_LIMIT 4096
#define GROWTH 8

struct cell {
    double complex place; /* like every place here, in the grid's units from the anchor */
    double size;
};

struct search {
    struct scene scene; /* its limit stays below the best period so far */
    struct task *task;
    struct cell cells[MOST_CELLS];
    int cell_count;
    double complex root;
    uint64_t period; /* or 0 */
    bool undecided;  /* some scout met the limit */
};

/* Not finite where the derivative is zero. */
static double complex newton_step(const struct host_orbit *orbit)
{
    struct floatexp z = orbit->z, derivative = orbit->by_x;
    struct floatexp step =
        floatexp_multiply(z, floatexp_of(derivative.x, -derivative.y, -derivative.exponent));
    step = floatexp_at(step, 0);
    return CMPLX(step.x, step.y) / floatexp_norm(derivative);
}

/* Whether the place is in the view, or in one that is `times` as large. */
static bool is_within(const struct camera *camera, double complex place, double times)
{
    place -= CMPLX(camera->origin_x, camera->origin_y);
    return fabs(creal(place / CMPLX(camera->right_x, camera->right_y))) <= times * CELLS / 2 &&
           fabs(creal(place / CMPLX(camera->up_x, camera->up_y))) <= times * CELLS / 2;
}

/* Keeps the root that Newton's method reaches from here, if that is in the view. */
static bool pursue(struct search *search, double complex place, uint64_t period,
                   struct error *error)
{
    struct scene scene = search->scene;
    scene.iteration.limit = period;
    for (int steps = 0; steps < NEWTON_STEPS && is_within(&scene.camera, place, 2); steps++) {
        struct host_orbit state;
        host_orbit_start(&state, &scene, creal(place), cimag(place));
        while (host_orbit_run(&state))
            if (!task_host_turn(search->task, error))
                return false;
        if (state.count < period)
            break;
        double complex step = newton_step(&state);
        place -= step;
        if (cabs(step) < NEWTON_TOLERANCE) {
            if (is_within(&scene.camera, place, 1)) {
                search->root = place;
                search->period = period;
                search->scene.iteration.limit = period - 1;
            }
            break;
        }
    }
    return true;
}

static void split(struct search *search, struct cell cell)
{
    const struct camera *camera = &search->scene.camera;
    for (int corner = 0; corner < 4 && search->cell_count < MOST_CELLS; corner++) {
        double complex outward = (corner & 1 ? 1 : -1) * CMPLX(camera->right_x, camera->right_y) +
                                 (corner & 2 ? 1 : -1) * CMPLX(camera->up_x, camera->up_y);
        search->cells[search->cell_count++] =
            (struct cell){ cell.place + outward * cell.size / 4, cell.size / 2 };
    }
}

static bool scout(struct search *search, struct cell cell, struct error *error)
{
    double complex place = cell.place;
    const struct scene *scene = &search->scene;
    struct host_orbit state;
    host_orbit_start(&state, scene, creal(place), cimag(place));
    for (unsigned moves = 1, tries = 0; state.count < scene->iteration.limit; moves++) {
        host_orbit_step(&state);
        if (state.has_escaped)
            return true;
        double complex step = newton_step(&state);
        if (creal(step * conj(step)) < cell.size * cell.size) {
            if (is_within(&scene->camera, place - step, 1.1) &&
                !pursue(search, place - step, state.count, error))
                return false;
            if (++tries == 1 && state.count <= scene->iteration.limit)
                split(search, cell);
        }
        if (state.is_inside || tries == TRIES_A_SCOUT)
            return true;
        if (moves % 1024 == 0 && !task_host_turn(search->task, error))
            return false;
    }
    search->undecided = true;
    return true;
}

static bool scout_grid(struct search *search, struct error *error)
{
    search->undecided = false;
    const struct camera *camera = &search->scene.camera;
    search->cell_count = CELLS * CELLS;
    for (int i = 0; i < CELLS * CELLS; i++) {
        double x, y;
        camera_locate(camera, i % CELLS, i / CELLS, &x, &y);
        /* Each row slants, so that a thin wedge along the real axis cannot lie between two. */
        double lift = (i % CELLS + 0.5) / CELLS - 0.5;
        search->cells[i] =
            (struct cell){ CMPLX(x, y) + lift * CMPLX(camera->up_x, camera->up_y), 1 };
    }
    for (int i = 0; i < search->cell_count; i++)
        if (!scout(search, search->cells[i], error))
            return false;
    /* A root of one period is also a root of its multiples. */
    for (uint64_t period = 0; period != search->period;) {
        period = search->period;
        if (!scout(search, (struct cell){ search->root, NEWTON_TOLERANCE * 100 }, error))
            return false;
    }
    return true;
}

static bool search_up_to(struct search *search, const struct view *view, uint64_t limit,
                         struct error *error)
{
    struct scene *scene = &search->scene;
    struct references references;
    scene->iteration.limit = limit;
    if (!references_prepare(&references, search->task, view, &scene->iteration, error))
        return false;
    scene->reference = references.reference;
    scene->reference.axis_is_inside = false; /* Newton's method needs those orbits too */
    for (int i = 0; i < REFERENCE_TABLES; i++)
        scene->reference.tables[i] = references.tables[i] ? references.tables[i]->data : NULL;
    task_phase(search->task, "period");
    bool done = task_host_enter(search->task, error) && scout_grid(search, error);
    task_host_leave(search->task);
    references_release(&references);
    return done;
}

bool period_find(struct sighting *sighting, const struct view *view, uint64_t most,
                 struct task *task, struct error *error)
{
    struct search search = {
        { view_camera(view, CELLS, CELLS, true),
          { { FORMULA_QUADRATIC, METHOD_PERTURBATION, NUMBER_F64 },
            .bailout_squared = BAILOUT * BAILOUT,
            .shortcuts = true } },
        task,
    };
    for (uint64_t limit = MIN(FIRST_LIMIT, most);; limit = MIN(limit * GROWTH, most)) {
        if (!search_up_to(&search, view, limit, error))
            return false;
        if (search.period)
            break;
        if (!search.undecided)
            return fail(error, STATUS_NOT_FOUND,
                        "no minibrot has its centre in this view; try one with more of the edge");
        if (limit == most)
            return fail(error, STATUS_NOT_FOUND,
                        "no minibrot in this view has a period up to iterations, %" PRIu64, most);
    }
    *sighting = (struct sighting){
        search.period,
        floatexp_of(creal(search.root), cimag(search.root), search.scene.camera.exponent),
    };
    return true;
}
