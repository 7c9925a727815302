#include "state/state.h"

#include <limits.h>
#include <stdlib.h>

#include "base/log.h"
#include "state/matrices.h"

/* A file with no record may be the only copy, as after jobs.db was put back from a backup. */
static void keep_orphan(struct state *state, enum subfolder subfolder, const char *id)
{
    folder_keep_orphan(&state->folder, subfolder, id);
    log_line(LOG_WARNING, "the job database does not know %s/%s; it is kept as %s.orphan",
             subfolder == FOLDER_RESULTS ? "results" : "matrices", id, id);
}

static bool job_needs(struct state *state, const struct job *job, enum subfolder subfolder)
{
    if (subfolder == FOLDER_RESULTS)
        return job->state == JOB_DONE;
    return job_is_live(job) &&
           (subfolder == FOLDER_INPUTS || folder_has_checkpoint(&state->folder, job->id));
}

static void sweep_file(void *context, enum subfolder subfolder, const char *id)
{
    struct state *state = context;
    struct job job;
    struct error error;
    if (subfolder == FOLDER_MATRICES) {
        if (!matrices_have_file(state, id))
            keep_orphan(state, subfolder, id);
    } else if (store_find(&state->store, id, &job, &error)) {
        if (!job_needs(state, &job, subfolder))
            folder_remove(&state->folder, subfolder, id);
    } else if (error.status == STATUS_NOT_FOUND && subfolder == FOLDER_RESULTS) {
        keep_orphan(state, subfolder, id);
    } else if (error.status == STATUS_NOT_FOUND) {
        folder_remove(&state->folder, subfolder, id);
    }
}

static bool load(struct state *state, const char *path, struct error *error)
{
    char database[PATH_MAX + sizeof "/jobs.db"];
    snprintf(database, sizeof database, "%s/jobs.db", path);
    return folder_open(&state->folder, path, error) &&
           store_open(&state->store, database, folder_holds_work(&state->folder), error) &&
           matrices_open(state, error);
}

struct state *state_open(const char *path, const char *node, uint64_t max_disk, struct error *error)
{
    struct state *state = allocate(sizeof *state, error);
    if (!state)
        return NULL;
    *state = (struct state){ node, max_disk, .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER,
                             .matrices_lock = PTHREAD_MUTEX_INITIALIZER };
    if (!load(state, path, error)) {
        error_prefix(error, "state-dir %s: ", path);
        state_close(state);
        return NULL;
    }
    for (enum subfolder subfolder = 0; subfolder < SUBFOLDERS; subfolder++)
        folder_each(&state->folder, subfolder, sweep_file, state);
    return state;
}

void state_close(struct state *state)
{
    if (!state)
        return;
    matrices_close(state);
    database_close(&state->store.database);
    folder_close(&state->folder);
    free(state);
}
