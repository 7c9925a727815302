/* By a typed expression. It is evaluated in f64, in which a large count keeps its fraction. */
#pragma once

#include "kernels/colour/stencil.h"
#include "kernels/number/floatexp.h"
#ifdef __CUDACC__
#include "kernels/expression/evaluate.hh"
#endif

#define MOST_ROUNDS 0x1p44 /* beyond this, a float_pair has no fraction left */

enum { VALUE_COUNT, VALUE_SMOOTH, VALUE_DISTANCE, VALUE_Z, VALUE_VARIABLES };
#define VALUE_VARIABLE_NAMES "count", "smooth", "distance", "z"

/* |z|, from its double logarithm. */
KERNEL_FN double last_modulus(const struct raw_sample *raw)
{
    float octaves = clampf(portable_exp2f(raw->log_log), 0, 1000), whole = floorf(octaves);
    return portable_exp2f(octaves - whole) * power_of_two((int32_t)whole);
}

KERNEL_FN double real_part_of(const struct expression *expression,
                              const double variables[VALUE_VARIABLES][2])
{
#ifdef __CUDACC__
    complex<double> each[VALUE_VARIABLES];
    for (int i = 0; i < VALUE_VARIABLES; i++)
        each[i] = { variables[i][0], variables[i][1] };
    return expression_value(*expression, each).x;
#else
    double result[2];
    expression_value_f64(expression, variables[0], result);
    return result[0];
#endif
}

/* What is not finite is the palette's start. */
KERNEL_FN struct measure value_measure(const struct look *look, struct stencil stencil)
{
    const struct raw_sample *raw = stencil.raw;
    double count = (double)(int64_t)raw->count, size = raw->has_converged ? 1 : last_modulus(raw);
    const double variables[VALUE_VARIABLES][2] = { { count },
                                                   { count + raw->fraction },
                                                   { raw_distance(raw) / look->rows },
                                                   { size * raw->x, size * raw->y } };
    double rounds = real_part_of(stencil.value, variables);
    struct measure measure = {
        pair_add(pair_of_double(fabs(rounds) < MOST_ROUNDS ? rounds : 0), look->shift), true
    };
    return measure;
}
