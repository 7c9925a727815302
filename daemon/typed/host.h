/* What this folder's C++ needs of tasks and blobs, whose own headers have C's atomics. */
#pragma once

#include "kernels/compat.h"

struct blob;
struct error;
struct task;

/* task_host_turn */
KERNEL_API bool typed_take_turn(struct task *, struct error *);

/* Makes or resizes a table, and returns its bytes or NULL. */
KERNEL_API void *typed_table_resize(struct blob **, size_t size, struct error *);

/* Replaces the count of other memory, as blob_count makes it. */
KERNEL_API bool typed_count_memory(struct blob **, size_t size, struct error *);
KERNEL_API void typed_release(struct blob *);
KERNEL_API double typed_now(void);
