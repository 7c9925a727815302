/* Sorting and selection, against qsort. */
#include <stdlib.h>
#include <string.h>

#include "base/order.h"
#include "unit.h"

#define MOST 600

static int compare(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Up to MOST values, of which from one to nearly all differ. Returns how many. */
static int draw_values(double *values, double *sorted, unsigned seed)
{
    int most = seed % 3 ? MOST : 8;
    int count = 1 + rand_r(&seed) % most, kinds = 1 << rand_r(&seed) % 20;
    for (int i = 0; i < count; i++)
        values[i] = sorted[i] = rand_r(&seed) % kinds / 3.0;
    qsort(sorted, count, sizeof *sorted, compare);
    return count;
}

static void sorting_agrees_with_qsort(void **state)
{
    (void)state;
    double values[MOST], sorted[MOST];
    for (unsigned seed = 0; seed < 500; seed++) {
        int count = draw_values(values, sorted, seed);
        sort_values(values, count);
        assert_memory_equal(values, sorted, count * sizeof *values);
    }
}

static void selection_splits_the_values_at_the_rank(void **state)
{
    (void)state;
    double values[MOST], sorted[MOST];
    for (unsigned seed = 0; seed < 2000; seed++) {
        int count = draw_values(values, sorted, seed), rank = (int)seed % count;
        assert_true(select_value(values, count, rank) == sorted[rank]);
        qsort(values, rank, sizeof *values, compare);
        qsort(values + rank + 1, count - rank - 1, sizeof *values, compare);
        assert_memory_equal(values, sorted, count * sizeof *values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_agrees_with_qsort),
        cmocka_unit_test(selection_splits_the_values_at_the_rank),
    };
    return cmocka_run_group_tests_name("order", tests, NULL, NULL);
}
