/* A job that may be what ends the process gets a strike each time, and fails at the third. A dying
 * process can record nothing, so each runner notes its job beforehand, for the next start. */
#include <stdio.h>

#include "base/log.h"
#include "jobs/internal.h"

#define MAX_STRIKES 3

void strike(struct jobs *jobs, struct job *job, const char *cause)
{
    struct error error;
    log_line(LOG_WARNING, "job %s has strike %d of %d: %s", job->id, ++job->strikes, MAX_STRIKES,
             cause);
    if (job->strikes >= MAX_STRIKES) {
        job->state = JOB_FAILED;
        job->ended = job_clock();
        snprintf(job->error, sizeof job->error,
                 "the daemon had to restart %d times while this job ran; last time: %s",
                 MAX_STRIKES, cause);
    }
    if (!(job_is_live(job) ? queue_record : queue_end)(jobs, job, &error))
        log_line(LOG_ERR, "job %s: %s", job->id, error.message);
}

static bool has_number(void *wanted, int64_t number)
{
    return number == *(const int64_t *)wanted;
}

void strike_survivors(struct jobs *jobs)
{
    for (int runner = 0; runner < JOB_RUNNERS; runner++) {
        struct job job;
        struct error none;
        int64_t number = folder_read_running(&jobs->state->folder, runner);
        if (number && store_first_live(&jobs->state->store, has_number, &number, &job, &none))
            strike(jobs, &job, "it crashed or was killed");
        folder_note_running(&jobs->state->folder, runner, 0);
    }
}
