/* From the parser's instructions to the program that the interpreter runs. */
#pragma once

#include "kernels/expression/expression.h"

/* Copies what instruction `result` needs, and gives each value its slot. Returns NULL, or the
 * instruction for which no slot was free. */
const struct instruction *expression_lay_out(struct expression *, const struct expression *parsed,
                                             int result);
