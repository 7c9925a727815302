/* A value is curve(value) / curve(cycle) rounds along the palette. */
#pragma once

#include "kernels/compat.h"

enum curve {
    CURVE_ROOT,
    CURVE_LINEAR,
    CURVE_LOG,
    CURVE_CUBE_ROOT,
    CURVE_FOURTH_ROOT,
    CURVE_LOG_LOG,
    CURVE_ATAN,
};

#define CURVE_NAMES "root", "linear", "log", "cube-root", "fourth-root", "log-log", "atan"

/* These two are for the host. Samples go through curve_of, in stencil.h. */
KERNEL_API double curve_at(enum curve, double value);
KERNEL_API double curve_inverse(enum curve, double);
