/* An operation's output as a reply. A small one is collected and sent whole, straight from its
 * blobs. A large or slow one is streamed, and holds the operation back to the reader's pace. */
#pragma once

#include "http/exchange/request.h"

struct reply_buffer;

/* Runs the route's operation on the request's args. */
bool reply_result(struct request *, struct error *);

void reply_buffer_free(struct reply_buffer *); /* accepts NULL */
