/* Perturbation of a batch on the CPU. BLA steps go one sample at a time. Plain runs, which are most
 * of the work, share vectors, and a lane whose sample ends takes the batch's next. */
#include "kernels/perturb/perturb.hh"

#include "kernels/cpu/deposits.hh"
#include "kernels/cpu/plain_lanes.hh"
#include "kernels/fractal/variants.h"

namespace
{

/* A turn's work, in plain batches of all the lanes. A round of floatexp steps costs about four. */
constexpr int WORK_A_TURN = 512, WORK_A_ROUND = 4;

/* This many vectors at once hide the latency of a step and of its load. */
constexpr uint32_t VECTORS = 3;

/* With this few runs, scalar code is quicker. */
constexpr uint32_t FEW_RUNS = 3;

template <typename formula> struct perturbation_batch : sample_batch {
    using real = typename formula::real;
    static constexpr uint32_t LANES = lanes<real>::COUNT;
    static constexpr uint32_t SLOTS = formula::HAS_ONE_PHASE ? VECTORS * LANES : 1;

    /* A sample that is under way, and its lane's run. */
    struct slot {
        enum { EMPTY, BETWEEN_ROUNDS, IN_LANE } stage;
        uint32_t sample;
        plain_run<formula> run;
    };

    perturb_state<formula> states[BATCH_SAMPLES];
    bool has_ended[BATCH_SAMPLES];
    uint32_t count; /* of samples in all */
    slot slots[SLOTS];
    plain_lanes<formula> vectors[VECTORS];

    void start(const struct escape_args *args)
    {
        for (uint32_t i = 0; i < live; i++) {
            perturb_start(args->scene, states[i], x[i], y[i]);
            has_ended[i] = false;
        }
        count = live;
        for (uint32_t i = 0; i < SLOTS; i++) {
            slots[i].stage = slot::EMPTY;
            vectors[i / LANES].put(i % LANES, {}, states[0].tables(args->scene));
        }
    }

    bool advance(const struct escape_args *args)
    {
        return args->scene.iteration.wants_derivative ? take_turn<true>(args)
                                                      : take_turn<false>(args);
    }

  private:
    template <bool wants_derivative> bool take_turn(const struct escape_args *args)
    {
        const struct scene &scene = args->scene;
        deposits ended(args);
        for (int work = WORK_A_TURN; work > 0;) {
            uint32_t runs = 0;
            for (uint32_t i = 0; i < SLOTS; i++)
                runs += fill<wants_derivative>(scene, i, ended, work);
            if (work <= 0 || runs == 0)
                return work <= 0;
            if (runs <= FEW_RUNS)
                work -= run_alone<wants_derivative>(scene);
            else if constexpr (formula::HAS_ONE_PHASE)
                work -= run_together<wants_derivative>(scene);
        }
        return true;
    }

    /* Works until the slot's lane has a run with steps left. False if samples or work ran out. */
    template <bool wants_derivative>
    KERNEL_METHOD bool fill(const struct scene &scene, uint32_t i, deposits &ended, int &work)
    {
        while (vectors[i / LANES].left[i % LANES] == 0) {
            if (work <= 0 || !(slots[i].stage != slot::EMPTY || take_sample(slots[i])))
                return false;
            move_on<wants_derivative>(scene, i, ended);
            work -= WORK_A_ROUND;
        }
        return true;
    }

    bool take_sample(slot &to)
    {
        while (served < count && has_ended[served])
            served++;
        if (served == count)
            return false;
        to.stage = slot::BETWEEN_ROUNDS;
        to.sample = served++;
        return true;
    }

    /* perturb_advance up to its plain run, or from there on. */
    template <bool wants_derivative>
    __attribute__((noinline)) void move_on(const struct scene &scene, uint32_t i, deposits &ended)
    {
        slot &its = slots[i];
        perturb_state<formula> &state = states[its.sample];
        auto c = addend_of(scene, state.offset);
        if (its.stage == slot::IN_LANE) {
            vectors[i / LANES].take(i % LANES, its.run);
            state.fate = plain_end<wants_derivative>(scene, state, its.run, c);
        } else if (begin_round<wants_derivative>(scene, state, c)) {
            its.run = plain_begin<wants_derivative>(scene, state, c);
            vectors[i / LANES].put(i % LANES, its.run, state.tables(scene));
            its.stage = slot::IN_LANE;
            return;
        }
        struct escape escape;
        its.stage = end_round(scene, state, &escape) ? slot::EMPTY : slot::BETWEEN_ROUNDS;
        if (its.stage != slot::EMPTY)
            return;
        ended.add(id[its.sample], escape);
        has_ended[its.sample] = !(escape.undecided && keeps_undecided(&scene.iteration));
        live -= has_ended[its.sample];
    }

    /* Lets scalar code change the run of each lane that has steps left. */
    template <typename action>
    KERNEL_METHOD void for_each_run(const struct scene &scene, action act)
    {
        for (uint32_t i = 0; i < SLOTS; i++) {
            if (vectors[i / LANES].left[i % LANES] == 0)
                continue;
            const perturb_state<formula> &state = states[slots[i].sample];
            vectors[i / LANES].take(i % LANES, slots[i].run);
            act(state, slots[i].run);
            vectors[i / LANES].put(i % LANES, slots[i].run, state.tables(scene));
        }
    }

    /* Both return their work. */
    template <bool wants_derivative> int run_alone(const struct scene &scene)
    {
        int work = 0;
        for_each_run(scene, [&](const perturb_state<formula> &state, plain_run<formula> &run) {
            uint32_t before = run.steps - run.left;
            plain_iterate<wants_derivative>(scene, state, run);
            work += 1 + (run.steps - before) / (PLAIN_BATCH * PLAIN_BATCH);
        });
        return work;
    }

    /* Until a batch in which some lane stops. */
    template <bool wants_derivative> int run_together(const struct scene &scene)
    {
        using integers = typename lanes<real>::integers;
        const formula f(scene.iteration, 0);
        const lanes<real> brink(brink_norm<real>(scene.iteration));
        int work = 0;
        for (integers stopped = {}; !bits_of(stopped); work++) {
            integers moved[VECTORS];
            for (uint32_t v = 0; v < VECTORS; v++)
                moved[v] = vectors[v].left != 0;
            for (uint32_t step = 0; step < PLAIN_BATCH; step++)
                for (auto &vector : vectors)
                    vector.template step<wants_derivative>(f, brink);
            if (number<real>::HAS_SHORT_RANGE && (wants_derivative || has_small_run()))
                for_each_run(scene, [&](const perturb_state<formula> &, plain_run<formula> &run) {
                    keep_in_range<wants_derivative>(scene, run);
                });
            for (uint32_t v = 0; v < VECTORS; v++)
                stopped |= moved[v] & (vectors[v].left == 0);
        }
        return work;
    }

    KERNEL_METHOD bool has_small_run() const
    {
        typename lanes<real>::integers small = {};
        for (auto &vector : vectors)
            small |= (vector.left != 0) & (magnitude_key(vector.at.z) <
                                           key_of_power<real>(number<real>::PLAIN_EXPONENT));
        return bits_of(small);
    }
};

template <enum method method, typename formula> struct entry {
    static constexpr batch_kernel value = {};
};

template <typename formula> struct entry<METHOD_PERTURBATION, formula> {
    static constexpr batch_kernel value = batch_kernel_of<perturbation_batch<formula>>;
};

} // namespace

const struct batch_kernel *PER_ISA(cpu_perturbation_kernel)(struct variant variant)
{
    return find_variant<entry>(variant);
}
