/* The portable engine, on GMP's limbs. A complex square is three real ones, x², y² and (x + y)²:
 * together they cost less than the two products that could replace them. */
#include <string.h>

#include "reference/engine.h"

/* A step truncates at most 15 products, and the later ones magnify that by up to 16·|Z|¹⁵. */
#define LOST_BITS 24

_Static_assert(GMP_NUMB_BITS == 64, "the whole part is one limb of 64 bits");

enum { X, Y, SUM, SQUARES };

/* Numbers are in two's complement, but for the roots, which are magnitudes. */
enum { Z = 0, C = 2, STORED = 4, PRODUCT = 6, ROOT = 8, SQUARE = ROOT + SQUARES };
#define NUMBERS (SQUARE + 2 * SQUARES)

/* A number has `limbs` limbs, of which the last is its whole part. Only the last `used` count. */
struct gmp_state {
    const struct formula_program *formula;
    mp_size_t limbs, used;
    struct engine_batch *batch; /* that is being advanced */
    mp_limb_t numbers[];
};

static mp_limb_t *number(struct gmp_state *state, size_t index)
{
    return state->numbers + (index + 1) * state->limbs - state->used;
}

/* 2·used limbs. */
static mp_limb_t *square_of(struct gmp_state *state, size_t which)
{
    return state->numbers + (SQUARE + 2 * which) * state->limbs;
}

static mp_limb_t *truncated(struct gmp_state *state, size_t which)
{
    return square_of(state, which) + state->used - 1;
}

static mp_size_t limbs_for(long bits)
{
    return 1 + (mp_size_t)divide_up(bits + LOST_BITS, GMP_NUMB_BITS);
}

static bool is_negative(const struct gmp_state *state, const mp_limb_t *value)
{
    return (int64_t)value[state->used - 1] < 0;
}

/* `value`, or its negation in the given root. */
static const mp_limb_t *magnitude(struct gmp_state *state, const mp_limb_t *value, size_t root)
{
    if (!is_negative(state, value))
        return value;
    mpn_neg(number(state, ROOT + root), value, state->used);
    return number(state, ROOT + root);
}

/* Zero limbs at either end are left out: small values have them above, and short ones below. */
static void square_one(void *context, size_t which)
{
    struct gmp_state *state = context;
    mp_size_t used = state->used, low = 0, high = used;
    mp_limb_t *value = number(state, which == SUM ? ROOT + SUM : Z + which);
    if (which == SUM)
        mpn_add_n(value, number(state, Z + X), number(state, Z + Y), used);
    const mp_limb_t *from = magnitude(state, value, which);
    mp_limb_t *to = square_of(state, which);
    for (; high > 0 && from[high - 1] == 0; high--)
        to[2 * high - 1] = to[2 * high - 2] = 0;
    for (; low < high && from[low] == 0; low++)
        to[2 * low] = to[2 * low + 1] = 0;
    if (low < high)
        mpn_sqr(to + 2 * low, from + low, high - low);
}

static void square(void *context)
{
    struct gmp_state *state = context;
    helpers_share(state->batch->helpers, square_one, state);
    mp_limb_t *x = number(state, Z + X), *y = number(state, Z + Y);
    mpn_sub_n(x, truncated(state, X), truncated(state, Y), state->used);
    mpn_sub_n(y, truncated(state, SUM), truncated(state, X), state->used);
    mpn_sub_n(y, y, truncated(state, Y), state->used);
}

static void multiply(void *context)
{
    struct gmp_state *state = context;
    mp_size_t used = state->used;
    mpn_zero(number(state, PRODUCT + X), used);
    mpn_zero(number(state, PRODUCT + Y), used);
    for (size_t i = X; i <= Y; i++) {
        for (size_t j = X; j <= Y; j++) {
            mp_limb_t *a = number(state, Z + i), *b = number(state, STORED + j);
            mp_limb_t *sum = number(state, PRODUCT + (i ^ j));
            mpn_mul_n(square_of(state, X), magnitude(state, a, X), magnitude(state, b, Y), used);
            bool subtracts = is_negative(state, a) ^ is_negative(state, b) ^ (i == Y && j == Y);
            (subtracts ? mpn_sub_n : mpn_add_n)(sum, sum, truncated(state, X), used);
        }
    }
    for (size_t axis = X; axis <= Y; axis++)
        mpn_copyi(number(state, Z + axis), number(state, PRODUCT + axis), used);
}

static double round_part(struct gmp_state *state, size_t axis, int32_t *exponent)
{
    const mp_limb_t *part = number(state, Z + axis);
    double size = engine_round(magnitude(state, part, axis), state->used,
                               (1 - state->used) * GMP_NUMB_BITS, exponent);
    return is_negative(state, part) ? -size : size;
}

static void round_point(struct gmp_state *state, struct orbit_value *point)
{
    point->x = round_part(state, X, &point->x_exponent);
    point->y = round_part(state, Y, &point->y_exponent);
}

static void negate(void *context, size_t axis, bool only_if_negative)
{
    struct gmp_state *state = context;
    mp_limb_t *part = number(state, Z + axis);
    if (!only_if_negative || is_negative(state, part))
        mpn_neg(part, part, state->used);
}

static void store(void *context)
{
    struct gmp_state *state = context;
    for (size_t axis = X; axis <= Y; axis++)
        mpn_copyi(number(state, STORED + axis), number(state, Z + axis), state->used);
}

static void note_fold(void *context)
{
    struct gmp_state *state = context;
    if (state->batch->folds)
        round_point(state, state->batch->folds++);
}

static const struct step_arithmetic in_limbs = { negate, store, square, multiply, note_fold };

static bool gmp_advance(void *context, struct engine_batch *batch, struct error *error)
{
    (void)error;
    struct gmp_state *state = context;
    mp_size_t gained = limbs_for(batch->bits) - state->used;
    state->used += gained;
    for (size_t axis = X; gained > 0 && axis <= Y; axis++)
        mpn_zero(number(state, Z + axis), gained);

    state->batch = batch;
    uint32_t phase = batch->phase;
    double gain = 1;
    do {
        step_in_place(formula_step_of(state->formula, phase), &in_limbs, state);
        for (size_t axis = X; axis <= Y; axis++)
            mpn_add_n(number(state, Z + axis), number(state, Z + axis), number(state, C + axis),
                      state->used);
        round_point(state, &batch->points[batch->done]);
        phase = formula_next_phase(state->formula, phase);
    } while (batch_continues(batch, formula_degree(state->formula, phase), &gain));
    return true;
}

static void set_point(struct gmp_state *state, size_t index, const struct point *point)
{
    state->used = state->limbs;
    for (size_t axis = X; axis <= Y; axis++) {
        mpz_t whole;
        engine_fix(whole, axis == X ? point->re : point->im, (state->limbs - 1) * GMP_NUMB_BITS);
        mpz_fdiv_r_2exp(whole, whole, state->limbs * GMP_NUMB_BITS);
        mpn_zero(number(state, index + axis), state->limbs);
        mpz_export(number(state, index + axis), NULL, -1, sizeof(mp_limb_t), 0, 0, whole);
        mpz_clear(whole);
    }
}

static void gmp_load(void *state, const struct point *z)
{
    set_point(state, Z, z);
}

static void gmp_save(void *context, struct point *z)
{
    struct gmp_state *state = context;
    for (size_t axis = X; axis <= Y; axis++) {
        const mp_limb_t *part = number(state, Z + axis);
        mpz_t whole;
        mpz_roinit_n(whole, magnitude(state, part, axis),
                     is_negative(state, part) ? -state->used : state->used);
        mpfr_set_z_2exp(axis == X ? z->re : z->im, whole, (1 - state->used) * GMP_NUMB_BITS,
                        MPFR_RNDN);
    }
}

static struct blob *gmp_open(const struct engine_orbit *orbit, struct error *error)
{
    mp_size_t limbs = limbs_for(orbit->bits);
    struct blob *blob =
        blob_new(sizeof(struct gmp_state) + NUMBERS * limbs * sizeof(mp_limb_t), "an orbit", error);
    if (!blob)
        return NULL;
    struct gmp_state *state = blob->data;
    *state = (struct gmp_state){ orbit->formula, limbs };
    set_point(state, C, orbit->c);
    return blob;
}

/* Fitted from 10 to 3,000 limbs, over which GMP moves from long multiplication to Toom's. */
static double gmp_step_seconds(const struct engine_orbit *orbit, long bits, bool forced)
{
    (void)forced;
    return (100 + 6 * pow((double)limbs_for(bits), 1.59)) * 1e-9 *
           formula_traits_of(orbit->formula).squares;
}

const struct orbit_engine gmp_engine = {
    .name = "gmp",
    .step_seconds = gmp_step_seconds,
    .batch_seconds = 1e-3,
    .takes_helpers = true,
    .open = gmp_open,
    .load = gmp_load,
    .save = gmp_save,
    .advance = gmp_advance,
};
