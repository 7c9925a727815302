#pragma once

#include "ops/operation.h"

/* Answers with what becomes of one point: its count and distance or its period, and its orbit. */
extern const struct operation point_operation;
