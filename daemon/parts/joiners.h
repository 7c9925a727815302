/* Each takes the parts in order. The first one begins the sink. */
#pragma once

#include <limits.h>

#include "formats/image/png_writer.h"
#include "movie/y4m.h"

/* Starts zeroed, and needs poster_free. */
struct poster {
    const struct poster_format *format;
    char *query; /* of the whole picture */
    uint64_t rows;
    struct png_writer *writer;
    struct blob *head; /* of the other formats */
};

/* The extension of a file that could be a strip, such as "jpeg"; or NULL. */
const char *poster_extension(const struct blob *);

/* The first file must have such an extension. */
bool poster_add(struct poster *, struct blob *file, bool is_last, struct sink *, struct error *);
void poster_free(struct poster *);

/* One y4m part. Refuses a part that is unlike the first. */
bool clip_add(const struct y4m_head *first, struct blob *y4m, bool begins, struct task *,
              struct sink *, struct error *);

/* Parts that are compressed. Starts zeroed, and needs encoded_free. */
struct encoded {
    FILE *list;
    char first[PATH_MAX + 8];
    const char *extension;
    uint64_t track_format;
    double microseconds; /* so far */
};

/* "mp4", "mov" or NULL. */
const char *encoded_extension(const struct blob *);

bool encoded_add(struct encoded *, const struct blob *file, const char *path, struct error *);

/* Begins the sink, which must be one that lends its files, and writes the whole. */
bool encoded_finish(const struct encoded *, struct task *, struct sink *, struct error *);
void encoded_free(struct encoded *);
