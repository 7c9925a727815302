#pragma once

#include <stdint.h>

/* What one request may ask for. Going past one is STATUS_LIMIT, with the key's name in the
 * message. max-memory is the whole process's: see base/memory.h. */
struct limits {
    uint64_t max_pixels;
    uint64_t max_digits;
    uint64_t max_iterations;
    uint64_t max_upload;
    uint64_t max_result;
};
