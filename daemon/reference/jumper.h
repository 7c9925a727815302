/* A reference orbit of z² + c that jumps whole circuits, and stores no points beneath a jump. Its
 * points depend only on C and the rules: not on how the calls are cut, nor on the machine. */
#pragma once

#include "bla/circuit.h"
#include "reference/context.h"
#include "reference/ending.h"
#include "reference/store.h"
#include "scheduler/task.h"
#include "view/view.h"

/* The precision of jumps, for circuits_forecast. */
long jumper_bits(int32_t reach);

struct jumper *jumper_new(const struct point *c, const struct ending_rules *, struct error *);
void jumper_free(struct jumper *); /* accepts NULL */

/* Goes on until the orbit ends or reaches the limit. If the task is cancelled, a later call can
 * carry on; after any other failure it can only be freed. The task must have entered the host. */
bool jumper_advance(struct jumper *, uint64_t limit, struct orbit_progress *, struct task *,
                    struct error *);

/* For Newton's method: the orbit of a C that is right to so many bits, up to exactly this count
 * unless it escapes or settles on a cycle first. `end`, unless it is NULL, receives its last point.
 * The task must have entered the host. */
struct jumper *jumper_run(const struct point *c, long bits, uint64_t count, struct point *end,
                          struct task *, struct error *);

/* The part of an orbit that serves a limit. Its pointers hold until the orbit goes on. */
struct orbit_part {
    const struct orbit_store *store;
    uint32_t length, calm; /* as in orbit_shape */
    uint64_t iterations;
    bool is_whole;
    struct jumps jumps;
};

struct orbit_part jumper_part(const struct jumper *, uint64_t limit);

/* Both accept NULL. */
uint64_t jumper_count(const struct jumper *);
uint64_t jumper_bytes(const struct jumper *);
