/* What the server says of itself. */
#include <string.h>

#include "base/json.h"
#include "http/exchange/exchange.h"
#include "http/exchange/reply.h"
#include "http/routes/metrics.h"
#include "http/routes/openapi.h"
#include "http/routes/routes.h"
#include "jobs/jobs.h"

#define CONTENT_TEXT "text/plain; charset=utf-8"
#define CONTENT_METRICS "text/plain; version=0.0.4; charset=utf-8"

#define DEVICES_SCHEMA                                                                          \
    "{\"type\":\"object\",\"required\":[\"devices\",\"fallback\"],\"properties\":{"             \
    "\"fallback\":{\"type\":[\"string\",\"null\"]},\"devices\":{\"type\":\"array\",\"items\":{" \
    "\"type\":\"object\",\"required\":[\"id\",\"kind\",\"name\",\"state\",\"tiles\","           \
    "\"busy_seconds\"],\"properties\":{\"id\":{\"type\":\"string\"},"                           \
    "\"kind\":{\"enum\":[\"cuda\",\"cpu\"]},\"name\":{\"type\":\"string\"},"                    \
    "\"state\":{\"enum\":[\"starting\",\"ready\",\"failed\",\"hung\"]},"                        \
    "\"error\":{\"type\":[\"string\",\"null\"]},\"tiles\":{\"type\":\"integer\"},"              \
    "\"failures\":{\"type\":\"integer\"},\"busy_seconds\":{\"type\":\"number\"},"               \
    "\"memory_bytes\":{\"type\":\"integer\"},\"processors\":{\"type\":\"integer\"},"            \
    "\"f64_ratio\":{\"type\":\"integer\"}}}}}}"

#define DOCUMENT_SCHEMA                                                        \
    "{\"description\":\"OpenAPI "                                              \
    "3.1\",\"type\":\"object\",\"required\":[\"openapi\",\"info\",\"paths\"]," \
    "\"additionalProperties\":true}"

static bool reply_health(struct request *request, struct error *error)
{
    return reply_constant(request, CONTENT_TEXT, "ok\n", strlen("ok\n"), error);
}

static bool reply_readiness(struct request *request, struct error *error)
{
    if (scheduler_report(request->site->scheduler).ready == 0)
        return fail(error, STATUS_BUSY, "no device is left; /v1/devices says why");
    if (exchange_of(request)->server->draining)
        return fail(error, STATUS_BUSY, "the server is stopping");
    return jobs_check_health(request->site->jobs, error) && reply_health(request, error);
}

static void put_device(struct json *json, struct device_report device)
{
    json_object(json, NULL);
    json_string(json, "id", device.info.id);
    json_string(json, "kind", device.info.kind);
    json_string(json, "name", device.info.name);
    json_string(json, "state", device_state_name(device.state));
    json_string(json, "error", *device.problem ? device.problem : NULL);
    json_integer(json, "tiles", (int64_t)device.pieces);
    json_integer(json, "failures", (int64_t)device.failures);
    json_real(json, "busy_seconds", device.busy_seconds);
    json_integer(json, "memory_bytes", (int64_t)device.info.memory_bytes);
    json_integer(json, "processors", device.info.processors);
    json_integer(json, "f64_ratio", device.info.f64_ratio);
    json_object_end(json);
}

static bool reply_devices(struct request *request, struct error *error)
{
    struct scheduler *scheduler = request->site->scheduler;
    struct scheduler_report report = scheduler_report(scheduler);
    struct json json = json_start();
    json_object(&json, NULL);
    json_array(&json, "devices");
    for (int i = 0; i < report.devices; i++)
        put_device(&json, scheduler_device_report(scheduler, i));
    json_array_end(&json);
    json_string(&json, "fallback", report.fallback);
    json_object_end(&json);
    return reply_blob(request, 200, CONTENT_JSON, json_finish(&json, error), error);
}

static bool reply_metrics(struct request *request, struct error *error)
{
    return reply_blob(request, 200, CONTENT_METRICS,
                      metrics_text(exchange_of(request)->server, error), error);
}

static bool reply_openapi(struct request *request, struct error *error)
{
    const struct router *router = &exchange_of(request)->server->router;
    return reply_blob(request, 200, CONTENT_JSON, openapi_document(router, request->site, error),
                      error);
}

const struct route status_routes[] = {
    { METHOD_GET, "/v1/devices", "List the devices, and say why `auto` chose the CPU if it did",
      reply_devices, .pace = PACE_INSTANT,
      .answers = { { 200, "The devices", CONTENT_JSON, DEVICES_SCHEMA } } },
    { METHOD_GET, "/v1/openapi.json", "Describe the API", reply_openapi, .pace = PACE_INSTANT,
      .answers = { { 200, "This document", CONTENT_JSON, DOCUMENT_SCHEMA } } },
    { METHOD_GET, "/metrics", "Report to Prometheus", reply_metrics, .pace = PACE_INSTANT,
      .answers = { { 200, "The metrics", "text/plain", NULL } } },
    { METHOD_GET, "/healthz", "Tell whether the process answers", reply_health,
      .access = ACCESS_PUBLIC, .pace = PACE_INSTANT,
      .answers = { { 200, "It does", "text/plain", NULL } } },
    { METHOD_GET, "/readyz", "Tell whether work is taken", reply_readiness, .access = ACCESS_PUBLIC,
      .pace = PACE_INSTANT,
      .answers = { { 200, "It is", "text/plain", NULL },
                   { .status = 503,
                     .description = "No device is left, the job database is damaged, or the server "
                                    "is stopping" } } },
    { 0 },
};
