/* A request's target, which is a path or, as for a proxy, a whole URL (RFC 9112, section 3.2). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How many bytes come before the path. */
size_t target_path_start(const char *target);

/* Whether the target names a host, which then counts instead of the Host header. */
bool target_host(const char *target, char *host, size_t capacity);
