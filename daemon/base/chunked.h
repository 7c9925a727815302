/* An array that grows by chunks and never moves, so that slices of what has been written can be in
 * use while more is appended. It reserves addresses for its greatest size, and memory as it grows.
 */
#pragma once

#include "base/blob.h"

/* Of no size yet. `what` is for errors. */
struct blob *chunked_new(size_t most_bytes, const char *what, struct error *);

/* Makes its size at least `bytes`, which count in max-memory. For one thread at a time. */
bool chunked_grow(struct blob *, size_t bytes, const char *what, struct error *);
