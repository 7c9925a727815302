/* The engine for AVX2, which multiplies four pairs of 32 bits. With each digit split in halves, as
 * u = 2²⁶·h + l, Karatsuba's identity needs three such products where four would be plain:
 *
 *     u² = 2⁵²·h² + 2²⁶·((h + l)² − h² − l²) + l² */
#ifdef __x86_64__

#include <immintrin.h>

#define TARGET __attribute__((target("avx2,prfchw")))
#define LANES 4
#define SCRATCH_NUMBERS 3
#define BLOCK_SECONDS 3.6e-9

#include "reference/engine_vector.h"

#define HALF_BITS (DIGIT_BITS / 2)
#define HALF_MASK ((INT64_C(1) << HALF_BITS) - 1)

enum { HIGH, LOW, BOTH };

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

/* Each pair of digits i < j is multiplied once and doubled: a row takes one i, and the j of four
 * columns. The sums wrap around 2⁶⁴, but the middle term that is left of them does not. */
VECTOR_FN void square_number(lanes *columns, const lanes *u, int blocks, lanes *scratch, int stride)
{
    lanes *halves[] = { scratch, scratch + stride, scratch + 2 * (ptrdiff_t)stride };
#pragma GCC unroll 4
    for (int k = 0; k < blocks; k++) {
        lanes high = (lanes)((unsigned_lanes)u[k] >> HALF_BITS), low = u[k] & HALF_MASK;
        halves[HIGH][k] = high;
        halves[LOW][k] = low;
        halves[BOTH][k] = high + low;
    }
    lanes earlier_low = { 0 };
#pragma GCC unroll 4
    for (int k = 0; k < blocks; k++) {
        unsigned_lanes sums[3] = { 0 };
        ptrdiff_t i = 0, j = (ptrdiff_t)k * LANES;
        for (; i < j; i += 2, j -= 2) {
            UNROLLED
            for (int half = HIGH; half <= BOTH; half++) {
                const digit *digits = (const digit *)halves[half];
                sums[half] += times(each(digits[i]), LANES_AT(digits + j)) +
                              times(each(digits[i + 1]), LANES_AT(digits + j - 1));
            }
        }
        UNROLLED
        for (int half = HIGH; half <= BOTH; half++)
            sums[half] = 2 * sums[half] + diagonal_rows((const digit *)halves[half] + i);

        unsigned_lanes middle = sums[BOTH] - sums[HIGH] - sums[LOW];
        lanes low = (lanes)(sums[LOW] + ((middle & HALF_MASK) << HALF_BITS));
        columns[k] = (lanes)(sums[HIGH] + (middle >> HALF_BITS) +
                             (unsigned_lanes)previous_lanes(earlier_low, low));
        earlier_low = low;
    }
}

VECTOR_FN void square_columns(struct squaring job)
{
    UNROLLED
    for (int which = 0; which < job.count; which++)
        square_number(job.columns[which], job.numbers[which], job.blocks, job.scratch[which],
                      job.stride);
}

#include "reference/engine_vector_template.h"

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2");
}

const struct orbit_engine avx2_engine = VECTOR_ENGINE("avx2", has_avx2);

#endif
