/* The HTTP server. One thread starts it, drains it and stops it. */
#pragma once

#include "http/site.h"

/* Takes over the listening socket if it succeeds. The site must outlive the server. */
struct server *server_start(const struct site *, int listener, struct error *);

/* From now on /readyz and new work get 503. */
void server_refuse_work(struct server *);
void server_stop_listening(struct server *);

/* Whether some request has not had all of its reply. */
bool server_is_busy(const struct server *);

/* Cancels the requests that are left. */
void server_stop(struct server *);
