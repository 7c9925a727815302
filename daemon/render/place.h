#pragma once

#include "ops/operation.h"

/* Turns a location file or `render`'s parameters into JSON, or into another program's file. */
extern const struct operation location_operation;
