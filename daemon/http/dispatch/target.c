#include "http/dispatch/target.h"

#include <stdio.h>
#include <string.h>

static size_t host_start(const char *target)
{
    if (strncasecmp(target, "http://", strlen("http://")) == 0)
        return strlen("http://");
    return strncasecmp(target, "https://", strlen("https://")) == 0 ? strlen("https://") : 0;
}

size_t target_path_start(const char *target)
{
    size_t start = host_start(target);
    return start ? start + strcspn(target + start, "/?") : 0;
}

bool target_host(const char *target, char *host, size_t capacity)
{
    size_t start = host_start(target);
    snprintf(host, capacity, "%.*s", (int)(target_path_start(target) - start), target + start);
    return start > 0;
}
