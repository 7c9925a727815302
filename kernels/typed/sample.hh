/* A sample of a typed formula, as every device runs it. In a deep view it begins with a walk, which
 * is kept in wide numbers but steps in f64 wherever it can. It ends as a lone sample. */
#pragma once

#include "kernels/typed/lone.hh"
#include "kernels/typed/walk.hh"

constexpr uint32_t WALK_ROUND = 64; /* moves between looks at the clock */

struct typed_sample {
    union {
        walk_state<wide> walk; /* while `watches_errors` */
        lone_state lone;
    };
    typed_progress progress;
    double x, y; /* from camera_locate */
};

/* Takes a round of moves, or fewer if the other type suits the next one. False if it stopped at one
 * that needs wide numbers. */
template <typename real>
OUTLINED_FN bool typed_walk_on(const struct scene &scene, typed_sample &sample)
{
    typed_walk<real> walk(scene, sample.walk, sample.progress, sample.x, sample.y);
    const uint64_t limit = scene.iteration.limit;
    uint32_t taken = 0;
    bool is_able = true;
    while (taken < WALK_ROUND && (walk.IS_PLAIN || !taken || walk.is_beyond_f64()) &&
           walk.fate == TYPED_GOES_ON && walk.count < limit && walk.watches_errors &&
           (is_able = walk.advance(limit - walk.count)))
        taken++;
    if (!taken)
        return is_able;
    sample.progress = walk;
    if (walk.fate != TYPED_GOES_ON || !walk.watches_errors) {
        sample.lone = { plain_steps(walk.last()), converted<double>(walk.c), { { NAN } } };
        sample.progress.watches_errors = false;
        sample.progress.next_checkpoint = checkpoint_after(scene, walk.count);
    } else {
        walk.template copy_state<wide>(sample.walk, walk);
    }
    return is_able;
}

KERNEL_FN void typed_start(const struct scene &scene, typed_sample &sample, double x, double y)
{
    bool is_deep = scene.iteration.variant.method == METHOD_PERTURBATION;
    sample.progress = { 0,        is_deep ? 1 : checkpoint_after(scene, 0),
                        INFINITY, TYPED_GOES_ON,
                        0,        is_deep };
    sample.x = x, sample.y = y;
    if (is_deep)
        sample.walk = walk_start(scene, x, y);
    else
        lone_start(scene, sample.lone, x, y);
}

/* A round of steps. True once the sample has ended or has met the limit. */
KERNEL_FN bool typed_advance(const struct scene &scene, typed_sample &sample)
{
    typed_progress &progress = sample.progress;
    if (progress.count >= scene.iteration.limit) /* it is kept, and each time slice asks again */
        return true;
    if (progress.watches_errors) {
        if (!typed_walk_on<double>(scene, sample))
            typed_walk_on<wide>(scene, sample);
    } else if (!(scene.iteration.wants_derivative
                     ? lone_go_on<LONE_TANGENTS>(scene, sample.lone, progress)
                     : lone_go_on<LONE_VALUES>(scene, sample.lone, progress))) {
        lone_go_on<LONE_WIDE>(scene, sample.lone, progress);
    }
    return progress.fate != TYPED_GOES_ON || progress.count >= scene.iteration.limit;
}

/* Of a sample that has met the limit while it is watched. */
OUTLINED_FN last_steps<double> last_steps_of_walk(const struct scene &scene,
                                                  const typed_sample &sample)
{
    return plain_steps(
        typed_walk<wide>(scene, sample.walk, sample.progress, sample.x, sample.y).last());
}

KERNEL_FN struct typed_ending typed_ending_of(const struct scene &scene, const typed_sample &sample)
{
    const typed_progress &progress = sample.progress;
    const last_steps<double> &own = sample.lone;
    return ending_of(typed_program_of(scene), scene.iteration.bailout_squared, progress.fate,
                     progress.count, progress.trap,
                     progress.watches_errors ? last_steps_of_walk(scene, sample) : own);
}

/* Stores the product of a sample that has ended, and lists it if it is lost. */
KERNEL_FN void typed_finish(const struct scene &scene, const struct region &region, void *pixels,
                            uint32_t element, const typed_sample &sample,
                            const struct typed_ending &ending)
{
    typed_deposit(&scene, &region, element, &ending,
                  (char *)pixels + element * typed_element_bytes(scene.product));
    if (sample.progress.fate != TYPED_LOST)
        return;
#ifdef __CUDA_ARCH__
    uint32_t at = atomicAdd(&scene.lost->count, 1);
#else
    uint32_t at = __atomic_fetch_add(&scene.lost->count, 1, __ATOMIC_RELAXED);
#endif
    if (at < MOST_LOST_SAMPLES)
        scene.lost->list[at] = { sample.x, sample.y, element, sample.progress.cause };
}
