/* Shares work among devices. One thread a device pulls pieces from the runs that are open;
 * each run's task takes the outputs back in order. */
#pragma once

#include "device/piece.h"
#include "scheduler/task.h"

#define PLAN_MAX_INPUTS 72 /* a hybrid formula has up to 17 reference orbits */

/* Work as a count of units (rows, bands, frames), cut into pieces to suit each device. A unit's
 * output must not depend on the cut. */
struct plan {
    uint64_t units;
    uint64_t first_units; /* a few milliseconds' worth for a GPU, until speeds are measured */
    uint64_t min_units;   /* fewer would not fill a GPU; 0 means 1 */
    uint64_t max_units;   /* bounds a piece's memory: aim for 32 MiB of output at most */

    bool f64; /* its time goes on f64 arithmetic, at which some cards are slow */

    /* Its cost is not known, but each step keeps to `most_seconds` and sets `progress` and
     * `ran_out`. If first_units allows, the whole is tried as one piece, and cut again if slow. */
    bool is_sliced;
    bool is_slow; /* earlier work has shown that, so it is not tried as one piece */
    bool repacks; /* its warps soon thin out, and each slice packs them again */

    enum step (*step)(struct piece *);
    size_t state_size; /* of piece->state */

    /* All that `step` may read. The run copies the recipe and retains the inputs, so a hung
     * device can outlive the task. */
    const void *recipe;
    size_t recipe_size;
    struct blob *inputs[PLAN_MAX_INPUTS];

    /* For a step that mirrors every input. The inputs are sent first, a part at a time, so that a
     * large one holds up no other stream. Devices with no room leave the run to others. */
    bool preload;

    bool silent; /* leaves the task's progress alone */
};

struct output {
    uint64_t first, count; /* units */
    struct blob *bytes;    /* the receiver's to release */
    uint64_t tag;          /* piece->tag */
};

/* Devices start on the run at once, and keep a bounded window ahead of run_next. */
struct run *run_open(struct task *, const struct plan *, struct error *);
bool run_has_more(const struct run *);
bool run_next(struct run *, struct output *, struct error *);
double run_seconds(struct run *); /* that its pieces have taken so far, summed */
void run_close(struct run *);     /* abandons what is left; accepts NULL */

/* Opens a run, hands each output in order to `take`, which owns its bytes, and closes it. */
bool run_each(struct task *, const struct plan *,
              bool (*take)(void *context, struct output, struct error *), void *context,
              struct error *);

struct scheduler_options {
    const char *devices; /* the `devices` setting */
    double hang_seconds; /* a step that takes longer marks its device hung; 0 for the default */
    bool (*self_test)(struct task *, int device, struct error *); /* at start; may be NULL */
};

/* Returns once every device is ready or has failed; fails if none is ready. For `auto`, the CPU
 * takes the place of GPUs that all fail. */
struct scheduler *scheduler_start(const struct scheduler_options *, struct error *);

/* All runs must be closed and their outputs released. Does not wait for a hung worker. */
void scheduler_stop(struct scheduler *);

enum device_state { DEVICE_STARTING, DEVICE_READY, DEVICE_FAILED, DEVICE_HUNG };

struct device_report {
    struct device_info info;
    enum device_state state;
    char problem[sizeof((struct error *)0)->message]; /* why it is failed or hung */
    uint64_t pieces, failures;
    double busy_seconds;
};

struct scheduler_report {
    int devices, ready;
    int runs;
    uint64_t room; /* the most bytes of inputs that a ready device can hold */
    bool spoiled;  /* a sticky error or a hang: finish what can be finished, then exit non-zero */
    const char *fallback; /* why `auto` chose the CPU, or NULL */
};

struct scheduler_report scheduler_report(struct scheduler *);
struct device_report scheduler_device_report(struct scheduler *, int index);
const char *device_state_name(enum device_state);

/* Runs the plan as one piece on one device, for measuring that device. */
bool run_on_device(struct task *, int index, const struct plan *, struct output *, struct error *);
