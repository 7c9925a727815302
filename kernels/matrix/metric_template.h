/* The arithmetic of the metrics, included once for each type.
 *
 *   REAL         float or double
 *   TYPED(name)  that type's name for a function
 *   MATH(name)   the C library's function for that type */
#include "kernels/matrix/distance.h"
#include "kernels/matrix/elementary.h"

/* Exact where the result can be, so that ties between whole numbers stay ties. */
KERNEL_FN REAL TYPED(whole_power)(REAL x, int p)
{
    REAL x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (p & 1 ? x : 1) * (p & 2 ? x2 : 1) * (p & 4 ? x4 : 1) * (p & 8 ? x8 : 1);
}

/* Sums start at 0. Tiles are padded with x = y = 0, which must leave a sum as it is. */
KERNEL_FN REAL TYPED(fold_feature)(enum fold fold, REAL sum, REAL x, REAL y, double p)
{
    REAL difference = x - y, gap = MATH(fabs)(difference);
    switch (fold) {
    case FOLD_SQUARES:
        return MATH(fma)(difference, difference, sum);
    case FOLD_ABSOLUTES:
        return sum + gap;
    case FOLD_LARGEST:
        return ((gap > sum) | (gap != gap)) ? gap : sum;
    case FOLD_UNEQUAL:
        return sum + (x != y ? (REAL)1 : 0);
    case FOLD_PRODUCTS:
        return MATH(fma)(x, y, sum);
    case FOLD_RELATIVE_GAPS:
        return sum + gap / (gap == 0 ? 1 : MATH(fabs)(x) + MATH(fabs)(y));
    case FOLD_ABSOLUTE_SUMS:
        return sum + MATH(fabs)(x + y);
    case FOLD_WHOLE_POWERS:
        return sum + TYPED(whole_power)(gap, (int)p);
    case FOLD_POWERS:
        return sum + (REAL)power(gap, p);
    case FOLD_NORM:
        return (REAL)norm_of_two(sum, gap, p);
    }
    return sum;
}

/* Joins one stretch's sum to those before it, and returns the total, divided if need be. */
KERNEL_FN REAL TYPED(carry_sum)(const struct distance_args *args, size_t row, size_t column,
                                REAL sum)
{
    enum fold fold = args->formula.fold;
    double *total = &args->carry[row * args->columns + column];
    if (args->first_stretch || (fold == FOLD_LARGEST && (sum > *total || sum != sum)))
        *total = sum;
    else if (sizeof(REAL) == 8 && fold == FOLD_NORM) /* which is never in f32 */
        *total = norm_of_two(*total, sum, args->formula.p);
    else if (fold != FOLD_LARGEST)
        *total += sum;
    if (!args->divisors || !args->last_stretch)
        return (REAL)*total;
    double divisor = args->divisors[row * args->columns + column];
    if (args->formula.finish == FINISH_RATIO)
        return (REAL)(*total / divisor);
    /* For bits, |x − y| + |x + y| is 2 where either is set. */
    return *total == 0 ? 0 : (REAL)(2 * *total / (*total + divisor));
}

#ifdef __CUDACC__
#define EACH_SUM UNROLLED for (int i = 0; i < count; i++)
#else
#define EACH_SUM VECTORISED for (int i = 0; i < count; i++)
#endif

/* Turns sums into distances. `count` is a constant, so that the loops unroll or vectorise. */
KERNEL_FN void TYPED(finish_sums)(const struct metric_formula *formula, REAL *sums, int count)
{
    const double earth_diameter_km = 2 * 6371.0;
    switch (formula->finish) {
    case FINISH_AS_IS:
    case FINISH_RATIO:
    case FINISH_JACCARD:
        break;
    case FINISH_SQUARE_ROOT:
        EACH_SUM sums[i] = MATH(sqrt)(sums[i]);
        break;
    case FINISH_ROOT:
        EACH_SUM sums[i] = (REAL)power(sums[i], 1 / formula->p);
        break;
    case FINISH_FRACTION:
        EACH_SUM sums[i] /= (REAL)formula->features;
        break;
    case FINISH_COSINE:
        EACH_SUM sums[i] = (sums[i] > 4 ? 4 : sums[i]) / 2;
        break;
    case FINISH_ARC:
        EACH_SUM sums[i] = (REAL)(earth_diameter_km * angle_of_squared_sine(sums[i] / 4));
        break;
    }
    /* Processors disagree about the bits of a NaN. */
    EACH_SUM sums[i] = sums[i] == sums[i] ? sums[i] : (REAL)NAN;
}

#undef EACH_SUM
