#include "base/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define VECTOR_ALIGNMENT 64
#define HUGE_PAGES_FROM (4 * MIB)

struct blob *blob_wrap(void *data, size_t size, void (*dispose)(struct blob *), void *owner,
                       struct error *error)
{
    /* The holders together count as one watcher. */
    struct blob made = {
        data, size, dispose, owner, memory_account(), .holders = 1, .watchers = 1
    };
    struct blob *blob = malloc(sizeof *blob);
    if (blob)
        return memcpy(blob, &made, sizeof made);
    if (dispose)
        dispose(&made);
    return no_memory(error);
}

static void dispose_heap(struct blob *blob)
{
    free(blob->data);
    memory_release_in(blob->account, blob->size);
}

struct blob *blob_new(size_t size, const char *what, struct error *error)
{
    if (!memory_reserve_in(memory_account(), size, what, error))
        return NULL;
    void *data;
    if (posix_memalign(&data, VECTOR_ALIGNMENT, MAX(size, 1)) != 0) {
        memory_release_in(memory_account(), size);
        return fail_null(error, STATUS_BUSY, "out of memory for %s", what);
    }
    if (size >= HUGE_PAGES_FROM) { /* faulting small ones in takes longer than filling them */
        size_t before = (uintptr_t)data % (size_t)getpagesize();
        madvise((char *)data - before, before + size, MADV_HUGEPAGE);
    }
    return blob_wrap(data, size, dispose_heap, NULL, error);
}

struct blob *blob_count(size_t size, const char *what, struct error *error)
{
    return memory_reserve_in(memory_account(), size, what, error)
               ? blob_wrap(NULL, size, dispose_heap, NULL, error)
               : NULL;
}

struct blob *blob_copy(const void *data, size_t size, struct error *error)
{
    struct blob *blob = blob_new(size, "a buffer", error);
    if (blob && size)
        memcpy(blob->data, data, size);
    return blob;
}

bool blob_resize(struct blob *blob, size_t size, const char *what, struct error *error)
{
    /* What could never fit is reported at its whole size. */
    size_t growth = size > blob->size ? size - blob->size : 0;
    enum account account = blob->account;
    if (!memory_reserve_in(account, size > memory_limit_of(account) ? size : growth, what, error))
        return false;
    void *data = realloc(blob->data, MAX(size, 1));
    if (!data) {
        memory_release_in(account, growth);
        return fail(error, STATUS_BUSY, "out of memory for %s", what);
    }
    memory_release_in(account, blob->size + growth - size);
    blob->data = data;
    blob->size = size;
    return true;
}

static void dispose_mapping(struct blob *blob)
{
    munmap(blob->data, blob->size);
}

static struct blob *unreadable(const char *name, struct error *error)
{
    return fail_null(error, errno == ENOMEM ? STATUS_BUSY : STATUS_INVALID, "cannot read %s: %m",
                     name);
}

static struct blob *read_to_end(int fd, const char *name, struct error *error)
{
    struct blob *blob = blob_new(64 * KIB, name, error);
    for (size_t filled = 0; blob;) {
        if (filled == blob->size && !blob_resize(blob, 2 * filled, name, error))
            break;
        ssize_t got = read(fd, (char *)blob->data + filled, blob->size - filled);
        if (got < 0) {
            unreadable(name, error);
            break;
        }
        if (got == 0) {
            if (blob_resize(blob, filled, name, error))
                return blob;
            break;
        }
        filled += (size_t)got;
    }
    blob_release(blob);
    return NULL; // NOLINT(clang-analyzer-unix.Malloc): it cannot follow atomic counts
}

struct blob *blob_from_fd(int fd, const char *name, struct error *error)
{
    struct stat file;
    if (fstat(fd, &file) != 0)
        return unreadable(name, error);
    if (!S_ISREG(file.st_mode) || file.st_size == 0)
        return read_to_end(fd, name, error);
    void *data = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return unreadable(name, error);
    return blob_wrap(data, (size_t)file.st_size, dispose_mapping, NULL, error);
}

struct blob *blob_from_path(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return unreadable(path, error);
    struct blob *blob = blob_from_fd(fd, path, error);
    close(fd);
    return blob;
}

bool blob_write(const struct blob *blob, int fd)
{
    for (size_t done = 0; done < blob->size;) {
        ssize_t written = write(fd, (const char *)blob->data + done, blob->size - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static void dispose_slice(struct blob *slice)
{
    blob_release(slice->owner);
}

struct blob *blob_slice(struct blob *whole, size_t offset, size_t size, struct error *error)
{
    return blob_wrap((char *)whole->data + offset, size, dispose_slice, blob_retain(whole), error);
}

size_t blob_counted_bytes(const struct blob *blob)
{
    while (blob->dispose == dispose_slice)
        blob = blob->owner;
    return blob->dispose == dispose_heap ? blob->size : 0;
}

struct blob *blob_retain(struct blob *blob)
{
    if (blob)
        blob->holders++;
    return blob;
}

void blob_release(struct blob *blob)
{
    if (!blob || --blob->holders > 0)
        return;
    if (blob->dispose)
        blob->dispose(blob);
    blob_unwatch(blob);
}

bool blob_is_shared(const struct blob *blob)
{
    return blob->holders > 1;
}

void blob_watch(struct blob *blob)
{
    blob->watchers++;
}

void blob_unwatch(struct blob *blob)
{
    if (--blob->watchers == 0)
        free(blob);
}

bool blob_is_alive(const struct blob *blob)
{
    return blob->holders > 0;
}
