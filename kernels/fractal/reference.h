/* The reference orbit and its tables, as kernels see them. */
#pragma once

#include "kernels/compat.h"

#define REFERENCE_TABLES 4

struct reference {
    const void *tables[REFERENCE_TABLES];
};
