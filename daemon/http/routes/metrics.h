/* The Prometheus text. Any thread may write it. */
#pragma once

#include "http/exchange/exchange.h"

struct blob *metrics_text(struct server *, struct error *);
