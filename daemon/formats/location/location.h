/* Saved places: Kalles Fraktaler's .kfr, Fraktaler 3's and rust-fractal's TOML, and mandeld's own
 * JSON and PNG. */
#pragma once

#include <stdio.h>

#include "kernels/formula/program.h"
#include "params/args.h"

#define LOCATION_KINDS \
    "a .kfr, a TOML file of Fraktaler 3 or rust-fractal, or a picture, movie or JSON from mandeld"

/* What changes the picture on one side of a translation and has no counterpart on the other: the
 * value of Mandeld-Ignored. It starts zeroed, and holds only names from mandeld's own tables. */
struct ignored {
    char names[160];
};

void ignored_add(struct ignored *, const char *name);

struct location {
    struct args params; /* of `render`, as text; never `crop` */
    struct ignored ignored;
};

/* Finds the parameters that show the place as its program does. `into` starts zeroed, and its
 * params need args_free even after a failure. */
bool location_read(const struct blob *file, struct location *into, struct error *);

/* What all the programs can say, in the sense of `render`'s parameters. Centre and zoom stay text.
 */
struct place {
    const char *re, *im, *zoom;
    uint64_t iterations; /* 0 for none */
    double rotate;
    bool flip, is_exponential;
    double stretch_octaves, stretch_angle; /* log2 S, and degrees */
    struct formula_program formula;
};

/* Writes the place, and those of `render`'s other parameters that the format can hold, which it
 * removes from `rest`. They are valid, none is left to its default, and a palette is a list. */
typedef void location_writer(FILE *, const struct place *, struct args *rest);

location_writer location_write_kfr, location_write_f3;
