/* A picture's strips as one PNG file. */
#pragma once

#include "render/strips.h"

struct png_options {
    enum { COMPRESSION_FAST, COMPRESSION_SMALL } compression;
    double dpi;
};

extern const struct param png_params[];

/* What the strips must be for these options. */
enum packing png_packing(const struct png_options *);

/* Writes the outputs of the strips' run to the call's sink, which has begun. */
bool png_file_put(const struct call *, const struct picture *, const struct png_options *,
                  const struct strips *, struct run *, struct error *);
