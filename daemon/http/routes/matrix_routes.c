#include "base/json.h"
#include "formats/matrix/table_names.h"
#include "http/exchange/reply.h"
#include "http/routes/routes.h"
#include "state/matrices.h"

#define CONTENT_NPY "application/octet-stream"

#define MATRIX_SCHEMA                                                                              \
    "{\"type\":\"object\",\"required\":[\"name\",\"shape\",\"dtype\",\"bytes\",\"created\"],"      \
    "\"properties\":{\"name\":{\"type\":\"string\"},\"dtype\":{\"enum\":[\"f32\",\"f64\"]},"       \
    "\"shape\":{\"type\":\"array\",\"items\":{\"type\":\"integer\"}},"                             \
    "\"columns\":{\"type\":\"array\",\"items\":{\"type\":\"string\"}},"                            \
    "\"bytes\":{\"type\":\"integer\"},\"created\":{\"type\":\"string\",\"format\":\"date-time\"}}" \
    "}"

#define LIST_SCHEMA                                                     \
    "{\"type\":\"object\",\"required\":[\"matrices\"],\"properties\":{" \
    "\"matrices\":{\"type\":\"array\",\"items\":" MATRIX_SCHEMA "}}}"

static void put_matrix(void *json, const struct matrix_record *matrix, const struct blob *names)
{
    json_object(json, NULL);
    json_string(json, "name", matrix->name);
    json_array(json, "shape");
    for (int i = 0; i < MIN(matrix->dimensions, 2); i++)
        json_integer(json, NULL, (int64_t)matrix->shape[i]);
    json_array_end(json);
    if (names && names->size <= MATRIX_SHOWN_NAMES_BYTES) {
        json_array(json, "columns");
        for (const char *name = NULL; (name = names_next(names, name));)
            json_string(json, NULL, name);
        json_array_end(json);
    }
    json_string(json, "dtype", matrix->f64 ? "f64" : "f32");
    json_integer(json, "bytes", (int64_t)matrix->file_bytes);
    json_time(json, "created", matrix->created);
    json_object_end(json);
}

static bool list(struct request *request, struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_array(&json, "matrices");
    matrices_each(request->site->state, put_matrix, &json);
    json_array_end(&json);
    json_object_end(&json);
    return reply_blob(request, 200, CONTENT_JSON, json_finish(&json, error), error);
}

/* Only for its parameters and its body. */
static const struct operation storing = {
    .params = PARAM_TABLES(problem_a_params, problem_type_params, matrix_reading_params,
                           matrix_a_reading_params),
    .body_param = "a",
};

static bool store(struct request *request, struct error *error)
{
    struct state *state = request->site->state;
    const char *name = request->parts[0];
    struct call call = { &request->args, &request->site->limits, &request->task };
    struct problem problem = { 0 };
    struct matrix_record record;
    bool replaced;
    bool stored = matrices_check_name(name, error) &&
                  matrices_resolve(state, &request->args, error) &&
                  problem_open(&problem, &call, PROBLEM_NEEDS_NUMBERS, error) &&
                  problem_draw(&problem, error) &&
                  matrices_put(state, name, &problem.a, call.task, &record, &replaced, error);
    if (stored) {
        struct json json = json_start();
        put_matrix(&json, &record, problem.a.names);
        if (*problem.result.tables_read)
            reply_header(request, RESULT_READ, "%s", problem.result.tables_read);
        stored = reply_blob(request, replaced ? 200 : 201, CONTENT_JSON, json_finish(&json, error),
                            error);
    }
    problem_close(&problem);
    return stored;
}

static bool download(struct request *request, struct error *error)
{
    struct matrix_record record;
    int fd = matrices_open_file(request->site->state, request->parts[0], &record, error);
    if (fd < 0)
        return false;
    reply_header(request, "Content-Disposition", "attachment; filename=\"%s.npy\"", record.name);
    reply_header(request, "Cache-Control", "no-cache"); /* the name may be given to another */
    return reply_file(request, fd, CONTENT_NPY, record.id, error);
}

static bool discard(struct request *request, struct error *error)
{
    return matrices_delete(request->site->state, request->parts[0], error) &&
           reply_empty(request, 204, error);
}

#define NO_SUCH_MATRIX                                          \
    {                                                           \
        .status = 404, .description = "There is no such matrix" \
    }

const struct route matrix_routes[] = {
    { METHOD_GET, "/v1/matrices", "List the stored matrices, by name", list,
      .answers = { { 200, "The matrices", CONTENT_JSON, LIST_SCHEMA } } },
    { METHOD_PUT, "/v1/matrices/{name}", "Store a matrix, for use as stored:NAME", store, &storing,
      .pace = PACE_QUEUED, .headers = result_headers,
      .answers = { { 201, "The matrix, which is now on disk", CONTENT_JSON, MATRIX_SCHEMA },
                   { 200, "The same, and it has replaced another", CONTENT_JSON,
                     MATRIX_SCHEMA } } },
    { METHOD_GET, "/v1/matrices/{name}", "Download a stored matrix", download,
      .headers =
          PARAM_CHOICES("Range", "If-Range", "If-Match", "If-None-Match", "ETag", "Accept-Ranges",
                        "Content-Range", "Content-Disposition", "Cache-Control"),
      .answers = { { 200, "The matrix, as NPY", CONTENT_NPY, NULL },
                   { 206, "The Range of it that was asked for", CONTENT_NPY, NULL },
                   { .status = 304, .description = "It matches If-None-Match" },
                   NO_SUCH_MATRIX } },
    { METHOD_DELETE, "/v1/matrices/{name}", "Remove a stored matrix; work that uses it carries on",
      discard, .answers = { { .status = 204, .description = "It is gone" }, NO_SUCH_MATRIX } },
    { 0 },
};
