/* The result of a search for the k nearest. */
#pragma once

#include "matrix/result.h"

/* Writes the whole result from a plan whose outputs are heaps of result->columns neighbours. */
bool neighbours_compute(struct result_array *, const struct plan *, bool largest_first,
                        struct error *);
