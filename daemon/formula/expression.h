/* The language of typed expressions. There is no implied product, and case does not matter.
 *
 *     sum     = product { ("+" | "-") product }
 *     product = signed { ("*" | "/") signed }
 *     signed  = ("+" | "-") signed | atom [ "^" signed ]
 *     atom    = decimal | variable | "i" | "pi" | "e" | [ function ] "(" sum ")" */
#pragma once

#include "base/error.h"
#include "kernels/expression/expression.h"

#define EXPRESSION_MAX_LENGTH 2000 /* bytes */
#define EXPRESSION_MAX_NESTING 32
#define EXPRESSION_MAX_POWER 1024 /* of an exponent that is written as a number */

/* `name` is the parameter's, for the error. `variables` ends with NULL, and has at most 32. */
bool expression_parse(struct expression *, const char *text, const char *name,
                      const char *const *variables, struct error *);

/* The length of the decimal, name or sign at the start of the text. */
int expression_token_length(const char *text);

/* Whether it has a branch cut, and the first instruction that has, or NULL. */
KERNEL_API bool instruction_has_cut(const struct instruction *);
KERNEL_API const struct instruction *expression_first_cut(const struct expression *);
