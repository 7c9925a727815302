/* A small file that says how much of an unfinished result is whole. The result is flushed first, so
 * that what it says holds after a power cut too. These functions fail with errno set. */
#pragma once

#include "ops/sink.h"

struct checkpoint {
    int fd; /* the caller's to close; -1 if there is none */
    struct mark latest;
    bool has_mark, is_saved;
    double saved_at;
};

/* If the file has a mark of the same identity, within the bytes that are there, that
 * replaces `mark`. Any other is erased, so the caller may then cut the result to mark->bytes. */
bool checkpoint_open(struct checkpoint *, int fd, uint64_t bytes_there, struct mark *mark);

/* Notes a mark, and saves it if none has been saved for some seconds. `result` is the file's
 * descriptor, or -1 for a series of files that lie on the checkpoint's file system. */
bool checkpoint_mark(struct checkpoint *, int result, uint64_t bytes, uint64_t next);

/* Saves the latest mark now. Returns whether there is then one to carry on from. */
bool checkpoint_keep(struct checkpoint *, int result);
