/* How samples are iterated, and how an orbit ends. */
#pragma once

#include "kernels/formula/program.h"

enum method { METHOD_DIRECT, METHOD_PERTURBATION };
enum number_type { NUMBER_F32, NUMBER_F64 };
enum formula_kind {
    FORMULA_QUADRATIC,
    FORMULA_FOLDED_SQUARES,
    FORMULA_GENERAL,
    FORMULA_MIXED_QUADRATIC, /* z² + c again, for some references; see scene_variant */
    FORMULA_TYPED,           /* kernels/typed; `formula` is then only a stand-in */
};

/* Names a row of variants.h. */
struct variant {
    enum formula_kind formula;
    enum method method;
    enum number_type number;
};

/* The smooth value is count + offsets[phase] − scale·log₂ log₂ |z|², where the phase is that of the
 * count. formula/dynamics.h derives them; for z² + c they are 2 and 1. */
struct smoothing {
    double scale, offsets[FORMULA_MAX_STEPS];
};

struct iteration {
    struct variant variant;
    uint64_t limit;

    /* How far a later launch may raise the limit, or 0. Until then, samples that meet the limit are
     * kept, and carry on from there. */
    uint64_t horizon;

    /* How far passes may raise the limit where whole blocks are undecided, or 0 if it is hard. */
    uint64_t ceiling;

    double bailout_squared;
    bool shortcuts;
    bool wants_derivative; /* for the distance estimate */
    bool finds_chaos;      /* with the derivative: a chaotic sample does not count as undecided */
    bool is_julia;
    double julia_x, julia_y;

    struct formula_program formula;
    struct smoothing smoothing;
};

KERNEL_FN bool keeps_undecided(const struct iteration *iteration)
{
    return iteration->limit < iteration->horizon;
}

/* How a sample's orbit ended. */
struct escape {
    uint64_t count; /* 0 if it did not escape */
    double x, y;    /* z at that count, or at the limit */
    /* If wanted: dz/dc, or dz/dz₀ for a Julia set, times 2^camera.exponent. It may overflow. */
    double dx, dy;
    bool undecided; /* it met the limit before it escaped or was found on a cycle */
};
