/* Every colouring. */
#pragma once

/* Each has its value of `coloring`, its function in this folder, what it reads, and what cycle=auto
 * stands for: 0 if it is fitted to the view's counts, and else in the colouring's own unit. */
#define EACH_COLORING(X)                                                                  \
    X(COLORING_SMOOTH, "smooth", count_measure, READS_NO_MORE, 0)                         \
    X(COLORING_BANDS, "bands", count_measure, READS_NO_MORE, 0)                           \
    X(COLORING_DISTANCE, "distance", distance_measure, READS_DISTANCE, 16)                \
    X(COLORING_HISTOGRAM, "histogram", histogram_measure, READS_NO_MORE, 100)             \
    X(COLORING_STRIPES, "stripes", stripes_measure, READS_DISTANCE, 0)                    \
    X(COLORING_GRADIENT, "gradient", gradient_measure, READS_GRADIENT, 256)               \
    X(COLORING_GRADIENT_SMOOTH, "gradient,smooth", gradient_measure, READS_GRADIENT, 256) \
    X(COLORING_TRAP, "trap", trap_measure, READS_NO_MORE, 12)                             \
    X(COLORING_ROOT, "root", root_measure, READS_DISTANCE, 1)

#define COLORING_CONSTANT(coloring, name, measure, reads, cycle) coloring,
enum coloring { EACH_COLORING(COLORING_CONSTANT) };
