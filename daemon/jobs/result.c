/* Runs a stored job's operation with a file for its sink. */
#include <stdio.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "jobs/internal.h"

/* Before this much progress, the bytes so far say little about the whole. */
#define TELLING_PROGRESS 0.05

struct result_sink {
    struct sink sink;
    struct jobs *jobs;
    const char *id;
    struct task *task;
    struct job_result *result;
    int fd;
    uint64_t args_bytes, claimed;
};

/* Other jobs' results are not given up for one that is on course to be too large anyway. */
static uint64_t bytes_to_check(const struct result_sink *file, uint64_t bytes)
{
    double progress = task_progress(file->task);
    bool fits = space_used(file->jobs) + bytes - file->claimed <= file->jobs->options.max_disk;
    return fits || progress < TELLING_PROGRESS ? bytes : (uint64_t)((double)bytes / progress);
}

/* Grows the claim to `bytes`, if a result of `whole_bytes` could be kept. */
static bool claim(struct result_sink *file, uint64_t bytes, uint64_t whole_bytes,
                  struct error *error)
{
    struct jobs *jobs = file->jobs;
    if (bytes <= file->claimed)
        return true;
    if (!space_check(jobs, file->args_bytes + whole_bytes, error))
        return false;
    pthread_mutex_lock(&jobs->lock);
    bool granted = space_claim(jobs, bytes - file->claimed, error);
    pthread_mutex_unlock(&jobs->lock);
    if (granted)
        file->claimed = bytes;
    return granted;
}

/* A full disk is the fault of the job that has taken most of it. Any other tries again. */
static bool blame(const struct result_sink *file, struct error *error)
{
    if (file->claimed >= file->jobs->claimed / 2)
        error->status = STATUS_SYSTEM;
    return false;
}

static bool begin_file(struct sink *sink, const struct result_info *info, struct error *error)
{
    struct result_sink *file = (struct result_sink *)sink;
    struct job_result *result = file->result;
    snprintf(result->content_type, sizeof result->content_type, "%s", info->content_type);
    snprintf(result->extension, sizeof result->extension, "%s", info->extension);
    for (int i = 0; i < RESULT_MAX_HEADERS; i++) {
        if (!info->headers[i].name)
            continue;
        snprintf(result->headers[i].name, sizeof result->headers[i].name, "%s",
                 info->headers[i].name);
        snprintf(result->headers[i].value, sizeof result->headers[i].value, "%s",
                 info->headers[i].value);
    }
    uint64_t bytes = info->size == RESULT_SIZE_UNKNOWN ? 0 : info->size;
    if (!claim(file, bytes, bytes, error))
        return false;
    file->fd = folder_create_result(&file->jobs->folder, file->id, bytes, error);
    return file->fd >= 0 || blame(file, error);
}

static bool write_file(struct sink *sink, struct blob *bytes, struct error *error)
{
    struct result_sink *file = (struct result_sink *)sink;
    uint64_t start = file->result->bytes, end = start + bytes->size;
    bool written = claim(file, end, bytes_to_check(file, end), error) &&
                   (folder_write_result(file->fd, bytes, start, error) || blame(file, error));
    file->result->bytes = end;
    blob_release(bytes);
    return written;
}

static bool load_args(struct jobs *jobs, const struct job *job, struct args *args,
                      struct error *error)
{
    struct blob *inputs;
    if (!folder_map_inputs(&jobs->folder, job->id, &inputs, error))
        return false;
    pthread_mutex_lock(&jobs->lock);
    bool loaded = store_args(&jobs->store, job, inputs, args, error);
    pthread_mutex_unlock(&jobs->lock);
    blob_release(inputs);
    return loaded;
}

static bool run_into(struct result_sink *file, const struct job *job, struct error *error)
{
    const struct operation *operation = catalog_find(job->operation);
    if (!operation)
        return fail(error, STATUS_INVALID, "this mandeld has no operation %s", job->operation);
    struct args args = { 0 };
    struct call call = { &args, file->jobs->options.limits, file->task, &file->sink };
    bool done = load_args(file->jobs, job, &args, error);
    if (done) {
        file->args_bytes = store_size_of(&args);
        done = operation_run(operation, &call, error);
    }
    args_free(&args);
    return done;
}

bool result_make(struct jobs *jobs, const struct job *job, struct task *task,
                 struct job_result *result, struct error *error)
{
    *result = (struct job_result){ 0 };
    struct result_sink file = { { begin_file, write_file }, jobs, job->id, task, result, .fd = -1 };
    bool made = run_into(&file, job, error);
    if (made) {
        task_phase(task, "save");
        made = folder_publish_result(&jobs->folder, job->id, file.fd, error) || blame(&file, error);
        task_phase(task, NULL);
    }
    if (file.fd >= 0)
        close(file.fd);
    if (!made) {
        folder_remove(&jobs->folder, SHELF_PARTIAL, job->id);
        folder_remove(&jobs->folder, SHELF_RESULTS, job->id);
        result->bytes = 0;
    }
    jobs->claimed -= file.claimed - result->bytes;
    return made;
}
