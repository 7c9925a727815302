#pragma once

#include "ops/operation.h"

/* Answers with the centre, the period and a fitting span of the view's lowest-period minibrot. */
extern const struct operation minibrot_operation;
