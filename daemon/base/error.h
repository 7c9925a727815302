/* A function that can fail returns false or NULL and says why in its last argument. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

enum status {
    STATUS_OK,
    STATUS_INVALID,   /* bad input */
    STATUS_NOT_FOUND, /* no such tile, job or minibrot */
    STATUS_TOO_LARGE, /* a body past max-upload */
    STATUS_LIMIT,     /* past any other limit */
    STATUS_BUSY,      /* may succeed later: the queue or memory is full, or no device is left */
    STATUS_CANCELLED,
    STATUS_SYSTEM, /* a file, a thread or a helper program failed */
    STATUS_DEVICE,
};

struct error {
    enum status status;
    char message[512]; /* for the user: names the cause and what would be accepted */
};

PRINTF_LIKE(3) void error_set(struct error *, enum status, const char *format, ...);

/* Puts context, such as "a: ", before the message. */
PRINTF_LIKE(2) void error_prefix(struct error *, const char *format, ...);

/* For `return fail(error, STATUS_INVALID, "...")`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_no_memory(error) fail(error, STATUS_BUSY, "out of memory")

/* The same for a function that returns a pointer. Both give NULL. */
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
void *no_memory(struct error *);

/* Passes a failure on with its context: `return parse(...) || fail_within(error, "a: ")`. */
#define fail_within(...) (error_prefix(__VA_ARGS__), false)

/* calloc, for what is too small to count in max-memory. */
void *allocate(size_t size, struct error *);
