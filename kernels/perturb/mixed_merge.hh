/* The series of mixed_series.hh and their radii, in f64 on the host.
 *
 * The step so far gives z = z₀ + a·w·F, where z₀ = b·c·H is its value at w = 0. The next step y
 * begins at Z with an exact iteration. With ζ = z / 2Z, and ζ₀ likewise,
 *
 *     w′₀ = 2Z·b·c·H·(1 + ζ₀)          w′ − w′₀ = 2Z·a·w·F·(1 + ζ + ζ₀).
 *
 * Then y takes w′ to y.a·w′·y.F(u′, v′) + y.b·c·y.H(v′). With Δ for the divided difference of
 * u·y.F(u, v′) between u′₀ and u′, and g = y.a·2Z,
 *
 *     a·F ← g·a·F·(1 + ζ + ζ₀)·Δ       b·H ← g·b·H·(1 + ζ₀)·y.F(u′₀, v′) + y.b·y.H(v′).
 *
 * The radii are lowered by octaves until all of these hold:
 *   each half of ζ is below 1/16, so that |z| < |Z|/2, and no rebase is skipped;
 *   each half of w′ is within half of y's radius, and c is within y's;
 *   the terms of degree 1 sum to less than ¼;
 *   those of the last degree, and of the one before in case they cancel, are so small that at the
 *   same rate of fall the first to be dropped would be below 2^-bits. */
#pragma once

#include "kernels/perturb/bla_merge.hh"
#include "kernels/perturb/mixed_series.hh"

/* A polynomial in v, and one in u and v. Products drop what is beyond MIXED_DEGREE. */
struct polynomial_in_v {
    complex<double> of[MIXED_DEGREE + 1];

    polynomial_in_v operator*(const polynomial_in_v &other) const
    {
        polynomial_in_v product = {};
        for (int j = 0; j <= MIXED_DEGREE; j++)
            for (int k = 0; j + k <= MIXED_DEGREE; k++)
                product.of[j + k] = product.of[j + k] + unfused(of[j], other.of[k]);
        return product;
    }
};

struct polynomial_in_uv {
    complex<double> of[MIXED_TERMS];

    /* Most of a table's time. Its loops are too short to be quick unless they are unrolled. */
    __attribute__((noinline)) polynomial_in_uv times(const polynomial_in_uv &other,
                                                     int degree) const
    {
        using pair = double __attribute__((vector_size(16)));
        pair x[MIXED_TERMS], y[MIXED_TERMS], b[MIXED_TERMS], ib[MIXED_TERMS];
        for (int k = 0; k < MIXED_TERMS; k++) {
            x[k] = pair{ of[k].x, of[k].x }, y[k] = pair{ of[k].y, of[k].y };
            b[k] = pair{ other.of[k].x, other.of[k].y }, ib[k] = pair{ -b[k][1], b[k][0] };
        }
        polynomial_in_uv product;
        UNROLLED
        for (int j = 0; j <= MIXED_DEGREE; j++) {
            UNROLLED
            for (int i = 0; i <= MIXED_DEGREE - j; i++) {
                pair sum = {};
                if (i + j <= degree) {
                    UNROLLED
                    for (int n = 0; n <= j; n++) {
                        UNROLLED
                        for (int m = 0; m <= i; m++) {
                            int mine = term_at(m, n), its = term_at(i - m, j - n);
                            sum += x[mine] * b[its] + y[mine] * ib[its];
                        }
                    }
                }
                product.of[term_at(i, j)] = { sum[0], sum[1] };
            }
        }
        return product;
    }

    /* factor·u·this + rest */
    polynomial_in_uv raised(complex<double> factor, const polynomial_in_v &rest) const
    {
        polynomial_in_uv sum;
        for (int j = 0; j <= MIXED_DEGREE; j++) {
            sum.of[term_at(0, j)] = rest.of[j];
            for (int i = 0; i + j < MIXED_DEGREE; i++)
                sum.of[term_at(i + 1, j)] = unfused(factor, of[term_at(i, j)]);
        }
        return sum;
    }

    void add(const polynomial_in_v &other)
    {
        for (int j = 0; j <= MIXED_DEGREE; j++)
            of[term_at(0, j)] = of[term_at(0, j)] + other.of[j];
    }
};

struct mixed_merger {
    using step = bla_step<mixed_quadratic<double>>;
    using term = complex<double>;
    const orbit_tables_of<mixed_quadratic<double>> &orbit;
    double bailout_squared;
    int32_t bits;

    mixed_merger(const orbit_tables_of<mixed_quadratic<double>> &its_orbit,
                 double its_bailout_squared, int32_t its_bits)
        : orbit(its_orbit), bailout_squared(its_bailout_squared), bits(its_bits)
    {
    }

    /* One exact iteration, valid for any z. */
    step single(uint32_t index) const
    {
        uint32_t length = index < orbit.shape.length;
        struct floatexp one = floatexp_of(1, 0, 0);
        return { { ALWAYS_VALID, ALWAYS_VALID, ALWAYS_VALID, length },
                 bits,
                 length,
                 ALWAYS_VALID,
                 orbit.point(index),
                 one,
                 one,
                 { { { 1, 0 } } },
                 { { { 1, 0 } } } };
    }

    /* The jump from this point: the circuit's series, moved from 0 to Z² by Taylor's shift. That
     * leaves terms a·uⁱ·vʲ with i = 0, which go to b·H. */
    step jump(uint32_t index, const step &circuit) const
    {
        step x = circuit;
        x.length = 1, x.bits = bits, x.start = orbit.point(index);
        term square =
            scaled_by(floatexp_normal(floatexp_multiply(x.start, x.start)), -(int64_t)x.w_radius);
        polynomial_in_v left = {};
        for (int j = 0; j <= MIXED_DEGREE; j++) {
            stored_point<double> *column = x.f + term_at(0, j);
            for (int pass = -1; pass < MIXED_DEGREE - j; pass++) {
                for (int i = MIXED_DEGREE - j - 1; i >= MAX(pass, 0); i--)
                    column[i].z = column[i].z + unfused(square, column[i + 1].z);
                if (pass < 0 && j > 0)
                    left.of[j - 1] = unfused(square, column[0].z);
            }
        }
        struct floatexp a = x.a, slope = floatexp_normal(with_exponent(x.f[0].z, 0));
        term inverse = plain_of(floatexp_inverse(slope));
        for (auto &each : x.f)
            each.z = unfused(each.z, inverse);
        x.f[0].z = { 1, 0 };
        x.a = floatexp_normal(floatexp_multiply(a, slope));
        a.exponent += x.w_radius - x.c_radius;
        set_b(x, x.b, h_of(x), a, left);
        lower(x, (int64_t)x.w_radius - 1, x.c_radius);
        return x;
    }

    /* Continues x with y, which starts at that index of the orbit. */
    void append(step &x, const step &y, uint32_t index) const
    {
        struct floatexp twice = floatexp_twice(y.start), inverse = floatexp_inverse(twice);
        struct floatexp a = floatexp_normal(floatexp_multiply(x.a, twice));
        struct floatexp b = floatexp_normal(floatexp_multiply(x.b, twice));
        struct floatexp alpha = floatexp_normal(floatexp_multiply(x.a, inverse));
        struct floatexp beta = floatexp_normal(floatexp_multiply(x.b, inverse));
        int64_t brink = brink_radius(orbit, bailout_squared, y.start, index) - 2;
        int64_t within = (int64_t)y.w_radius - 1;
        int64_t w_radius = MIN(-4 - upper_log2(alpha), brink - upper_log2(x.a));
        int64_t c_radius = MIN(-4 - upper_log2(beta), brink - upper_log2(x.b));
        lower(x, MIN(w_radius, within - upper_log2(a)),
              MIN(MIN(c_radius, y.c_radius), within - upper_log2(b)));

        polynomial_in_uv f = f_of(x);
        polynomial_in_v h = h_of(x), zeta = times_v(h, scaled_by(beta, x.c_radius));
        polynomial_in_v one_more = zeta;
        one_more.of[0] = { 1, 0 };
        polynomial_in_uv factor = f.raised(scaled_by(alpha, x.w_radius), one_more);
        factor.add(zeta);
        f = f.times(factor, MIXED_DEGREE);
        h = h * one_more;

        polynomial_in_v y_h = { { { 1, 0 } } };
        if (y.iterations > 1) {
            step outer = y;
            lower(outer, y.w_radius, x.c_radius);
            polynomial_in_v from = times_v(h, scaled_by(b, (int64_t)x.c_radius - y.w_radius));
            compose(outer, from, f.raised(scaled_by(a, (int64_t)x.w_radius - y.w_radius), from), f,
                    h);
            y_h = h_of(outer);
        }
        for (int k = 0; k < MIXED_TERMS; k++)
            x.f[k].z = f.of[k];
        x.a = floatexp_normal(floatexp_multiply(y.a, a));
        set_b(x, floatexp_multiply(y.a, b), h, y.b, y_h);
        x.length += y.length;
        x.iterations += y.iterations;
        trim(x);
    }

    /* Finds which terms can be left out, once a step is whole. */
    static void finish(step &x)
    {
        double w_octaves = x.bits, c_octaves = x.bits;
        for (int k = 1; k <= MIXED_DEGREE; k++) {
            double column = size_of(x.h[k].z);
            for (int i = 0; i + k <= MIXED_DEGREE; i++)
                column += size_of(x.f[term_at(i, k)].z);
            w_octaves = MIN(w_octaves, octaves_below_one(size_of(x.f[k].z)) / k);
            c_octaves = MIN(c_octaves, octaves_below_one(column) / k);
        }
        if (x.iterations > 1) {
            x.linear_radius = x.w_radius + (int32_t)w_octaves - x.bits;
            x.c_scale = x.c_radius + (int32_t)c_octaves - 1;
        }
    }

  private:
    static double size_of(term a)
    {
        return fabs(a.x) + fabs(a.y);
    }

    static double octaves_below_one(double size)
    {
        return -1 - ilogb(MAX(size, 0x1p-1000));
    }

    static polynomial_in_uv f_of(const step &x)
    {
        polynomial_in_uv f;
        for (int k = 0; k < MIXED_TERMS; k++)
            f.of[k] = x.f[k].z;
        return f;
    }

    static polynomial_in_v h_of(const step &x)
    {
        polynomial_in_v h;
        for (int j = 0; j <= MIXED_DEGREE; j++)
            h.of[j] = x.h[j].z;
        return h;
    }

    static polynomial_in_v times_v(const polynomial_in_v &p, term factor)
    {
        polynomial_in_v product = {};
        for (int j = 0; j < MIXED_DEGREE; j++)
            product.of[j + 1] = unfused(factor, p.of[j]);
        return product;
    }

    /* Multiplies f by Δ and h by y.F(from). Both are Horner's rule, and the partial sums of the
     * second are the coefficients of the first. */
    static void compose(const step &y, const polynomial_in_v &from, const polynomial_in_uv &to,
                        polynomial_in_uv &f, polynomial_in_v &h)
    {
        polynomial_in_v value = {};
        polynomial_in_uv difference = {};
        for (int i = MIXED_DEGREE; i >= 0; i--) {
            value = value * from;
            for (int j = 0; i + j <= MIXED_DEGREE; j++)
                value.of[j] = value.of[j] + y.f[term_at(i, j)].z;
            difference = difference.times(to, MIXED_DEGREE - i);
            difference.add(value);
        }
        f = f.times(difference, MIXED_DEGREE);
        h = h * value;
    }

    /* b·H ← s·P + t·Q */
    static void set_b(step &x, struct floatexp s, const polynomial_in_v &p, struct floatexp t,
                      const polynomial_in_v &q)
    {
        x.b = floatexp_multiply_add(s, with_exponent(p.of[0], 0),
                                    floatexp_multiply(t, with_exponent(q.of[0], 0)));
        if (x.b.x == 0 && x.b.y == 0) {
            x.b = floatexp_of(1, 0, 0); /* H cannot be 1 at 0, so the step is of no use */
            return lower(x, x.w_radius, NEVER_VALID);
        }
        struct floatexp inverse = floatexp_inverse(x.b);
        term of_p = share(s, inverse), of_q = share(t, inverse);
        for (int j = 1; j <= MIXED_DEGREE; j++)
            x.h[j].z = unfused(of_p, p.of[j]) + unfused(of_q, q.of[j]);
    }

    static term share(struct floatexp part, struct floatexp inverse)
    {
        struct floatexp ratio = floatexp_multiply(part, inverse);
        return ratio.exponent < -128 ? term{} : plain_of(ratio);
    }

    static void lower(step &x, int64_t w_radius, int64_t c_radius)
    {
        int64_t of_w = MIN(w_radius - x.w_radius, 0), of_c = MIN(c_radius - x.c_radius, 0);
        if (!of_w && !of_c)
            return;
        for (int j = 0; j <= MIXED_DEGREE; j++) {
            x.h[j].z = scaled_by(with_exponent(x.h[j].z, 0), j * of_c);
            for (int i = 0; i + j <= MIXED_DEGREE; i++) {
                term &its = x.f[term_at(i, j)].z;
                its = scaled_by(with_exponent(its, 0), i * of_w + j * of_c);
            }
        }
        x.w_radius = (int32_t)MAX(x.w_radius + of_w, NEVER_VALID);
        x.c_radius = (int32_t)MAX(x.c_radius + of_c, NEVER_VALID);
    }

    /* Lowers whichever radius has more to do with the terms of this degree, until they are small.
     */
    static void trim_degree(step &x, int degree, double most)
    {
        for (;;) {
            double of_w = 0, of_c = degree * size_of(x.h[degree].z);
            for (int j = 0; j <= degree; j++) {
                double size = size_of(x.f[term_at(degree - j, j)].z);
                of_w += (degree - j) * size, of_c += j * size;
            }
            if (!(of_w + of_c > degree * most))
                return;
            lower(x, (int64_t)x.w_radius - (of_w > of_c), (int64_t)x.c_radius - (of_w <= of_c));
        }
    }

    void trim(step &x) const
    {
        for (int degree = MIXED_DEGREE; degree >= MIXED_DEGREE - 1; degree--)
            trim_degree(x, degree, power_of_two(-bits * degree / (MIXED_DEGREE + 1)));
        trim_degree(x, 1, 0.25);
    }
};
