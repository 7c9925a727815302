/* What the fuzzers share. Beyond what the sanitizers see, each asserts a promise of its parser. */
#pragma once

#undef NDEBUG /* some assertions do the work that they check */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/blob.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Exactly as large as the input, so that reading past it is caught. */
static inline struct blob *fuzz_blob(const uint8_t *data, size_t size)
{
    struct blob *blob = blob_copy(data, size, &(struct error){ 0 });
    assert(blob);
    return blob;
}

static inline char *fuzz_string(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    assert(text);
    return text;
}

/* A refusal, in an error that started zeroed, blames the input and says why. */
static inline void assert_refusal(const struct error *error)
{
    assert(error->status == STATUS_INVALID || error->status == STATUS_LIMIT ||
           error->status == STATUS_TOO_LARGE);
    assert(*error->message);
}
