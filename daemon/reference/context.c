#include "reference/context.h"

const struct orbit_context *orbit_context_of(const struct task *task)
{
    static const struct orbit_context defaults;
    return task->orbits ? task->orbits : &defaults;
}
