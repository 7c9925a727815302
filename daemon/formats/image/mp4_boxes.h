/* An mp4 or a mov is a tree of boxes, each with its size and a type of four bytes (ISO 14496-12).
 * It keeps its query in its comment, after a label and up to the end of the line. */
#pragma once

#include "base/blob.h"

#define MP4_QUERY_LABEL "mandeld:"
#define MP4_BOX_HEAD 8
#define MP4_FIELDS_AT 4 /* in a box that starts with a version of 1 byte and flags of 3 */

/* Points into the file. One that was not found is all zero, and has no children. */
struct mp4_box {
    uint8_t *at, *body, *end;
};

bool mp4_is_file(const struct blob *);

/* The file, as a box around all the others. */
struct mp4_box mp4_root(const struct blob *);

/* `child` starts zeroed. False after the last, or where the file is damaged. */
bool mp4_next_box(struct mp4_box parent, struct mp4_box *child);
bool mp4_box_is(struct mp4_box, const char *type);

/* Down a path such as "trak/mdia", by the first box of each type. */
struct mp4_box mp4_find(struct mp4_box parent, const char *path);

/* A big-endian number of up to 8 bytes in a box's body. Past its end, that is 0 and stays so. */
uint64_t mp4_get(struct mp4_box, size_t offset, size_t bytes);
void mp4_set(struct mp4_box, size_t offset, size_t bytes, uint64_t value);

/* A hash of the first track's codec, its settings, size and clock. Frames can be copied from one
 * file to another only if those agree. It is 0 if the file has no such track. */
uint64_t mp4_track_format(const struct blob *);

/* Of a `moof` whose frames are equally long. */
uint64_t mp4_fragment_frames(struct mp4_box);
uint64_t mp4_fragment_ticks_a_frame(struct mp4_box);

/* The length of the first track, from its frames. The file's own figure is in milliseconds. */
double mp4_seconds(const struct blob *);

/* The `moov` of a fragmented file again, with this comment. */
struct blob *mp4_with_comment(struct mp4_box moov, const char *comment, struct error *);

/* STATUS_INVALID if there is none. */
struct blob *mp4_find_query(const struct blob *, struct error *);
