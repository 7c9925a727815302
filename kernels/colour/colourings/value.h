/* By a typed expression. It is evaluated in f64, in which a large count keeps its fraction. */
#pragma once

#include "kernels/colour/stencil.h"
#include "kernels/number/floatexp.h"
#ifdef __CUDACC__
#include "kernels/expression/evaluate.hh"
#endif

#define MOST_ROUNDS 0x1p44 /* beyond this, a float_pair has no fraction left */

enum { VALUE_COUNT, VALUE_SMOOTH, VALUE_DISTANCE, VALUE_Z, VALUE_TRAP, VALUE_VARIABLES };
#define VALUE_VARIABLE_NAMES "count", "smooth", "distance", "z", "trap"

/* 2^octaves, to the digits of an f32 but with the range of an f64. */
KERNEL_FN double wide_exp2(float octaves)
{
    octaves = clampf(octaves, -1100, 1000);
    return portable_exp2f(octaves - floorf(octaves)) * power_of_two((int32_t)floorf(octaves));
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
    double count = (double)(int64_t)raw->count;
    double size = has_converged(look, raw) ? raw->modulus : wide_exp2(portable_exp2f(raw->log_log));
    float x = look->is_typed ? cos_of_turns(fabsf(raw->turns)) : raw->x;
    float y = look->is_typed ? cos_of_turns(fabsf(raw->turns) - 0.25f) : raw->y;
    const double variables[VALUE_VARIABLES][2] = { { count },
                                                   { count + raw->fraction },
                                                   { raw_distance(raw) / look->rows },
                                                   { size * x, size * y },
                                                   { wide_exp2(raw->log_trap) } };
    double rounds = real_part_of(stencil.value, variables);
    struct measure measure = {
        pair_add(pair_of_double(fabs(rounds) < MOST_ROUNDS ? rounds : 0), look->shift), true
    };
    return measure;
}
