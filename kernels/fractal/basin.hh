/* Shows that an orbit is drawn into a cycle, about ten times sooner than its bits repeat.
 *
 * A step of degree d takes points within r of z to points within (|z| + r)^d − |z|^d of f(z), since
 * a fold moves no two points apart. If n steps take a disc around z₀ into itself, no point of it
 * ever escapes. That is ball arithmetic (J. van der Hoeven, 2010), here without the rounding
 * errors.
 *
 * The disc is guessed from the orbit. If it is δ from z₀ after n steps, with a derivative of
 * modulus A < 1, the cycle is about δ / (1 − A) away. */
#pragma once

#include "kernels/fractal/iteration.h"
#include "kernels/number/number.hh"

/* Periods are tried up to a share of the limit, so that failing costs little. */
constexpr uint32_t FIRST_PERIODS = 16, MOST_PERIODS = 4096, LIMIT_OVER_PERIOD = 64;

/* Lengths need few digits, and f32 takes half the registers. */
template <typename real> KERNEL_FN float rough_norm(real x, real y)
{
    return norm(complex<float>{ (float)x, (float)y });
}

template <typename formula, typename real>
KERNEL_FN bool disc_returns(formula f, complex<real> start, complex<real> c, float radius,
                            uint32_t steps)
{
    complex<real> z = start;
    float r = radius;
    for (; steps && r < 1; steps--, z = f.step(z, c), f.next()) {
        /* (s + r)^k − s^k, for k up to the degree, with nothing cancelling. */
        float size = sqrtf(rough_norm(z.x, z.y)), power = 1, grown = r;
        for (int32_t k = 1; k < f.degree(); k++)
            grown = fmaf(grown, size + r, (power *= size) * r);
        r = grown;
    }
    return sqrtf(rough_norm(z.x - start.x, z.y - start.y)) + r < radius;
}

/* For the point that an orbit has reached at the limit. */
template <typename formula, typename real>
KERNEL_FN bool is_in_basin(const struct iteration &iteration, complex<real> start, complex<real> c)
{
    const formula at_start(iteration, iteration.limit);
    const uint64_t share = iteration.limit / LIMIT_OVER_PERIOD;
    const uint32_t last = share < MOST_PERIODS ? (uint32_t)share : MOST_PERIODS;
    formula f = at_start;
    complex<real> z = start;
    float gain = 1, best = 1; /* A², and the least (δ / (1 − A²))² */
    uint32_t period = 0;
    for (uint32_t n = 1, next_try = FIRST_PERIODS; n <= last && gain < 0x1p100f; n++) {
        float square = rough_norm(z.x, z.y);
        gain *= (float)(f.degree() * f.degree());
        for (int32_t k = 1; k < f.degree(); k++)
            gain *= square;
        z = f.step(z, c);
        f.next();
        float gap = rough_norm(z.x - start.x, z.y - start.y), slack = 1 - gain;
        if (slack > 0 && gap < best * slack * slack &&
            f.critical_orbit() == at_start.critical_orbit())
            best = gap / (slack * slack), period = n;
        if (n == next_try || n == last) {
            if (period && disc_returns(at_start, start, c, 4 * sqrtf(best), period))
                return true;
            period = 0, next_try *= 4;
        }
    }
    return false;
}
