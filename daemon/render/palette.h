/* A palette is a ring of evenly spaced colours, blended in sRGB. */
#pragma once

#include "base/blob.h"
#include "kernels/colour/look.h"

struct palette {
    const char *name;
    const char *colours; /* rrggbb,rrggbb,... */
};

/* Ends with one that has no name. */
extern const struct palette palettes[];

/* The colours of a name. Any other text stays as it is. */
const char *palette_colours(const char *text);

/* A struct colour_tables for a name or a list of hex colours. */
struct blob *palette_tables(const char *text, enum blend, struct error *);

/* False unless the text is one hex colour. */
bool colour_parse(uint8_t colour[3], const char *text);

/* The light of a level of sRGB, each from 0 to 1. */
double linear_of(double srgb);
