/* The IFMA engine with plain C in place of its instructions, so that any processor tests its logic.
 */
#include <stdint.h>

#include "reference/engine.h"

#ifdef __x86_64__

#define TARGET
#define KEEP_IN_REGISTER(vector)
#define ifma_engine ifma_standin_engine
#define EACH_LANE(value)              \
    __m512i result;                   \
    for (int i = 0; i < 8; i++)       \
        result[i] = (int64_t)(value); \
    return result

// NOLINTBEGIN(bugprone-reserved-identifier)
typedef uint64_t __m512i __attribute__((vector_size(64)));
typedef uint8_t __mmask8;

static __m512i _mm512_set1_epi64(int64_t a)
{
    EACH_LANE(a);
}

static __m512i _mm512_alignr_epi64(__m512i a, __m512i b, int count)
{
    EACH_LANE(i + count < 8 ? b[i + count] : a[i + count - 8]);
}

static __m512i _mm512_permutexvar_epi64(__m512i index, __m512i a)
{
    EACH_LANE(a[index[i] % 8]);
}

static __mmask8 _mm512_test_epi64_mask(__m512i a, __m512i b)
{
    __mmask8 mask = 0;
    for (int i = 0; i < 8; i++)
        mask |= ((a[i] & b[i]) != 0) << i;
    return mask;
}

static uint64_t half_of_product(uint64_t a, uint64_t b, int shift)
{
    const uint64_t mask = (UINT64_C(1) << 52) - 1;
    return (uint64_t)((unsigned __int128)(a & mask) * (b & mask) >> shift) & mask;
}

static __m512i _mm512_mask_madd52lo_epu64(__m512i sum, __mmask8 mask, __m512i a, __m512i b)
{
    EACH_LANE(sum[i] + (mask >> i & 1 ? half_of_product(a[i], b[i], 0) : 0));
}

static __m512i _mm512_mask_madd52hi_epu64(__m512i sum, __mmask8 mask, __m512i a, __m512i b)
{
    EACH_LANE(sum[i] + (mask >> i & 1 ? half_of_product(a[i], b[i], 52) : 0));
}
// NOLINTEND(bugprone-reserved-identifier)

#include "reference/engine_ifma.c" // NOLINT(bugprone-suspicious-include)

#endif
