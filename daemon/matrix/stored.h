/* A matrix that outlives requests. It travels in the args as a file, a blob of NPY, that also knows
 * what NPY cannot say and remembers what has been computed from it. Requests therefore meet the
 * same blobs again, whose copies are still on the devices. */
#pragma once

#include "params/args.h"

#define STORED_PREFIX "stored:"
#define MATRIX_NAME_MAX 128

/* The values are saved in the database. */
enum integers {
    INTEGERS_NOT_ALL,
    INTEGERS_ALL,
    INTEGERS_BEYOND_F32, /* not all, but f32 would round one */
};

struct stored_matrix {
    int64_t number; /* its owner's */
    enum integers integers;
    size_t names_bytes; /* of the columns' names, which stay on disk until they are used */
    bool (*read_names)(const struct stored_matrix *, void *to, struct error *);
    void *owner;
    struct blob *npy;
    char spelling[sizeof STORED_PREFIX + MATRIX_NAME_MAX]; /* stored:NAME */
};

/* Retains the blob. */
struct blob *stored_wrap(const struct stored_matrix *, struct error *);

/* NULL for any other blob, and for NULL. */
const struct stored_matrix *stored_of(const struct blob *);

/* The NAME of a=stored:NAME or b=stored:NAME, or NULL. */
const char *stored_name_in(const struct arg *);

/* Something computed from the matrix's values in one type. */
struct derivation {
    bool from_f64, to_f64;
    void (*by)(void); /* the function that does it; NULL for those values themselves */
};

/* A new reference, or NULL. Both accept a NULL matrix. What is remembered counts in max-memory, and
 * is forgotten when that runs out. */
struct blob *stored_recall(const struct stored_matrix *, struct derivation);
void stored_remember(const struct stored_matrix *, struct derivation, struct blob *);

/* A new reference to the columns' names, or NULL in *names if they have none. */
bool stored_names(const struct stored_matrix *, struct blob **names, struct error *);

/* For memory_set_evictor. */
bool stored_evict(void *unused);
