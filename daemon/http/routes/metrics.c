#include "http/routes/metrics.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/version.h"
#include "jobs/jobs.h"
#include "reference/cache.h"
#include "reference/context.h"

struct page {
    FILE *out;
    const char *family; /* of the samples that follow */
};

static void family(struct page *page, const char *name, const char *type, const char *help)
{
    page->family = name;
    fprintf(page->out, "# HELP mandeld_%s %s\n# TYPE mandeld_%s %s\n", name, help, name, type);
}

/* `rest` is the name's suffix and the labels. */
PRINTF_LIKE(3) static void sample(struct page *page, double value, const char *rest, ...)
{
    va_list values;
    va_start(values, rest);
    fprintf(page->out, "mandeld_%s", page->family);
    vfprintf(page->out, rest, values);
    fprintf(page->out, " %.15g\n", value);
    va_end(values);
}

static void single(struct page *page, const char *name, const char *type, double value,
                   const char *help)
{
    family(page, name, type, help);
    sample(page, value, "%s", "");
}

/* Routes share a path where one stores or deletes what another shows. */
static void name_route(char *label, size_t capacity, const struct router *router, size_t index)
{
    const struct route *route = index < router->count ? &router->routes[index] : NULL;
    snprintf(label, capacity, "route=\"%s%s\"",
             route && route->methods == METHOD_DELETE ? "DELETE "
             : route && route->methods == METHOD_PUT  ? "PUT "
                                                      : "",
             route ? route->path : "none");
}

static void write_histogram(struct page *page, const struct tally *tally, const char *label)
{
    double counts[TRAFFIC_BUCKETS], total = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = total += (double)tally->by_bucket[i];
    if (total == 0)
        return;
    for (size_t i = 0; i + 1 < COUNT_OF(counts); i++)
        sample(page, counts[i], "_bucket{%s,le=\"%g\"}", label, traffic_bucket_seconds[i]);
    sample(page, total, "_bucket{%s,le=\"+Inf\"}", label);
    sample(page, (double)tally->microseconds * 1e-6, "_sum{%s}", label);
    sample(page, total, "_count{%s}", label);
}

static void write_traffic(struct page *page, const struct traffic *traffic)
{
    char label[128];
    family(page, "http_requests_total", "counter", "Requests that have ended.");
    for (size_t i = 0; i <= traffic->router->count; i++) {
        name_route(label, sizeof label, traffic->router, i);
        for (unsigned status = 0; status < TRAFFIC_STATUSES; status++)
            if (traffic->tallies[i].by_status[status])
                sample(page, (double)traffic->tallies[i].by_status[status], "{%s,code=\"%u\"}",
                       label, status);
    }
    family(page, "http_request_duration_seconds", "histogram", "From request line to last byte.");
    for (size_t i = 0; i <= traffic->router->count; i++) {
        name_route(label, sizeof label, traffic->router, i);
        write_histogram(page, &traffic->tallies[i], label);
    }
}

static void write_devices(struct page *page, struct scheduler *scheduler)
{
    static const char *const families[][3] = {
        { "device_up", "gauge", "1 while the device is ready." },
        { "device_busy_seconds_total", "counter", "Time that the device has worked." },
        { "device_tiles_total", "counter", "Pieces of work that the device has finished." },
        { "device_failures_total", "counter", "Pieces of work that the device has failed." },
    };
    struct scheduler_report report = scheduler_report(scheduler);
    for (size_t f = 0; f < COUNT_OF(families); f++) {
        family(page, families[f][0], families[f][1], families[f][2]);
        for (int i = 0; i < report.devices; i++) {
            struct device_report device = scheduler_device_report(scheduler, i);
            double values[] = { device.state == DEVICE_READY, device.busy_seconds,
                                (double)device.pieces, (double)device.failures };
            sample(page, values[f], "{index=\"%d\",device=\"%s\"}", i, device.info.id);
        }
    }
    single(page, "cpu_fallback", "gauge", report.fallback != NULL,
           "1 if devices=auto found no GPU.");
}

static void write_orbits(struct page *page)
{
    struct orbit_cache_report cache = orbit_cache_report(orbit_context.cache);
    single(page, "orbit_cache_hits_total", "counter", (double)cache.hits,
           "Orbits that were found.");
    single(page, "orbit_cache_misses_total", "counter", (double)cache.misses,
           "Orbits that had to be computed.");
    single(page, "orbit_cache_orbits", "gauge", (double)cache.orbits, "Orbits that are kept.");
    single(page, "orbit_cache_bytes", "gauge", (double)cache.bytes, "What they use of max-memory.");
}

static void write_jobs(struct page *page, struct jobs *jobs)
{
    struct job_counts counts = jobs_counts(jobs);
    family(page, "jobs", "gauge", "Stored jobs.");
    for (int state = 0; state < JOB_STATES; state++)
        sample(page, (double)counts.stored[state], "{state=\"%s\"}", job_state_name(state));
    single(page, "disk_bytes", "gauge", (double)counts.disk_bytes,
           "What jobs and matrices use of max-disk.");
}

static void write_server(struct page *page, const struct server *server)
{
    family(page, "build_info", "gauge", "The version, as a label.");
    sample(page, 1, "{version=\"%s\"}", MANDELD_VERSION);
    single(page, "http_connections", "gauge", (double)clients_count(server->clients),
           "Open connections.");
    single(page, "queue_requests", "gauge", (double)server->queue.taken,
           "Requests for operations that are waiting or running.");
    single(page, "queue_capacity", "gauge", (double)server->queue.places,
           "How many there may be: max-queue, and one for each device.");
    single(page, "public_queue_requests", "gauge", (double)server->public_queue.taken,
           "Requests with no token, which are counted apart, in max-public-queue.");
    single(page, "memory_bytes", "gauge", (double)memory_in_use(), "What is used of max-memory.");
    single(page, "memory_limit_bytes", "gauge", (double)memory_limit(), "max-memory.");
}

static void dispose_text(struct blob *text)
{
    free(text->data);
}

struct blob *metrics_text(struct server *server, struct error *error)
{
    char *text = NULL;
    size_t size;
    struct page page = { .out = open_memstream(&text, &size) };
    if (page.out) {
        write_server(&page, server);
        write_traffic(&page, &server->traffic);
        write_devices(&page, server->site->scheduler);
        write_orbits(&page);
        write_jobs(&page, server->site->jobs);
        if (fclose(page.out) == 0 && text)
            return blob_wrap(text, size, dispose_text, NULL, error);
    }
    free(text);
    return no_memory(error);
}
