#include "base/order.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Radix sort, a byte at a time: doubles from 0 up are in the order of their bits. */
void sort_values(double *values, int count)
{
    uint64_t keys[2][count];
    memcpy(keys[0], values, sizeof keys[0]);
    for (int byte = 0; byte < 8; byte++) {
        const uint64_t *from = keys[byte % 2];
        int starts[257] = { 0 };
        for (int i = 0; i < count; i++)
            starts[(from[i] >> 8 * byte & 0xff) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            starts[digit + 1] += starts[digit];
        for (int i = 0; i < count; i++)
            keys[1 - byte % 2][starts[from[i] >> 8 * byte & 0xff]++] = from[i];
    }
    memcpy(values, keys[0], sizeof keys[0]);
}

/* Moves the values below `bound` to the front, and counts them. This is Lomuto's partition, but it
 * swaps every value, since a mispredicted branch costs more. */
static int partition(double *values, int count, double bound)
{
    int below = 0;
    for (int i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

static double median_of_three(double a, double b, double c)
{
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

/* Quickselect (Hoare, 1961). */
double select_value(double *values, int count, int rank)
{
    while (count > 1) {
        double pivot = median_of_three(values[count / 7], values[count / 2], values[count * 7 / 9]);
        int below = partition(values, count, pivot);
        if (below == 0) { /* it is the least, and many may equal it */
            below = partition(values, count, nextafter(pivot, INFINITY));
            if (rank < below)
                break;
        }
        if (rank < below)
            count = below;
        else
            values += below, count -= below, rank -= below;
    }
    return values[rank];
}
