/* Perturbation on the CPU: a flock's samples one after another, from the last. */
#include "kernels/perturb/perturb.h"

#include "kernels/cpu/flock.h"

#define ROUNDS_A_TURN 64

static void start_last(const struct escape_args *args, struct flock *flock)
{
    if (flock->live)
        perturb_start(&args->scene, (struct perturb_state *)flock->state, flock->x[flock->live - 1],
                      flock->y[flock->live - 1]);
}

static void advance(const struct escape_args *args, struct flock *flock)
{
    const struct scene *scene = &args->scene;
    struct perturb_state *state = (struct perturb_state *)flock->state;
    for (int round = 0; round < ROUNDS_A_TURN && flock->live; round++) {
        struct escape escape = { 0 };
        if (scene->iteration.wants_derivative ? perturb_advance(scene, state, &escape, true)
                                              : perturb_advance(scene, state, &escape, false)) {
            deposit(scene, args->pixels, flock->element[--flock->live], &escape);
            start_last(args, flock);
        }
    }
}

const struct method PER_ISA(cpu_perturb) = { start_last, advance };
