/* Formulas as text: steps joined by commas, each NAME, NAME:POWER or opcodes that end in `add`. */
#pragma once

#include "formula/assembler.h"

/* Room for any formula's spelling: an instruction is at most "absx absy negx negy store ". */
#define FORMULA_TEXT_BYTES (FORMULA_MAX_STEPS * FORMULA_MAX_INSTRUCTIONS * 26)

#define FORMULA_HELP "Such as burning-ship, tricorn:3 or opcodes; commas join the steps of a hybrid"

/* A name stands for flags before a power and after it. */
struct named_formula {
    const char *name, *title, *equation;
    uint8_t before, after;
    const char *re, *im, *span; /* a view of the whole set at power 2 */
    bool flip;                  /* it is usually shown mirrored */
};

/* Ends with a row that has no name. */
extern const struct named_formula named_formulas[];

bool formula_parse(const char *text, struct formula_program *, struct error *);

/* The shortest spelling, which parses to the same program. */
void formula_print(const struct formula_program *, char text[FORMULA_TEXT_BYTES]);

/* One step, with no name. Printing returns where the text ends. */
bool formula_parse_opcodes(const char *text, struct formula_step *, struct error *);
char *formula_print_opcodes(const struct formula_step *, char *text);
