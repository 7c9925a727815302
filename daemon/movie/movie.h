#pragma once

#include "ops/operation.h"

extern const struct operation movie_operation;
