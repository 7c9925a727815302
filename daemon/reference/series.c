#include "reference/series.h"

#include "reference/engine.h"

#define PURPOSE "the reference orbit"

bool series_init(struct series *series, int terms, long bits, struct error *error)
{
    size_t numbers = 3 * (size_t)terms;
    *series = (struct series){ .bits = bits };
    if (!(series->memory = blob_new(numbers * sizeof(struct fixed), PURPOSE, error)) ||
        !(series->digits = blob_count(numbers * point_bytes(2 * bits + 256), PURPOSE, error)))
        return false;
    series->terms = terms;
    series->of = series->memory->data;
    series->sums = series->of + terms;
    for (size_t k = 0; k < numbers; k++)
        mpz_inits(series->of[k].x, series->of[k].y, NULL);
    return true;
}

void series_free(struct series *series)
{
    for (int k = 0; k < 3 * series->terms; k++)
        mpz_clears(series->of[k].x, series->of[k].y, NULL);
    blob_release(series->memory);
    blob_release(series->digits);
    *series = (struct series){ 0 };
}

uint64_t series_bytes(const struct series *series)
{
    return series->terms ? series->memory->size + series->digits->size : 0;
}

void series_archive(struct series *series, struct archive *archive)
{
    int terms = series->terms;
    long bits = series->bits;
    archive_value(archive, terms);
    archive_value(archive, bits);
    if (archive->is_reading && !archive->failed) {
        series_free(series);
        archive->failed = terms && !series_init(series, terms, bits, &archive->error);
    }
    for (int k = 0; k < series->terms; k++) {
        archive_integer(archive, series->of[k].x);
        archive_integer(archive, series->of[k].y);
    }
}

void series_set(struct series *series, const struct point *point)
{
    mpz_clears(series->of->x, series->of->y, NULL);
    engine_fix(series->of->x, point->re, series->bits);
    engine_fix(series->of->y, point->im, series->bits);
}

void series_get(const struct series *series, struct point *point)
{
    mpfr_set_z_2exp(point->re, series->of->x, -series->bits, MPFR_RNDN);
    mpfr_set_z_2exp(point->im, series->of->y, -series->bits, MPFR_RNDN);
}

static void set_zero(struct fixed *a)
{
    mpz_set_ui(a->x, 0);
    mpz_set_ui(a->y, 0);
}

static void add(struct fixed *sum, const struct fixed *a)
{
    mpz_add(sum->x, sum->x, a->x);
    mpz_add(sum->y, sum->y, a->y);
}

static void add_product(struct fixed *sum, const struct fixed *a, const struct fixed *b)
{
    mpz_addmul(sum->x, a->x, b->x);
    mpz_submul(sum->x, a->y, b->y);
    mpz_addmul(sum->y, a->x, b->y);
    mpz_addmul(sum->y, a->y, b->x);
}

/* Towards 0, so that a term which is too small to count stays 0. */
static void shift(struct fixed *to, const struct fixed *from, long bits)
{
    mpz_tdiv_q_2exp(to->x, from->x, bits);
    mpz_tdiv_q_2exp(to->y, from->y, bits);
}

/* From the last term down, since each needs only itself and those before it. */
static void square(struct series *z)
{
    struct fixed *sum = z->sums, *halves = sum + 1, *first = z->of;
    for (int k = z->terms - 1; k > 0; k--) {
        set_zero(sum);
        for (int i = 0; 2 * i < k; i++)
            add_product(sum, &z->of[i], &z->of[k - i]);
        add(sum, sum);
        if (k % 2 == 0)
            add_product(sum, &z->of[k / 2], &z->of[k / 2]);
        shift(&z->of[k], sum, z->bits);
    }
    mpz_add(halves->x, first->x, first->y);
    mpz_sub(halves->y, first->x, first->y);
    mpz_mul(sum->x, halves->x, halves->y);
    mpz_mul(sum->y, first->x, first->y);
    mpz_tdiv_q_2exp(first->x, sum->x, z->bits);
    mpz_tdiv_q_2exp(first->y, sum->y, z->bits - 1);
}

void series_step(struct series *z, const struct fixed *c)
{
    square(z);
    add(z->of, c);
}

/* Horner's rule. */
void series_jump(struct series *z, const struct series *circuit, int32_t reach, int terms)
{
    struct fixed *product = z->sums, *sum = z->sums + z->terms;
    square(z);
    for (int k = 0; k < z->terms; k++)
        set_zero(&sum[k]);
    add(sum, &circuit->of[terms - 1]);
    for (int j = terms - 2; j >= 0; j--) {
        for (int k = z->terms - 1; k >= 0; k--) {
            set_zero(product);
            for (int i = 0; i <= k; i++)
                add_product(product, &sum[i], &z->of[k - i]);
            shift(&sum[k], product, z->bits + reach);
        }
        add(sum, &circuit->of[j]);
    }
    for (int k = 0; k < z->terms; k++) {
        mpz_swap(z->of[k].x, sum[k].x);
        mpz_swap(z->of[k].y, sum[k].y);
    }
}

static int64_t length_of(const struct fixed *a)
{
    return (int64_t)MAX(mpz_sizeinbase(a->x, 2), mpz_sizeinbase(a->y, 2));
}

int series_terms_needed(const struct series *circuit, int64_t t_log2, int64_t error_log2)
{
    int64_t allowed = MAX(length_of(&circuit->of[1]) + error_log2, 1);
    int terms = circuit->terms;
    while (terms > 1 && length_of(&circuit->of[terms - 1]) + (terms - 1) * t_log2 <= allowed)
        terms--;
    return terms < circuit->terms ? terms : 0;
}

static double part_of(const mpz_t part, long bits, int32_t *exponent)
{
    double size = engine_round(mpz_limbs_read(part), mpz_size(part), -bits, exponent);
    return mpz_sgn(part) < 0 ? -size : size;
}

struct orbit_value series_term(const struct series *series, int k)
{
    struct orbit_value value;
    value.x = part_of(series->of[k].x, series->bits, &value.x_exponent);
    value.y = part_of(series->of[k].y, series->bits, &value.y_exponent);
    return value;
}

struct floatexp series_gap(const struct series *series, double bailout_squared)
{
    mpz_t gap;
    mpz_init_set_d(gap, ldexp(-bailout_squared, 64));
    mpz_mul_2exp(gap, gap, 2 * series->bits - 64);
    mpz_addmul(gap, series->of->x, series->of->x);
    mpz_addmul(gap, series->of->y, series->of->y);
    struct orbit_value value = { 0 };
    value.x = part_of(gap, 2 * series->bits, &value.x_exponent);
    mpz_clear(gap);
    return orbit_value_floatexp(&value);
}
