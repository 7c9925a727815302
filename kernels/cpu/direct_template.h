/* Direct iteration of a flock in one number type. The includer defines REAL and TYPED(name).
 *
 * All live samples have taken the same number of steps, and the last one fills the place of one
 * that ends, so vectors stay full however uneven the view. The loops over a group's lanes are
 * written for the compiler to turn into vector code. */

/* Four vectors at once hide the latency of a step's two dependent multiplications. */
#define GROUP (4 * VECTOR_BYTES / (uint32_t)sizeof(REAL))

struct TYPED(orbits) {
    REAL x[FLOCK_SIZE], y[FLOCK_SIZE], cx[FLOCK_SIZE], cy[FLOCK_SIZE];
    REAL dx[FLOCK_SIZE], dy[FLOCK_SIZE];
};

struct TYPED(columns) {
    struct TYPED(orbits) now;
    REAL landmark_x[FLOCK_SIZE], landmark_y[FLOCK_SIZE];
};

/* The samples that escaped in a batch, as they were before it. */
struct TYPED(escapees) {
    alignas(64) struct TYPED(orbits) orbits;
    uint32_t element[FLOCK_SIZE], count;
};

struct TYPED(group) {
    REAL x[GROUP], y[GROUP], dx[GROUP], dy[GROUP];
};

KERNEL_FN void TYPED(copy_orbit)(struct TYPED(orbits) * to, uint32_t at,
                                 const struct TYPED(orbits) * from, uint32_t i, bool wants_slope)
{
    to->x[at] = from->x[i], to->y[at] = from->y[i];
    to->cx[at] = from->cx[i], to->cy[at] = from->cy[i];
    if (wants_slope)
        to->dx[at] = from->dx[i], to->dy[at] = from->dy[i];
}

/* Lanes past the end rest at 0, where arithmetic is never slow. */
KERNEL_FN void TYPED(pad_group)(struct TYPED(orbits) * orbits, uint32_t count)
{
    for (uint32_t i = count; i % GROUP; i++)
        orbits->x[i] = orbits->y[i] = orbits->cx[i] = orbits->cy[i] = orbits->dx[i] =
            orbits->dy[i] = 0;
}

static void TYPED(start)(const struct escape_args *args, struct flock *flock)
{
    const struct formula formula = args->scene.formula;
    struct TYPED(columns) *columns = (void *)flock->state;
    struct TYPED(orbits) *now = &columns->now;
    uint32_t live = 0;
    for (uint32_t i = 0; i < flock->live; i++) {
        REAL x = (REAL)flock->x[i], y = (REAL)flock->y[i];
        if (formula.shortcuts && !formula.is_julia && TYPED(is_in_main_bulbs)(x, y)) {
            deposit_inside(args, flock->element[i], false);
            continue;
        }
        columns->landmark_x[live] = now->x[live] = formula.is_julia ? x : 0;
        columns->landmark_y[live] = now->y[live] = formula.is_julia ? y : 0;
        now->cx[live] = formula.is_julia ? (REAL)formula.julia_x : x;
        now->cy[live] = formula.is_julia ? (REAL)formula.julia_y : y;
        now->dx[live] = formula.is_julia, now->dy[live] = 0;
        flock->element[live++] = flock->element[i];
    }
    flock->live = live;
    flock->done = 0;
    TYPED(pad_group)(now, live);
}

/* Takes each escapee to the very step at which it escaped, and deposits it. */
KERNEL_FN void TYPED(replay)(const struct escape_args *args, struct TYPED(escapees) * escapees,
                             uint64_t done, uint32_t steps, bool wants_slope)
{
    const REAL bailout_squared = (REAL)args->scene.formula.bailout_squared;
    const REAL dc = !args->scene.formula.is_julia;
    struct TYPED(orbits) *orbits = &escapees->orbits;
    TYPED(pad_group)(orbits, escapees->count);
    for (uint32_t first = 0; first < escapees->count; first += GROUP) {
        REAL *x = orbits->x + first, *y = orbits->y + first;
        REAL *dx = orbits->dx + first, *dy = orbits->dy + first;
        REAL taken[GROUP] = { 0 };
        for (uint32_t step = 0; step < steps; step++) {
            for (uint32_t lane = 0; lane < GROUP; lane++) {
                REAL next_x = x[lane], next_y = y[lane], next_dx = dx[lane], next_dy = dy[lane];
                bool moves = (step == 0) | !TYPED(is_outside)(next_x, next_y, bailout_squared);
                if (wants_slope) {
                    TYPED(differentiate)(&next_dx, &next_dy, next_x, next_y, dc);
                    dx[lane] = moves ? next_dx : dx[lane], dy[lane] = moves ? next_dy : dy[lane];
                }
                TYPED(iterate)
                (&next_x, &next_y, orbits->cx[first + lane], orbits->cy[first + lane]);
                x[lane] = moves ? next_x : x[lane], y[lane] = moves ? next_y : y[lane];
                taken[lane] += moves ? 1 : 0;
            }
        }
        double fractions[GROUP];
        for (uint32_t lane = 0; lane < GROUP; lane++)
            fractions[lane] = smooth_fraction(x[lane], y[lane]);
        for (uint32_t lane = 0; lane < MIN(GROUP, escapees->count - first); lane++) {
            struct escape escape = { done + (uint32_t)taken[lane], x[lane], y[lane] };
            if (wants_slope)
                escape.slope_x = dx[lane], escape.slope_y = dy[lane];
            deposit(&args->scene, args->pixels, escapees->element[first + lane], &escape,
                    fractions[lane]);
        }
    }
}

KERNEL_FN void TYPED(run_group)(struct TYPED(group) * group, const struct TYPED(orbits) * orbits,
                                uint32_t first, uint32_t steps, REAL dc, bool wants_slope)
{
    memcpy(group->x, orbits->x + first, sizeof group->x);
    memcpy(group->y, orbits->y + first, sizeof group->y);
    if (wants_slope) {
        memcpy(group->dx, orbits->dx + first, sizeof group->dx);
        memcpy(group->dy, orbits->dy + first, sizeof group->dy);
    }
    const REAL *cx = orbits->cx + first, *cy = orbits->cy + first;
    for (uint32_t step = 0; step < steps; step++) {
        for (uint32_t lane = 0; lane < GROUP; lane++) {
            REAL *x = &group->x[lane], *y = &group->y[lane];
            if (wants_slope)
                TYPED(differentiate)(&group->dx[lane], &group->dy[lane], *x, *y, dc);
            TYPED(iterate)(x, y, cx[lane], cy[lane]);
        }
    }
}

KERNEL_FN void TYPED(run_batch)(const struct escape_args *args, struct flock *flock, uint32_t steps,
                                bool wants_slope)
{
    const struct formula *formula = &args->scene.formula;
    const REAL bailout_squared = (REAL)formula->bailout_squared;
    struct TYPED(columns) *columns = (void *)flock->state;
    struct TYPED(orbits) *now = &columns->now;
    struct TYPED(escapees) escapees;
    escapees.count = 0;

    /* From the back, so that the sample that fills a gap has had its batch. */
    for (uint32_t first = roundup(flock->live, GROUP); first > 0;) {
        first -= GROUP;
        struct TYPED(group) group;
        TYPED(run_group)(&group, now, first, steps, !formula->is_julia, wants_slope);

        int escaped[GROUP], ended[GROUP], any_ended = 0;
        for (uint32_t lane = 0, i = first; lane < GROUP; lane++, i++) {
            REAL x = group.x[lane], y = group.y[lane];
            int returned =
                (x == columns->landmark_x[first + lane]) & (y == columns->landmark_y[first + lane]);
            escaped[lane] = TYPED(is_outside)(x, y, bailout_squared);
            ended[lane] = (i < flock->live) & (escaped[lane] | (returned & formula->shortcuts));
            any_ended |= ended[lane];
        }
        for (uint32_t lane = 0; any_ended && lane < GROUP; lane++) {
            if (ended[lane] && escaped[lane]) {
                TYPED(copy_orbit)(&escapees.orbits, escapees.count, now, first + lane, wants_slope);
                escapees.element[escapees.count++] = flock->element[first + lane];
            } else if (ended[lane]) {
                deposit_inside(args, flock->element[first + lane], false);
            }
        }
        memcpy(now->x + first, group.x, sizeof group.x);
        memcpy(now->y + first, group.y, sizeof group.y);
        if (wants_slope) {
            memcpy(now->dx + first, group.dx, sizeof group.dx);
            memcpy(now->dy + first, group.dy, sizeof group.dy);
        }
        for (uint32_t lane = GROUP; any_ended && lane-- > 0;) {
            if (!ended[lane])
                continue;
            uint32_t gap = first + lane, last = --flock->live;
            TYPED(copy_orbit)(now, gap, now, last, wants_slope);
            columns->landmark_x[gap] = columns->landmark_x[last];
            columns->landmark_y[gap] = columns->landmark_y[last];
            flock->element[gap] = flock->element[last];
        }
    }
    if (escapees.count)
        TYPED(replay)(args, &escapees, flock->done, steps, wants_slope);
}

static void TYPED(advance)(const struct escape_args *args, struct flock *flock)
{
    const struct formula *formula = &args->scene.formula;
    struct TYPED(columns) *columns = (void *)flock->state;
    for (int batch = 0; batch < BATCHES_A_TURN && flock->live; batch++) {
        uint32_t steps = batch_steps(flock->done, formula->iterations, escape_is_final(formula));
        if (formula->wants_slope)
            TYPED(run_batch)(args, flock, steps, true);
        else
            TYPED(run_batch)(args, flock, steps, false);
        flock->done += steps;
        if (is_landmark(flock->done)) {
            memcpy(columns->landmark_x, columns->now.x, flock->live * sizeof(REAL));
            memcpy(columns->landmark_y, columns->now.y, flock->live * sizeof(REAL));
        }
        while (flock->done == formula->iterations && flock->live)
            deposit_inside(args, flock->element[--flock->live], true);
    }
}

#undef GROUP
#undef REAL
#undef TYPED
