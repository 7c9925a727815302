#include "ops/sink.h"

bool sink_put(struct sink *sink, struct blob *bytes, struct error *error)
{
    return bytes && sink->write(sink, bytes, error);
}

bool sink_put_bytes(struct sink *sink, const void *bytes, size_t size, struct error *error)
{
    return sink_put(sink, blob_copy(bytes, size, error), error);
}

static bool put_output(void *sink, struct output output, struct error *error)
{
    return sink_put(sink, output.bytes, error);
}

bool sink_put_plan(struct sink *sink, struct task *task, const struct plan *plan,
                   struct error *error)
{
    return run_each(task, plan, put_output, sink, error);
}

bool sink_put_json(struct sink *sink, struct blob *document, struct error *error)
{
    if (!document)
        return false;
    struct result_info info = { "application/json", "json", .size = document->size };
    if (sink->begin(sink, &info, error))
        return sink->write(sink, document, error);
    blob_release(document);
    return false;
}
