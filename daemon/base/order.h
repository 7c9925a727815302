/* Ordering a few thousand numbers. qsort would cost a quarter of a frame. */
#pragma once

/* Into rising order. None may be negative. */
void sort_values(double *values, int count);

/* The value that sorting would put at `rank`. It is left there, with none greater before it and
 * none less after it. All must be finite. */
double select_value(double *values, int count, int rank);
