/* Plain runs of perturbation side by side, one in each lane of a vector. Each lane has its own
 * place on its orbit, and takes the very steps that take_tested_batch would. */
#pragma once

#include "kernels/cpu/lanes.hh"
#include "kernels/perturb/plain.hh"

namespace
{

template <typename formula> struct plain_lanes {
    using real = typename formula::real;
    using vector = lanes<real>;
    using integers = typename vector::integers;
    static constexpr uint32_t COUNT = vector::COUNT;

    /* As in a plain_run. A lane with no steps left only reads the point after its index. */
    plain_point<formula, vector> at;
    complex<vector> c;
    vector dc, checkpoint_x;
    integers gate, index, left;

    integers unused; /* the steps that were left when a lane stopped */
    integers length; /* of the orbit */
    const stored_point<real> *points[COUNT];

    KERNEL_METHOD void put(uint32_t lane, const plain_run<formula> &run,
                           const orbit_tables_of<formula> &orbit)
    {
        set_lane<real>(at, lane, run.at);
        set_lane<real>(c, lane, run.c);
        dc.v[lane] = run.dc, checkpoint_x.v[lane] = run.checkpoint_x;
        gate[lane] = run.gate, index[lane] = run.index, left[lane] = run.left, unused[lane] = 0;
        length[lane] = orbit.shape.length, points[lane] = orbit.points;
    }

    /* Brings the run that was put here up to date, and leaves the lane at rest. */
    KERNEL_METHOD void take(uint32_t lane, plain_run<formula> &run)
    {
        run.at = get_lane<real, plain_point<formula, real>>(at, lane);
        run.index = index[lane], run.left = left[lane];
        run.steps -= unused[lane];
        left[lane] = 0;
    }

    template <bool wants_derivative> KERNEL_METHOD void step(const formula &f, vector brink)
    {
        integers moves = left != 0, reached = index - moves;
        complex<vector> next = load(reached);
        plain_point<formula, vector> ahead = at;
        plain_step<wants_derivative>(f, ahead, next, c, dc);
        left += moves;

        complex<vector> position = next + ahead.z;
        integers key = magnitude_key(position);
        integers rebases =
            should_rebase<real>(key, magnitude_key(ahead.z), key) | (reached == length);
        integers stops = (left == 0) | !(norm(position) < brink) |
                         (rebases & ((key < gate) | (position.x == checkpoint_x)));
        rebases &= ~stops;
        unused += left & stops;
        left &= ~stops;

        index = reached & ~rebases;
        at.base = select(rebases, complex<vector>{}, next);
        at.z = select(rebases, position, select(moves, ahead.z, at.z));
        if (wants_derivative)
            at.dz = select(moves, ahead.dz, at.dz);
    }

  private:
    /* Quicker than the gather instructions on most processors. */
    KERNEL_METHOD complex<vector> load(integers indices) const
    {
        complex<vector> loaded = {};
        UNROLLED
        for (uint32_t lane = 0; lane < COUNT; lane++) {
            const complex<real> &point = points[lane][indices[lane]].z;
            loaded.x.v[lane] = point.x, loaded.y.v[lane] = point.y;
        }
        return loaded;
    }
};

} // namespace
