/* What other programs' settings mean in `render`'s parameters. */
#pragma once

#include "formats/text.h"
#include "params/param.h"

bool location_from_kfr(struct text, struct args *into, struct error *);
bool location_from_f3(struct text, struct args *into, struct error *);

/* ---- For those two ---- */

/* Centre and zoom stay text; `rotate` and `flip` already mean what they do in `render`. */
struct place {
    const char *re, *im, *zoom;
    uint64_t iterations; /* 0 for none */
    double rotate;
    bool flip;
};

/* Keeps a setting for params_parse if the table names it. The first of a repeated key counts. */
bool location_keep(struct args *kept, const struct param *table, const char *key, const char *value,
                   struct error *);

/* Refuses a file from which nothing was kept. */
bool location_check_kept(const struct args *kept, struct error *);

bool location_add_place(struct args *, const struct place *, struct error *);
bool location_add_real(struct args *, const char *name, double, struct error *);

/* Allows for the rounding errors that the programs save. */
bool location_is_not(const char *value, double wanted);

/* Always fails. `meaning` says what the setting asks for, such as "a stretched view". */
bool location_refuse(const char *key, const char *value, const char *meaning, struct error *);
