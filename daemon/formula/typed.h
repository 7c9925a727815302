/* From the parameters of a formula to the kernels that run it. */
#pragma once

#include "formula/expression.h"
#include "kernels/typed/program.h"

#define TYPED_MAX_DEGREE 8 /* of the power that stands in for it */

struct args;
struct blob;

/* What is unused is zero, so that it can be compared as bytes. */
struct typed_formula {
    struct typed_program program; /* first, since devices are given the whole */

    /* They have the constants to all their digits. A hybrid's steps have none that needs it. */
    char text[EXPRESSION_MAX_LENGTH + 1], start[EXPRESSION_MAX_LENGTH + 1];

    const char *name; /* if it is a named formula's expression, or NULL */
    double bailout;   /* that name's, which may be infinite; or 0 */

    double leverage; /* by its constants, how much finer than the view its detail may be */
};

/* Reads `formula`, `start`, `converge`, `trap` and whether `bailout` is off.
 *
 * Where powers and folds can say it all, this gives their steps, and `typed` is NULL. Otherwise
 * that is a new blob with a struct typed_formula. The steps are then a power that stands in for it
 * where only a degree matters, and whether it has folds. */
KERNEL_API bool formula_choose(struct formula_program *, struct blob **typed, const struct args *,
                               struct error *);

KERNEL_API bool formula_check_trap(const char *text, struct error *);

/* The parameter `formula` that gives these. It may be in `text`, of FORMULA_TEXT_BYTES. */
KERNEL_API const char *formula_spelling(const struct formula_program *, const struct blob *typed,
                                        char *text);

/* The named formula's own, unless the args give one. `parsed` is that, or its default. */
KERNEL_API double formula_bailout(const struct blob *typed, const struct args *, double parsed);

/* Whether its steps only stand in for it. This and the next two accept NULL. */
KERNEL_API bool formula_needs_typing(const struct blob *typed);
KERNEL_API const struct typed_formula *typed_formula_of(const struct blob *);
KERNEL_API bool typed_formulas_agree(const struct blob *, const struct blob *);

/* Whether a formula's text is an expression, and not a name or opcodes. */
bool formula_is_expression(const char *text);
