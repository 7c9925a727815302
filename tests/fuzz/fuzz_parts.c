/* The strips and y4m files that `join` reads. It passes on little more than it was given. */
#include "parts/joiners.h"
#include "tests/fuzz/png_input.h"

static size_t written;

static bool begin(struct sink *sink, const struct result_info *info, struct error *error)
{
    (void)sink, (void)info, (void)error;
    written = 0;
    return true;
}

static bool count(struct sink *sink, struct blob *bytes, struct error *error)
{
    (void)sink, (void)error;
    written += bytes->size;
    blob_release(bytes);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct blob *file = fuzz_png_or_text(data, size);
    struct sink sink = { .begin = begin, .write = count };
    struct poster poster = { 0 };
    struct y4m_head clip;
    struct task task;
    struct error error = { 0 };
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    if (poster_extension(file) && poster_add(&poster, file, true, &sink, &error))
        assert(written <= size + strlen(poster.query) + 64);
    else if (y4m_read_head(&clip, file, &error) &&
             clip_add(&clip, file, true, &task, &sink, &error))
        assert(written == size);
    else
        assert_refusal(&error);
    poster_free(&poster);
    blob_release(file);
    return 0;
}
