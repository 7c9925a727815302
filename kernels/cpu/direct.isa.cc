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
        struct sample_id id[BATCH_SAMPLES];
        uint32_t count;

        KERNEL_METHOD void add(const typename list::sample &state, struct sample_id its_id)
        {
            id[count] = its_id;
            this->set(count++, state);
        }
    };

    void start(const struct escape_args *args)
    {
        const struct iteration iteration = args->scene.iteration; /* a copy stays in registers */
        deposits ended(args);
        uint32_t kept = 0;
        for (uint32_t i = 0, count = live; i < count; i++) {
            complex<real> place = { (real)x[i], (real)y[i] };
            if (is_known_inside<formula>(iteration, place)) {
                ended.add_inside(id[i]);
            } else {
                set_lane<real>(samples.vectors[kept / LANES].c, kept % LANES, place);
                id[kept++] = id[i];
            }
        }
        for (auto *state = samples.vectors; state < samples.vectors + howmany(kept, LANES); state++)
            direct_start(iteration, *state, state->c);
        samples.pad(live = kept);
        done = 0;
    }

    bool advance(const struct escape_args *args)
    {
        const struct iteration &iteration = args->scene.iteration;
        if (done == iteration.limit) /* it is kept, and each time slice asks again */
            return false;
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
        for (uint32_t i = live; i-- > 0;) {
            struct escape escape = direct_at_limit<true>(iteration, samples.get(i));
            ended.add(id[i], escape);
            remove(i, !escape.undecided);
        }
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
            UNROLLED
            for (uint32_t v = 0; v < VECTORS_A_GROUP; v++)
                at[v] = group[v].at;
            formula f(iteration, done);
            for (uint32_t step = 0; step < steps; step++, f.next()) {
                UNROLLED
                for (uint32_t v = 0; v < VECTORS_A_GROUP; v++)
                    direct_step<wants_derivative>(f, at[v], group[v].c, dc);
            }

            /* A bit for each lane. Those that are outside stay as they were before the steps. */
            uint64_t outside = 0, returned = 0;
            UNROLLED
            for (uint32_t v = 0; v < VECTORS_A_GROUP; v++) {
                integers mask = is_outside(at[v].z, bailout_squared);
                outside |= bits_of(mask) << v * LANES;
                returned |= bits_of(has_returned(at[v].z, group[v].checkpoint)) << v * LANES;
                group[v].at.z = select(mask, group[v].at.z, at[v].z);
                if (wants_derivative)
                    group[v].at.dz = select(mask, group[v].at.dz, at[v].dz);
            }
            outside &= first_lanes(live - first);
            returned &= first_lanes(live - first) & ~outside;

            /* A few are first gathered into full groups. */
            if (__builtin_popcountll(outside) > (int)GROUP / 4)
                replay<wants_derivative>(iteration, group, id + first, outside, ended);
            else
                for (uint64_t left = outside; left; left &= left - 1)
                    escaped.add(samples.get(first + lowest(left)), id[first + lowest(left)]);
            for (uint64_t left = returned; left; left &= left - 1)
                ended.add_inside(id[first + lowest(left)]);
            remove(first, outside | returned);
        }
        escaped.pad(escaped.count);
        for (uint32_t first = 0; first < escaped.count; first += GROUP)
            replay<wants_derivative>(iteration, &escaped.vectors[first / LANES], escaped.id + first,
                                     first_lanes(escaped.count - first), ended);
    }

    KERNEL_METHOD static uint64_t first_lanes(uint32_t count)
    {
        return ~uint64_t(0) >> (64 - MIN(count, GROUP));
    }

    KERNEL_METHOD static uint32_t lowest(uint64_t bits)
    {
        return __builtin_ctzll(bits);
    }

    /* Takes these lanes of a group out of the list. */
    KERNEL_METHOD void remove(uint32_t first, uint64_t ends)
    {
        for (uint32_t lane; ends; ends ^= uint64_t(1) << lane) {
            lane = 63 - __builtin_clzll(ends);
            if (first + lane != --live) {
                samples.set(first + lane, samples.get(live));
                id[first + lane] = id[live];
            }
        }
    }

    /* Takes these lanes of a group to the very step at which each escaped. */
    template <bool wants_derivative>
    void replay(const struct iteration &iteration, const direct_state<formula, vector> *group,
                const struct sample_id *ids, uint64_t wanted, deposits &ended)
    {
        const vector bailout_squared((real)iteration.bailout_squared),
            dc((real)!iteration.is_julia);
        point at[VECTORS_A_GROUP];
        integers taken[VECTORS_A_GROUP];
        formula f(iteration, done);
        UNROLLED
        for (uint32_t v = 0; v < VECTORS_A_GROUP; v++) { /* a Julia set's z₀ is not tested */
            direct_step<wants_derivative>(f, at[v] = group[v].at, group[v].c, dc);
            taken[v] = integers{} + 1;
        }
        for (uint64_t left = wanted; left;) {
            f.next();
            uint64_t inside = 0;
            UNROLLED
            for (uint32_t v = 0; v < VECTORS_A_GROUP; v++) {
                integers mask = !is_outside(at[v].z, bailout_squared);
                point next = at[v];
                direct_step<wants_derivative>(f, next, group[v].c, dc);
                at[v].z = select(mask, next.z, at[v].z);
                if (wants_derivative)
                    at[v].dz = select(mask, next.dz, at[v].dz);
                taken[v] -= mask;
                inside |= bits_of(mask) << v * LANES;
            }
            left &= inside;
        }
        for (; wanted; wanted &= wanted - 1) {
            uint32_t v = lowest(wanted) / LANES, lane = lowest(wanted) % LANES;
            auto its = get_lane<real, direct_point<formula, real>>(at[v], lane);
            ended.add(ids[lowest(wanted)], direct_escape(iteration, done + taken[v][lane], its));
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
