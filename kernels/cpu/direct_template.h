/* Direct iteration of a flock in one number type. The includer defines REAL, an integer FLAG of the
 * same width, and TYPED(name).
 *
 * All live samples have taken the same number of steps, and the last one fills the place of one
 * that ends, so vectors stay full however uneven the view. The loops over a group's lanes are
 * written for the compiler to turn into vector code. */

/* Four vectors at once hide the latency of a step's two dependent multiplications. */
#define LANES (4 * VECTOR_BYTES / (uint32_t)sizeof(REAL))

#define ORBITS struct TYPED(orbits)
#define COLUMNS struct TYPED(columns)
#define ESCAPEES struct TYPED(escapees)
#define GROUP struct TYPED(group)

ORBITS
{
    REAL x[FLOCK_SIZE], y[FLOCK_SIZE], cx[FLOCK_SIZE], cy[FLOCK_SIZE];
    REAL dx[FLOCK_SIZE], dy[FLOCK_SIZE];
};

COLUMNS
{
    ORBITS now;
    REAL landmark_x[FLOCK_SIZE], landmark_y[FLOCK_SIZE];
};

/* The samples that escaped in a batch, as they were before it. */
ESCAPEES
{
    alignas(64) ORBITS orbits;
    uint32_t element[FLOCK_SIZE], count;
};

GROUP
{
    REAL x[LANES], y[LANES], cx[LANES], cy[LANES], dx[LANES], dy[LANES];
};

KERNEL_FN void TYPED(copy_orbit)(ORBITS *to, uint32_t at, const ORBITS *from, uint32_t i,
                                 bool wants_derivative)
{
    to->x[at] = from->x[i], to->y[at] = from->y[i];
    to->cx[at] = from->cx[i], to->cy[at] = from->cy[i];
    if (wants_derivative)
        to->dx[at] = from->dx[i], to->dy[at] = from->dy[i];
}

/* Lanes past the end rest at 0, where arithmetic is never slow. */
KERNEL_FN void TYPED(pad_group)(ORBITS *orbits, uint32_t count)
{
    for (uint32_t i = count; i % LANES; i++)
        orbits->x[i] = orbits->y[i] = orbits->cx[i] = orbits->cy[i] = orbits->dx[i] =
            orbits->dy[i] = 0;
}

static void TYPED(start)(const struct escape_args *args, struct flock *flock)
{
    const struct iteration iteration = args->scene.iteration;
    COLUMNS *columns = (void *)flock->state;
    ORBITS *now = &columns->now;
    uint32_t live = 0;
    for (uint32_t i = 0; i < flock->live; i++) {
        REAL x = (REAL)flock->x[i], y = (REAL)flock->y[i];
        if (iteration.shortcuts && !iteration.is_julia && TYPED(is_in_main_bulbs)(x, y)) {
            deposit_inside(args, flock->element[i], false);
            continue;
        }
        columns->landmark_x[live] = now->x[live] = iteration.is_julia ? x : 0;
        columns->landmark_y[live] = now->y[live] = iteration.is_julia ? y : 0;
        now->cx[live] = iteration.is_julia ? (REAL)iteration.julia_x : x;
        now->cy[live] = iteration.is_julia ? (REAL)iteration.julia_y : y;
        now->dx[live] = iteration.is_julia, now->dy[live] = 0;
        flock->element[live++] = flock->element[i];
    }
    flock->live = live;
    flock->done = 0;
    TYPED(pad_group)(now, live);
}

KERNEL_FN void TYPED(load)(GROUP *group, const ORBITS *orbits, uint32_t first,
                           bool wants_derivative)
{
    memcpy(group->x, orbits->x + first, sizeof group->x);
    memcpy(group->y, orbits->y + first, sizeof group->y);
    memcpy(group->cx, orbits->cx + first, sizeof group->cx);
    memcpy(group->cy, orbits->cy + first, sizeof group->cy);
    if (wants_derivative) {
        memcpy(group->dx, orbits->dx + first, sizeof group->dx);
        memcpy(group->dy, orbits->dy + first, sizeof group->dy);
    }
}

KERNEL_FN void TYPED(store)(const GROUP *group, ORBITS *orbits, uint32_t first,
                            bool wants_derivative)
{
    memcpy(orbits->x + first, group->x, sizeof group->x);
    memcpy(orbits->y + first, group->y, sizeof group->y);
    if (wants_derivative) {
        memcpy(orbits->dx + first, group->dx, sizeof group->dx);
        memcpy(orbits->dy + first, group->dy, sizeof group->dy);
    }
}

KERNEL_FN void TYPED(step)(GROUP *group, REAL dc, bool wants_derivative)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        REAL *x = &group->x[lane], *y = &group->y[lane];
        if (wants_derivative)
            TYPED(differentiate)(&group->dx[lane], &group->dy[lane], *x, *y, dc);
        TYPED(iterate)(x, y, group->cx[lane], group->cy[lane]);
    }
}

/* Steps only the lanes that are inside, and counts their steps. */
KERNEL_FN void TYPED(step_inside)(GROUP *group, REAL *taken, REAL bailout_squared, REAL dc,
                                  bool wants_derivative)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        REAL x = group->x[lane], y = group->y[lane], next_x = x, next_y = y;
        bool stays = TYPED(is_outside)(x, y, bailout_squared);
        if (wants_derivative) {
            REAL dx = group->dx[lane], dy = group->dy[lane], next_dx = dx, next_dy = dy;
            TYPED(differentiate)(&next_dx, &next_dy, x, y, dc);
            group->dx[lane] = stays ? dx : next_dx, group->dy[lane] = stays ? dy : next_dy;
        }
        TYPED(iterate)(&next_x, &next_y, group->cx[lane], group->cy[lane]);
        group->x[lane] = stays ? x : next_x, group->y[lane] = stays ? y : next_y;
        taken[lane] += stays ? (REAL)0 : (REAL)1;
    }
}

/* Takes each escapee to the very step at which it escaped, and deposits it. */
KERNEL_FN void TYPED(replay)(const struct escape_args *args, ESCAPEES *escapees, uint64_t done,
                             uint32_t steps, bool wants_derivative)
{
    const REAL bailout_squared = (REAL)args->scene.iteration.bailout_squared;
    const REAL dc = !args->scene.iteration.is_julia;
    TYPED(pad_group)(&escapees->orbits, escapees->count);
    for (uint32_t first = 0; first < escapees->count; first += LANES) {
        GROUP group;
        REAL taken[LANES] = { 0 };
        TYPED(load)(&group, &escapees->orbits, first, wants_derivative);
        TYPED(step)(&group, dc, wants_derivative); /* a Julia set's z₀ is not tested */
        for (uint32_t step = 1; step < steps; step++)
            TYPED(step_inside)(&group, taken, bailout_squared, dc, wants_derivative);

        struct harvest harvest;
        for (size_t lane = 0; lane < LANES; lane++) {
            harvest.count[lane] = (double)(int64_t)(done + 1) + taken[lane];
            harvest.x[lane] = group.x[lane], harvest.y[lane] = group.y[lane];
            if (wants_derivative)
                harvest.dx[lane] = group.dx[lane], harvest.dy[lane] = group.dy[lane];
        }
        deposit_harvest(args, &harvest, escapees->element + first,
                        MIN(LANES, escapees->count - first));
    }
}

KERNEL_FN void TYPED(run_batch)(const struct escape_args *args, struct flock *flock, uint32_t steps,
                                bool wants_derivative)
{
    const struct iteration *iteration = &args->scene.iteration;
    const REAL bailout_squared = (REAL)iteration->bailout_squared, dc = !iteration->is_julia;
    const FLAG on_return = iteration->shortcuts ? RETURNED : GOES_ON;
    COLUMNS *columns = (void *)flock->state;
    ORBITS *now = &columns->now;
    ESCAPEES escapees;
    escapees.count = 0;

    /* From the back, so that the sample that fills a gap has had its batch. */
    for (uint32_t first = roundup(flock->live, LANES); first > 0;) {
        first -= LANES;
        GROUP group;
        TYPED(load)(&group, now, first, wants_derivative);
        for (uint32_t step = 0; step < steps; step++)
            TYPED(step)(&group, dc, wants_derivative);

        const REAL *landmark_x = columns->landmark_x + first;
        const REAL *landmark_y = columns->landmark_y + first;
        FLAG fates[LANES], any_ended = 0, live = MIN(LANES, flock->live - first);
        for (FLAG lane = 0; lane < (FLAG)LANES; lane++) {
            REAL x = group.x[lane], y = group.y[lane];
            FLAG fate = ((x == landmark_x[lane]) & (y == landmark_y[lane])) ? on_return : GOES_ON;
            fate = TYPED(is_outside)(x, y, bailout_squared) ? ESCAPED : fate;
            any_ended |= fates[lane] = lane < live ? fate : GOES_ON;
        }
        for (uint32_t lane = 0; any_ended && lane < LANES; lane++) {
            if (fates[lane] == ESCAPED) {
                TYPED(copy_orbit)
                (&escapees.orbits, escapees.count, now, first + lane, wants_derivative);
                escapees.element[escapees.count++] = flock->element[first + lane];
            } else if (fates[lane] == RETURNED) {
                deposit_inside(args, flock->element[first + lane], false);
            }
        }
        TYPED(store)(&group, now, first, wants_derivative);
        for (uint32_t lane = LANES; any_ended && lane-- > 0;) {
            if (fates[lane] == GOES_ON)
                continue;
            uint32_t gap = first + lane, last = --flock->live;
            TYPED(copy_orbit)(now, gap, now, last, wants_derivative);
            columns->landmark_x[gap] = columns->landmark_x[last];
            columns->landmark_y[gap] = columns->landmark_y[last];
            flock->element[gap] = flock->element[last];
        }
    }
    if (escapees.count)
        TYPED(replay)(args, &escapees, flock->done, steps, wants_derivative);
}

static void TYPED(advance)(const struct escape_args *args, struct flock *flock)
{
    const struct iteration *iteration = &args->scene.iteration;
    COLUMNS *columns = (void *)flock->state;
    for (int batch = 0; batch < BATCHES_A_TURN && flock->live; batch++) {
        uint32_t steps = batch_steps(flock->done, iteration->limit, escape_is_final(iteration));
        if (iteration->wants_derivative)
            TYPED(run_batch)(args, flock, steps, true);
        else
            TYPED(run_batch)(args, flock, steps, false);
        flock->done += steps;
        if (is_landmark(flock->done)) {
            memcpy(columns->landmark_x, columns->now.x, flock->live * sizeof(REAL));
            memcpy(columns->landmark_y, columns->now.y, flock->live * sizeof(REAL));
        }
        while (flock->done == iteration->limit && flock->live)
            deposit_inside(args, flock->element[--flock->live], true);
    }
}

#undef FLAG
#undef REAL
#undef TYPED
