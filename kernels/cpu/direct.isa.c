#include "kernels/fractal/direct.h"

#include <sys/param.h>

#include "kernels/cpu/flock.h"
#include "kernels/cpu/harvest.h"

#define BATCHES_A_TURN 16

KERNEL_FN void deposit_inside(const struct escape_args *args, uint32_t element, bool undecided)
{
    deposit(&args->scene, args->pixels, element, &(struct escape){ .undecided = undecided });
}

#define REAL float
#define FLAG int32_t
#define TYPED(name) name##_f32
#include "kernels/cpu/direct_template.h"

#define REAL double
#define FLAG int64_t
#define TYPED(name) name##_f64
#include "kernels/cpu/direct_template.h"

const struct method PER_ISA(cpu_direct_f32) = { start_f32, advance_f32 };
const struct method PER_ISA(cpu_direct_f64) = { start_f64, advance_f64 };
