/* The series of a BLA step and its radius, in f64 on the host.
 *
 * Without c, the step so far gives z = α·P(u), where P = u + q₁u² + … and α = a·2^w_radius. The
 * next step y begins at Z with an exact iteration, and goes on with its own series P_y:
 *
 *     w′ = 2Z·z + z² = 2Zα·W,     W = P + t·P²,     t = α / 2Z
 *     P ← P_y(τ·W) / τ,                             τ = 2Zα / 2^y.w_radius
 *
 * The radius |u| < 1 is lowered by octaves until all of these hold:
 *   |q₁| ≤ ¼, so that |z| < 1.5·|α|;
 *   |t| ≤ ⅛, so that |z| < ⅜·|Z|, and no rebase is skipped;
 *   |τ| ≤ ½, so that w′ is within y's radius;
 *   the last term is below 2^-bits, and the one before it nearly so, in case the last one cancels.
 * Terms fall about geometrically, so those that are dropped are smaller still. */
#pragma once

#include "kernels/perturb/merge_math.hh"
#include "kernels/perturb/series.hh"

template <int terms> struct series_merger {
    using series = bla_series<double, terms>;
    using term = complex<double>;

    /* From u¹ up. */
    struct polynomial {
        term of[terms];
    };

    /* x has the coefficient a and the radius 2^*below. z must stay below 2^z_below at Z. */
    static void append(series &x, int32_t *below, struct floatexp a, struct floatexp Z,
                       int64_t z_below, const series *y, int32_t y_below, int32_t bits)
    {
        struct floatexp twice = floatexp_twice(Z);
        struct floatexp t = floatexp_normal(floatexp_multiply(a, floatexp_inverse(twice)));
        struct floatexp tau = floatexp_normal(floatexp_multiply(a, twice));
        int64_t most = MIN(-3 - upper_log2(t), z_below - 1 - upper_log2(a));
        lower(x, below, y ? MIN(most, y_below - 1 - upper_log2(tau)) : most);

        polynomial sum = polynomial_of(x);
        add_square(sum, scaled_by(t, *below));
        if (y)
            sum = compose(*y, scaled_by(tau, (int64_t)*below - y_below), sum);
        memcpy(x.q, sum.of + 1, sizeof x.q);

        double last = power_of_two(-2 * bits), before = power_of_two(-2 * bits + 2 * bits / terms);
        while (norm(x.q[0]) > 1.0 / 16 || norm(x.q[terms - 2]) > last ||
               norm(x.q[terms - 3]) > before)
            lower(x, below, *below - 1);
    }

  private:
    static void lower(series &x, int32_t *below, int64_t most)
    {
        if (most >= *below)
            return;
        for (int k = 1; k < terms; k++)
            x.q[k - 1] = scaled_by(with_exponent(x.q[k - 1], 0), k * (most - *below));
        *below = (int32_t)MAX(most, NEVER_VALID);
    }

    static polynomial polynomial_of(const series &x)
    {
        polynomial p = { { { 1, 0 } } };
        memcpy(p.of + 1, x.q, sizeof x.q);
        return p;
    }

    /* p ← p + t·p² */
    static void add_square(polynomial &p, term t)
    {
        UNROLLED
        for (int k = terms - 1; k > 0; k--) {
            term half = {};
            const int pairs = k / 2;
            UNROLLED
            for (int i = 0; i < pairs; i++)
                half = half + unfused(p.of[i], p.of[k - 1 - i]);
            term square = k % 2 ? half + half + unfused(p.of[k / 2], p.of[k / 2]) : half + half;
            p.of[k] = p.of[k] + unfused(t, square);
        }
    }

    /* w·(1 + q₁·τw + q₂·(τw)² + …), by Horner's rule. */
    static polynomial compose(const series &y, term tau, const polynomial &w)
    {
        polynomial sum = {}, outer = polynomial_of(y);
        for (int k = terms - 1; k >= 0; k--) {
            polynomial inner = sum;
            for (int i = 0; i < terms - k; i++) {
                term cross = {};
                for (int j = 0; j < i; j++)
                    cross = cross + unfused(inner.of[j], w.of[i - 1 - j]);
                sum.of[i] = unfused(outer.of[k], w.of[i]) + unfused(tau, cross);
            }
        }
        return sum;
    }
};
