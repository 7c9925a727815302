#include "kernels/cpu/host_orbit.h"

#include "kernels/fractal/variants.h"
#include "kernels/perturb/perturb.hh"

namespace
{

struct host_moves {
    void (*start)(struct host_orbit *, double x, double y);
    bool (*step)(struct host_orbit *);
    bool (*run)(struct host_orbit *);
};

template <typename formula> struct moves {
    struct state : perturb_state<formula> {
        uint32_t steps;
    };
    static_assert(sizeof(state) <= sizeof(host_orbit::state));

    static bool publish(struct host_orbit *orbit, const state &its)
    {
        memcpy(orbit->state, &its, sizeof its);
        orbit->count = its.count;
        orbit->has_escaped = its.fate == FATE_ESCAPED;
        orbit->is_inside = its.fate == FATE_INSIDE;
        orbit->z = floatexp_normal(perturb_position(*orbit->scene, its));
        orbit->by_x = floatexp_normal(floatexp_multiply(its.dz, floatexp_of(1, 0, 0)));
        orbit->by_y = floatexp_normal(floatexp_multiply(its.dz, floatexp_of(0, 1, 0)));
        return goes_on(*orbit->scene, its);
    }

    static state state_of(const struct host_orbit *orbit)
    {
        state its;
        memcpy(&its, orbit->state, sizeof its);
        return its;
    }

    static void start(struct host_orbit *orbit, double x, double y)
    {
        state its = {};
        perturb_start(*orbit->scene, its, x, y);
        publish(orbit, its);
    }

    static bool step(struct host_orbit *orbit)
    {
        const struct scene &scene = *orbit->scene;
        state its = state_of(orbit);
        its.fate = extended_step<true>(scene, its, addend_of(scene, its.offset));
        if (++its.steps % PLAIN_RUN == 0)
            schedule_checkpoint(scene, its);
        return publish(orbit, its);
    }

    static bool run(struct host_orbit *orbit)
    {
        state its = state_of(orbit);
        struct escape escape;
        perturb_advance<true>(*orbit->scene, its, &escape);
        return publish(orbit, its);
    }

    static constexpr host_moves value = { start, step, run };
};

template <enum method, typename formula> using entry = moves<typename formula::template in<double>>;

const host_moves *moves_of(const struct host_orbit *orbit)
{
    return find_variant<entry>(scene_variant(orbit->scene));
}

} // namespace

void host_orbit_start(struct host_orbit *orbit, const struct scene *scene, double x, double y)
{
    orbit->scene = scene;
    moves_of(orbit)->start(orbit, x, y);
}

bool host_orbit_step(struct host_orbit *orbit)
{
    return moves_of(orbit)->step(orbit);
}

bool host_orbit_run(struct host_orbit *orbit)
{
    return moves_of(orbit)->run(orbit);
}
