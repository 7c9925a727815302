/* Stockham's FFT of one short line, in radix 4 (Van Loan, "Computational Frameworks for the Fast
 * Fourier Transform", 1992, §2.4). A line of `length` points is held by length / 4 lanes: lane t
 * has the points t + j·length / 4, before and after. Between passes the lanes trade them through a
 * buffer. There is no inverse, since length·F⁻¹(x) = conj F(conj x). */
#pragma once

#include "kernels/compat.h"

#define FFT_LONGEST_LINE 512

struct __attribute__((aligned(16))) fft_complex {
    double x, y;
};

struct fft_lane {
    struct fft_complex v[4];
};

/* powers[j - 1][span + k] = exp(-2πi·jk / 4·span), for each power of two `span` and k below it. */
struct fft_twiddles {
    struct fft_complex powers[3][FFT_LONGEST_LINE / 2];
};

KERNEL_FN struct fft_complex fft_of(double x, double y)
{
    struct fft_complex made = { x, y };
    return made;
}

KERNEL_FN struct fft_complex fft_add(struct fft_complex a, struct fft_complex b)
{
    return fft_of(a.x + b.x, a.y + b.y);
}

KERNEL_FN struct fft_complex fft_subtract(struct fft_complex a, struct fft_complex b)
{
    return fft_of(a.x - b.x, a.y - b.y);
}

KERNEL_FN struct fft_complex fft_multiply(struct fft_complex a, struct fft_complex b)
{
    return fft_of(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

/* exp(-2πi·k / n) */
KERNEL_FN struct fft_complex fft_root(int k, int n)
{
#ifdef __CUDA_ARCH__
    return fft_of(cospi(2.0 * k / n), -sinpi(2.0 * k / n));
#else
    long double angle = 2 * M_PIl * k / n;
    return fft_of((double)cosl(angle), (double)-sinl(angle));
#endif
}

/* For each index from 1 to FFT_LONGEST_LINE / 2 - 1. */
KERNEL_FN void fft_set_twiddles(struct fft_twiddles *twiddles, int index)
{
    int span = 1;
    while (2 * span <= index)
        span *= 2;
    for (int j = 1; j < 4; j++)
        twiddles->powers[j - 1][index] = fft_root(j * (index - span), 4 * span);
}

/* Where a buffer keeps a point. The gaps spread a stride of 4 over shared memory's banks. */
KERNEL_FN int fft_slot(int index)
{
    return index + (int)((unsigned)index / 8);
}

/* The span of the first pass: 2, after fft_pairs, where the length is no power of 4. */
KERNEL_FN int fft_first_span(int length)
{
    return length & 0x55555555 ? 1 : 2;
}

/* The pass of radix 2, into the buffer. */
KERNEL_FN void fft_pairs(struct fft_complex *buffer, const struct fft_lane *lane, int t, int length)
{
    UNROLLED
    for (int j = 0; j < 2; j++) {
        struct fft_complex *to = buffer + fft_slot(2 * t + j * (length >> 1));
        to[0] = fft_add(lane->v[j], lane->v[j + 2]);
        to[1] = fft_subtract(lane->v[j], lane->v[j + 2]);
    }
}

KERNEL_FN void fft_butterfly(struct fft_lane *lane)
{
    struct fft_complex *v = lane->v;
    struct fft_complex even_sum = fft_add(v[0], v[2]), even_gap = fft_subtract(v[0], v[2]);
    struct fft_complex odd_sum = fft_add(v[1], v[3]), odd_gap = fft_subtract(v[1], v[3]);
    struct fft_complex turned = fft_of(odd_gap.y, -odd_gap.x);
    v[0] = fft_add(even_sum, odd_sum);
    v[1] = fft_add(even_gap, turned);
    v[2] = fft_subtract(even_sum, odd_sum);
    v[3] = fft_subtract(even_gap, turned);
}

/* Stores what a pass of this span has made, for the next. */
KERNEL_FN void fft_scatter(struct fft_complex *buffer, const struct fft_lane *lane, int t, int span)
{
    int k = t & (span - 1);
    UNROLLED
    for (int j = 0; j < 4; j++)
        buffer[fft_slot(4 * (t - k) + k + j * span)] = lane->v[j];
}

/* Joins the buffer's transforms of `span` points, four by four. */
KERNEL_FN void fft_pass(struct fft_lane *lane, const struct fft_complex *buffer,
                        const struct fft_twiddles *twiddles, int t, int span, int length)
{
    lane->v[0] = buffer[fft_slot(t)];
    UNROLLED
    for (int j = 1; j < 4; j++)
        lane->v[j] = fft_multiply(buffer[fft_slot(t + j * (length >> 2))],
                                  twiddles->powers[j - 1][span + (t & (span - 1))]);
    fft_butterfly(lane);
}
