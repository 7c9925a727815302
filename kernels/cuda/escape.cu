/* The kernels of variants.h. */
#include "kernels/cuda/direct.cuh"
#include "kernels/cuda/slices.cuh"
#include "kernels/fractal/variants.h"
#include "kernels/perturb/perturb.hh"

template <typename formula, bool wants_derivative> struct perturbed_orbit {
    /* More warps are worth spilling a few registers, but not a 2×2 Jacobian or a circuit's terms.
     */
    static constexpr bool IS_MIXED =
        std::is_same_v<formula, mixed_quadratic<typename formula::real>>;
    static constexpr int RESIDENT_BLOCKS = IS_MIXED ? (wants_derivative ? 4 : 6)
                                           : wants_derivative && !formula::HAS_ONE_PHASE ? 6
                                                                                         : 8;
    perturb_state<formula> state;

    __device__ bool start(const struct scene &scene, double x, double y, struct escape *)
    {
        perturb_start(scene, state, x, y);
        return false;
    }

    __device__ bool advance(const struct scene &scene, struct escape *escape)
    {
        return perturb_advance<wants_derivative>(scene, state, escape);
    }
};

/* A function and not a table: nvcc 12.0 and 12.1 leave out a kernel that only a constant names. */
template <enum method method, typename formula> struct launchers {
    template <bool wants_derivative>
    using orbit =
        std::conditional_t<method == METHOD_DIRECT, direct_orbit<formula, wants_derivative>,
                           perturbed_orbit<formula, wants_derivative>>;

    static launcher value(bool wants_derivative)
    {
        return wants_derivative
                   ? launcher{ launch<orbit<true>, true>, sizeof(sample<orbit<true>>) }
                   : launcher{ launch<orbit<false>, false>, sizeof(sample<orbit<false>>) };
    }
};

static launcher launcher_of(const struct scene &scene)
{
    if (scene.iteration.variant.formula == FORMULA_TYPED)
        return typed_launcher();
    return find_variant<launchers>(scene_variant(&scene))(scene.iteration.wants_derivative);
}

size_t cuda_escape_scratch_bytes(void *queue, const struct escape_args *args)
{
    return sizeof(struct counters) + 2 * list_capacity((struct cuda_queue *)queue, args) *
                                         launcher_of(args->scene).sample_bytes;
}

int cuda_escape(void *queue, const struct escape_args *args)
{
    return launcher_of(args->scene).launch((struct cuda_queue *)queue, args);
}
