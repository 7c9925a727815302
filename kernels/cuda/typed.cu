/* The kernel of typed formulas. */
#include "kernels/cuda/slices.cuh"
#include "kernels/typed/sample.hh"

struct typed_orbit {
    static constexpr int RESIDENT_BLOCKS = 4;
    typed_sample sample;
    struct typed_ending ending;

    __device__ bool start(const struct scene &scene, double x, double y, struct escape *)
    {
        typed_start(scene, sample, x, y);
        return false;
    }

    __device__ bool advance(const struct scene &scene, struct escape *escape)
    {
        if (!typed_advance(scene, sample))
            return false;
        ending = typed_ending_of(scene, sample);
        *escape = ending.escape;
        return true;
    }

    __device__ void deposit(const struct scene &scene, const struct region &region, void *pixels,
                            uint32_t element) const
    {
        typed_finish(scene, region, pixels, element, sample, ending);
    }
};

template <> constexpr bool DEPOSITS_ITSELF<typed_orbit> = true;

launcher typed_launcher()
{
    return { launch<typed_orbit, true>, sizeof(sample<typed_orbit>) };
}
