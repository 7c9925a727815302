#include "reference/engine.h"

double engine_scale(double number, long scale, int32_t *exponent)
{
    bool is_plain = number == 0 || scale > -512;
    *exponent = is_plain ? 0 : (int32_t)scale;
    return is_plain ? number * power_of_two((int32_t)scale) : number;
}

double engine_round(const mp_limb_t *limbs, size_t count, long scale, int32_t *exponent)
{
    while (count && limbs[count - 1] == 0)
        count--;
    if (count < 2)
        return engine_scale(count ? (double)limbs[0] : 0, scale, exponent);

    /* Two limbs hold 65 bits or more, so the last can stand for all that follow (round to odd). */
    size_t rest = count - 2;
    bool sticky = rest && !mpn_zero_p(limbs, (mp_size_t)rest);
    unsigned __int128 leading = (unsigned __int128)limbs[rest + 1] << 64 | limbs[rest] | sticky;
    return engine_scale((double)leading, scale + (long)rest * GMP_NUMB_BITS, exponent);
}

void engine_fix(mpz_t whole, const mpfr_t value, long bits)
{
    mpz_init(whole);
    if (mpfr_zero_p(value))
        return;
    long shift = mpfr_get_z_2exp(whole, value) + bits;
    if (shift >= 0)
        mpz_mul_2exp(whole, whole, shift);
    else
        mpz_fdiv_q_2exp(whole, whole, -shift);
}

struct floatexp orbit_value_floatexp(const struct orbit_value *z)
{
    struct floatexp x = floatexp_normal(floatexp_of(z->x, 0, z->x_exponent));
    struct floatexp y = floatexp_normal(floatexp_of(0, z->y, z->y_exponent));
    int32_t exponent = MAX(x.exponent, y.exponent);
    return floatexp_of(floatexp_at(x, exponent).x, floatexp_at(y, exponent).y, exponent);
}

static double round_mpfr(const mpfr_t value, int32_t *exponent)
{
    long scale;
    double mantissa = mpfr_get_d_2exp(&scale, value, MPFR_RNDN);
    return engine_scale(mantissa, scale, exponent);
}

struct orbit_value orbit_value_of(const struct point *point)
{
    struct orbit_value value;
    value.x = round_mpfr(point->re, &value.x_exponent);
    value.y = round_mpfr(point->im, &value.y_exponent);
    return value;
}
