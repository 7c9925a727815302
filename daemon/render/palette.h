/* A palette is a ring of evenly spaced colours, blended in sRGB. */
#pragma once

#include "base/blob.h"

struct palette {
    const char *name;
    const char *colours; /* rrggbb,rrggbb,... */
};

/* Ends with one that has no name. */
extern const struct palette palettes[];

/* The colours of a name. Any other text stays as it is. */
const char *palette_colours(const char *text);

/* A struct colour_tables for a name or a list of hex colours. */
struct blob *palette_tables(const char *text, struct error *);
