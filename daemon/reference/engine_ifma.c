/* The engine for AVX-512 IFMA, which adds the upper or the lower half of eight 52-bit products. */
#ifdef __x86_64__

#ifndef TARGET /* tests bring plain C in place of the instructions */
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512dq,avx512ifma")))
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#endif

#define LANES 8
#define SCRATCH_NUMBERS 0
#define BLOCK_SECONDS 4.2e-9

#include "reference/engine_vector.h"

VECTOR_FN lanes next_lanes(lanes a, lanes b)
{
    return (lanes)_mm512_alignr_epi64((__m512i)b, (__m512i)a, 1);
}

VECTOR_FN bool any_lane(lanes a)
{
    return _mm512_test_epi64_mask((__m512i)a, (__m512i)a);
}

struct halves {
    __m512i high, low;
};

VECTOR_FN void add_products(struct halves *sum, __mmask8 wanted, __m512i a, __m512i b)
{
    KEEP_IN_REGISTER(b); /* or it is loaded twice, each time across two cache lines */
    sum->high = _mm512_mask_madd52hi_epu64(sum->high, wanted, a, b);
    sum->low = _mm512_mask_madd52lo_epu64(sum->low, wanted, a, b);
}

/* u_i·u_j has its upper half in column i + j, and its lower half in the next. Each pair i < j is
 * multiplied once and doubled: a row takes one i, and the j of eight columns. */
VECTOR_FN void square_columns(lanes *columns, const lanes *u, int blocks, lanes *scratch,
                              int stride)
{
    (void)scratch, (void)stride;
    const digit *digits = (const digit *)u;
    __m512i earlier_low = { 0 };
#pragma GCC unroll 4
    for (int k = 0; k < blocks; k++) {
        /* Two sums of two halves keep the multiplier busy through its latency of four cycles. */
        struct halves sums[2] = { 0 };
        const digit *rising = digits, *falling = digits + (ptrdiff_t)k * LANES;
        for (; rising < falling; rising += LANES / 2, falling -= LANES / 2) {
            UNROLLED
            for (int row = 0; row < LANES / 2; row++)
                add_products(&sums[row % 2], 0xff, _mm512_set1_epi64(rising[row]),
                             (__m512i)LANES_AT(falling - row));
        }
        UNROLLED
        for (int row = 0; row < LANES / 2; row++) /* these cross the diagonal, at lane 2·row */
            add_products(&sums[row % 2], (__mmask8)(0xfe << 2 * row),
                         _mm512_set1_epi64(rising[row]), (__m512i)LANES_AT(falling - row));

        __m512i high = sums[0].high + sums[1].high, low = sums[0].low + sums[1].low;
        struct halves sum = { high + high, low + low };
        lanes spread = (lanes){ 0, 0, 1, 1, 2, 2, 3, 3 } + k % 2 * LANES / 2;
        __m512i diagonal = _mm512_permutexvar_epi64((__m512i)spread, (__m512i)u[k / 2]);
        add_products(&sum, 0x55, diagonal, diagonal);
        columns[k] = (lanes)(sum.high + _mm512_alignr_epi64(sum.low, earlier_low, LANES - 1));
        earlier_low = sum.low;
    }
}

#include "reference/engine_vector_template.h"

static bool has_ifma(void)
{
    return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512ifma");
}

const struct orbit_engine ifma_engine = VECTOR_ENGINE("ifma", has_ifma);

#endif
