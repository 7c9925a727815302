#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "http/exchange/reply.h"
#include "http/routes/routes.h"
#include "jobs/jobs.h"
#include "state/matrices.h"

static void put_milliseconds(struct json *json, const char *key, double seconds)
{
    json_real(json, key, round(fmax(seconds, 0) * 1e6) / 1e3);
}

static void put_timing(struct json *json, const struct job *job)
{
    double until = job_is_live(job) ? job_clock() : job->ended;
    json_object(json, "timing_ms");
    put_milliseconds(json, "queued", (job->started > 0 ? job->started : until) - job->created);
    for (int i = 0; i < job->phase_count; i++)
        put_milliseconds(json, job->phases[i].name, job->phases[i].seconds);
    put_milliseconds(json, "total", until - job->created);
    json_object_end(json);
}

static void put_job(struct json *json, const struct job *job)
{
    json_object(json, NULL);
    json_string(json, "id", job->id);
    json_string(json, "op", job->operation);
    json_string(json, "state", job_state_name(job->state));
    json_real(json, "progress", job->progress);
    put_timing(json, job);
    json_string(json, "error", *job->error ? job->error : NULL);
    json_time(json, "created", job->created);
    json_time(json, "ended", job->ended);
    if (job->state == JOB_DONE) {
        json_string(json, "content_type", job->result.content_type);
        json_integer(json, "bytes", (int64_t)job->result.bytes);
    }
    json_object_end(json);
}

#define JOB_SCHEMA                                                                           \
    "{\"type\":\"object\",\"required\":[\"id\",\"op\",\"state\",\"progress\",\"timing_ms\"," \
    "\"error\"],\"properties\":{\"id\":{\"type\":\"string\"},\"op\":{\"type\":\"string\"},"  \
    "\"state\":{\"enum\":[\"queued\",\"running\",\"done\",\"failed\",\"cancelled\"]},"       \
    "\"progress\":{\"type\":\"number\",\"minimum\":0,\"maximum\":1},"                        \
    "\"timing_ms\":{\"type\":\"object\",\"additionalProperties\":{\"type\":\"number\"}},"    \
    "\"error\":{\"type\":[\"string\",\"null\"]},"                                            \
    "\"created\":{\"type\":\"string\",\"format\":\"date-time\"},"                            \
    "\"ended\":{\"type\":[\"string\",\"null\"],\"format\":\"date-time\"},"                   \
    "\"content_type\":{\"type\":\"string\"},\"bytes\":{\"type\":\"integer\"}}}"

#define PAGE_SCHEMA                                                          \
    "{\"type\":\"object\",\"required\":[\"jobs\",\"next\"],\"properties\":{" \
    "\"jobs\":{\"type\":\"array\",\"items\":" JOB_SCHEMA "},"                \
    "\"next\":{\"type\":[\"string\",\"null\"]}}}"

static bool reply_job(struct request *request, unsigned status, const struct job *job,
                      struct error *error)
{
    struct json json = json_start();
    put_job(&json, job);
    return reply_blob(request, status, CONTENT_JSON, json_finish(&json, error), error);
}

static bool submit(struct request *request, struct error *error)
{
    struct job job;
    if (!matrices_resolve(request->site->state, &request->args, error) ||
        !jobs_submit(request->site->jobs, request->route->operation, &request->args, &request->task,
                     &job, error))
        return false;
    reply_header(request, "Location", "%s/v1/jobs/%s", request->site->base_path, job.id);
    return reply_job(request, 202, &job, error);
}

static const struct param wait_params[] = {
    { "wait", PARAM_SECONDS, .fallback = "0", .max = 50,
      .help = "Hold the reply until the job ends, for at most this many seconds" },
    { 0 },
};

static bool may_wait(void *request)
{
    return request_may_wait(request);
}

static bool await(struct request *request, struct job *job, struct error *error)
{
    struct patience patience = { .lasts = may_wait, .context = request };
    return params_parse(wait_params, &request->args, &patience.seconds, error) &&
           jobs_wait(request->site->jobs, request->parts[0], patience, job, error);
}

static bool show(struct request *request, struct error *error)
{
    struct job job;
    return await(request, &job, error) && reply_job(request, 200, &job, error);
}

#define PARAMS_SCHEMA                                                            \
    "{\"type\":\"object\",\"required\":[\"params\"],\"properties\":{\"params\":" \
    "{\"type\":\"object\",\"additionalProperties\":{\"type\":\"string\"}}}}"

static struct blob *params_as_json(const struct args *args, struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_object(&json, "params");
    for (size_t i = 0; i < args->count; i++)
        json_string(&json, args->items[i].name, args->items[i].text);
    json_object_end(&json);
    json_object_end(&json);
    return json_finish(&json, error);
}

static bool show_params(struct request *request, struct error *error)
{
    struct args args = { 0 };
    bool sent = jobs_params(request->site->jobs, request->parts[0], &args, error) &&
                reply_blob(request, 200, CONTENT_JSON, params_as_json(&args, error), error);
    args_free(&args);
    return sent;
}

static bool refuse(struct request *request, const struct job *job, const char *advice,
                   struct error *error)
{
    char detail[sizeof job->error + 64];
    snprintf(detail, sizeof detail, "the job %s %s%s%s", job->state == JOB_FAILED ? "has" : "is",
             job_state_name(job->state), *advice ? ": " : "", advice);
    return reply_problem(request, job_is_live(job) ? 409 : 410, detail, error);
}

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define MAX_NAME 200

static const struct param name_params[] = {
    { "name", PARAM_TEXT, .help = "What a browser is to call the file, before its extension" },
    { 0 },
};

/* It goes into a header as it is. */
static bool parse_name(const struct args *args, const char **name, struct error *error)
{
    *name = NULL;
    if (!params_parse(name_params, args, name, error))
        return false;
    size_t length = *name ? strspn(*name, NAME_CHARACTERS) : 0;
    return !*name || (length > 0 && length <= MAX_NAME && !(*name)[length]) ||
           fail(error, STATUS_INVALID, "name must be 1 to %d letters, digits, '-', '_' or '.'",
                MAX_NAME);
}

static void describe_result(struct request *request, const struct job *job, const char *name)
{
    const struct job_result *result = &job->result;
    for (int i = 0; i < RESULT_MAX_HEADERS; i++)
        if (*result->headers[i].name)
            reply_header(request, result->headers[i].name, "%s", result->headers[i].value);
    char by_id[sizeof job->operation + sizeof job->id];
    snprintf(by_id, sizeof by_id, "%s-%s", job->operation, job->id);
    reply_header(request, "Content-Disposition", "attachment; filename=\"%s.%s\"",
                 name ? name : by_id, result->extension);
    struct phase phases[TASK_MAX_PHASES];
    for (int i = 0; i < job->phase_count; i++)
        phases[i] = (struct phase){ job->phases[i].name, job->phases[i].seconds };
    reply_timing(request, phases, job->phase_count);
}

static bool download(struct request *request, struct error *error)
{
    struct job job;
    int fd;
    const char *name;
    if (!parse_name(&request->args, &name, error) || !await(request, &job, error) ||
        !jobs_open_result(request->site->jobs, request->parts[0], &job, &fd, error))
        return false;
    if (job.state != JOB_DONE)
        return refuse(request, &job, job_is_live(&job) ? "wait until it is done" : job.error,
                      error);
    describe_result(request, &job, name);
    return reply_file(request, fd, job.result.content_type, job.id, error);
}

static bool cancel(struct request *request, struct error *error)
{
    struct job job;
    return jobs_cancel(request->site->jobs, request->parts[0], &job, error) &&
           reply_job(request, 200, &job, error);
}

static bool discard(struct request *request, struct error *error)
{
    struct job job;
    if (!jobs_delete(request->site->jobs, request->parts[0], &job, error))
        return false;
    return job_is_live(&job) ? refuse(request, &job, "cancel it first", error)
                             : reply_empty(request, 204, error);
}

struct paging {
    uint64_t limit;
    const char *after;
};

static const struct param paging_params[] = {
    { "limit", PARAM_COUNT, offsetof(struct paging, limit), "100", .min = 1, .max = 1000,
      .help = "Jobs on a page" },
    { "after", PARAM_TEXT, offsetof(struct paging, after),
      .help = "The previous page's `next`, which is its last job's id" },
    { 0 },
};

static struct blob *page_as_json(const struct job *jobs, size_t found, size_t limit,
                                 struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_array(&json, "jobs");
    for (size_t i = 0; i < MIN(found, limit); i++)
        put_job(&json, &jobs[i]);
    json_array_end(&json);
    json_string(&json, "next", found > limit ? jobs[limit - 1].id : NULL);
    json_object_end(&json);
    return json_finish(&json, error);
}

static bool list(struct request *request, struct error *error)
{
    struct paging paging = { 0 };
    if (!params_parse(paging_params, &request->args, &paging, error))
        return false;
    int64_t before = paging.after && *paging.after ? job_number_of(paging.after) : INT64_MAX;
    if (!before)
        return fail(error, STATUS_INVALID, "after must be a job's id, such as a page's `next`");

    size_t found = paging.limit + 1; /* the extra one tells whether there is another page */
    struct blob *page = blob_new(found * sizeof(struct job), "a page of jobs", error);
    bool sent = page && jobs_list(request->site->jobs, before, page->data, &found, error) &&
                reply_blob(request, 200, CONTENT_JSON,
                           page_as_json(page->data, found, paging.limit, error), error);
    blob_release(page);
    return sent;
}

static bool is_an_id(const char *text)
{
    return job_number_of(text) != 0;
}

#define THE_JOB(status, description)                  \
    {                                                 \
        status, description, CONTENT_JSON, JOB_SCHEMA \
    }
#define PROBLEM(code, text)                     \
    {                                           \
        .status = (code), .description = (text) \
    }
#define NO_SUCH_JOB PROBLEM(404, "There is no such job")
#define STILL_LIVE PROBLEM(409, "The job has not ended")

const struct route job_routes[] = {
    { METHOD_POST, "/v1/jobs/{job}", .handle = submit, .pace = PACE_QUEUED,
      .headers = PARAM_CHOICES("Location"),
      .answers = { THE_JOB(202, "The job, which is now on disk; Location is its address") } },
    { METHOD_GET, "/v1/jobs", "List the jobs, newest first", list,
      .params = PARAM_TABLES(paging_params),
      .answers = { { 200, "A page of jobs", CONTENT_JSON, PAGE_SCHEMA } } },
    { METHOD_GET, "/v1/jobs/{id}", "Show a job", show, .params = PARAM_TABLES(wait_params),
      .could_exist = is_an_id, .answers = { THE_JOB(200, "The job"), NO_SUCH_JOB } },
    { METHOD_DELETE, "/v1/jobs/{id}", "Remove a job that has ended, and its result", discard,
      .could_exist = is_an_id,
      .answers = { { .status = 204, .description = "It is gone" }, NO_SUCH_JOB, STILL_LIVE } },
    { METHOD_GET, "/v1/jobs/{id}/params", "Show what a job was asked for", show_params,
      .answers = { { 200, "Its parameters", CONTENT_JSON, PARAMS_SCHEMA }, NO_SUCH_JOB } },
    { METHOD_GET, "/v1/jobs/{id}/result", "Download a job's result", download,
      .params = PARAM_TABLES(wait_params, name_params),
      .headers =
          PARAM_CHOICES("Range", "If-Range", "If-Match", "If-None-Match", "ETag", "Accept-Ranges",
                        "Content-Range", "Content-Disposition", "Server-Timing", "Mandeld-Render",
                        "Mandeld-Probe", RESULT_IGNORED, RESULT_READ),
      .answers = { { 200, "The result, as the direct request gives it", "*/*", NULL },
                   { 206, "The Range of it that was asked for", "*/*", NULL },
                   { .status = 304, .description = "The result matches If-None-Match" },
                   NO_SUCH_JOB,
                   STILL_LIVE,
                   PROBLEM(410, "The job failed or was cancelled"),
                   PROBLEM(412, "The result does not match If-Match"),
                   PROBLEM(416, "The Range starts past its end") } },
    { METHOD_POST, "/v1/jobs/{id}/cancel", "Stop a job, unless it has ended", cancel,
      .answers = { THE_JOB(200, "The job"), NO_SUCH_JOB } },
    { 0 },
};
