/* Matrices kept by name in the state folder. Any task's thread may call these functions. An unknown
 * name is STATUS_NOT_FOUND. */
#pragma once

#include "matrix/problem.h"
#include "matrix/stored.h"
#include "state/state.h"

struct matrix_record {
    char name[MATRIX_NAME_MAX + 1], id[JOB_ID_SIZE]; /* each version has an id of its own */
    int dimensions;
    uint64_t shape[2];
    bool f64;
    uint64_t file_bytes;
    double created;
};

bool matrices_check_name(const char *name, struct error *);

/* On success the matrix is on disk. */
bool matrices_put(struct state *, const char *name, const struct operand *, struct task *,
                  struct matrix_record *, bool *replaced, struct error *);
bool matrices_delete(struct state *, const char *name, struct error *);

/* A descriptor of its NPY file, or -1. */
int matrices_open_file(struct state *, const char *name, struct matrix_record *, struct error *);

#define MATRIX_SHOWN_NAMES_BYTES (4 * MIB) /* of columns, in one reply */

/* In order of name. `visit` must be quick. `names` are the columns', or NULL. */
typedef void matrix_visitor(void *context, const struct matrix_record *, const struct blob *names);
void matrices_each(struct state *, matrix_visitor *visit, void *context);

/* Puts the matrix, as in matrix/stored.h, in the place of each stored:NAME. */
bool matrices_resolve(struct state *, struct args *, struct error *);

/* The disk that those with a name take, if they got it by that time of day. */
uint64_t matrices_bytes_as_of(struct state *, double time);

/* ---- With the state's lock held, or before other threads start ---- */

bool matrices_open(struct state *, struct error *);
void matrices_close(struct state *);
bool matrices_have_file(struct state *, const char *id);

/* Adds the ones that the job was submitted with. */
bool matrices_add_to_args(struct state *, const struct job *, struct args *, struct error *);

/* Removes those that have no name and are no longer used. */
void matrices_collect(struct state *);
