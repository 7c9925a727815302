/* The engine for AVX2, which multiplies four pairs of 32 bits. With each digit split in halves, as
 * u = 2²⁶·h + l, Karatsuba's identity needs three such products where four would be plain:
 *
 *     u² = 2⁵²·h² + 2²⁶·((h + l)² − h² − l²) + l² */
#ifdef __x86_64__

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,prfchw")))
#define LANES 4
#define SCRATCH_NUMBERS 3
#define BLOCK_SECONDS 3e-9

#include "reference/engine_vector.h"

#define HALF_BITS (DIGIT_BITS / 2)
#define HALF_MASK ((INT64_C(1) << HALF_BITS) - 1)

VECTOR_FN lanes next_lanes(lanes a, lanes b)
{
    return (lanes)_mm256_permute4x64_epi64(_mm256_blend_epi32((__m256i)a, (__m256i)b, 0x03), 0x39);
}

/* The last lane of a, and then the lanes of b. */
VECTOR_FN lanes previous_lanes(lanes a, lanes b)
{
    return (lanes)_mm256_permute4x64_epi64(_mm256_blend_epi32((__m256i)b, (__m256i)a, 0xc0), 0x93);
}

VECTOR_FN bool any_lane(lanes a)
{
    return !_mm256_testz_si256((__m256i)a, (__m256i)a);
}

VECTOR_FN unsigned_lanes times(lanes a, lanes b)
{
    return (unsigned_lanes)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

VECTOR_FN lanes each(digit value)
{
    return (lanes)_mm256_set1_epi64x(value);
}

/* The last two rows of a block cross the diagonal. With a to d for the digits from `middle` on,
 * they give its columns a², 2ab, 2ac + b² and 2ad + 2bc. */
VECTOR_FN unsigned_lanes diagonal_rows(const digit *middle)
{
    lanes first = LANES_AT(middle), second = LANES_AT(middle - 1);
    return times(each(middle[0]), first + (first & (lanes){ 0, -1, -1, -1 })) +
           times(each(middle[1]),
                 (lanes)_mm256_sllv_epi64((__m256i)second, (__m256i)(lanes){ 64, 64, 0, 1 }));
}

/* Rows i and i + 1 of block k. */
VECTOR_FN unsigned_lanes two_rows(const digit *digits, ptrdiff_t k, ptrdiff_t i)
{
    return times(each(digits[i]), LANES_AT(digits + k * LANES - i)) +
           times(each(digits[i + 1]), LANES_AT(digits + k * LANES - i - 1));
}

struct block_pair {
    unsigned_lanes first, second;
};

/* Blocks k and k + 1 of a square. Each pair of digits i < j is multiplied once and doubled: a row
 * takes one i, and the j of four columns. Loads are what limits this, and the second block needs
 * none: it has the first's i, and the j that the first had four rows before. */
VECTOR_FN struct block_pair square_pair(const digit *digits, ptrdiff_t k)
{
    struct block_pair sums = { 0 };
    ptrdiff_t i = 0;
    if (k % 2) {
        sums = (struct block_pair){ two_rows(digits, k, 0), two_rows(digits, k + 1, 0) };
        i = 2;
    }
    lanes earlier[LANES];
    UNROLLED
    for (int row = 0; row < LANES; row++)
        earlier[row] = LANES_AT(digits + (k + 1) * LANES - i - row);
    const digit *rising = digits + i, *falling = digits + k * LANES - i;
#pragma GCC unroll 2
    for (; i < 2 * k; i += LANES, rising += LANES, falling -= LANES) {
        UNROLLED
        for (int row = 0; row < LANES; row++) {
            sums.second += times(each(rising[row]), earlier[row]);
            earlier[row] = LANES_AT(falling - row);
            sums.first += times(each(rising[row]), earlier[row]);
        }
    }
    sums.second += times(each(rising[0]), earlier[0]) + times(each(rising[1]), earlier[1]);
    return (struct block_pair){ 2 * sums.first + diagonal_rows(rising),
                                2 * sums.second + diagonal_rows(rising + 2) };
}

/* A block of the columns of u². The sums wrap around 2⁶⁴, but the middle term does not. */
VECTOR_FN lanes join(unsigned_lanes high, unsigned_lanes low, unsigned_lanes both,
                     lanes *earlier_low)
{
    unsigned_lanes middle = both - high - low;
    low += (middle & HALF_MASK) << HALF_BITS;
    high += (middle >> HALF_BITS) + (unsigned_lanes)previous_lanes(*earlier_low, (lanes)low);
    *earlier_low = (lanes)low;
    return (lanes)high;
}

VECTOR_FN void square_halves(lanes *columns, const digit *high, const digit *low, const digit *both,
                             int blocks)
{
    lanes earlier_low = { 0 };
    if (blocks % 2)
        columns[0] =
            join(diagonal_rows(high), diagonal_rows(low), diagonal_rows(both), &earlier_low);
#pragma GCC unroll 2
    for (int k = blocks % 2; k < blocks; k += 2) {
        struct block_pair h = square_pair(high, k), l = square_pair(low, k),
                          b = square_pair(both, k);
        columns[k] = join(h.first, l.first, b.first, &earlier_low);
        columns[k + 1] = join(h.second, l.second, b.second, &earlier_low);
    }
}

VECTOR_FN void square_columns(struct squaring job)
{
    ptrdiff_t low = job.stride, both = 2 * low;
    for (int which = 0; which < job.count; which++) {
        lanes *halves = job.scratch[which];
        for (int k = 0; k < job.blocks; k++) {
            lanes u = job.numbers[which][k], high = (lanes)((unsigned_lanes)u >> HALF_BITS);
            halves[k] = high;
            halves[low + k] = u & HALF_MASK;
            halves[both + k] = high + (u & HALF_MASK);
        }
    }
    for (int which = 0; which < job.count; which++) {
        lanes *halves = job.scratch[which];
        square_halves(job.columns[which], (digit *)halves, (digit *)(halves + low),
                      (digit *)(halves + both), job.blocks);
    }
}

#include "reference/engine_vector_template.h"

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2");
}

const struct orbit_engine avx2_engine = VECTOR_ENGINE("avx2", has_avx2);

#endif
