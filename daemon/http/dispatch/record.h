/* The log's line, and the metrics' count, for each request. */
#pragma once

#include "http/exchange/exchange.h"

/* For an exchange that has ended, with its lock held. */
void record_exchange(const struct exchange *, enum MHD_RequestTerminationCode);
