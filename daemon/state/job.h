/* What is known of one job at one moment: a plain value that owns nothing. */
#pragma once

#include "ops/sink.h"

/* An id is the node's name, '-', and in hex the job's number and 64 random bits. */
#define JOB_NODE_MAX 63
#define JOB_ID_SIZE (JOB_NODE_MAX + sizeof "-000000000001ffffffffffffffff")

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
    int strikes; /* times that it was running when a device spoiled the process */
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

const char *job_state_name(enum job_state);

bool job_check_node(const char *node, struct error *);
void job_make_id(char id[JOB_ID_SIZE], const char *node, int64_t number);

/* The number in an id, whether or not its job still exists; 0 if this is no id. */
int64_t job_number_of(const char *id);

/* The time of day, as in struct job. */
double job_clock(void);
