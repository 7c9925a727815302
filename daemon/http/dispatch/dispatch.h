/* Takes each exchange from its first line to its end. These are libmicrohttpd's callbacks.
 *
 * An HTTP thread admits the request and reads its body. It then suspends the connection, and a
 * thread of the request's own runs the handler, publishes the reply and resumes the connection. */
#pragma once

#include "http/exchange/exchange.h"

void *exchange_open(void *server, const char *target, struct MHD_Connection *);
enum MHD_Result exchange_advance(void *server, struct MHD_Connection *, const char *path,
                                 const char *method, const char *version, const char *data,
                                 size_t *size, void **exchange);
void exchange_close(void *server, struct MHD_Connection *, void **exchange,
                    enum MHD_RequestTerminationCode);
