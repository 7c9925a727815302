/* A vector register of numbers, with which a formula's arithmetic works as it does with one. */
#pragma once

#include <type_traits>

#include "kernels/number/matrix.hh"

#if VECTOR_BYTES > 16
#include <immintrin.h>
#endif

/* Each instruction set has its own type of this name. */
namespace
{

template <typename element> struct vector_of {
    typedef element type __attribute__((vector_size(VECTOR_BYTES)));
};

template <typename real> struct lanes {
    static constexpr uint32_t COUNT = VECTOR_BYTES / sizeof(real);
    using integer = std::conditional_t<sizeof(real) == 4, int32_t, int64_t>;
    using vector = typename vector_of<real>::type;

    /* Comparisons give these too: −1 where they hold, and 0 elsewhere. */
    using integers = typename vector_of<integer>::type;

    vector v;

    lanes() = default;
    KERNEL_METHOD lanes(vector all) : v(all)
    {
    }
    KERNEL_METHOD explicit lanes(real each) : v(each - vector{})
    {
    }
};

#define LANES_OPERATOR(result, op)                                                      \
    template <typename real> KERNEL_FN result operator op(lanes<real> a, lanes<real> b) \
    {                                                                                   \
        return a.v op b.v;                                                              \
    }
LANES_OPERATOR(lanes<real>, +)
LANES_OPERATOR(lanes<real>, -)
LANES_OPERATOR(lanes<real>, *)
LANES_OPERATOR(typename lanes<real>::integers, ==)
LANES_OPERATOR(typename lanes<real>::integers, <)
LANES_OPERATOR(typename lanes<real>::integers, <=)
#undef LANES_OPERATOR

template <typename real> KERNEL_FN lanes<real> operator-(lanes<real> a)
{
    return -a.v;
}

using ::fabs;
using ::fma;
using ::magnitude_key;

template <typename real> KERNEL_FN lanes<real> fma(lanes<real> a, lanes<real> b, lanes<real> c)
{
#if VECTOR_BYTES == 64
    if constexpr (sizeof(real) == 4)
        return _mm512_fmadd_ps(a.v, b.v, c.v);
    else
        return _mm512_fmadd_pd(a.v, b.v, c.v);
#elif VECTOR_BYTES == 32
    if constexpr (sizeof(real) == 4)
        return _mm256_fmadd_ps(a.v, b.v, c.v);
    else
        return _mm256_fmadd_pd(a.v, b.v, c.v);
#else
    for (uint32_t i = 0; i < lanes<real>::COUNT; i++)
        c.v[i] = fma(a.v[i], b.v[i], c.v[i]);
    return c;
#endif
}

template <typename real> KERNEL_FN lanes<real> fabs(lanes<real> a)
{
    using integers = typename lanes<real>::integers;
    return (typename lanes<real>::vector)((integers)a.v & ~(integers)lanes<real>(-real(0)).v);
}

template <typename real> KERNEL_FN auto magnitude_key(lanes<real> x, lanes<real> y)
{
    using integers = typename lanes<real>::integers;
    using bits = typename vector_of<std::make_unsigned_t<typename lanes<real>::integer>>::type;
    auto of_x = fabs(x).v, of_y = fabs(y).v;
    return (integers)((bits)(of_x > of_y ? of_x : of_y) >> (8 * sizeof(real) - 32));
}

/* A bit for each lane where the mask holds. */
template <typename integers> KERNEL_FN uint64_t bits_of(integers mask)
{
#if VECTOR_BYTES == 64
    return sizeof mask[0] == 4 ? _mm512_movepi32_mask((__m512i)mask)
                               : _mm512_movepi64_mask((__m512i)mask);
#elif VECTOR_BYTES == 32
    return sizeof mask[0] == 4 ? _mm256_movemask_ps((__m256)mask)
                               : _mm256_movemask_pd((__m256d)mask);
#else
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof mask / sizeof mask[0]; i++)
        bits |= (mask[i] & 1) << i;
    return bits;
#endif
}

/* What follows is for structs whose members are all lanes<real>, such as complex<lanes<real>>, and
 * for the same structs made of real. */

template <typename real, typename one, typename many>
KERNEL_FN one get_lane(const many &from, uint32_t lane)
{
    static_assert(sizeof(many) == sizeof(one) * lanes<real>::COUNT);
    one to;
    UNROLLED
    for (size_t at = 0; at < sizeof to; at += sizeof(real))
        memcpy((char *)&to + at,
               (const char *)&from + at * lanes<real>::COUNT + lane * sizeof(real), sizeof(real));
    return to;
}

template <typename real, typename one, typename many>
KERNEL_FN void set_lane(many &to, uint32_t lane, const one &from)
{
    static_assert(sizeof(many) == sizeof(one) * lanes<real>::COUNT);
    UNROLLED
    for (size_t at = 0; at < sizeof from; at += sizeof(real))
        memcpy((char *)&to + at * lanes<real>::COUNT + lane * sizeof(real),
               (const char *)&from + at, sizeof(real));
}

/* Lane by lane: `yes` where the mask holds, and `no` elsewhere. */
template <typename integers, typename real>
KERNEL_FN lanes<real> select(integers mask, lanes<real> yes, lanes<real> no)
{
    return mask ? yes.v : no.v;
}

template <typename integers, typename T>
KERNEL_FN complex<T> select(integers mask, complex<T> yes, complex<T> no)
{
    return { select(mask, yes.x, no.x), select(mask, yes.y, no.y) };
}

template <typename integers, typename T>
KERNEL_FN matrix<T> select(integers mask, matrix<T> yes, matrix<T> no)
{
    return { select(mask, yes.by_x, no.by_x), select(mask, yes.by_y, no.by_y) };
}

} // namespace
