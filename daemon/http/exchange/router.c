#include "http/exchange/router.h"

#include <stdlib.h>
#include <string.h>

#include "catalog/catalog.h"

/* Takes over `path`, which is NULL if making it failed. */
static bool add(struct router *router, struct route route, char *path)
{
    static const struct param *const no_params[] = { NULL };
    struct route *routes =
        path ? reallocarray(router->routes, router->count + 1, sizeof route) : NULL;
    if (!routes) {
        free(path);
        return false;
    }
    route.path = path;
    if (!route.params)
        route.params = route.operation ? route.operation->params : no_params;
    if (!route.summary)
        route.summary = route.operation ? route.operation->summary : "";
    router->routes = routes;
    routes[router->count++] = route;
    return true;
}

static bool add_row(struct router *router, struct route row)
{
    const char *job = strstr(row.path, "{job}"), *mark = job ? job : strstr(row.path, "{op}");
    if (!mark)
        return add(router, row, strdup(row.path));
    for (const struct operation *const *each = catalog; (row.operation = *each); each++) {
        char *path;
        if (job && row.operation->is_query)
            continue;
        if (asprintf(&path, "%.*s%s", (int)(mark - row.path), row.path, row.operation->name) < 0 ||
            !add(router, row, path))
            return false;
    }
    return true;
}

bool router_init(struct router *router, const struct route *const *tables, struct error *error)
{
    *router = (struct router){ 0 };
    for (size_t i = 0; tables[i]; i++)
        for (const struct route *row = tables[i]; row->path; row++)
            if (!add_row(router, *row))
                return fail_no_memory(error);
    return true;
}

void router_free(struct router *router)
{
    for (size_t i = 0; i < router->count; i++)
        free((char *)router->routes[i].path);
    free(router->routes);
}

/* A part runs to the next slash, less whatever the pattern has between its brace and that slash. */
static bool match(const char *pattern, char *path, const char **starts, char **ends)
{
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        const char *stops = strcmp(pattern, "{file}") == 0 ? "" : "/";
        pattern = strchr(pattern, '}') + 1;
        size_t length = strcspn(path, stops), suffix = strcspn(pattern, "/");
        if (length <= suffix)
            return false;
        *starts++ = path;
        *ends++ = path += length - suffix;
    }
    return *path == '\0';
}

static const struct route *cut_parts(const struct route *route, char *path, const char **parts)
{
    char *ends[ROUTE_MAX_PARTS] = { 0 };
    match(route->path, path, parts, ends);
    for (int i = 0; i < ROUTE_MAX_PARTS && ends[i]; i++)
        *ends[i] = '\0';
    return route;
}

const struct route *router_find(const struct router *router, enum http_method method, char *path,
                                const char *parts[ROUTE_MAX_PARTS], unsigned *methods)
{
    const struct route *last_resort = NULL;
    *methods = 0;
    for (size_t i = 0; i < router->count; i++) {
        const struct route *route = &router->routes[i];
        char *ends[ROUTE_MAX_PARTS];
        if (!match(route->path, path, parts, ends))
            continue;
        if (!route->could_exist || route->could_exist(parts[0])) {
            *methods |= route->methods;
            if (route->methods & method)
                return cut_parts(route, path, parts);
        } else if (route->methods & method && !last_resort) {
            last_resort = route;
        }
    }
    return last_resort && !*methods ? cut_parts(last_resort, path, parts) : NULL;
}

bool route_needs_token(const struct route *route, const struct site *site)
{
    return site->token && (route->access == ACCESS_TOKEN ||
                           (route->access == ACCESS_TILES && !site->public_tiles));
}
