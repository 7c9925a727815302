/* Decides from its head whether a request may go on, before any of its body is read. */
#pragma once

#include "http/exchange/exchange.h"

/* Finds the route, and checks all that the request's head allows. It either leaves the exchange
 * ready for its body, or replies, or fails. */
bool admit(struct exchange *, struct error *);
