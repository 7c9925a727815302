/* Formulas as text: steps joined by commas, each NAME, NAME:POWER or opcodes that end in `add`. */
#pragma once

#include "formula/assembler.h"

/* Room for any formula's spelling: an instruction is at most "absx absy negx negy store ". */
#define FORMULA_TEXT_BYTES (FORMULA_MAX_STEPS * FORMULA_MAX_INSTRUCTIONS * 26)

#define FORMULA_HELP                                                                           \
    "An expression such as c*z*(1 - z), a name such as nova or tricorn:3, or opcodes; commas " \
    "join the steps of a hybrid"
#define BAILOUT_HELP "Escape radius, or off; a named formula may have its own"
#define START_HELP "z at first, as an expression in c: 0, or a named formula's own"
#define CONVERGE_HELP \
    "An orbit also ends when z changes by less than this: off, or a named formula's own"

/* A name stands for flags before a power and after it, or for its equation as a typed formula. */
struct named_formula {
    const char *name, *title, *equation;
    uint8_t before, after;
    const char *re, *im, *span; /* a view of the whole set at power 2 */
    bool flip;                  /* it is usually shown mirrored */

    /* For a typed formula. */
    const char *start, *converge;
    double bailout; /* infinite for none */
};

/* Ends with a row that has no name. */
extern const struct named_formula named_formulas[];

/* The row of a typed formula with this name, or NULL. */
const struct named_formula *formula_find_typed(const char *text);

/* Names and opcodes. typed.h takes expressions as well. */
bool formula_parse(const char *text, struct formula_program *, struct error *);

/* The shortest spelling, which parses to the same program. */
void formula_print(const struct formula_program *, char text[FORMULA_TEXT_BYTES]);

/* One step, with no name. Printing returns where the text ends. */
bool formula_parse_opcodes(const char *text, struct formula_step *, struct error *);
char *formula_print_opcodes(const struct formula_step *, char *text);
