/* Turns a file into the bytes that its reader wants. Call these while at host work. Each returns a
 * new reference, to the file itself if there is nothing to do. */
#pragma once

#include "scheduler/task.h"

/* The content of a gzip file, or of a zip archive of one file, such as an .npz. */
struct blob *unpack_compressed(struct blob *file, uint64_t max_upload, struct task *,
                               struct error *);

/* Text as UTF-8. `encoding` is a name that iconv knows. */
struct blob *unpack_text(struct blob *file, const char *encoding, struct task *, struct error *);
