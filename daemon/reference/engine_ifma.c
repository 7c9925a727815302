/* The engine for AVX-512 IFMA, which adds the upper or the lower half of eight 52-bit products. */
#ifdef __x86_64__

#ifndef TARGET /* tests bring plain C in place of the instructions */
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512dq,avx512ifma,prfchw")))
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
    sum->high = _mm512_mask_madd52hi_epu64(sum->high, wanted, a, b);
    sum->low = _mm512_mask_madd52lo_epu64(sum->low, wanted, a, b);
}

/* The digits from `first` on. A load across two recent stores would wait until they reach the
 * cache, which a short step cannot hide. So when loops are unrolled, two whole blocks are shifted.
 */
VECTOR_FN __m512i digits_from(const lanes *u, int first, bool unrolled)
{
    if (!unrolled) {
        __m512i digits = (__m512i)LANES_AT((const digit *)u + first);
        KEEP_IN_REGISTER(digits); /* or it is loaded twice, each time across two cache lines */
        return digits;
    }
    const __m512i *pair = (const __m512i *)u + (first + LANES) / LANES - 1;
    switch ((first + LANES) % LANES) {
    case 1:
        return _mm512_alignr_epi64(pair[1], pair[0], 1);
    case 2:
        return _mm512_alignr_epi64(pair[1], pair[0], 2);
    case 3:
        return _mm512_alignr_epi64(pair[1], pair[0], 3);
    case 4:
        return _mm512_alignr_epi64(pair[1], pair[0], 4);
    case 5:
        return _mm512_alignr_epi64(pair[1], pair[0], 5);
    case 6:
        return _mm512_alignr_epi64(pair[1], pair[0], 6);
    case 7:
        return _mm512_alignr_epi64(pair[1], pair[0], 7);
    default:
        return pair[0];
    }
}

/* Four rows of block k, from row i on. Those that cross the diagonal do so at lane 2·row. A product
 * takes four cycles, so a square alone spreads its rows over three sums to keep the multiplier
 * busy. */
VECTOR_FN void add_rows(struct halves sums[3], struct squaring job, int k, int i, bool crosses)
{
    UNROLLED
    for (int row = 0; row < LANES / 2; row++) {
        UNROLLED
        for (int which = 0; which < job.count; which++)
            add_products(&sums[job.count == 1 ? row % 3 : which],
                         crosses ? (__mmask8)(0xfe << 2 * row) : 0xff,
                         _mm512_set1_epi64(((const digit *)job.numbers[which])[i + row]),
                         digits_from(job.numbers[which], k * LANES - i - row, job.unrolled));
    }
}

/* u_i·u_j has its upper half in column i + j, and its lower half in the next. Each pair i < j is
 * multiplied once and doubled: a row takes one i, and the j of eight columns. */
VECTOR_FN void square_block(struct squaring job, int k, lanes earlier_low[3])
{
    struct halves sums[3] = { 0 };
    if (job.unrolled) {
        UNROLLED
        for (int i = 0; i < k * LANES / 2; i += LANES / 2)
            add_rows(sums, job, k, i, false);
    } else {
        for (int i = 0; i < k * LANES / 2; i += LANES / 2)
            add_rows(sums, job, k, i, false);
    }
    add_rows(sums, job, k, k * LANES / 2, true);
    if (job.count == 1)
        sums[0] = (struct halves){ sums[0].high + sums[1].high + sums[2].high,
                                   sums[0].low + sums[1].low + sums[2].low };
    lanes spread = (lanes){ 0, 0, 1, 1, 2, 2, 3, 3 } + k % 2 * LANES / 2;
    UNROLLED
    for (int which = 0; which < job.count; which++) {
        struct halves sum = { sums[which].high + sums[which].high,
                              sums[which].low + sums[which].low };
        __m512i diagonal =
            _mm512_permutexvar_epi64((__m512i)spread, (__m512i)job.numbers[which][k / 2]);
        add_products(&sum, 0x55, diagonal, diagonal);
        job.columns[which][k] =
            (lanes)(sum.high +
                    _mm512_alignr_epi64(sum.low, (__m512i)earlier_low[which], LANES - 1));
        earlier_low[which] = (lanes)sum.low;
    }
}

VECTOR_FN void square_columns(struct squaring job)
{
    lanes earlier_low[3] = { 0 };
    if (job.unrolled) {
        UNROLLED
        for (int k = 0; k < job.blocks; k++) {
            __asm__("" ::: "memory"); /* shifting again is quicker than spilling what was shifted */
            square_block(job, k, earlier_low);
        }
    } else {
        for (int k = 0; k < job.blocks; k++)
            square_block(job, k, earlier_low);
    }
}

#include "reference/engine_vector_template.h"

static bool has_ifma(void)
{
    return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512ifma");
}

const struct orbit_engine ifma_engine = VECTOR_ENGINE("ifma", has_ifma);

#endif
