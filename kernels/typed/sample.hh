/* A sample of a typed formula, as every device runs it. It is kept in wide numbers, and walks in
 * f64 wherever that can hold them. */
#pragma once

#include "kernels/typed/walk.hh"

constexpr uint32_t TYPED_ROUND = 64; /* steps between looks at the clock */

struct typed_sample {
    typed_state<wide> state;
    typed_progress progress;
    double x, y; /* from camera_locate */
    bool has_started;
};

/* Takes up to so many steps. False if it stopped at one that needs wide numbers. */
template <typename real>
OUTLINED_FN bool typed_walk_on(const struct scene &scene, typed_sample &sample, uint32_t steps)
{
    typed_walk<real> walk(scene, sample.state, sample.progress, sample.x, sample.y);
    const uint64_t limit = scene.iteration.limit, before = walk.count;
    bool has_started = sample.has_started || walk.start(), is_able = has_started;
    for (; is_able && steps && walk.fate == TYPED_GOES_ON && walk.count < limit; steps--)
        is_able = walk.advance(limit - walk.count);
    if (walk.count != before || has_started != sample.has_started) {
        walk.template copy_state<wide>(sample.state, walk);
        sample.progress = walk;
        sample.has_started = true;
    }
    return is_able;
}

KERNEL_FN void typed_start(const struct scene &scene, typed_sample &sample, double x, double y)
{
    bool is_deep = scene.iteration.variant.method == METHOD_PERTURBATION;
    uint32_t index = is_deep ? scene.iteration.is_julia : NO_POINT;
    sample = { {}, { 0, 1, index, index, 0, INFINITY }, x, y };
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
    bool is_tiny = progress.index != NO_POINT && exponent_of(sample.state.at.z) <= -PLAIN_OFFSETS;
    if (is_tiny || !typed_walk_on<double>(scene, sample, TYPED_ROUND))
        typed_walk_on<wide>(scene, sample, is_tiny ? TYPED_ROUND / 8 : 1);
    return progress.fate != TYPED_GOES_ON || progress.count >= scene.iteration.limit;
}

OUTLINED_FN struct typed_ending typed_ending_of(const struct scene &scene,
                                                const typed_sample &sample)
{
    const typed_progress &progress = sample.progress;
    typed_walk<wide> walk(scene, sample.state, progress, sample.x, sample.y);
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
