/* A query, as each operation checks it: frame ranges, `random:` inputs, shapes and limits. */
#include "catalog/catalog.h"
#include "tests/fuzz/fuzz.h"

static const struct limits limits = { .max_pixels = MIB,
                                      .max_digits = 1000,
                                      .max_iterations = MIB,
                                      .max_upload = 64 * KIB,
                                      .max_result = GIB };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct args args = { 0 };
    struct task task;
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    bool is_query = args_add_query(&args, (const char *)data, size, &(struct error){ 0 });
    args_remove(&args, "format"); /* mp4 looks for ffmpeg */
    for (const struct operation *const *operation = catalog; is_query && *operation; operation++) {
        struct error error = { 0 };
        uint64_t bytes;
        if (operation_check(*operation, &(struct call){ &args, &limits, &task }, &bytes, &error))
            assert(bytes <= limits.max_result);
        else
            assert_refusal(&error);
    }
    args_free(&args);
    return 0;
}
