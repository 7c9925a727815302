/* Allocations and writes that fail on demand. The linker sends the program's calls here (see
 * mk/faults.mk), and SQLite is asked to. TEST_FAULTS names a file of two `struct trap`, which the
 * test maps too (see tests/faults.py). */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reference/journal.h"

/* Calls are numbered from 1, and those from `first` to `last` fail. */
struct trap {
    _Atomic int64_t calls, first, last;
};

enum { ALLOCATIONS, WRITES, TRAPS };

static struct trap *traps;

static bool springs(int kind)
{
    if (!traps)
        return false;
    int64_t call = ++traps[kind].calls;
    if (call < traps[kind].first || call > traps[kind].last)
        return false;
    errno = kind == ALLOCATIONS ? ENOMEM : ENOSPC;
    return true;
}

#define WRAP(kind, failure, type, name, parameters, arguments)      \
    type __real_##name parameters;                                  \
    type __wrap_##name parameters                                   \
    {                                                               \
        return springs(kind) ? (failure) : __real_##name arguments; \
    }

WRAP(ALLOCATIONS, NULL, void *, malloc, (size_t size), (size))
WRAP(ALLOCATIONS, NULL, void *, calloc, (size_t count, size_t size), (count, size))
WRAP(ALLOCATIONS, NULL, void *, realloc, (void *old, size_t size), (old, size))
WRAP(ALLOCATIONS, NULL, void *, reallocarray, (void *old, size_t count, size_t size),
     (old, count, size))
WRAP(ALLOCATIONS, NULL, void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(ALLOCATIONS, ENOMEM, int, posix_memalign, (void **to, size_t alignment, size_t size),
     (to, alignment, size))
WRAP(ALLOCATIONS, NULL, char *, strdup, (const char *text), (text))
WRAP(ALLOCATIONS, NULL, char *, strndup, (const char *text, size_t size), (text, size))
WRAP(ALLOCATIONS, -1, int, vasprintf, (char **to, const char *format, va_list values),
     (to, format, values))
WRAP(ALLOCATIONS, NULL, FILE *, open_memstream, (char **to, size_t *size), (to, size))
WRAP(ALLOCATIONS, MAP_FAILED, void *, mmap,
     (void *at, size_t size, int protection, int flags, int fd, off_t offset),
     (at, size, protection, flags, fd, offset))
WRAP(ALLOCATIONS, EAGAIN, int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *context),
     (thread, attributes, run, context))

WRAP(WRITES, -1, ssize_t, write, (int fd, const void *from, size_t size), (fd, from, size))
WRAP(WRITES, -1, ssize_t, pwrite, (int fd, const void *from, size_t size, off_t offset),
     (fd, from, size, offset))
WRAP(WRITES, -1, int, fsync, (int fd), (fd))
WRAP(WRITES, -1, int, renameat, (int from_folder, const char *from, int to_folder, const char *to),
     (from_folder, from, to_folder, to))

int __wrap_asprintf(char **to, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = __wrap_vasprintf(to, format, values);
    va_end(values);
    return length;
}

static void set_traps(void)
{
    const char *path = getenv("TEST_FAULTS");
    if (!path)
        return;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    void *shared = mmap(NULL, TRAPS * sizeof *traps, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        abort();
    close(fd);
    traps = shared;

    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    files->xSetSystemCall(files, "pwrite", (sqlite3_syscall_ptr)__wrap_pwrite);
    files->xSetSystemCall(files, "pwrite64", (sqlite3_syscall_ptr)__wrap_pwrite);
    files->xSetSystemCall(files, "write", (sqlite3_syscall_ptr)__wrap_write);
}

void __real_journal_start(struct journal *);

/* With TEST_SLOW_ORBITS, all work on an orbit seems to have begun a second sooner. */
void __wrap_journal_start(struct journal *journal)
{
    __real_journal_start(journal);
    journal->since -= getenv("TEST_SLOW_ORBITS") != NULL;
}

int __real_main(int count, char **words);

/* Not in a constructor: the CUDA runtime's own come later, and do not check their allocations. */
int __wrap_main(int count, char **words)
{
    set_traps();
    return __real_main(count, words);
}
