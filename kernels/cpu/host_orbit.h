/* One sample's orbit by perturbation in f64, a move at a time, for searches on the host. It follows
 * the derivative. The scene's tables are in host memory, and must outlive it. */
#pragma once

#include <stdalign.h>

#include "kernels/fractal/scene.h"

struct host_orbit {
    const struct scene *scene;
    uint64_t count;
    bool has_escaped, is_inside;
    struct floatexp z; /* Z + z, normal */

    /* ∂z/∂x and ∂z/∂y, for an offset x + iy in the camera's units. Normal. */
    struct floatexp by_x, by_y;

    alignas(16) char state[256]; /* private */
};

/* x and y are as camera_locate gives them. */
KERNEL_API void host_orbit_start(struct host_orbit *, const struct scene *, double x, double y);

/* One BLA step, or else one iteration, so that it stops wherever the sample comes near 0. Both
 * return false once the orbit has ended or met the limit. */
KERNEL_API bool host_orbit_step(struct host_orbit *);

/* Up to some hundreds of steps, and more quickly. */
KERNEL_API bool host_orbit_run(struct host_orbit *);
