#include "http/dispatch/guard.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#define SEPARATORS ", "

static bool list_has(const char *list, const char *item)
{
    while (list && *(list += strspn(list, SEPARATORS))) {
        size_t length = strcspn(list, SEPARATORS);
        if ((length == 1 && *list == '*') ||
            (length == strlen(item) && strncasecmp(list, item, length) == 0))
            return true;
        list += length;
    }
    return false;
}

bool guard_token(const struct site *site, const char *authorization)
{
    if (!authorization || strncasecmp(authorization, "Bearer ", strlen("Bearer ")) != 0)
        return false;
    const char *guess = authorization + strlen("Bearer ");
    return token_is(site->token, guess + strspn(guess, " "));
}

bool guard_host(const struct site *site, const char *host)
{
    if (!host)
        return true;
    bool bracketed = *host == '[';
    host += bracketed;
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host, bracketed ? "]" : ":"), host);
    struct in6_addr address;
    return inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1 ||
           strcasecmp(name, "localhost") == 0 || list_has(site->allowed_hosts, name);
}

bool guard_shares_with(const struct site *site, const char *origin)
{
    return origin && list_has(site->cors_origins, origin);
}

bool guard_origin(const struct site *site, const char *origin, const char *sec_fetch_site,
                  const char *host)
{
    if (guard_shares_with(site, origin))
        return true;
    if (sec_fetch_site) /* the browser's own verdict, which holds even if a proxy rewrites Host */
        return strcmp(sec_fetch_site, "same-origin") == 0 || strcmp(sec_fetch_site, "none") == 0;
    if (!origin)
        return true;
    const char *authority = strstr(origin, "://");
    return authority && host && strcasecmp(authority + strlen("://"), host) == 0;
}
