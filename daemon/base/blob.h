/* Reference-counted bytes: uploads, orbits, matrices and results all travel as blobs, without
 * copies. Whoever makes one fills it; once shared it is read-only. Any thread may release it. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/memory.h"

struct blob {
    void *data;
    size_t size;

    /* Private. */
    void (*dispose)(struct blob *);
    void *owner;
    enum account account; /* that of the thread which made it */
    atomic_int holders, watchers;
};

/* Uninitialised, aligned for any vector, and counted in max-memory; `what` is for the error. */
struct blob *blob_new(size_t size, const char *what, struct error *);
struct blob *blob_copy(const void *data, size_t size, struct error *);

/* Has no data. While it lasts, it counts memory that was allocated elsewhere, as by MPFR. */
struct blob *blob_count(size_t size, const char *what, struct error *);

/* Grows or shrinks an unshared blob from blob_new, which may move and is then aligned as by
 * malloc. On failure it is unchanged. */
bool blob_resize(struct blob *, size_t size, const char *what, struct error *);

/* Maps a regular file, or reads a pipe to its end. The descriptor stays the caller's. */
struct blob *blob_from_fd(int fd, const char *name, struct error *);
struct blob *blob_from_path(const char *path, struct error *);

/* Writes all of it, or returns false with errno set. */
bool blob_write(const struct blob *, int fd);

/* A part that keeps the whole alive. */
struct blob *blob_slice(struct blob *whole, size_t offset, size_t size, struct error *);

/* Takes over other memory. `dispose`, if any, runs at the last release, or now on failure. */
struct blob *blob_wrap(void *data, size_t size, void (*dispose)(struct blob *), void *owner,
                       struct error *);

/* Both accept NULL. */
struct blob *blob_retain(struct blob *);
void blob_release(struct blob *);

/* What it keeps of max-memory, if it is from blob_new or is a part of such a one; else 0. */
size_t blob_counted_bytes(const struct blob *);

/* Whether anyone holds it besides the caller. */
bool blob_is_shared(const struct blob *);

/* A watcher keeps the blob's address from being reused, but not its bytes alive. */
void blob_watch(struct blob *);
void blob_unwatch(struct blob *);
bool blob_is_alive(const struct blob *);
