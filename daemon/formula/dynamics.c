#include "formula/dynamics.h"

#include "base/macros.h"
#include "formula/step.h"
#include "kernels/number/portable.h"

enum formula_kind formula_kind_of(const struct formula_program *formula)
{
    for (uint32_t phase = 0; phase < formula->count; phase++) {
        const struct formula_step *step = &formula->steps[phase];
        if (step->degree != 2 || op_action(step->code[0]) != OP_SQR)
            return FORMULA_GENERAL;
    }
    return formula_is_quadratic(formula) ? FORMULA_QUADRATIC : FORMULA_FOLDED_SQUARES;
}

uint32_t formula_max_degree(const struct formula_program *formula)
{
    uint32_t most = 2;
    for (uint32_t phase = 0; phase < formula->count; phase++)
        most = MAX(most, formula->steps[phase].degree);
    return most;
}

bool formula_has_folds(const struct formula_program *formula)
{
    return formula_traits_of(formula).fold_columns > 0;
}

struct smoothing formula_smoothing(const struct formula_program *formula)
{
    uint32_t phases = formula_phases(formula);
    double sums[FORMULA_MAX_STEPS + 1] = { 0 };
    for (uint32_t phase = 0; phase < phases; phase++)
        sums[phase + 1] = sums[phase] + portable_log2(formula_degree(formula, phase));
    struct smoothing smoothing = { .scale = phases / sums[phases] };
    for (uint32_t phase = 0; phase < phases; phase++) /* the norm adds 1 to log₂ log₂ |z| */
        smoothing.offsets[phase] = 1 + (sums[phase] + 1) * smoothing.scale - phase;
    return smoothing;
}
