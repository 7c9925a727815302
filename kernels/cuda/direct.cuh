/* Direct iteration of one sample on the GPU. */
#pragma once

#include "kernels/fractal/direct.hh"
#include "kernels/fractal/scene.h"

constexpr uint64_t LONGEST_ROUND = 2048;

template <typename formula, bool wants_derivative> struct direct_orbit {
    using real = typename formula::real;

    /* As many as the loops' registers allow. Unbounded, the compiler spends more on the interior
     * test, which runs only at the limit. Turing holds no more than 1024 threads, or 8 blocks. */
    static constexpr bool IS_WIDE = sizeof(real) == sizeof(double);
#if __CUDA_ARCH__ == 750
    static constexpr int TUNED_BLOCKS = 8;
#else
    static constexpr int TUNED_BLOCKS = IS_WIDE ? 9 - wants_derivative : 10;
#endif
    static constexpr int RESIDENT_BLOCKS = formula::HAS_ONE_PHASE        ? TUNED_BLOCKS
                                           : IS_WIDE && wants_derivative ? 5
                                                                         : 8;

    /* Both return true once the orbit has ended, and then fill in `escape`. */
    __device__ bool start(const struct scene &scene, double x, double y, struct escape *)
    {
        bailout_squared = (real)scene.iteration.bailout_squared;
        done = 0;
        complex<real> place = { (real)x, (real)y };
        direct_start(scene.iteration, state, place);
        return is_known_inside<formula>(scene.iteration, place);
    }

    __device__ bool advance(const struct scene &scene, struct escape *escape)
    {
        const struct iteration &iteration = scene.iteration;
        if (done < iteration.limit) { /* or it was kept for a higher one */
            enum batch_end end = take_round(iteration);
            if (end == ESCAPED)
                *escape = replay(iteration);
            if (end != GOES_ON || done < iteration.limit)
                return end != GOES_ON;
        }
        *escape = direct_at_limit<wants_derivative>(iteration, state);
        return true;
    }

  private:
    direct_state<formula, real> state;
    real bailout_squared; /* kept here, or the compiler converts it anew in every batch */
    uint64_t done;

    __device__ enum batch_end take_round(const struct iteration &iteration)
    {
        uint32_t batch = batch_steps(iteration, done);
        uint32_t round = (uint32_t)min(max(done, (uint64_t)batch), LONGEST_ROUND);
        uint32_t steps = (uint32_t)min((uint64_t)round, iteration.limit - done);
        enum batch_end end = batch == LONG_BATCH    ? run_long(iteration, steps)
                             : batch == SHORT_BATCH ? run<SHORT_BATCH>(iteration, steps)
                                                    : run<1>(iteration, steps);
        if (is_checkpoint(done))
            set_checkpoint(iteration, state);
        return end;
    }

    /* Looking up a step's folds takes longer than the step. With one phase it is done once.
     * Most fold only before they square, and knowing that shortens a step's chain by a sixth. */
    __device__ enum batch_end run_long(const struct iteration &iteration, uint32_t steps)
    {
        if constexpr (!formula::HAS_ONE_PHASE && !formula::HAS_HIGH_DEGREE) {
            const struct formula_program &program = iteration.formula;
            if (program.count == 1 && program.steps[0].code[1] == OP_ADD) {
                struct iteration known = {}; /* all constants, but for these two */
                known.is_julia = iteration.is_julia;
                known.formula.steps[0].code[0] = program.steps[0].code[0];
                return run<LONG_BATCH, true>(known, steps);
            }
            if (program.count == 1)
                return run<LONG_BATCH, true>(iteration, steps);
        }
        return run<LONG_BATCH>(iteration, steps);
    }

    /* Runs the whole batches that fit in `steps`, and stops before one that escapes. */
    template <uint32_t batch, bool has_one_phase = formula::HAS_ONE_PHASE>
    __device__ enum batch_end run(const struct iteration &iteration, uint32_t steps)
    {
        const real dc = !iteration.is_julia;
        formula f(iteration, has_one_phase ? 0 : done);
        direct_point<formula, real> before;
        bool escaped, returned;
        uint32_t left = steps / batch;
#pragma unroll 1
        do {
            before = state.at;
#pragma unroll(formula::HAS_HIGH_DEGREE               ? 1     \
               : formula::HAS_ONE_PHASE || batch == 1 ? batch \
               : has_one_phase                        ? 16    \
                                                      : 4)
            for (uint32_t i = 0; i < batch; i++) {
                direct_step<wants_derivative>(f, state.at, state.c, dc);
                if (!has_one_phase)
                    f.next();
            }
            escaped = is_outside(state.at.z, bailout_squared);
            returned = has_returned(state.at.z, state.checkpoint);
        } while ((--left != 0) & !escaped & !returned);
        done += (steps / batch - left - escaped) * batch;
        if (escaped)
            state.at = before;
        return escaped ? ESCAPED : returned ? RETURNED : GOES_ON;
    }

    __device__ struct escape replay(const struct iteration &iteration)
    {
        formula f(iteration, done);
        uint32_t taken = 0;
        do {
            direct_step<wants_derivative>(f, state.at, state.c, (real)!iteration.is_julia);
            f.next();
            taken++;
        } while (!is_outside(state.at.z, bailout_squared));
        return direct_escape(iteration, done + taken, state.at);
    }
};
