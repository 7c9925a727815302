#include "minibrot/jacobian.h"

#include <complex.h>

#include "formula/step.h"

struct floatexp jacobian_gradient(const struct jacobian *j, struct floatexp z)
{
    struct floatexp by_x = j->by_x, by_y = j->by_y;
    double weight = 1 / floatexp_norm(z);
    return floatexp_add(
        floatexp_of((by_x.x * z.x + by_x.y * z.y) * weight, 0, by_x.exponent - z.exponent),
        floatexp_of(0, (by_y.x * z.x + by_y.y * z.y) * weight, by_y.exponent - z.exponent));
}

struct floatexp jacobian_solve(const struct jacobian *j, struct floatexp z)
{
    struct floatexp x = floatexp_cross(z, j->by_y), y = floatexp_cross(j->by_x, z);
    struct floatexp top = floatexp_add(x, floatexp_of(0, y.x, y.exponent));
    struct floatexp bottom = jacobian_determinant(j);
    return floatexp_of(top.x / bottom.x, top.y / bottom.x, top.exponent - bottom.exponent);
}

static double complex complex_at(struct floatexp a, int32_t exponent)
{
    a = floatexp_at(a, exponent);
    return a.x + I * a.y;
}

/* J·h = (α·h + β·conj h) / 2. Its singular values are |α| ± |β|, over 2, and the lesser belongs to
 * the direction in which the two terms are opposed. */
struct skew jacobian_skew(const struct jacobian *j)
{
    int32_t exponent = j->by_x.exponent > j->by_y.exponent ? j->by_x.exponent : j->by_y.exponent;
    double complex by_x = complex_at(j->by_x, exponent), by_y = complex_at(j->by_y, exponent);
    double complex alpha = by_x - I * by_y, beta = by_x + I * by_y;
    return (struct skew){ (cabs(alpha) + cabs(beta)) / (2 * sqrt(fabs(cimag(conj(by_x) * by_y)))),
                          carg(-beta * conj(alpha)) * (90 / M_PI) };
}

/* A step is homogeneous, f(t·z) = t^degree·f(z) for t > 0, so it can run on z's mantissa. */
struct jacobian jacobian_of_step(const struct formula_program *formula, uint32_t phase,
                                 struct floatexp z)
{
    const struct formula_step *step = formula_step_of(formula, phase);
    struct plane_vector d[2] = { { 1, 0 }, { 0, 1 } };
    step_in_doubles(step, (struct plane_vector){ z.x, z.y }, d);
    int32_t exponent = (int32_t)fmax((double)z.exponent * (step->degree - 1), -FLOATEXP_RANGE);
    return (struct jacobian){ floatexp_of(d[0].x, d[0].y, exponent),
                              floatexp_of(d[1].x, d[1].y, exponent) };
}
