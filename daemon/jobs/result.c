/* Runs a stored job's operation with a file for its sink. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "catalog/catalog.h"
#include "jobs/internal.h"

/* Before this much progress, the bytes so far say little about the whole. */
#define TELLING_PROGRESS 0.05

/* A removed file frees whole blocks, which must not pass for room that it lacked before. */
#define BLOCK_BYTES (64 * KIB)

struct result_sink {
    struct sink sink;
    struct state *state;
    const struct job *job;
    struct task *task;
    struct outcome *outcome;
    int fd;
    struct checkpoint checkpoint;
    bool lacks_disk;
    uint64_t args_bytes, size;
    uint64_t written_by_all; /* by every live job, when this one last grew */
};

/* What the whole result will take, once `bytes` of it are made. */
static uint64_t expected_size(const struct result_sink *file, uint64_t bytes)
{
    double progress = task_progress(file->task);
    if (file->size != RESULT_SIZE_UNKNOWN)
        return MAX(file->size, bytes);
    return progress < TELLING_PROGRESS ? bytes : (uint64_t)((double)bytes / progress);
}

/* Lets the file grow to `bytes`. Its expected size counts only when growing would delete other
 * results: they are not given up for a job that will be too large anyway. */
static bool grow(struct result_sink *file, uint64_t bytes, struct error *error)
{
    struct state *state = file->state;
    struct claim *claim = &file->outcome->claim;
    uint64_t expected = expected_size(file, bytes);
    uint64_t certain = file->size == RESULT_SIZE_UNKNOWN ? bytes : expected;
    pthread_mutex_lock(&state->lock);
    bool evicts = space_used(state) + bytes - claim->written > state->max_disk;
    bool granted = queue_check_size(state, file->args_bytes + (evicts ? expected : certain),
                                    file->job->created, error);
    if (granted && !(granted = space_reserve(state, claim, certain, error)))
        file->outcome->lack = (struct lack){ expected + (claim->written ? BLOCK_BYTES : 0),
                                             file->size == RESULT_SIZE_UNKNOWN };
    granted = granted && space_use(state, claim, bytes, error);
    file->written_by_all = state->written;
    file->lacks_disk = !granted;
    pthread_mutex_unlock(&state->lock);
    return granted;
}

/* A result of known size had room when it began, so if the disk is full now, it waits. Otherwise
 * a full disk is the fault of the job that has taken most of it. Any other tries again, even if the
 * one at fault has given its room back since the write. */
static bool blame(struct result_sink *file, struct error *error)
{
    file->lacks_disk = true;
    uint64_t now = file->state->written;
    if (error->status == STATUS_BUSY && file->size != RESULT_SIZE_UNKNOWN &&
        folder_disk_space(&file->state->folder).free < BLOCK_BYTES)
        file->outcome->lack = (struct lack){ file->size };
    else if (file->fd < 0 || file->outcome->claim.written >= MAX(file->written_by_all, now) / 2)
        error->status = STATUS_SYSTEM;
    return false;
}

static bool begin_file(struct sink *sink, const struct result_info *info, struct error *error)
{
    struct result_sink *file = (struct result_sink *)sink;
    struct job_result *result = &file->outcome->result;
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
    file->size = info->size;
    if (!grow(file, result->bytes, error))
        return false;
    file->fd = folder_create_result(&file->state->folder, file->job->id, expected_size(file, 0),
                                    result->bytes, error);
    return file->fd >= 0 || blame(file, error);
}

static bool write_file(struct sink *sink, struct blob *bytes, struct error *error)
{
    struct result_sink *file = (struct result_sink *)sink;
    uint64_t start = file->outcome->result.bytes, end = start + bytes->size;
    bool written = grow(file, end, error) &&
                   (folder_write_result(file->fd, bytes, start, error) || blame(file, error));
    file->outcome->result.bytes = end;
    blob_release(bytes);
    return written;
}

static bool resume_file(struct sink *sink, struct mark *mark, struct error *error)
{
    struct result_sink *file = (struct result_sink *)sink;
    struct state *state = file->state;
    if (!folder_open_checkpoint(&state->folder, file->job->id, &file->checkpoint, mark, error))
        return blame(file, error);
    if (mark->bytes)
        log_line(LOG_INFO, "job %s carries on from frame %" PRIu64, file->job->id, mark->next);
    file->outcome->result.bytes = mark->bytes;
    pthread_mutex_lock(&state->lock);
    space_adopt(state, &file->outcome->claim, mark->bytes);
    pthread_mutex_unlock(&state->lock);
    return true;
}

static bool mark_file(struct sink *sink, uint64_t next, struct error *error)
{
    struct result_sink *file = (struct result_sink *)sink;
    return folder_mark_result(&file->checkpoint, file->fd, file->outcome->result.bytes, next,
                              error) ||
           blame(file, error);
}

/* A job that lacks room on the disk gives up what it has, or two could wait for each other. */
static bool keeps_partial(struct result_sink *file, const struct error *error)
{
    bool goes_on = error->status == STATUS_CANCELLED || error->status == STATUS_DEVICE ||
                   (error->status == STATUS_BUSY && !file->lacks_disk);
    if (goes_on)
        checkpoint_keep(&file->checkpoint, file->fd);
    return goes_on && folder_has_checkpoint(&file->state->folder, file->job->id);
}

static bool load_args(struct state *state, const struct job *job, struct args *args,
                      struct error *error)
{
    struct blob *inputs;
    if (!folder_map_inputs(&state->folder, job->id, &inputs, error))
        return false;
    pthread_mutex_lock(&state->lock);
    bool loaded = store_args(&state->store, job, inputs, args, error) &&
                  matrices_add_to_args(state, job, args, error);
    pthread_mutex_unlock(&state->lock);
    blob_release(inputs);
    return loaded;
}

static bool run_into(struct result_sink *file, struct runner *runner, struct error *error)
{
    const struct job *job = file->job;
    const struct operation *operation = catalog_find(job->operation);
    if (!operation)
        return fail(error, STATUS_INVALID, "this mandeld has no operation %s", job->operation);
    struct args args = { 0 };
    struct call call = { &args, runner->jobs->options.limits, file->task, &file->sink };
    bool done = load_args(file->state, job, &args, error);
    if (done) {
        file->args_bytes = store_size_of(&args);
        memory_set_waiter(crowding_wait, runner);
        done = operation_run(operation, &call, error);
        memory_set_waiter(NULL, NULL);
    }
    args_free(&args);
    return done;
}

bool result_make(struct runner *runner, const struct job *job, struct outcome *outcome,
                 struct error *error)
{
    struct state *state = runner->jobs->state;
    struct task *task = &runner->task;
    *outcome = (struct outcome){ 0 };
    struct sink sink = { begin_file, write_file, .resume = resume_file, .mark = mark_file };
    struct result_sink file = { sink, state, job, task, outcome, .fd = -1, .checkpoint.fd = -1 };
    bool made = run_into(&file, runner, error);
    if (made) {
        task_phase(task, "save");
        made =
            folder_publish_result(&state->folder, job->id, file.fd, error) || blame(&file, error);
        task_phase(task, NULL);
    }
    if (!made && !keeps_partial(&file, error)) {
        folder_remove_partial(&state->folder, job->id);
        folder_remove(&state->folder, FOLDER_RESULTS, job->id);
    }
    if (file.fd >= 0)
        close(file.fd);
    if (file.checkpoint.fd >= 0)
        close(file.checkpoint.fd);
    return made;
}
