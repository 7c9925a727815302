#include "state/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#define NODE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define ID_DIGITS (12 + 16)

const char *job_state_name(enum job_state state)
{
    static const char *const names[] = { "queued", "running", "done", "failed", "cancelled" };
    return names[state];
}

/* Ids become file names, URLs and header values as they are. */
bool job_check_node(const char *node, struct error *error)
{
    size_t length = strspn(node, NODE_CHARACTERS);
    if (length == 0 || length > JOB_NODE_MAX || node[length])
        return fail(error, STATUS_INVALID, "node must be 1 to %d letters, digits, '-', '_' or '.'",
                    JOB_NODE_MAX);
    return true;
}

void job_make_id(char id[JOB_ID_SIZE], const char *node, int64_t number)
{
    uint64_t chance = 0;
    (void)!getrandom(&chance, sizeof chance, 0); /* the number alone keeps ids apart */
    snprintf(id, JOB_ID_SIZE, "%s-%012" PRIx64 "%016" PRIx64, node, (uint64_t)number, chance);
}

int64_t job_number_of(const char *id)
{
    const char *dash = strrchr(id, '-');
    uint64_t number = 0;
    if (dash && strspn(dash + 1, "0123456789abcdef") == ID_DIGITS && !dash[1 + ID_DIGITS])
        sscanf(dash + 1, "%12" SCNx64, &number);
    return (int64_t)number;
}

double job_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
