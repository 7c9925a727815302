/* The parts of a .kfr that have files of their own. */
#pragma once

#include "formats/location/programs.h"

extern const struct param kfr_formula_keys[], kfr_colour_keys[];

/* `kept` holds the file's settings for those keys. */
bool kfr_read_formula(const struct args *kept, struct formula_program *, struct error *);
bool kfr_read_colours(const struct args *kept, struct location *into, struct error *);

/* For every setting of the file: notes the colouring that mandeld cannot show. */
void kfr_note_colours(struct ignored *, const char *key, const char *value);

/* Returns false, having written nothing, if Kalles Fraktaler has no such formula. */
bool kfr_write_formula(FILE *, const struct formula_program *);
void kfr_write_colours(FILE *, struct args *rest);
