/* Request bodies: multipart, JSON, forms and bare files. The first line is the Content-Type. What a
 * body means must not depend on the pieces in which it arrives. */
#include "http/body/body.h"
#include "tests/fuzz/fuzz.h"

static const struct param table[] = {
    { "a", PARAM_FILE }, { "b", PARAM_FILE }, { "re", PARAM_TEXT }, { "k", PARAM_COUNT }, { 0 },
};

static bool read_body(const char *type, const char *data, size_t size, size_t piece_size,
                      struct args *args)
{
    struct body_rules rules = { .params = PARAM_TABLES(table),
                                .file_param = "a",
                                .max_upload = MIB,
                                .max_text = KIB,
                                .folder = P_tmpdir,
                                .max_disk = MIB };
    struct task task;
    struct error error = { 0 };
    task_init(&task, NULL, PRIORITY_INTERACTIVE, 0);
    struct body *body = body_open(&rules, type, size, args, &error);
    bool done = body;
    for (size_t at = 0; done && at < size; at += piece_size)
        done = body_feed(body, data + at, MIN(piece_size, size - at), &error);
    done = done && body_finish(body, &task, &error);
    body_close(body);
    if (!done)
        assert_refusal(&error);
    return done;
}

static bool is_same(const struct arg *a, const struct arg *b)
{
    if (strcmp(a->name, b->name) != 0)
        return false;
    if (a->text)
        return b->text && strcmp(a->text, b->text) == 0;
    return b->file && a->file->size == b->file->size &&
           memcmp(a->file->data, b->file->data, a->file->size) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *line_end = memchr(data, '\n', size);
    if (!line_end)
        return 0;
    size_t type_size = line_end - (const char *)data, body_size = size - type_size - 1;
    char *type = fuzz_string(data, type_size);

    struct args whole = { 0 }, pieces = { 0 };
    bool was_read = read_body(type, line_end + 1, body_size, size, &whole);
    assert(read_body(type, line_end + 1, body_size, 1 + size % 13, &pieces) == was_read);
    assert(!was_read || whole.count == pieces.count);
    for (size_t i = 0; was_read && i < whole.count; i++)
        assert(is_same(&whole.items[i], &pieces.items[i]));
    args_free(&whole);
    args_free(&pieces);
    free(type);
    return 0;
}
