/* Three squarings make a step, x², y² and (x + y)²: together they cost less than the two general
 * products that could replace them, and three threads can share them. */
#include "reference/stepper.h"

#include <string.h>

#define LEAST_LIMBS (1 + 128 / GMP_NUMB_BITS)

/* Below this, handing a squaring to another core takes longer than doing it. */
#define CREW_LIMBS 96

_Static_assert(GMP_NUMB_BITS == 64, "the whole part is one limb of 64 bits");

enum { X, Y, SUM, ROOTS };

/* Every number has `limbs` limbs, of which the last is its whole part, and only the last `used` may
 * be other than zero. */
struct stepper {
    mp_size_t limbs, used;
    bool negative[ROOTS];
    mp_limb_t numbers[]; /* C in two's complement, the roots' magnitudes, then their squares */
};

#define NUMBERS (2 + ROOTS + 2 * ROOTS)

static mp_limb_t *number(const struct stepper *stepper, int index)
{
    return (mp_limb_t *)stepper->numbers + (index + 1) * stepper->limbs - stepper->used;
}

static mp_limb_t *constant(const struct stepper *stepper, int axis)
{
    return number(stepper, axis);
}

static mp_limb_t *root(const struct stepper *stepper, int which)
{
    return number(stepper, 2 + which);
}

/* 2·used limbs. */
static mp_limb_t *square(const struct stepper *stepper, int which)
{
    return (mp_limb_t *)stepper->numbers + (2 + ROOTS + 2 * which) * stepper->limbs;
}

static void set_fixed(mp_limb_t *fixed, mp_size_t limbs, const mpfr_t value)
{
    mpfr_t scaled;
    mpz_t whole;
    mpfr_init2(scaled, mpfr_get_prec(value));
    mpz_init(whole);
    mpfr_mul_2si(scaled, value, (limbs - 1) * GMP_NUMB_BITS, MPFR_RNDN);
    mpfr_get_z(whole, scaled, MPFR_RNDN);
    mpz_fdiv_r_2exp(whole, whole, limbs * GMP_NUMB_BITS);
    mpz_export(fixed, NULL, -1, sizeof *fixed, 0, 0, whole);
    mpz_clear(whole);
    mpfr_clear(scaled);
}

/* Takes x and y in two's complement, and leaves the three roots as signs and magnitudes. */
static void take_roots(struct stepper *stepper)
{
    mp_size_t used = stepper->used;
    mpn_add_n(root(stepper, SUM), root(stepper, X), root(stepper, Y), used);
    for (int which = 0; which < ROOTS; which++) {
        mp_limb_t *value = root(stepper, which);
        stepper->negative[which] = (int64_t)value[used - 1] < 0;
        if (stepper->negative[which])
            mpn_neg(value, value, used);
    }
}

static mp_size_t limbs_for(long bits)
{
    return MAX(1 + (bits + GMP_NUMB_BITS - 1) / GMP_NUMB_BITS, LEAST_LIMBS);
}

struct blob *stepper_new(const struct point *start, const struct point *c, long bits,
                         struct error *error)
{
    mp_size_t limbs = limbs_for(bits);
    struct blob *blob =
        blob_new(sizeof(struct stepper) + NUMBERS * limbs * sizeof(mp_limb_t), "an orbit", error);
    if (!blob)
        return NULL;
    struct stepper *stepper = memset(blob->data, 0, blob->size);
    stepper->limbs = stepper->used = limbs;
    set_fixed(constant(stepper, X), limbs, c->re);
    set_fixed(constant(stepper, Y), limbs, c->im);
    if (start) {
        set_fixed(root(stepper, X), limbs, start->re);
        set_fixed(root(stepper, Y), limbs, start->im);
    }
    take_roots(stepper);
    return blob;
}

/* Zero limbs at either end are left out: small values have them above, and short ones below. */
static void square_one(void *context, size_t which)
{
    const struct stepper *stepper = context;
    const mp_limb_t *from = root(stepper, (int)which);
    mp_limb_t *to = square(stepper, (int)which);
    mp_size_t used = stepper->used, low = 0, high = used;
    for (; high > 0 && from[high - 1] == 0; high--)
        to[2 * high - 1] = to[2 * high - 2] = 0;
    for (; low < high && from[low] == 0; low++)
        to[2 * low] = to[2 * low + 1] = 0;
    if (low < high)
        mpn_sqr(to + 2 * low, from + low, high - low);
}

void stepper_advance(struct stepper *stepper, long bits, struct crew *crew)
{
    mp_size_t used = MIN(limbs_for(bits), stepper->limbs);
    for (int which = 0; used < stepper->used && which < ROOTS; which++)
        mpn_zero(root(stepper, which), stepper->used - used);
    stepper->used = used;

    if (used >= CREW_LIMBS)
        crew_for(crew, ROOTS, square_one, stepper);
    else
        for (int which = 0; which < ROOTS; which++)
            square_one(stepper, which);

    mp_limb_t *x = root(stepper, X), *y = root(stepper, Y);
    const mp_limb_t *xx = square(stepper, X) + used - 1, *yy = square(stepper, Y) + used - 1;
    mpn_sub_n(x, xx, yy, used);
    mpn_add_n(x, x, constant(stepper, X), used);
    mpn_sub_n(y, square(stepper, SUM) + used - 1, xx, used);
    mpn_sub_n(y, y, yy, used);
    mpn_add_n(y, y, constant(stepper, Y), used);
    take_roots(stepper);
}

struct floatexp stepper_point(const struct stepper *stepper)
{
    const mp_limb_t *x = root(stepper, X), *y = root(stepper, Y);
    mp_size_t top = stepper->used - 1;
    while (top > 1 && (x[top] | y[top]) == 0)
        top--;
    double parts[2];
    for (int axis = X; axis <= Y; axis++) {
        const mp_limb_t *limb = root(stepper, axis) + top;
        double size = (double)limb[0] + (double)limb[-1] * 0x1p-64;
        parts[axis] = stepper->negative[axis] ? -size : size;
    }
    int32_t exponent = (int32_t)(top + 1 - stepper->used) * GMP_NUMB_BITS;
    return floatexp_normal(floatexp_of(parts[X], parts[Y], exponent));
}

void stepper_get(const struct stepper *stepper, struct point *to)
{
    mp_size_t used = stepper->used;
    for (int axis = X; axis <= Y; axis++) {
        mpz_t whole;
        mpz_roinit_n(whole, root(stepper, axis), stepper->negative[axis] ? -used : used);
        mpfr_set_z_2exp(axis == X ? to->re : to->im, whole, (1 - used) * GMP_NUMB_BITS, MPFR_RNDN);
    }
}

struct floatexp stepper_norm_minus(const struct stepper *stepper, double norm)
{
    struct point z;
    mpfr_inits2((stepper->used + 1) * GMP_NUMB_BITS, z.re, z.im, NULL);
    stepper_get(stepper, &z);
    mpfr_fmma(z.re, z.re, z.re, z.im, z.im, MPFR_RNDN);
    mpfr_sub_d(z.re, z.re, norm, MPFR_RNDN);
    long exponent;
    double mantissa = mpfr_get_d_2exp(&exponent, z.re, MPFR_RNDN);
    mpfr_clears(z.re, z.im, NULL);
    return floatexp_normal(floatexp_of(mantissa, 0, (int32_t)exponent));
}
