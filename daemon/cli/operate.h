/* `mandeld OP ...`: an operation with no server. */
#pragma once

#include "ops/operation.h"

bool operate(const struct operation *, char **words, struct error *);
void operate_print_help(const struct operation *);
