/* Direct iteration of a batch on the CPU.
 *
 * All live samples have taken the same number of steps, and the last one fills the place of one
 * that ends, so vectors stay full however uneven the view. */
#include "kernels/fractal/direct.hh"

#include <sys/param.h>

#include "kernels/cpu/deposits.hh"
#include "kernels/cpu/lanes.hh"
#include "kernels/fractal/variants.h"

namespace
{

constexpr int BATCHES_OF_STEPS_A_TURN = 16;

/* This many vectors at once hide the latency of a step's two dependent multiplications. */
constexpr uint32_t VECTORS_A_GROUP = 4;

/* A list of samples, each a lane of a vector. */
template <typename formula> struct sample_list {
    using real = typename formula::real;
    using sample = direct_state<formula, real>;
    static constexpr uint32_t LANES = lanes<real>::COUNT, GROUP = VECTORS_A_GROUP * LANES;

    direct_state<formula, lanes<real>> vectors[BATCH_SAMPLES / LANES];

    KERNEL_METHOD sample get(uint32_t i) const
    {
        return get_lane<real, sample>(vectors[i / LANES], i % LANES);
    }

    KERNEL_METHOD void set(uint32_t i, const sample &state)
    {
        set_lane<real>(vectors[i / LANES], i % LANES, state);
    }

    /* Lanes past the end rest at 0, where arithmetic is never slow. */
    KERNEL_METHOD void pad(uint32_t count)
    {
        for (; count % GROUP; count++)
            set(count, {});
    }
};

template <typename formula> struct direct_batch : sample_batch {
    using real = typename formula::real;
    using vector = lanes<real>;
    using integers = typename vector::integers;
    using point = direct_point<formula, vector>;
    using list = sample_list<formula>;
    static constexpr uint32_t LANES = list::LANES, GROUP = list::GROUP;

    list samples;
    uint64_t done; /* steps */

    /* The samples that escaped in a batch of steps, as they were before it. */
    struct escaped_list : list {
        uint32_t element[BATCH_SAMPLES], count;
    };

    void start(const struct escape_args *args)
    {
        const struct iteration &iteration = args->scene.iteration;
        deposits ended(args);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < live; i++) {
            typename list::sample state;
            if (direct_start(iteration, state, x[i], y[i])) {
                samples.set(kept, state);
                element[kept++] = element[i];
            } else {
                ended.add_inside(element[i], false);
            }
        }
        samples.pad(live = kept);
        done = 0;
    }

    bool advance(const struct escape_args *args)
    {
        const struct iteration &iteration = args->scene.iteration;
        deposits ended(args);
        for (int i = 0; i < BATCHES_OF_STEPS_A_TURN && live && done < iteration.limit; i++) {
            uint32_t steps = batch_steps(iteration, done);
            if (iteration.wants_derivative)
                run<true>(iteration, steps, ended);
            else
                run<false>(iteration, steps, ended);
            done += steps;
            for (uint32_t first = 0; is_checkpoint(done) && first < live; first += LANES)
                set_checkpoint(iteration, samples.vectors[first / LANES]);
        }
        if (done < iteration.limit)
            return live;
        for (uint32_t i = 0; i < live; i++)
            ended.add_inside(element[i], true);
        live = keeps_undecided(&iteration) ? live : 0;
        return false;
    }

  private:
    template <bool wants_derivative>
    void run(const struct iteration &iteration, uint32_t steps, deposits &ended)
    {
        const vector bailout_squared((real)iteration.bailout_squared),
            dc((real)!iteration.is_julia);
        escaped_list escaped;
        escaped.count = 0;

        /* From the back, so that the sample that fills a gap has had its steps. */
        for (uint32_t first = roundup(live, GROUP); first > 0;) {
            first -= GROUP;
            auto *group = &samples.vectors[first / LANES];
            point at[VECTORS_A_GROUP];
            for (uint32_t v = 0; v < VECTORS_A_GROUP; v++)
                at[v] = group[v].at;
            formula f(iteration, done);
            for (uint32_t step = 0; step < steps; step++, f.next())
                for (uint32_t v = 0; v < VECTORS_A_GROUP; v++)
                    direct_step<wants_derivative>(f, at[v], group[v].c, dc);

            UNROLLED
            for (uint32_t after = VECTORS_A_GROUP; after > 0; after--) {
                uint32_t v = after - 1, its_first = first + v * LANES;
                integers outside = is_outside(at[v].z, bailout_squared);
                integers ends = outside | has_returned(at[v].z, group[v].checkpoint);
                group[v].at.z = select(outside, group[v].at.z, at[v].z);
                if (wants_derivative)
                    group[v].at.dz = select(outside, group[v].at.dz, at[v].dz);
                if (its_first < live && any(ends))
                    remove(its_first, ends, outside, escaped, ended);
            }
        }
        replay<wants_derivative>(iteration, steps, escaped, ended);
    }

    /* Takes out the samples of one vector that have ended. */
    void remove(uint32_t first, integers ends, integers outside, escaped_list &escaped,
                deposits &ended)
    {
        for (uint32_t lane = MIN(LANES, live - first); lane-- > 0;) {
            if (!ends[lane])
                continue;
            uint32_t gap = first + lane;
            if (outside[lane]) {
                escaped.set(escaped.count, samples.get(gap));
                escaped.element[escaped.count++] = element[gap];
            } else {
                ended.add_inside(element[gap], false);
            }
            if (gap != --live) {
                samples.set(gap, samples.get(live));
                element[gap] = element[live];
            }
        }
    }

    /* Takes each sample to the very step at which it escaped. */
    template <bool wants_derivative>
    void replay(const struct iteration &iteration, uint32_t steps, escaped_list &escaped,
                deposits &ended)
    {
        const vector bailout_squared((real)iteration.bailout_squared),
            dc((real)!iteration.is_julia);
        escaped.pad(escaped.count);
        for (uint32_t first = 0; first < escaped.count; first += GROUP) {
            auto *group = &escaped.vectors[first / LANES];
            point at[VECTORS_A_GROUP];
            integers taken[VECTORS_A_GROUP];
            formula f(iteration, done);
            for (uint32_t v = 0; v < VECTORS_A_GROUP; v++) { /* a Julia set's z₀ is not tested */
                direct_step<wants_derivative>(f, at[v] = group[v].at, group[v].c, dc);
                taken[v] = integers{} + 1;
            }
            for (uint32_t step = 1; step < steps; step++) {
                f.next();
                for (uint32_t v = 0; v < VECTORS_A_GROUP; v++) {
                    integers inside = !is_outside(at[v].z, bailout_squared);
                    point next = at[v];
                    direct_step<wants_derivative>(f, next, group[v].c, dc);
                    at[v].z = select(inside, next.z, at[v].z);
                    if (wants_derivative)
                        at[v].dz = select(inside, next.dz, at[v].dz);
                    taken[v] -= inside;
                }
            }
            for (uint32_t i = 0; i < MIN(GROUP, escaped.count - first); i++) {
                auto its = get_lane<real, direct_point<formula, real>>(at[i / LANES], i % LANES);
                ended.add(escaped.element[first + i],
                          direct_escape(iteration, done + taken[i / LANES][i % LANES], its));
            }
        }
    }
};

template <enum method method, typename formula> struct entry {
    static constexpr batch_kernel value = {};
};

template <typename formula> struct entry<METHOD_DIRECT, formula> {
    static constexpr batch_kernel value = batch_kernel_of<direct_batch<formula>>;
};

} // namespace

const struct batch_kernel *PER_ISA(cpu_direct_kernel)(struct variant variant)
{
    return find_variant<entry>(variant);
}
