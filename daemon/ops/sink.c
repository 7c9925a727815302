#include "ops/sink.h"

bool sink_put(struct sink *sink, struct blob *bytes, struct error *error)
{
    return bytes && sink->write(sink, bytes, error);
}

bool sink_put_bytes(struct sink *sink, const void *bytes, size_t size, struct error *error)
{
    return sink_put(sink, blob_copy(bytes, size, error), error);
}

bool sink_put_output(void *sink, struct output output, struct error *error)
{
    return sink_put(sink, output.bytes, error);
}

bool sink_begin_with(struct sink *sink, struct result_info *info, struct blob *head,
                     uint64_t more_bytes, struct error *error)
{
    if (!head)
        return false;
    info->size = head->size + more_bytes;
    if (sink->begin(sink, info, error))
        return sink->write(sink, head, error);
    blob_release(head);
    return false;
}

bool sink_put_json(struct sink *sink, struct blob *document, struct error *error)
{
    return sink_begin_with(sink, &(struct result_info){ "application/json", "json" }, document, 0,
                           error);
}
