/* Z ← Z² + C to thousands of digits, by a floating-point FFT.
 *
 * Z = Σ dₖ·B⁻ᵏ, where B = 2¹⁶ and the digits dₖ are complex integers of either sign. So Z² is one
 * convolution, and needs no chain of carries: each of its sums is split into three digits, and a
 * new digit is three such parts, of about B at most.
 *
 * The digits, followed by as many zeros, fill a matrix row by row. Its transform is one of each
 * column, a twiddle, and one of each row (Bailey, "FFTs in external or hierarchical memory", 1990),
 * so a step has two halves, and within each the lines are independent:
 *
 *   a row      twiddle, transform, square, transform back, twiddle
 *   a column   transform back, round, add C, carry, transform
 *
 * The sums are integers, so the step is exact if each comes within 1/2 of its value. With N = 2ⁿ
 * points and ε = 2⁻⁵³, the error is below about 16·n·ε·Σ|dₖ|² (Percival, "Rapid multiplication
 * modulo the sum and difference of highly composite numbers", 2003, theorem 5.1, with roots good to
 * 2ε). Digits that look random have |dₖ|² near B² / 3, which proves it up to N = 2¹⁴. Rounding
 * errors do not all point one way: at the largest size, 2¹⁷, the worst that we measured is 2⁻¹⁰ for
 * random digits and 2⁻⁴ for digits that are all B / 2. Every sum is checked all the same: a step in
 * which one is FFT_TOLERANCE or more from an integer is not reported. */
#pragma once

#include "kernels/orbit/transform.h"

#define FFT_DIGIT_BITS 16
#define FFT_BASE ((double)(1 << FFT_DIGIT_BITS))
#define FFT_LEAST_DIGITS 512
#define FFT_MOST_DIGITS 65536
#define FFT_TOLERANCE 0.125

#define FFT_PARTS 3 /* of a sum */

/* Steps whose digits are kept, so that their points can be read off together. */
#define FFT_ROUND_STEPS 64

struct __attribute__((aligned(8))) fft_digit {
    int32_t part[2]; /* real and imaginary */
};

/* x or y, as value·2^exponent. */
struct fft_coordinate {
    double value;
    int32_t exponent;
    bool is_rounded; /* correctly: the leading digits were enough to tell */
};

struct fft_orbit_args {
    int digits; /* a power of two; the first is the whole part */
    const struct fft_digit *c, *z;
    void *scratch; /* of fft_scratch_bytes */

    /* It ends after `steps`, or sooner: before a step that fails the check, or with a point that is
     * not rounded, or where log₂|Z|² is above stop_norm, or Σ log₂ 4|Z|² is below least_gain. */
    int steps;
    double stop_norm, least_gain;

    int *steps_done;
    struct fft_digit *last_z;
    struct fft_coordinate *coordinates; /* x and y after each step */
};

/* The matrix, and the parts of the scratch. */
struct fft_matrix {
    int rows, columns, digits;
    struct fft_twiddles *twiddles;
    struct fft_complex *roots;              /* [row][column]: exp(-2πi·row·column / N) */
    struct fft_complex *by_row, *by_column; /* what each half of a step leaves for the other */
    struct fft_digit *history;
};

KERNEL_FN size_t fft_scratch_bytes(int digits)
{
    return sizeof(struct fft_twiddles) + sizeof(struct fft_complex) * 3 * 2 * digits +
           sizeof(struct fft_digit) * (FFT_ROUND_STEPS + 1) * digits;
}

KERNEL_FN struct fft_matrix fft_matrix_of(const struct fft_orbit_args *args)
{
    struct fft_matrix matrix;
    int points = 2 * args->digits;
    matrix.digits = args->digits;
    for (matrix.columns = 1; matrix.columns * matrix.columns < points;)
        matrix.columns *= 2;
    matrix.rows = points / matrix.columns;
    matrix.twiddles = (struct fft_twiddles *)args->scratch;
    matrix.roots = (struct fft_complex *)(matrix.twiddles + 1);
    matrix.by_row = matrix.roots + points;
    matrix.by_column = matrix.by_row + points;
    matrix.history = (struct fft_digit *)(matrix.by_column + points);
    return matrix;
}

/* For each index below 2·digits. */
KERNEL_FN void fft_set_roots(const struct fft_matrix *matrix, int index)
{
    matrix->roots[index] =
        fft_root(index / matrix->columns * (index % matrix->columns), 2 * matrix->digits);
    if (index > 0 && index < FFT_LONGEST_LINE / 2)
        fft_set_twiddles(matrix->twiddles, index);
}

/* Z after this many steps. A round leaves the digits that it started from alone. */
KERNEL_FN struct fft_digit *fft_history(const struct fft_matrix *matrix, int step)
{
    return matrix->history + step % (FFT_ROUND_STEPS + 1) * matrix->digits;
}

/* The conjugate of the square, which the same transform takes back. */
KERNEL_FN struct fft_complex fft_square(struct fft_complex a)
{
    return fft_of(fma(a.x, a.x, -a.y * a.y), -2 * a.x * a.y);
}

/* a·scale to the nearest integer, below 2⁵¹: adding 1.5·2⁵² pushes the fraction out. */
KERNEL_FN double fft_round(double a, double scale)
{
    return fma(a, scale, 0x1.8p52) - 0x1.8p52;
}

KERNEL_FN double fft_real_part(double value, double scale, double c, int part, int place,
                               bool *sound)
{
    double sum = fft_round(value, scale);
    *sound &= fabs(fma(value, scale, -sum)) < FFT_TOLERANCE;
    sum += c;
    double shift = part == 0 ? 1 : part == 1 ? 1 / FFT_BASE : 1 / (FFT_BASE * FFT_BASE);
    double kept = fft_round(sum, shift);
    double passed_on = place == 0 || part == FFT_PARTS - 1 ? 0 : fft_round(sum, shift / FFT_BASE);
    return fma(passed_on, -FFT_BASE, kept);
}

/* What the digit at `place` gets from the sum at place + part, which came out of the last
 * transform as `value`. Clears `sound` if the check fails. */
KERNEL_FN struct fft_complex fft_part(struct fft_complex value, double scale, struct fft_digit c,
                                      int part, int place, bool *sound)
{
    return fft_of(fft_real_part(value.x, scale, c.part[0], part, place, sound),
                  fft_real_part(value.y, -scale, c.part[1], part, place, sound));
}

/* C's digit at any place. */
KERNEL_FN struct fft_digit fft_addend(const struct fft_orbit_args *args, int place)
{
    struct fft_digit zero = { { 0, 0 } };
    return place < args->digits ? args->c[place] : zero;
}

/* Leading digits can cancel, as in 1, -65535, ... But while the number that they make up is small,
 * it is the last of them modulo B. So this is the value of all digits up to `place`, as far as the
 * first place where it is significant, and that place can be searched for in any order. */
KERNEL_FN int64_t fft_prefix(const struct fft_digit *z, int axis, int place)
{
    int64_t before = place ? (int16_t)z[place - 1].part[axis] : 0;
    return before * (1 << FFT_DIGIT_BITS) + z[place].part[axis];
}

/* Whether the prefix is far above all that later digits can add, which is about 1. */
KERNEL_FN bool fft_is_significant(const struct fft_digit *z, int axis, int place)
{
    int64_t prefix = fft_prefix(z, axis, place);
    return prefix < -256 || prefix > 256;
}

/* `place` is the first that is significant, or else the last. With four more digits that is 72 bits
 * at least, in two exact parts. The rest is less than 4 of their units, so the sum is rounded
 * correctly if that much either way makes no difference (Ziv, 1991). */
KERNEL_FN struct fft_coordinate fft_coordinate_at(const struct fft_digit *z, int digits, int axis,
                                                  int place)
{
    double next[4];
    UNROLLED
    for (int j = 0; j < 4; j++)
        next[j] = place + 1 + j < digits ? z[place + 1 + j].part[axis] : 0;
    double high = (double)fft_prefix(z, axis, place) + next[0] / FFT_BASE;
    double low = (next[1] + (next[2] + next[3] / FFT_BASE) / FFT_BASE) / (FFT_BASE * FFT_BASE);
    double rest = place + 5 < digits ? 0x1p-62 : 0;
    struct fft_coordinate coordinate = { high + low, -FFT_DIGIT_BITS * place,
                                         high + (low - rest) == high + (low + rest) };
    return coordinate;
}

/* Whether the run ends with the point whose x and y these are. `gain` starts at 0. */
KERNEL_FN bool fft_must_stop(const struct fft_orbit_args *args, const struct fft_coordinate xy[2],
                             double *gain)
{
    int32_t exponent = xy[0].exponent > xy[1].exponent ? xy[0].exponent : xy[1].exponent;
    float x = ldexpf((float)xy[0].value, xy[0].exponent - exponent);
    float y = ldexpf((float)xy[1].value, xy[1].exponent - exponent);
    double norm = log2f(x * x + y * y) + 2.0 * exponent;
    *gain += 2 + norm;
    return !xy[0].is_rounded || !xy[1].is_rounded || norm > args->stop_norm ||
           *gain < args->least_gain;
}
