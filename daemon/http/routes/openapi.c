#include "http/routes/openapi.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/version.h"
#include "http/exchange/reply.h"
#include "http/routes/headers.h"

#define PROBLEM_SCHEMA                                                                \
    "{\"type\":\"object\",\"required\":[\"title\",\"status\",\"detail\"],"            \
    "\"properties\":{\"type\":{\"type\":\"string\"},\"title\":{\"type\":\"string\"}," \
    "\"status\":{\"type\":\"integer\"},\"detail\":{\"type\":\"string\"}}}"
#define PROBLEM_REFERENCE "{\"$ref\":\"#/components/schemas/Problem\"}"

enum place { IN_QUERY, IN_JSON, IN_MULTIPART };

static bool is_number(const struct param *param)
{
    return param->type != PARAM_SWITCH && param->type != PARAM_CHOICE &&
           param->type != PARAM_TEXT && param->type != PARAM_FILE;
}

static void put_number_schema(struct json *json, const struct param *param)
{
    bool whole = param->type == PARAM_COUNT || param->type == PARAM_BYTES;
    if (param->automatic || param->takes_off) {
        json_array(json, "anyOf");
        json_raw(json, NULL, param->automatic ? "{\"const\":\"auto\"}" : "{\"const\":\"off\"}");
        if (param->takes_start)
            json_raw(json, NULL, "{\"type\":\"string\",\"pattern\":\"^auto:\"}");
        json_object(json, NULL);
    }
    json_string(json, "type", whole ? "integer" : "number");
    if (isfinite(param->min))
        json_real(json, "minimum", param->min);
    if (param->max != 0)
        json_real(json, "maximum", param->max);
    if (param->automatic || param->takes_off) {
        json_object_end(json);
        json_array_end(json);
    }
}

static void put_default(struct json *json, const struct param *param)
{
    char *end;
    double number = strtod(param->fallback, &end);
    if (param->type == PARAM_SWITCH)
        json_bool(json, "default", strcmp(param->fallback, "on") == 0);
    else if (is_number(param) && !*end)
        json_real(json, "default", number);
    else
        json_string(json, "default", param->fallback);
}

static void put_schema(struct json *json, const char *key, const struct param *param,
                       enum place place)
{
    json_object(json, key);
    if (is_number(param)) {
        put_number_schema(json, param);
    } else if (param->type == PARAM_SWITCH) {
        json_string(json, "type", "boolean");
    } else if (param->type == PARAM_CHOICE) {
        json_string(json, "type", "string");
        json_array(json, "enum");
        for (const char *const *choice = param->choices; *choice; choice++)
            json_string(json, NULL, *choice);
        json_array_end(json);
    } else if (place == IN_JSON) {
        json_raw(json, "type", "[\"string\",\"number\",\"array\"]");
    } else {
        json_string(json, "type", "string");
        if (place == IN_MULTIPART && param->type == PARAM_FILE)
            json_string(json, "contentMediaType", "application/octet-stream");
    }
    if (param->fallback)
        put_default(json, param);
    if (place != IN_QUERY)
        json_string(json, "description", param->help);
    json_object_end(json);
}

static bool is_in_path(const struct route *route, const char *name)
{
    char braced[64];
    snprintf(braced, sizeof braced, "{%s}", name);
    return strstr(route->path, braced) != NULL;
}

static void put_params(struct json *json, const struct route *route, enum place place)
{
    for (const struct param *const *table = route->params; *table; table++)
        for (const struct param *param = *table; param->name; param++) {
            if (params_find(route->params, param->name) != param || is_in_path(route, param->name))
                continue;
            if (place != IN_QUERY) {
                put_schema(json, param->name, param, place);
                continue;
            }
            json_object(json, NULL);
            json_string(json, "name", param->name);
            json_string(json, "in", "query");
            json_string(json, "description", param->help);
            put_schema(json, "schema", param, place);
            json_object_end(json);
        }
}

static void put_path_parts(struct json *json, const char *path)
{
    while ((path = strchr(path, '{'))) {
        char name[32];
        path++;
        snprintf(name, sizeof name, "%.*s", (int)strcspn(path, "}"), path);
        json_object(json, NULL);
        json_string(json, "name", name);
        json_string(json, "in", "path");
        json_bool(json, "required", true);
        json_raw(json, "schema", "{\"type\":\"string\"}");
        json_object_end(json);
    }
}

static bool is_listed(const char *const *names, const char *name)
{
    while (names && *names && strcmp(*names, name) != 0)
        names++;
    return names && *names;
}

static void put_header_members(struct json *json, const struct header *header)
{
    json_string(json, "description", header->description);
    json_raw(json, "schema", "{\"type\":\"string\"}");
}

static void put_request_headers(struct json *json, const struct route *route)
{
    for (const struct header *header = known_headers; header->name; header++) {
        if (!header->is_from_client || !is_listed(route->headers, header->name))
            continue;
        json_object(json, NULL);
        json_string(json, "name", header->name);
        json_string(json, "in", "header");
        put_header_members(json, header);
        json_object_end(json);
    }
}

/* Members of a response's `headers`. */
static void put_reply_headers(struct json *json, const char *const *names)
{
    for (const struct header *header = known_headers; header->name; header++) {
        if (header->is_from_client || !is_listed(names, header->name))
            continue;
        json_object(json, header->name);
        put_header_members(json, header);
        json_object_end(json);
    }
}

static void put_body_type(struct json *json, const struct route *route, const char *content_type,
                          enum place place)
{
    json_object(json, content_type);
    json_object(json, "schema");
    json_string(json, "type", "object");
    json_bool(json, "additionalProperties", false);
    json_object(json, "properties");
    put_params(json, route, place);
    json_object_end(json);
    json_object_end(json);
    json_object_end(json);
}

static void put_request_body(struct json *json, const struct route *route)
{
    json_object(json, "requestBody");
    json_object(json, "content");
    put_body_type(json, route, CONTENT_JSON, IN_JSON);
    put_body_type(json, route, "multipart/form-data", IN_MULTIPART);
    put_body_type(json, route, "application/x-www-form-urlencoded", IN_MULTIPART);
    if (route->operation->body_param)
        json_raw(json, "application/octet-stream", "{}");
    json_object_end(json);
    json_object_end(json);
}

static void put_content(struct json *json, const char *content_type, const char *schema)
{
    json_object(json, content_type);
    if (schema)
        json_raw(json, "schema", schema);
    json_object_end(json);
}

static void put_answer(struct json *json, const char *status, struct answer answer,
                       const char *const *headers)
{
    json_object(json, status);
    json_string(json, "description", answer.description);
    json_object(json, "headers");
    put_reply_headers(json, headers);
    json_object_end(json);
    if (answer.status >= 400 || answer.content_type) {
        json_object(json, "content");
        if (answer.status >= 400)
            put_content(json, CONTENT_PROBLEM, PROBLEM_REFERENCE);
        else
            put_content(json, answer.content_type, answer.schema);
        json_object_end(json);
    }
    json_object_end(json);
}

static void put_result(struct json *json, const struct route *route)
{
    const struct operation *operation = route->operation;
    json_object(json, "200");
    json_string(json, "description", "The result");
    json_object(json, "headers");
    put_reply_headers(json, operation->headers);
    put_reply_headers(json, PARAM_CHOICES("Server-Timing", "Content-Disposition"));
    put_reply_headers(json, route->headers);
    json_object_end(json);
    json_object(json, "content");
    for (const char *const *type = operation->content_types; *type; type++) {
        const char *const *first = operation->content_types; /* formats may share a type */
        while (strcmp(*first, *type) != 0)
            first++;
        if (first == type)
            put_content(json, *type,
                        strcmp(*type, CONTENT_JSON) == 0 ? operation->json_schema : NULL);
    }
    json_object_end(json);
    json_object_end(json);
}

static void put_responses(struct json *json, const struct route *route)
{
    const char *const *busy = PARAM_CHOICES("Retry-After");
    json_object(json, "responses");
    bool has_success = false;
    for (int i = 0; i < ROUTE_MAX_ANSWERS && route->answers[i].status; i++) {
        char status[16];
        snprintf(status, sizeof status, "%u", route->answers[i].status);
        struct answer answer = route->answers[i];
        put_answer(json, status, answer, answer.status == 503 ? busy : route->headers);
        has_success |= *status == '2';
    }
    if (route->operation && !has_success)
        put_result(json, route);
    put_answer(json, "4XX",
               (struct answer){ .status = 400,
                                .description = "400 bad input, 401 no token, 403 a foreign origin "
                                               "or host, 413 past max-upload, 422 past a limit" },
               PARAM_CHOICES("WWW-Authenticate", "Allow"));
    put_answer(json, "5XX",
               (struct answer){ .status = 500,
                                .description = "503, with Retry-After, when full or stopping or "
                                               "when no device is left; 500 for a system fault" },
               busy);
    json_object_end(json);
}

/* "get" and "/v1/jobs/{id}" give "get_v1_jobs_id". */
static void put_operation_id(struct json *json, const char *method, const char *path)
{
    char id[128], *to = stpcpy(id, method);
    for (; *path && to < id + sizeof id - 1; path++)
        if (!strchr("{}", *path))
            *to++ = isalnum((unsigned char)*path) ? *path : '_';
    *to = '\0';
    json_string(json, "operationId", id);
}

static void put_method(struct json *json, const struct site *site, const struct route *route,
                       const char *method)
{
    json_object(json, method);
    put_operation_id(json, method, route->path);
    json_string(json, "summary", route->summary);
    json_raw(json, "security", route_needs_token(route, site) ? "[{\"token\":[]}]" : "[]");
    json_array(json, "parameters");
    put_path_parts(json, route->path);
    put_params(json, route, IN_QUERY);
    put_request_headers(json, route);
    json_array_end(json);
    if (route->operation && strcmp(method, "get") != 0)
        put_request_body(json, route);
    put_responses(json, route);
    json_object_end(json);
}

/* Routes with the same path are neighbours. */
static void put_paths(struct json *json, const struct router *router, const struct site *site)
{
    json_object(json, "paths");
    for (size_t i = 0; i < router->count; i++) {
        const struct route *route = &router->routes[i];
        if (i == 0 || strcmp(route[-1].path, route->path) != 0)
            json_object(json, route->path);
        if (route->methods & METHOD_GET)
            put_method(json, site, route, "get");
        if (route->methods & METHOD_POST)
            put_method(json, site, route, "post");
        if (route->methods & METHOD_PUT)
            put_method(json, site, route, "put");
        if (route->methods & METHOD_DELETE)
            put_method(json, site, route, "delete");
        if (i + 1 == router->count || strcmp(route[1].path, route->path) != 0)
            json_object_end(json);
    }
    json_object_end(json);
}

struct blob *openapi_document(const struct router *router, const struct site *site,
                              struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_string(&json, "openapi", "3.1.0");
    json_raw(&json, "info", "{\"title\":\"mandeld\",\"version\":\"" MANDELD_VERSION "\"}");
    json_array(&json, "servers");
    json_object(&json, NULL);
    json_string(&json, "url", *site->base_path ? site->base_path : "/");
    json_object_end(&json);
    json_array_end(&json);
    put_paths(&json, router, site);
    json_raw(&json, "components",
             "{\"securitySchemes\":{\"token\":{\"type\":\"http\",\"scheme\":\"bearer\"}},"
             "\"schemas\":{\"Problem\":" PROBLEM_SCHEMA "}}");
    json_object_end(&json);
    return json_finish(&json, error);
}
