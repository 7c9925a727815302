/* The header of NumPy's .npy format. */
#pragma once

#include "base/blob.h"

/* For a row-major array. `descr` is Python text, such as "'<u8'". The size is a multiple of 64. */
struct blob *npy_header(const char *descr, int dimensions, const uint64_t *shape, struct error *);
