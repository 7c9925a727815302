/* Kalles Fraktaler's HybridFormula:
 *
 *     formula  = loop_start "/" stanza "/" ...     a stanza is an iteration, and adds c at its end
 *     stanza   = repeats "|" line "|" ...
 *     line     = operator ";" operator ";" mode    0 adds them, 1 subtracts, 2 multiplies
 *     operator = abs_x,abs_y,neg_x,neg_y,power,factor_re,factor_im
 */
#pragma once

#include "base/error.h"
#include "kernels/formula/program.h"

/* An instruction makes at most one line, of under 40 characters. */
#define HYBRID_TEXT_BYTES (FORMULA_MAX_STEPS * FORMULA_MAX_INSTRUCTIONS * 40)

/* Refuses what opcodes cannot express. The program is not yet simplified. */
bool hybrid_parse(const char *text, struct formula_program *, struct error *);

/* Returns false if lines cannot express the formula. */
bool hybrid_print(const struct formula_program *, char text[HYBRID_TEXT_BYTES]);
