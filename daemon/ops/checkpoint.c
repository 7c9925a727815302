#include "ops/checkpoint.h"

#include <unistd.h>

#include "base/clock.h"

#define SECONDS_A_SAVE 5

bool checkpoint_open(struct checkpoint *checkpoint, int fd, uint64_t bytes_there, struct mark *mark)
{
    struct mark saved;
    ssize_t size = pread(fd, &saved, sizeof saved, 0);
    bool holds =
        size == sizeof saved && saved.identity == mark->identity && saved.bytes <= bytes_there;
    if (holds)
        *mark = saved;
    *checkpoint = (struct checkpoint){ fd, *mark, holds, holds, clock_now() };
    return holds || size == 0 || (ftruncate(fd, 0) == 0 && fsync(fd) == 0);
}

/* A mark lies within one sector, which a disk writes whole or not at all. */
static bool save(struct checkpoint *checkpoint, int result)
{
    int fd = checkpoint->fd;
    checkpoint->is_saved =
        (result < 0 ? syncfs(fd) : fsync(result)) == 0 &&
        pwrite(fd, &checkpoint->latest, sizeof checkpoint->latest, 0) == sizeof(struct mark) &&
        fsync(fd) == 0;
    checkpoint->saved_at = clock_now();
    return checkpoint->is_saved;
}

bool checkpoint_mark(struct checkpoint *checkpoint, int result, uint64_t bytes, uint64_t next)
{
    checkpoint->latest.bytes = bytes;
    checkpoint->latest.next = next;
    checkpoint->has_mark = true;
    checkpoint->is_saved = false;
    return clock_now() - checkpoint->saved_at < SECONDS_A_SAVE || save(checkpoint, result);
}

bool checkpoint_keep(struct checkpoint *checkpoint, int result)
{
    return checkpoint->has_mark && (checkpoint->is_saved || save(checkpoint, result));
}
