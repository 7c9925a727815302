#pragma once

#include "ops/operation.h"

/* Answers with the centre, the period and a span for the view's lowest-period minibrot. */
extern const struct operation minibrot_operation;
