/* Uploads are received in pinned memory, and go on to a GPU while the rest of them arrives.
 * Nothing here waits for a device. */
#pragma once

#include "scheduler/scheduler.h"

/* Memory that every GPU reads in place, or NULL if none is at hand. Release it before
 * scheduler_stop. */
struct blob *upload_buffer(struct scheduler *, size_t bytes);

/* Starts to copy the first `arrived` bytes of such a buffer to a GPU, where piece_copy finds them.
 * That only saves time, so a failure is just NULL. */
struct transfer *transfer_begin(struct scheduler *, struct blob *buffer, size_t arrived);

/* What has been sent stays on the GPU while the buffer lives. Accepts NULL. */
void transfer_end(struct transfer *);
