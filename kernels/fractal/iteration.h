/* How samples are iterated, and how an orbit ends. */
#pragma once

#include "kernels/compat.h"

enum precision { PRECISION_AUTO, PRECISION_F32, PRECISION_F64, PRECISION_PERTURB };

struct iteration {
    enum precision precision;
    uint64_t limit;
    double bailout_squared;
    bool shortcuts;
    bool wants_derivative; /* follow the derivative, for the distance estimate */
    bool is_julia;
    double julia_x, julia_y;
};

/* How a sample's orbit ended. */
struct escape {
    uint64_t count; /* 0 if it did not escape, and then only `undecided` matters */
    double x, y;    /* z at that count */
    /* If wants_derivative: dz/dc, or dz/dz₀ for a Julia set, times 2^camera.exponent. It may
     * overflow. */
    double dx, dy;
    bool undecided; /* it met the iteration limit without proving to be inside */
};
