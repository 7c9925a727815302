/* The operations that this program offers. */
#pragma once

#include "ops/operation.h"

/* Served at /v1/NAME and as `mandeld NAME`. Ends with NULL. */
extern const struct operation *const catalog[];

const struct operation *catalog_find(const char *name);

/* What each device must get right at start. */
bool catalog_self_test(struct task *, int device, struct error *);
