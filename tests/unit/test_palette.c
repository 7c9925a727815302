/* A place in the palette indexes a table, so it must lie within it whatever the numbers. */
#include <float.h>

#include "base/macros.h"
#include "kernels/colour/light.h"
#include "unit.h"

static void every_place_is_within_the_palette(void **state)
{
    (void)state;
    static const float values[] = { NAN, INFINITY, -INFINITY, FLT_MAX, -1e-20f, 0, 0.5f, 1 };
    const size_t n = COUNT_OF(values);
    for (size_t i = 0; i < n * n * n * 2; i++) {
        struct look look = { .scale = pair_of(values[i % n]),
                             .offset = pair_of(values[i / n % n]),
                             .curve = i < n * n * n ? CURVE_ROOT : CURVE_LINEAR };
        struct raw_sample raw = { 1, values[i / n / n % n] };
        float place = tint_of(&look, (struct stencil){ &raw }, false).place;
        assert_true(place >= 0 && place < PALETTE_SIZE);
    }
}

static void a_count_keeps_47_bits(void **state)
{
    (void)state;
    for (uint64_t count = 1; count < UINT64_C(1) << 53; count = 3 * count + 1) {
        struct float_pair pair = pair_of_count(count);
        assert_true(fabs((double)pair.high + pair.low - (double)count) <=
                    floor((double)count * 0x1p-47));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(every_place_is_within_the_palette),
                                        cmocka_unit_test(a_count_keeps_47_bits) };
    return cmocka_run_group_tests_name("palette", tests, NULL, NULL);
}
