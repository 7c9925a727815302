/* Direct iteration of one sample on the GPU. */
#pragma once

#include "kernels/fractal/direct.h"

#define LONGEST_ROUND 2048

template <typename real, bool wants_derivative> struct direct_orbit {
    static constexpr int RESIDENT_BLOCKS = 0; /* the compiler chooses */
    struct point {
        real x, y, dx, dy;
    };
    point z;
    real cx, cy, landmark_x, landmark_y;
    real bailout_squared; /* kept here, or the compiler converts it anew in every batch */
    uint64_t done;

    /* Both return true once the orbit has ended, and then fill in `escape`. */
    __device__ bool start(const struct scene &scene, double x, double y, struct escape *)
    {
        const struct iteration &iteration = scene.iteration;
        bool is_julia = iteration.is_julia;
        z = { is_julia ? (real)x : 0, is_julia ? (real)y : 0, (real)is_julia, 0 };
        cx = (real)(is_julia ? iteration.julia_x : x);
        cy = (real)(is_julia ? iteration.julia_y : y);
        bailout_squared = (real)iteration.bailout_squared;
        done = 0;
        set_landmark(iteration);
        return iteration.shortcuts && !is_julia && is_in_main_bulbs(cx, cy);
    }

    __device__ bool advance(const struct scene &scene, struct escape *escape)
    {
        const struct iteration &iteration = scene.iteration;
        const real dc = !iteration.is_julia;
        uint32_t batch = batch_steps(done, iteration.limit, escape_is_final(&iteration));
        uint32_t round = (uint32_t)min(max(done, (uint64_t)batch), (uint64_t)LONGEST_ROUND);
        uint32_t steps = (uint32_t)min((uint64_t)round, iteration.limit - done);
        enum batch_end end = batch == LONG_BATCH    ? run<LONG_BATCH>(steps, dc)
                             : batch == SHORT_BATCH ? run<SHORT_BATCH>(steps, dc)
                                                    : run<1>(steps, dc);
        if (end == ESCAPED)
            replay(dc, escape);
        if (end != GOES_ON)
            return true;
        if (is_landmark(done))
            set_landmark(iteration);
        return escape->undecided = done == iteration.limit;
    }

  private:
    __device__ void set_landmark(const struct iteration &iteration)
    {
        landmark_x = iteration.shortcuts ? z.x : (real)NAN; /* which nothing equals */
        landmark_y = z.y;
    }

    __device__ void step(point *at, real dc) const
    {
        if (wants_derivative)
            differentiate(&at->dx, &at->dy, at->x, at->y, dc);
        iterate(&at->x, &at->y, cx, cy);
    }

    /* Runs the whole batches, one or more, that fit in `steps`, and stops before one that escapes.
     */
    template <uint32_t batch> __device__ enum batch_end run(uint32_t steps, real dc)
    {
        point before;
        bool escaped, returned;
        uint32_t left = steps / batch;
#pragma unroll 1
        do {
            before = z;
#pragma unroll
            for (uint32_t i = 0; i < batch; i++)
                step(&z, dc);
            escaped = is_outside(z.x, z.y, bailout_squared);
            returned = (z.x == landmark_x) & (z.y == landmark_y);
        } while ((--left != 0) & !escaped & !returned);
        done += (steps / batch - left - escaped) * batch;
        if (escaped)
            z = before;
        return escaped ? ESCAPED : returned ? RETURNED : GOES_ON;
    }

    __device__ void replay(real dc, struct escape *escape)
    {
        uint32_t taken = 0;
        do {
            step(&z, dc);
            taken++;
        } while (!is_outside(z.x, z.y, bailout_squared));
        *escape = { done + taken, z.x, z.y, z.dx, z.dy, false };
    }
};
