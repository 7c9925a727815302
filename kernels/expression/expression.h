/* A typed expression as a short program, which daemon/formula/expression.c makes from text. Its
 * leaves come first: the variables, in order, and the constants. Each later instruction computes
 * one complex value from earlier ones, and the last is the result. */
#pragma once

#include "kernels/compat.h"

#define EXPRESSION_MAX_INSTRUCTIONS 96
#define EXPRESSION_MAX_CONSTANTS 24
#define EXPRESSION_MAX_VARIABLES 5
#define EXPRESSION_SLOTS 12 /* values that are needed at once */

/* The functions of one value. Each has a struct in operations.hh; the parser builds the language's
 * other functions from these. */
#define EACH_FUNCTION(X)          \
    X(DO_CONJ, conj_function)     \
    X(DO_REAL, real_function)     \
    X(DO_FLIP, flip_function)     \
    X(DO_ABS, abs_function)       \
    X(DO_CABS, cabs_function)     \
    X(DO_RECIP, recip_function)   \
    X(DO_SQRT, sqrt_function)     \
    X(DO_LOG, log_function)       \
    X(DO_LOG_BASE, base_function) \
    X(DO_EXP, exp_function)       \
    X(DO_SINH, sinh_function)     \
    X(DO_COSH, cosh_function)     \
    X(DO_TANH, tanh_function)

enum expression_operation {
    DO_END,      /* the unused instructions after the last */
    DO_VARIABLE, /* `a` is its number in the list that the parser was given */
    DO_CONSTANT, /* `a` is its number in `constants`; `b` is 1 if the text has it more exactly */
    DO_ADD,
    DO_SUBTRACT,
    DO_MULTIPLY,
#define AS_NAME(name, function) name,
    EACH_FUNCTION(AS_NAME)
#undef AS_NAME
};

/* Where a value is found. The first slots hold the variables, by their numbers, and the others only
 * what is needed after the next instruction: a GPU writes each through to its L2 cache. */
enum {
    SLOT_LAST = EXPRESSION_MAX_VARIABLES + EXPRESSION_SLOTS, /* `a` was just computed */
    SLOT_CONSTANTS,                                          /* plus its number */
    ALL_SLOTS = SLOT_CONSTANTS + EXPRESSION_MAX_CONSTANTS,
};

struct __attribute__((aligned(8))) instruction {
    uint8_t operation;
    uint8_t a, b;                 /* the instructions whose values it takes */
    uint8_t slot, a_slot, b_slot; /* where its own value is found, and those */
    uint16_t column;              /* of the text that it came from, from 1 */
};

/* What is unused is zero and there is no padding. All zero is no expression. */
struct expression {
    uint32_t length;
    uint16_t leaves;
    uint16_t variables;                                       /* a bit for each that it reads */
    struct instruction code[EXPRESSION_MAX_INSTRUCTIONS + 2]; /* the interpreter reads ahead */
    double constants[EXPRESSION_MAX_CONSTANTS];
};

KERNEL_FN bool expression_reads(const struct expression *expression, unsigned variable)
{
    return expression->variables >> variable & 1;
}

/* evaluate.hh for the host's C. Each variable and the result are two numbers, x and y. */
KERNEL_API void expression_value_f32(const struct expression *, const float *variables,
                                     float result[2]);
KERNEL_API void expression_value_f64(const struct expression *, const double *variables,
                                     double result[2]);
