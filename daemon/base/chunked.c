#include "base/chunked.h"

#include <sys/mman.h>

#include "base/memory.h"

#define SMALL_CHUNK (64 * KIB) /* a whole number of pages anywhere */
#define HUGE_PAGE (2 * MIB)

/* The blob's owner is the end of its addresses. */
static size_t reserved(const struct blob *blob)
{
    return (size_t)((char *)blob->owner - (char *)blob->data);
}

static void dispose(struct blob *blob)
{
    munmap(blob->data, reserved(blob));
    memory_release_in(blob->account, blob->size);
}

struct blob *chunked_new(size_t most_bytes, const char *what, struct error *error)
{
    /* Under `ulimit -v` there may be fewer addresses, and most arrays need only a few. */
    for (size_t pages = divide_up(most_bytes, HUGE_PAGE); pages; pages /= 2) {
        char *data = mmap(NULL, pages * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (data != MAP_FAILED)
            return blob_wrap(data, 0, dispose, data + pages * HUGE_PAGE, error);
    }
    return fail_null(error, STATUS_BUSY, "out of memory for %s", what);
}

bool chunked_grow(struct blob *blob, size_t bytes, const char *what, struct error *error)
{
    if (bytes <= blob->size)
        return true;
    size_t chunk = bytes > 2 * HUGE_PAGE ? HUGE_PAGE : SMALL_CHUNK;
    size_t size = MIN(divide_up(bytes + bytes / 16, chunk) * chunk, reserved(blob));
    size_t added = size - blob->size;
    char *end = (char *)blob->data + blob->size;
    if (!memory_reserve_in(blob->account, added, what, error))
        return false;
    if (size < bytes || mprotect(end, added, PROT_READ | PROT_WRITE) != 0) {
        memory_release_in(blob->account, added);
        return fail(error, STATUS_BUSY, "out of memory for %s", what);
    }
    if (chunk == HUGE_PAGE)
        madvise(end, added, MADV_HUGEPAGE);
    blob->size = size;
    return true;
}
