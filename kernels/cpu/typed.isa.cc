/* Typed formulas on the CPU: a batch's samples, one after another. */
#include "kernels/cpu/batch.h"

#if VECTOR_BYTES == 64 && defined WITH_AVX2 /* scalar code gains nothing from being built again */
KERNEL_API const struct batch_kernel *cpu_typed_kernel_avx2(void);

const struct batch_kernel *PER_ISA(cpu_typed_kernel)(void)
{
    return cpu_typed_kernel_avx2();
}
#else
#include "kernels/typed/sample.hh"

namespace
{

constexpr int ROUNDS_A_TURN = 32;

struct typed_batch : sample_batch {
    typed_sample samples[BATCH_SAMPLES];
    enum : uint8_t { WAITING, UNDER_WAY, ENDED } stages[BATCH_SAMPLES];
    uint32_t count; /* of samples in all */

    void start(const struct escape_args *)
    {
        memset(stages, WAITING, live);
        count = live;
    }

    bool advance(const struct escape_args *args)
    {
        for (int round = 0; round < ROUNDS_A_TURN && served < count; round++)
            served += stages[served] == ENDED || take_round(args, served);
        return served < count;
    }

  private:
    /* True if the sample has ended, or is kept at the limit. */
    bool take_round(const struct escape_args *args, uint32_t i)
    {
        const struct scene &scene = args->scene;
        /* A sample that cannot be kept needs no place of its own, which spares the cache. */
        typed_sample &sample = samples[scene.iteration.horizon ? i : 0];
        if (stages[i] == WAITING)
            typed_start(scene, sample, x[i], y[i]);
        stages[i] = UNDER_WAY;
        if (!typed_advance(scene, sample))
            return false;
        const struct typed_ending ending = typed_ending_of(scene, sample);
        if (args->marks.bytes)
            args->marks.bytes[id[i].mark] =
                mark_of(&args->marks, scene.iteration.limit, ending.escape.count,
                        awaits_decision(&scene, &ending.escape));
        if (id[i].element != NO_ELEMENT)
            typed_finish(scene, args->region, args->pixels, id[i].element, sample, ending);
        if (!(ending.escape.undecided && keeps_undecided(&scene.iteration)))
            stages[i] = ENDED, live--;
        return true;
    }
};

} // namespace

const struct batch_kernel *PER_ISA(cpu_typed_kernel)(void)
{
    return &batch_kernel_of<typed_batch>;
}
#endif
