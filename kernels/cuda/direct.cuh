/* Direct iteration of one sample on the GPU. */
#pragma once

#include "kernels/fractal/direct.h"

#define LONGEST_ROUND 1024

template <typename real, bool wants_slope> struct direct_orbit {
    struct point {
        real x, y, dx, dy;
    };
    point z;
    real cx, cy, landmark_x, landmark_y;
    uint64_t done;

    /* Both return true once the orbit has ended, and then fill in `escape`. */
    __device__ bool start(const struct scene &scene, double x, double y, struct escape *)
    {
        const struct formula &formula = scene.formula;
        bool is_julia = formula.is_julia;
        z = { is_julia ? (real)x : 0, is_julia ? (real)y : 0, (real)is_julia, 0 };
        cx = (real)(is_julia ? formula.julia_x : x);
        cy = (real)(is_julia ? formula.julia_y : y);
        landmark_x = z.x, landmark_y = z.y;
        done = 0;
        return formula.shortcuts && !is_julia && is_in_main_bulbs(cx, cy);
    }

    __device__ bool advance(const struct scene &scene, struct escape *escape)
    {
        const struct formula &formula = scene.formula;
        uint32_t batch = batch_steps(done, formula.iterations, escape_is_final(&formula));
        uint32_t round = (uint32_t)min(max(done, (uint64_t)batch), (uint64_t)LONGEST_ROUND);
        uint32_t steps = (uint32_t)min((uint64_t)round, formula.iterations - done);
        enum batch_end fate = batch == LONG_BATCH    ? run<LONG_BATCH>(formula, steps)
                              : batch == SHORT_BATCH ? run<SHORT_BATCH>(formula, steps)
                                                     : run<1>(formula, steps);
        if (fate == ESCAPED)
            replay(formula, escape);
        if (fate != GOES_ON)
            return true;
        if (is_landmark(done))
            landmark_x = z.x, landmark_y = z.y;
        return escape->undecided = done == formula.iterations;
    }

  private:
    __device__ void step(point *at, real dc) const
    {
        if (wants_slope)
            differentiate(&at->dx, &at->dy, at->x, at->y, dc);
        iterate(&at->x, &at->y, cx, cy);
    }

    /* Runs the whole batches that fit in `steps`, and stops before one that escapes. */
    template <uint32_t batch>
    __device__ enum batch_end run(const struct formula &formula, uint32_t steps)
    {
        const real bailout_squared = (real)formula.bailout_squared, dc = !formula.is_julia;
        const real sought_x = formula.shortcuts ? landmark_x : (real)NAN;
        enum batch_end fate = GOES_ON;
        uint32_t taken = 0;
#pragma unroll 1
        for (; taken + batch <= steps; taken += batch) {
            point next = z;
#pragma unroll
            for (uint32_t i = 0; i < batch; i++)
                step(&next, dc);
            bool escaped = is_outside(next.x, next.y, bailout_squared);
            if (escaped | ((next.x == sought_x) & (next.y == landmark_y))) {
                fate = escaped ? ESCAPED : RETURNED;
                break;
            }
            z = next;
        }
        done += taken;
        return fate;
    }

    __device__ void replay(const struct formula &formula, struct escape *escape)
    {
        const real bailout_squared = (real)formula.bailout_squared, dc = !formula.is_julia;
        uint32_t taken = 0;
        do {
            step(&z, dc);
            taken++;
        } while (!is_outside(z.x, z.y, bailout_squared));
        *escape = { done + taken, z.x, z.y, z.dx, z.dy, false };
    }
};
