/* The tables of routes, one in each file of this folder that ends in _routes.c. */
#pragma once

#include "http/exchange/route.h"

extern const struct route operation_routes[], job_routes[], matrix_routes[], status_routes[],
    viewer_routes[];
