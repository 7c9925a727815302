/* The side of reply.c that knows libmicrohttpd and sockets. Handlers use reply.h. */
#pragma once

#include "http/exchange/exchange.h"

/* Takes over `response`, which is NULL if making it failed. */
bool reply_response(struct request *, unsigned status, const char *content_type,
                    struct MHD_Response *, uint64_t size, struct error *);

/* Headers that stand for a body which is not sent, as for HEAD or 304. */
struct MHD_Response *response_of_unknown_size(void);

/* Replaces any reply so far. There is still none if memory has run out. */
void reply_error(struct request *, const struct error *);

/* Writes a problem straight to a socket that is about to close, where libmicrohttpd cannot. */
unsigned reply_error_on_socket(int fd, const struct error *);
