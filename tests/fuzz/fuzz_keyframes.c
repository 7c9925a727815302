/* A tour's JSON, as movie reads it. */
#include "movie/keyframes.h"
#include "tests/fuzz/fuzz.h"

static const struct limits limits = { .max_pixels = GIB,
                                      .max_digits = 1000,
                                      .max_iterations = GIB };

static void assert_in_order(const struct keyframes *keys)
{
    assert(keys->count >= 2 && keys->count <= MAX_KEYFRAMES + 1 && keys->each[0].at == 0);
    for (size_t i = 1; i < keys->count; i++) {
        const struct keyframe *key = &keys->each[i];
        assert(key->at > key[-1].at && isfinite(key->at) && isfinite(key->offset));
        assert(mpfr_number_p(key->view.centre.re) && mpfr_number_p(key->view.centre.im));
        assert(mpfr_regular_p(key->view.span_y) && key->view.is_julia == key[-1].view.is_julia);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = { 0 };
    struct picture start;
    struct keyframes keys = { 0 };
    struct arg json = { .name = "keyframes", .file = fuzz_blob(data, size) };
    assert(picture_parse(&start, &(struct args){ 0 }, &limits, &error));
    struct task task;
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    if (keyframes_parse(&keys, &json, &start, &limits, &task, &error))
        assert_in_order(&keys);
    else
        assert_refusal(&error);
    keyframes_free(&keys);
    picture_free(&start);
    blob_release(json.file);
    return 0;
}
