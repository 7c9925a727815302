/* What is known of one job at one moment: a plain value that owns nothing. */
#pragma once

#include "ops/sink.h"

#define JOB_NODE_MAX 63
#define JOB_ID_DIGITS 24
#define JOB_ID_SIZE (JOB_NODE_MAX + 1 + JOB_ID_DIGITS + 1)

/* These numbers are stored. */
enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED, JOB_STATES };

struct job_result {
    char content_type[64], extension[16];
    uint64_t bytes;
    struct {
        char name[64], value[160]; /* the name is empty where unused */
    } headers[RESULT_MAX_HEADERS];
};

struct job {
    int64_t number; /* grows with each job accepted */
    char id[JOB_ID_SIZE];
    char operation[32];
    enum job_state state;
    double progress;
    double created, started, ended; /* Unix time, or 0 */
    struct {
        char name[32];
        double seconds;
    } phases[TASK_MAX_PHASES];
    int phase_count;
    char error[sizeof((struct error *)0)->message]; /* why it failed */
    struct job_result result;                       /* once it is done */
};

static inline bool job_is_live(const struct job *job)
{
    return job->state == JOB_QUEUED || job->state == JOB_RUNNING;
}

static inline const char *job_state_name(enum job_state state)
{
    static const char *const names[] = { "queued", "running", "done", "failed", "cancelled" };
    return names[state];
}
