#include "parts/request.h"

const struct limits parts_limits = {
    .max_pixels = UINT64_MAX,
    .max_digits = INT32_MAX,
    .max_iterations = UINT64_MAX,
    .max_result = UINT64_MAX,
};
