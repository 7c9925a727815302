/* Distances between the rows of two matrices, from direct differences. Every device folds a pair's
 * features in the same order with the same operations, so all give the same bits. */
#pragma once

#include "kernels/compat.h"

/* Features are summed in stretches of this many, and the stretches in f64. That keeps launches
 * short, and f32 sums accurate, however wide the rows are. */
#define DISTANCE_STRETCH 1024

/* How one feature joins a pair's sum. metric_template.h has the arithmetic. */
#define EACH_FOLD(X)      \
    X(FOLD_SQUARES)       \
    X(FOLD_ABSOLUTES)     \
    X(FOLD_LARGEST)       \
    X(FOLD_UNEQUAL)       \
    X(FOLD_PRODUCTS)      \
    X(FOLD_RELATIVE_GAPS) \
    X(FOLD_ABSOLUTE_SUMS) \
    X(FOLD_WHOLE_POWERS)  \
    X(FOLD_POWERS)        \
    X(FOLD_NORM)

#define FOLD_ENUMERATOR(fold) fold,
enum fold { EACH_FOLD(FOLD_ENUMERATOR) };

#define LARGEST_WHOLE_POWER 15

/* How the sum becomes a distance. */
enum finish {
    FINISH_AS_IS,
    FINISH_SQUARE_ROOT,
    FINISH_ROOT,     /* the p-th */
    FINISH_FRACTION, /* of all the features */
    FINISH_COSINE,   /* from the squared chord between unit vectors */
    FINISH_ARC,      /* likewise, in kilometres on the Earth */

    /* These take a second sum, of FOLD_ABSOLUTE_SUMS, as `divisors`. */
    FINISH_RATIO,
    FINISH_JACCARD,
};

struct metric_formula {
    enum fold fold;
    enum finish finish;
    double p;
    uint64_t features; /* in all stretches */
    bool f64;          /* the inputs and the arithmetic */
    bool f64_result;
};

/* Then the nearest is the largest. */
KERNEL_FN bool formula_is_similarity(const struct metric_formula *formula)
{
    return formula->fold == FOLD_PRODUCTS;
}

KERNEL_FN bool formula_has_divisors(const struct metric_formula *formula)
{
    return formula->finish == FINISH_RATIO || formula->finish == FINISH_JACCARD;
}

struct distance_args {
    struct metric_formula formula;
    const void *a, *b;
    size_t a_pitch, b_pitch; /* in elements */
    uint32_t rows, columns;  /* of the result: the rows of a, and of b */
    uint32_t features;       /* in this stretch */

    /* Rows by columns of sums so far, or NULL if there is only one stretch. */
    double *carry;
    bool first_stretch, last_stretch;
    const double *divisors; /* the carry of an earlier launch, or NULL; needs a `carry` */

    void *result;
    int64_t left, pitch; /* the launch fills some columns of a result that is `pitch` wide */
    bool condensed;      /* row r of that result lacks its first r columns */
};

/* Where column 0 of this row is, or would be: a condensed row is one shorter than the last. */
KERNEL_FN int64_t distance_row_start(const struct distance_args *args, int64_t row)
{
    return args->left + row * args->pitch - (args->condensed ? row * (row + 1) / 2 : 0);
}

/* Columns before this are left out. */
KERNEL_FN int64_t distance_first_column(const struct distance_args *args, int64_t row)
{
    return args->condensed ? row - args->left : 0;
}
