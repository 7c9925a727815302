/* Matrices kept by name in the state folder. Any task's thread may call these functions. An unknown
 * name is STATUS_NOT_FOUND. */
#pragma once

#include "jobs/jobs.h"
#include "matrix/problem.h"
#include "matrix/stored.h"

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
bool matrices_put(struct jobs *, const char *name, const struct operand *, struct task *,
                  struct matrix_record *, bool *replaced, struct error *);
bool matrices_delete(struct jobs *, const char *name, struct error *);

/* A descriptor of its NPY file, or -1. */
int matrices_open_file(struct jobs *, const char *name, struct matrix_record *, struct error *);

#define MATRIX_SHOWN_NAMES_BYTES (4 * MIB) /* of columns, in one reply */

/* In order of name. `visit` must be quick. `names` are the columns', or NULL. */
typedef void matrix_visitor(void *context, const struct matrix_record *, const struct blob *names);
void matrices_each(struct jobs *, matrix_visitor *visit, void *context);

/* Puts the matrix, as in matrix/stored.h, in the place of each stored:NAME. */
bool matrices_resolve(struct jobs *, struct args *, struct error *);
