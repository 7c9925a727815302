#include "kernels/colour/curve.h"

static const double powers[] = {
    [CURVE_ROOT] = 2, [CURVE_LINEAR] = 1, [CURVE_CUBE_ROOT] = 3, [CURVE_FOURTH_ROOT] = 4
};

double curve_at(enum curve curve, double value)
{
    switch (curve) {
    case CURVE_ROOT:
        return sqrt(value);
    case CURVE_LOG:
        return log1p(value);
    case CURVE_LOG_LOG:
        return log1p(log1p(value));
    case CURVE_ATAN:
        return atan(value);
    default:
        return pow(value, 1 / powers[curve]);
    }
}

double curve_inverse(enum curve curve, double value)
{
    switch (curve) {
    case CURVE_LOG:
        return expm1(value);
    case CURVE_LOG_LOG:
        return expm1(expm1(value));
    case CURVE_ATAN:
        return tan(value);
    default:
        return pow(value, powers[curve]);
    }
}
