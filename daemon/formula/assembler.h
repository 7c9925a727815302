/* Builds programs in the one form that makes equal formulas equal bytes. */
#pragma once

#include "base/error.h"
#include "formula/step.h"

/* The flags that do `first` and then `second`. An abs forgets any sign before it. */
uint8_t formula_compose_flags(uint8_t first, uint8_t second);

/* `before`, then a power of 2 to 16 by repeated squaring, then `after`, then add. */
struct formula_step formula_power_step(uint8_t before, unsigned power, uint8_t after);

/* A step in the making. It is whole once it has been given OP_ADD. */
struct assembler {
    struct formula_step step;
    unsigned length;
    uint8_t flags; /* that wait for an action */
    unsigned stored_degree;
    int unread_store; /* where the last store is, or -1 once a mul has read it */
};

struct assembler assembler_start(void);
void assembler_add_flags(struct assembler *, uint8_t flags);
bool assembler_add(struct assembler *, uint8_t instruction, struct error *);

/* Cuts a hybrid that repeats itself to one round, and makes z² + c all zero. */
void formula_simplify(struct formula_program *);
