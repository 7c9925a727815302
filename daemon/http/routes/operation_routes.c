/* Operations whose result is the reply, and the palettes and formulas that they offer. */
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/version.h"
#include "formula/formula.h"
#include "http/exchange/reply.h"
#include "http/exchange/reply_result.h"
#include "http/exchange/router.h"
#include "http/routes/routes.h"
#include "render/palette.h"
#include "render/render.h"
#include "state/matrices.h"

#define TILE_MAX_AGE_SECONDS 86400

#define PALETTES_SCHEMA                                                                     \
    "{\"type\":\"object\",\"required\":[\"palettes\"],\"properties\":{\"palettes\":{"       \
    "\"type\":\"array\",\"items\":{\"type\":\"object\",\"required\":[\"name\",\"colors\"]," \
    "\"properties\":{\"name\":{\"type\":\"string\"},\"colors\":{\"type\":\"array\","        \
    "\"items\":{\"type\":\"string\",\"pattern\":\"^[0-9a-f]{6}$\"}}}}}}}"

#define FORMULAS_SCHEMA                                                                   \
    "{\"type\":\"object\",\"required\":[\"formulas\"],\"properties\":{\"formulas\":{"     \
    "\"type\":\"array\",\"items\":{\"type\":\"object\",\"required\":[\"name\",\"title\"," \
    "\"equation\",\"view\"],\"properties\":{\"name\":{\"type\":\"string\"},"              \
    "\"title\":{\"type\":\"string\"},\"equation\":{\"type\":\"string\"},"                 \
    "\"start\":{\"type\":\"string\"},\"converge\":{\"type\":\"string\"},"                 \
    "\"bailout\":{\"type\":\"string\"},"                                                  \
    "\"view\":{\"type\":\"object\",\"required\":[\"re\",\"im\",\"span\",\"flip\"],"       \
    "\"properties\":{\"re\":{\"type\":\"string\"},\"im\":{\"type\":\"string\"},"          \
    "\"span\":{\"type\":\"string\"},\"flip\":{\"enum\":[\"on\",\"off\"]}}}}}}}}"
static bool operate(struct request *request, struct error *error)
{
    return matrices_resolve(request->site->state, &request->args, error) &&
           reply_result(request, error);
}

/* Of all that the pixels depend on. */
static uint64_t tile_version(const struct request *request)
{
    uint64_t hash = hash_text(request->site->limits.max_iterations, MANDELD_VERSION);
    for (size_t i = 0; i < request->args.count; i++) {
        const struct arg *arg = &request->args.items[i];
        hash = hash_text(hash_text(hash, arg->name), arg->text ? arg->text : "");
    }
    return hash;
}

static bool reply_tile(struct request *request, struct error *error)
{
    static const char *const names[] = { "z", "x", "y" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!args_add(&request->args, names[i], request->parts[i], error))
            return false;

    /* Weak, because the same pixels compress differently on different devices. */
    char tag[32];
    snprintf(tag, sizeof tag, "\"%016" PRIx64 "\"", tile_version(request));
    reply_header(request, "ETag", "W/%s", tag);
    reply_header(request, "Cache-Control", "%s, max-age=%d",
                 route_needs_token(request->route, request->site) ? "private" : "public",
                 TILE_MAX_AGE_SECONDS);
    const char *known = request_header(request, "If-None-Match");
    return known && strstr(known, tag) ? reply_not_modified(request, error)
                                       : reply_result(request, error);
}

static bool reply_fine_tile(struct request *request, struct error *error)
{
    return args_add(&request->args, "scale", "2", error) && reply_tile(request, error);
}

static void put_palette(struct json *json, const struct palette *palette)
{
    json_object(json, NULL);
    json_string(json, "name", palette->name);
    json_array(json, "colors");
    for (size_t at = 0; at < strlen(palette->colours); at += strlen("rrggbb,")) {
        char colour[sizeof "rrggbb"];
        snprintf(colour, sizeof colour, "%s", palette->colours + at);
        json_string(json, NULL, colour);
    }
    json_array_end(json);
    json_object_end(json);
}

static bool reply_palettes(struct request *request, struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_array(&json, "palettes");
    for (const struct palette *palette = palettes; palette->name; palette++)
        put_palette(&json, palette);
    json_array_end(&json);
    json_object_end(&json);
    return reply_blob(request, 200, CONTENT_JSON, json_finish(&json, error), error);
}

static void put_formula(struct json *json, const struct named_formula *formula)
{
    json_object(json, NULL);
    json_string(json, "name", formula->name);
    json_string(json, "title", formula->title);
    json_string(json, "equation", formula->equation);
    if (formula->start) {
        char bailout[32] = "off";
        if (isfinite(formula->bailout))
            snprintf(bailout, sizeof bailout, "%g", formula->bailout);
        json_string(json, "start", formula->start);
        json_string(json, "converge", formula->converge);
        json_string(json, "bailout", bailout);
    }
    json_object(json, "view");
    json_string(json, "re", formula->re);
    json_string(json, "im", formula->im);
    json_string(json, "span", formula->span);
    json_string(json, "flip", formula->flip ? "on" : "off");
    json_object_end(json);
    json_object_end(json);
}

static bool reply_formulas(struct request *request, struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_array(&json, "formulas");
    for (const struct named_formula *formula = named_formulas; formula->name; formula++)
        put_formula(&json, formula);
    json_array_end(&json);
    json_object_end(&json);
    return reply_blob(request, 200, CONTENT_JSON, json_finish(&json, error), error);
}

#define TILE_ROUTE(path, handle, summary)                                                    \
    {                                                                                        \
        METHOD_GET, path, summary, handle,                                                   \
            .operation = &tile_operation, .access = ACCESS_TILES, .pace = PACE_QUEUED,       \
            .headers = PARAM_CHOICES("If-None-Match", "ETag", "Cache-Control"), .answers = { \
                { .status = 304, .description = "The tile matches If-None-Match" },          \
                { .status = 404, .description = "The tile is off the map" }                  \
            }                                                                                \
    }

const struct route operation_routes[] = {
    { METHOD_GET | METHOD_POST, "/v1/{op}", .handle = operate, .pace = PACE_QUEUED },
    TILE_ROUTE("/v1/tiles/{z}/{x}/{y}@2x.png", reply_fine_tile,
               "The same square in 512 by 512 pixels"),
    TILE_ROUTE("/v1/tiles/{z}/{x}/{y}.png", reply_tile, NULL),
    { METHOD_GET | METHOD_POST, "/v1/orbit", .handle = operate, .operation = &prefetch_operation,
      .pace = PACE_QUEUED },
    { METHOD_GET, "/v1/palettes", "List the named palettes", reply_palettes, .pace = PACE_INSTANT,
      .answers = { { 200, "The palettes", CONTENT_JSON, PALETTES_SCHEMA } } },
    { METHOD_GET, "/v1/formulas", "List the named formulas, each with a view of its whole set",
      reply_formulas, .pace = PACE_INSTANT,
      .answers = { { 200, "The formulas", CONTENT_JSON, FORMULAS_SCHEMA } } },
    { 0 },
};
