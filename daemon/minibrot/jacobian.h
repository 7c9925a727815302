/* The derivative of a map of the plane: a real 2×2 matrix, since folds are not complex-analytic. */
#pragma once

#include "kernels/formula/program.h"
#include "kernels/number/floatexp.h"

/* The columns: where 1 and i go. */
struct jacobian {
    struct floatexp by_x, by_y;
};

/* Real results are in x, with y zero. */
static inline struct floatexp floatexp_cross(struct floatexp a, struct floatexp b)
{
    return floatexp_normal(floatexp_of(a.x * b.y - a.y * b.x, 0, a.exponent + b.exponent));
}

static inline double floatexp_log2_abs(struct floatexp a)
{
    return a.exponent + log2(floatexp_norm(a)) / 2;
}

static inline struct floatexp jacobian_apply(const struct jacobian *j, struct floatexp v)
{
    struct floatexp a = j->by_x, b = j->by_y;
    return floatexp_add(floatexp_of(a.x * v.x, a.y * v.x, a.exponent + v.exponent),
                        floatexp_of(b.x * v.y, b.y * v.y, b.exponent + v.exponent));
}

static inline struct floatexp jacobian_determinant(const struct jacobian *j)
{
    return floatexp_cross(j->by_x, j->by_y);
}

/* Of ln |z|, where J is z's derivative: Jᵀ·z / |z|². */
struct floatexp jacobian_gradient(const struct jacobian *, struct floatexp z);

/* J⁻¹·z. Not finite if J is singular. */
struct floatexp jacobian_solve(const struct jacobian *, struct floatexp z);

/* J⁻¹ makes a circle `factor` times longer along `degrees`, and as many times shorter across. */
struct skew {
    double factor, degrees;
};
struct skew jacobian_skew(const struct jacobian *);

/* Of one step of the formula, at z. */
struct jacobian jacobian_of_step(const struct formula_program *, uint32_t phase, struct floatexp z);
