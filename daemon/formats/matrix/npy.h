/* The header of NumPy's .npy format. */
#pragma once

#include "base/blob.h"

/* For a row-major array. `descr` is Python text, such as "'<u8'". The size is a multiple of 64. */
struct blob *npy_header(const char *descr, int dimensions, const uint64_t *shape, struct error *);

/* An array of real numbers with at most two dimensions. */
struct npy_array {
    char kind; /* NumPy's letter: b, i, u or f */
    size_t item_size;
    bool is_swapped; /* not in this machine's byte order */
    bool is_fortran;
    int dimensions;
    uint64_t shape[2]; /* 1 for a dimension that is absent */
    size_t data_offset;
};

bool npy_is_file(const struct blob *);

/* Refuses any other array, and a file too short for its shape. */
bool npy_parse(struct npy_array *, const struct blob *file, struct error *);
