/* A sample of a typed formula, as every device runs it. It is kept in wide numbers, and walks in
 * f64 wherever that can hold them. */
#pragma once

#include "kernels/typed/walk.hh"

constexpr uint32_t TYPED_ROUND = 64; /* steps between looks at the clock */

struct typed_sample {
    typed_state<wide> state;
    typed_progress progress;
    double x, y; /* from camera_locate */
};

/* Takes a round of steps, or fewer if another instance suits the next one. False if it stopped at
 * one that needs wide numbers. */
template <typename real, bool may_watch>
OUTLINED_FN bool typed_walk_on(const struct scene &scene, typed_sample &sample)
{
    typed_walk<real, may_watch> walk(scene, sample.state, sample.progress, sample.x, sample.y);
    const uint64_t limit = scene.iteration.limit;
    uint32_t taken = 0;
    bool is_able = true;
    while (taken < TYPED_ROUND && (walk.IS_PLAIN || !taken || walk.is_beyond_f64()) &&
           walk.fate == TYPED_GOES_ON && walk.count < limit &&
           walk.watches_errors == sample.progress.watches_errors &&
           (is_able = walk.advance(limit - walk.count)))
        taken++;
    if (taken) {
        walk.template copy_state<wide>(sample.state, walk);
        sample.progress = walk;
    }
    return is_able;
}

KERNEL_FN void typed_start(const struct scene &scene, typed_sample &sample, double x, double y)
{
    bool is_deep = scene.iteration.variant.method == METHOD_PERTURBATION;
    bool has_start = !scene.iteration.is_julia && typed_tables_of(scene).program->start.variables;
    uint32_t index = is_deep ? !has_start : NO_POINT;
    sample = { {}, { 0, 1, index, index, 0, INFINITY, TYPED_GOES_ON, false, is_deep }, x, y };
    sample.state.checkpoint.z.x = wide(NAN);
    if (scene.iteration.is_julia) {
        wide unit = wide_of(1, scene.camera.exponent);
        sample.state.at.z = complex<wide>{ wide(x), wide(y) } * unit;
        sample.state.tangents[BY_X].z.x = sample.state.tangents[BY_Y].z.y = unit;
    }
}

/* A round of steps. True once the sample has ended or has met the limit. */
KERNEL_FN bool typed_advance(const struct scene &scene, typed_sample &sample)
{
    const typed_progress &progress = sample.progress;
    if (!(progress.watches_errors ? typed_walk_on<double, true>(scene, sample)
                                  : typed_walk_on<double, false>(scene, sample)))
        typed_walk_on<wide, true>(scene, sample);
    return progress.fate != TYPED_GOES_ON || progress.count >= scene.iteration.limit;
}

OUTLINED_FN struct typed_ending typed_ending_of(const struct scene &scene,
                                                const typed_sample &sample)
{
    const typed_progress &progress = sample.progress;
    typed_walk<wide, true> walk(scene, sample.state, progress, sample.x, sample.y);
    return ending_of(*walk.tables.program, scene.iteration.bailout_squared, progress.fate,
                     progress.count, progress.trap, walk.last());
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
