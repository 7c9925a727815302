#include "movie/fragments.h"

#include <inttypes.h>

#include "formats/image/mp4_boxes.h"

/* Takes over the bytes, whose making may have failed. */
static bool put(struct fragments *file, struct blob *bytes, struct error *error)
{
    uint64_t limit = file->call->limits->max_result;
    if (!bytes || (file->bytes += bytes->size) <= limit)
        return sink_put(file->call->sink, bytes, error);
    blob_release(bytes);
    return fail(error, STATUS_LIMIT, "the movie has grown past max-result, %" PRIu64 " bytes",
                limit);
}

/* Fragments are numbered upwards, but there may be gaps. */
static struct blob *retimed(struct fragments *file, struct mp4_box moof, struct error *error)
{
    struct blob *copy = blob_copy(moof.at, moof.end - moof.at, error);
    if (!copy)
        return NULL;
    moof = mp4_find(mp4_root(copy), "moof");
    mp4_set(mp4_find(moof, "mfhd"), MP4_FIELDS_AT, 4, file->frames + 1);
    mp4_set(mp4_find(moof, "traf/tfdt"), MP4_FIELDS_AT, 8,
            file->frames * mp4_fragment_ticks_a_frame(moof));
    file->frames += mp4_fragment_frames(moof);
    return copy;
}

bool fragments_add(struct fragments *file, struct blob *segment, struct error *error)
{
    uint64_t format = mp4_track_format(segment);
    if (file->track_format && format != file->track_format)
        return fail(error, STATUS_SYSTEM, "ffmpeg's settings changed in the middle of the movie");
    file->track_format = format;
    bool going = true, is_first = file->frames == 0;
    for (struct mp4_box root = mp4_root(segment), box = { 0 }; going && mp4_next_box(root, &box);) {
        if (mp4_box_is(box, "moof"))
            going = put(file, retimed(file, box, error), error);
        else if (is_first && mp4_box_is(box, "moov"))
            going = put(file, mp4_with_comment(box, file->comment, error), error);
        else if (mp4_box_is(box, "mdat") || (is_first && mp4_box_is(box, "ftyp")))
            going =
                put(file, blob_slice(segment, box.at - root.at, box.end - box.at, error), error);
    }
    return going;
}
