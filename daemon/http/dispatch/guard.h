/* Who may ask. Each argument but the site is a request header, or NULL if it was not sent. */
#pragma once

#include "http/site.h"

bool guard_token(const struct site *, const char *authorization);

/* A page can point its own name at this machine, and so become of the same origin. Only names
 * that no stranger controls are safe: addresses, localhost and allowed-hosts. */
bool guard_host(const struct site *, const char *host);

/* Whether the origin is one of cors-origins. */
bool guard_shares_with(const struct site *, const char *origin);

/* Whether the request comes from no page, or from a page that may use the API. */
bool guard_origin(const struct site *, const char *origin, const char *sec_fetch_site,
                  const char *host);
