/* Places saved by Kalles Fraktaler (.kfr), Fraktaler 3 (.f3.toml) and mandeld (PNG). */
#pragma once

#include "ops/operation.h"

/* Adds, as text, the `render` parameters that show the place as its program does. `into` starts
 * empty, never gets `crop`, and needs args_free even after a failure. */
bool location_read(const struct blob *file, struct args *into, struct error *);

extern const struct operation location_operation;
