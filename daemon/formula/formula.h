/* Formulas as text: steps joined by commas, each NAME, NAME:POWER or opcodes that end in `add`. */
#pragma once

#include "base/error.h"
#include "kernels/formula/program.h"

/* Room for any formula's spelling: an instruction is at most "absx absy negx negy store ". */
#define FORMULA_TEXT_BYTES (FORMULA_MAX_STEPS * FORMULA_MAX_INSTRUCTIONS * 26)

/* A name stands for flags before a power and after it. */
struct named_formula {
    const char *name, *title, *equation;
    uint8_t before, after;
    const char *re, *im, *span; /* a view of the whole set at power 2 */
    bool flip;                  /* it is usually shown mirrored */
};

/* Ends with a row that has no name. */
extern const struct named_formula named_formulas[];

/* `before`, then the power by repeated squaring, then `after`, then add. */
struct formula_step formula_power_step(uint8_t before, unsigned power, uint8_t after);

/* A hybrid that repeats itself is cut to one round, and z² + c comes out all zero. */
bool formula_parse(const char *text, struct formula_program *, struct error *);

/* The shortest spelling, which parses to the same program. */
void formula_print(const struct formula_program *, char text[FORMULA_TEXT_BYTES]);

/* One step as opcodes, for programs that know no names. z² + c is "sqr add". */
void formula_print_opcodes(const struct formula_program *, uint32_t phase,
                           char text[FORMULA_TEXT_BYTES]);
