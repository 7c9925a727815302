/* The parts of a .kfr that have files of their own. */
#pragma once

#include "formats/location/programs.h"
#include "kernels/colour/curve.h"

extern const struct param kfr_formula_keys[], kfr_colour_keys[];

/* `kept` holds the file's settings for those keys. */
bool kfr_read_formula(const struct args *kept, struct formula_program *, struct error *);
bool kfr_read_colours(const struct args *kept, struct location *into, struct error *);

/* For every setting of the file: notes the colouring that mandeld cannot show. */
void kfr_note_colours(struct ignored *, const char *key, const char *value);

#define KFR_STEPS 1024 /* the colours are spread over these, and ColorOffset counts them */

/* The values of ColorMethod, and of Differences. */
#define KFR_METHODS 12
#define KFR_STRETCHED 4 /* from the view's lowest value to its highest */
#define KFR_STENCILS 8

extern const struct kfr_method {
    const char *coloring;
    enum curve curve;
    double shift;
} kfr_methods[KFR_METHODS];

extern const char *const kfr_stencils[KFR_STENCILS];

/* Returns false if Kalles Fraktaler has no such formula, or draws it only with OpenCL off. */
bool kfr_write_formula(FILE *, const struct formula_program *);

/* And the bailout, which moves its smooth values. */
void kfr_write_colours(FILE *, uint32_t degree, struct args *rest);
