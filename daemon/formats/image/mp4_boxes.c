#include "formats/image/mp4_boxes.h"

#include "base/hash.h"

#define TYPE_BYTES 4
#define COMMENT "\251cmt"

/* The fields of a video's sample entry, which come before its boxes. */
#define ENTRY_SIDES_AT 24
#define ENTRY_FIELD_BYTES 78

bool mp4_is_file(const struct blob *file)
{
    return file->size >= MP4_BOX_HEAD && mp4_box_is(mp4_root(file), "ftyp");
}

struct mp4_box mp4_root(const struct blob *file)
{
    uint8_t *at = file->data;
    return file->size ? (struct mp4_box){ at, at, at + file->size } : (struct mp4_box){ 0 };
}

static size_t body_size(struct mp4_box box)
{
    return box.at ? (size_t)(box.end - box.body) : 0;
}

uint64_t mp4_get(struct mp4_box box, size_t offset, size_t bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; offset + bytes <= body_size(box) && i < bytes; i++)
        value = value << 8 | box.body[offset + i];
    return value;
}

void mp4_set(struct mp4_box box, size_t offset, size_t bytes, uint64_t value)
{
    for (size_t i = bytes; offset + bytes <= body_size(box) && i-- > 0; value >>= 8)
        box.body[offset + i] = (uint8_t)value;
}

/* A size of 1 means that it follows the type, in 8 bytes. */
bool mp4_next_box(struct mp4_box parent, struct mp4_box *child)
{
    uint8_t *at = child->at ? child->end : parent.body;
    struct mp4_box rest = { at, at, parent.end };
    uint64_t size = mp4_get(rest, 0, 4), head = MP4_BOX_HEAD;
    if (size == 1)
        size = mp4_get(rest, MP4_BOX_HEAD, 8), head += 8;
    if (!at || size < head || size > body_size(rest))
        return false;
    *child = (struct mp4_box){ at, at + head, at + size };
    return true;
}

bool mp4_box_is(struct mp4_box box, const char *type)
{
    return memcmp(box.at + 4, type, TYPE_BYTES) == 0;
}

struct mp4_box mp4_find(struct mp4_box parent, const char *path)
{
    for (struct mp4_box box = { 0 }; mp4_next_box(parent, &box);)
        if (mp4_box_is(box, path)) {
            if (!path[TYPE_BYTES])
                return box;
            path += TYPE_BYTES + 1;
            parent = box;
            box = (struct mp4_box){ 0 };
        }
    return (struct mp4_box){ 0 };
}

static struct mp4_box after_fields(struct mp4_box box, size_t bytes)
{
    return bytes <= body_size(box) ? (struct mp4_box){ box.at, box.body + bytes, box.end }
                                   : (struct mp4_box){ 0 };
}

static uint64_t ticks_a_second(struct mp4_box media)
{
    struct mp4_box head = mp4_find(media, "mdhd");
    return mp4_get(head, mp4_get(head, 0, 1) ? 20 : 12, 4);
}

uint64_t mp4_fragment_frames(struct mp4_box moof)
{
    return mp4_get(mp4_find(moof, "traf/trun"), MP4_FIELDS_AT, 4);
}

/* The track's number comes first, then the fields that the lowest two flags stand for. */
uint64_t mp4_fragment_ticks_a_frame(struct mp4_box moof)
{
    struct mp4_box head = mp4_find(moof, "traf/tfhd");
    uint64_t flags = mp4_get(head, 1, 3);
    return mp4_get(head, MP4_FIELDS_AT + 4 + (flags & 1 ? 8 : 0) + (flags & 2 ? 4 : 0), 4);
}

double mp4_seconds(const struct blob *file)
{
    struct mp4_box root = mp4_root(file), media = mp4_find(root, "moov/trak/mdia");
    struct mp4_box runs = mp4_find(media, "minf/stbl/stts");
    uint64_t ticks = 0;
    for (size_t at = MP4_FIELDS_AT + 4; at < body_size(runs); at += 8)
        ticks += mp4_get(runs, at, 4) * mp4_get(runs, at + 4, 4);
    for (struct mp4_box box = { 0 }; mp4_next_box(root, &box);)
        if (mp4_box_is(box, "moof"))
            ticks += mp4_fragment_frames(box) * mp4_fragment_ticks_a_frame(box);
    return (double)ticks / (double)MAX(ticks_a_second(media), 1);
}

uint64_t mp4_track_format(const struct blob *file)
{
    struct mp4_box media = mp4_find(mp4_root(file), "moov/trak/mdia");
    struct mp4_box entry = { 0 }, settings = { 0 };
    if (!mp4_next_box(after_fields(mp4_find(media, "minf/stbl/stsd"), 8), &entry) ||
        !mp4_next_box(after_fields(entry, ENTRY_FIELD_BYTES), &settings))
        return 0;
    uint64_t hash = hash_bytes(ticks_a_second(media), entry.body + ENTRY_SIDES_AT, 4);
    return hash_bytes(hash, settings.at, settings.end - settings.at);
}

/* Of a box that reaches to `end`. Returns where its body starts, after `fields` bytes of 0. */
static uint8_t *put_head(uint8_t *at, uint8_t *end, const char *type, size_t fields)
{
    mp4_set((struct mp4_box){ at, at, end }, 0, 4, end - at);
    memcpy(at + 4, type, TYPE_BYTES);
    return (uint8_t *)memset(at + MP4_BOX_HEAD, 0, fields) + fields;
}

/* The comment is in moov/udta/meta/ilst, as iTunes has it. */
struct blob *mp4_with_comment(struct mp4_box moov, const char *comment, struct error *error)
{
    static const char handler[] = "\0\0\0\41hdlr\0\0\0\0\0\0\0\0mdirappl\0\0\0\0\0\0\0\0";
    struct mp4_box old = mp4_find(moov, "udta");
    size_t length = strlen(comment), kept = body_size(moov) - (old.at ? old.end - old.at : 0);
    size_t size = 6 * (size_t)MP4_BOX_HEAD + kept + 4 + sizeof handler + 8 + length;
    struct blob *blob = blob_new(size, "a movie's header", error);
    if (!blob)
        return NULL;
    uint8_t *end = (uint8_t *)blob->data + size, *at = put_head(blob->data, end, "moov", 0);
    for (struct mp4_box box = { 0 }; mp4_next_box(moov, &box);)
        if (box.at != old.at)
            at = mempcpy(at, box.at, box.end - box.at);
    at = put_head(put_head(at, end, "udta", 0), end, "meta", 4);
    at = put_head(mempcpy(at, handler, sizeof handler), end, "ilst", 0);
    at = put_head(put_head(at, end, COMMENT, 0), end, "data", 8);
    at[-5] = 1; /* UTF-8 */
    memcpy(at, comment, end - at);
    return blob;
}

struct blob *mp4_find_query(const struct blob *file, struct error *error)
{
    struct mp4_box data = mp4_find(mp4_root(file), "moov/udta");
    struct mp4_box list = after_fields(mp4_find(data, "meta"), 4);
    struct mp4_box text = after_fields(mp4_find(list, "ilst/" COMMENT "/data"), 8);
    if (!text.at)
        text = after_fields(mp4_find(data, COMMENT), 4); /* as QuickTime has it */
    size_t label = strlen(MP4_QUERY_LABEL);
    if (!text.at || body_size(text) <= label || memcmp(text.body, MP4_QUERY_LABEL, label) != 0)
        return fail_null(
            error, STATUS_INVALID,
            "the movie has no comment from mandeld; editors and web sites often remove it");
    const uint8_t *query = text.body + label, *end = memchr(query, '\n', text.end - query);
    return blob_copy(query, (end ? end : text.end) - query, error);
}
