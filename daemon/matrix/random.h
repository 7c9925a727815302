/* random:ROWSxCOLS[:SEED]. The values depend on the seed and their place alone. */
#pragma once

#include "matrix/operand.h"
#include "ops/operation.h"

bool random_is_named(const char *text);

/* Sets the shape and the seed of an operand that has its name and type. */
bool random_parse(struct operand *, const char *text, const struct limits *, struct error *);

/* Gives an operand its values, unless it has some. */
bool random_draw(struct operand *, struct task *, struct error *);
