/* A place in the palette indexes a table, so it must lie within it whatever the numbers. */
#include <float.h>

#include "base/macros.h"
#include "kernels/colour/palette.h"
#include "unit.h"

static void every_place_is_within_the_palette(void **state)
{
    (void)state;
    static const double values[] = { NAN, INFINITY, -INFINITY, DBL_MAX, -1e-20, 0, 0.5, 1 };
    const size_t n = COUNT_OF(values);
    for (size_t i = 0; i < n * n * n * 2; i++) {
        struct colouring colouring = { .per_cycle = values[i % n],
                                       .offset = values[i / n % n],
                                       .curve = i < n * n * n ? CURVE_ROOT : CURVE_LINEAR };
        double place = palette_place(&colouring, 1, values[i / n / n % n]);
        assert_true(place >= 0 && place < PALETTE_SIZE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(every_place_is_within_the_palette) };
    return cmocka_run_group_tests_name("palette", tests, NULL, NULL);
}
