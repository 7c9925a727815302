/* Every escape kernel. CUDA, the CPU, the BLA builder and the harness that checks and times them
 * all are made from this list. */
#pragma once

#include "kernels/fractal/iteration.h"

#ifdef __cplusplus
#include "kernels/formula/general.hh"
#include "kernels/formula/quadratic.hh"
#include "kernels/number/f32.hh"
#include "kernels/number/f64.hh"
#include "kernels/perturb/mixed_series.hh"
#endif

/* The members of a struct variant, and the formula's type. */
#define EACH_VARIANT(X)                                    \
    VARIANTS_OF(X, FORMULA_QUADRATIC, quadratic)           \
    VARIANTS_OF(X, FORMULA_FOLDED_SQUARES, folded_squares) \
    VARIANTS_OF(X, FORMULA_GENERAL, general)               \
    PERTURBED_VARIANTS_OF(X, FORMULA_MIXED_QUADRATIC, mixed_quadratic)

/* One kernel serves both. It has no part in the templates here. */
#define EACH_TYPED_VARIANT(X)                                 \
    X(FORMULA_TYPED, METHOD_DIRECT, NUMBER_F64, typed_sample) \
    X(FORMULA_TYPED, METHOD_PERTURBATION, NUMBER_F64, typed_sample)

/* NOLINTBEGIN(bugprone-macro-parentheses): names of templates and types can have none */
#define VARIANTS_OF(X, kind, formula)                   \
    X(kind, METHOD_DIRECT, NUMBER_F32, formula<float>)  \
    X(kind, METHOD_DIRECT, NUMBER_F64, formula<double>) \
    PERTURBED_VARIANTS_OF(X, kind, formula)

#define PERTURBED_VARIANTS_OF(X, kind, formula)              \
    X(kind, METHOD_PERTURBATION, NUMBER_F32, formula<float>) \
    X(kind, METHOD_PERTURBATION, NUMBER_F64, formula<double>)

#ifdef __cplusplus
/* The address of entry<method, formula>::value for the variant's row. */
template <template <enum method, typename> class entry>
static auto find_variant(struct variant variant)
{
#define TRY_ROW(its_formula, its_method, its_number, type)                \
    if (variant.formula == its_formula && variant.method == its_method && \
        variant.number == its_number)                                     \
        return &entry<its_method, type>::value;
    EACH_VARIANT(TRY_ROW)
#undef TRY_ROW
    __builtin_trap();
}
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
