/* An MPFR number with the functions of kernels/number/elementary.hh, so that the kernels' table of
 * operations serves at any precision. A result has the precision of its first operand. */
#pragma once

#include <stdio.h>

#include <mpfr.h>

#include "kernels/number/wide.hh"

class precise
{
    static constexpr mpfr_prec_t INNER_BITS = 512; /* up to which it needs no allocation */
    mpfr_t number = {};
    mp_limb_t limbs[INNER_BITS / GMP_NUMB_BITS];

    void init(mpfr_prec_t its_bits)
    {
        if (its_bits > INNER_BITS)
            mpfr_init2(number, its_bits);
        else
            mpfr_custom_init_set(number, MPFR_NAN_KIND, 0, its_bits, limbs);
    }

    void clear()
    {
        if (bits() > INNER_BITS)
            mpfr_clear(number);
    }

  public:
    precise() : precise(MPFR_PREC_MIN)
    {
    }
    explicit precise(mpfr_prec_t its_bits)
    {
        init(its_bits);
    }
    precise(mpfr_prec_t its_bits, mpfr_srcptr value) : precise(its_bits)
    {
        mpfr_set(number, value, MPFR_RNDN);
    }
    precise(mpfr_prec_t its_bits, wide value) : precise(its_bits)
    {
        mpfr_set_d(number, value.mantissa, MPFR_RNDN);
        mpfr_mul_2si(number, number, value.exponent, MPFR_RNDN);
    }
    precise(const precise &other) : precise(other.bits(), other.get())
    {
    }
    precise &operator=(const precise &other)
    {
        if (this == &other)
            return *this;
        if (bits() != other.bits())
            clear(), init(other.bits());
        mpfr_set(number, other.number, MPFR_RNDN);
        return *this;
    }
    ~precise()
    {
        clear();
    }

    mpfr_prec_t bits() const
    {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.*): it loses members of aggregates */
        return mpfr_get_prec(number);
    }
    mpfr_srcptr get() const
    {
        return number;
    }
    mpfr_ptr get()
    {
        return number;
    }

    /* In memory that needs no destructor. Both move the pointer past it. */
    static size_t flat_bytes(mpfr_prec_t bits)
    {
        return sizeof(mpfr_t) + mpfr_custom_get_size(bits);
    }
    void store(char **to) const
    {
        memcpy(*to, number, sizeof number);
        memcpy(*to + sizeof number, mpfr_custom_get_significand(number),
               mpfr_custom_get_size(bits()));
        *to += flat_bytes(bits());
    }
    static precise load(const char **from)
    {
        mpfr_t flat;
        memcpy(flat, *from, sizeof flat);
        mpfr_custom_move(flat, const_cast<char *>(*from + sizeof flat));
        *from += flat_bytes(mpfr_get_prec(flat));
        return precise(mpfr_get_prec(flat), flat);
    }
};

/* The result of one of MPFR's functions. */
template <typename function, typename... others>
static inline precise by_mpfr(function compute, const precise &a, others... rest)
{
    precise result(a.bits());
    compute(result.get(), a.get(), rest..., MPFR_RNDN);
    return result;
}

static inline precise operator+(const precise &a, const precise &b)
{
    return by_mpfr(mpfr_add, a, b.get());
}

static inline precise operator-(const precise &a, const precise &b)
{
    return by_mpfr(mpfr_sub, a, b.get());
}

static inline precise operator*(const precise &a, const precise &b)
{
    return by_mpfr(mpfr_mul, a, b.get());
}

static inline precise operator/(const precise &a, const precise &b)
{
    return by_mpfr(mpfr_div, a, b.get());
}

static inline precise operator-(const precise &a)
{
    return by_mpfr(mpfr_neg, a);
}

static inline precise fma(const precise &a, const precise &b, const precise &c)
{
    return a * b + c;
}

static inline precise fabs(const precise &a)
{
    return by_mpfr(mpfr_abs, a);
}

static inline precise sqrt(const precise &a)
{
    return by_mpfr(mpfr_sqrt, a);
}

static inline precise scaled(const precise &a, int32_t n)
{
    return by_mpfr(mpfr_mul_2si, a, n);
}

static inline precise number_like(const precise &like, double x)
{
    precise number(like.bits());
    mpfr_set_d(number.get(), x, MPFR_RNDN);
    return number;
}

static inline bool is_negative(const precise &a)
{
    return !mpfr_nan_p(a.get()) && mpfr_sgn(a.get()) < 0;
}

static inline int32_t exponent_of(const precise &a)
{
    if (!mpfr_regular_p(a.get()))
        return mpfr_zero_p(a.get()) ? NO_EXPONENT : INFINITE_EXPONENT;
    mpfr_exp_t exponent = mpfr_get_exp(a.get()) - 1;
    return exponent < -WIDE_RANGE  ? NO_EXPONENT
           : exponent > WIDE_RANGE ? INFINITE_EXPONENT
                                   : (int32_t)exponent;
}

static inline precise real_exp(const precise &x)
{
    return by_mpfr(mpfr_exp, x);
}

/* MPFR's time grows with the size of the exponent, so the ends of the range are taken apart. */
static inline even_and_odd<precise> real_hyperbolic(const precise &x)
{
    even_and_odd<precise> parts = { number_like(x, 1), x };
    if (exponent_of(x) > -x.bits())
        mpfr_sinh_cosh(parts.odd.get(), parts.even.get(), x.get(), MPFR_RNDN);
    return parts;
}

static inline even_and_odd<precise> real_circular(const precise &x)
{
    bool has_phase = exponent_of(x) < x.bits();
    even_and_odd<precise> parts = { number_like(x, 1), has_phase ? x : x * number_like(x, 0) };
    if (has_phase && exponent_of(x) > -x.bits())
        mpfr_sin_cos(parts.odd.get(), parts.even.get(), x.get(), MPFR_RNDN);
    return parts;
}

static inline precise real_log(const precise &x, int32_t n)
{
    return by_mpfr(mpfr_log, scaled(x, n));
}

/* Adding 0 makes a negative zero positive. */
static inline precise real_angle(const precise &x, const precise &y)
{
    precise zero = number_like(x, 0);
    return by_mpfr(mpfr_atan2, y + zero, (x + zero).get());
}

template <typename to> static inline to converted(const precise &a)
{
    long exponent = 0;
    double mantissa = mpfr_get_d_2exp(&exponent, a.get(), MPFR_RNDN);
    return converted<to>(wide_of(mantissa, mpfr_regular_p(a.get()) ? (int32_t)exponent : 0));
}
