/* The result of a search for the k nearest. */
#pragma once

#include "matrix/pairs.h"
#include "matrix/result.h"

/* Searches, and writes the whole result. */
bool neighbours_compute(struct result_array *, struct pairs *, struct error *);
