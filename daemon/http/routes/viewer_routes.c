/* The viewer's files. */
#include <string.h>

#include "http/exchange/reply.h"
#include "http/routes/assets.h"
#include "http/routes/routes.h"

#define POLICY                                                                             \
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; " \
    "form-action 'none'; frame-ancestors 'none'"

static const struct asset *asset_find(const char *path)
{
    for (const struct asset *asset = embedded_assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return asset;
    return NULL;
}

static bool is_asset(const char *path)
{
    return asset_find(path) != NULL;
}

static bool reply_asset(struct request *request, const char *path, struct error *error)
{
    const struct asset *asset = asset_find(path);
    if (!asset)
        return fail_no_route(request, error);
    reply_header(request, "Content-Security-Policy", POLICY);
    return reply_constant(request, asset->content_type, asset->data, asset->size, error);
}

static bool reply_page(struct request *request, struct error *error)
{
    return reply_asset(request, "index.html", error);
}

static bool reply_named_asset(struct request *request, struct error *error)
{
    return reply_asset(request, request->parts[0], error);
}

const struct route viewer_routes[] = {
    { METHOD_GET, "/", "Open the viewer", reply_page, .access = ACCESS_PUBLIC, .pace = PACE_INSTANT,
      .answers = { { 200, "Its page", "text/html", NULL } } },
    { METHOD_GET, "/{file}", "Fetch one of the viewer's files", reply_named_asset,
      .could_exist = is_asset, .access = ACCESS_PUBLIC, .pace = PACE_INSTANT,
      .answers = { { 200, "The file", "*/*", NULL } } },
    { 0 },
};
