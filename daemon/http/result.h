/* An operation's output as a reply. A small one is collected and sent whole, straight from its
 * blobs. A large or slow one is streamed, and holds the operation back to the reader's pace. */
#pragma once

#include "http/request.h"

struct result;

/* Runs the route's operation on the request's args. */
bool reply_result(struct request *, struct error *);

void result_free(struct result *); /* accepts NULL */
