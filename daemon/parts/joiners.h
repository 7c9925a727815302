/* Each takes the parts in order. The first one begins the sink. */
#pragma once

#include "formats/image/png_writer.h"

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

/* One y4m part. */
struct clip {
    char head[128]; /* its first line, with the line end */
    uint32_t width, height;
};

bool clip_parse(struct clip *, const struct blob *y4m, struct error *);

/* Refuses a part that is unlike the first. */
bool clip_add(const struct clip *first, struct blob *y4m, bool is_first, struct task *,
              struct sink *, struct error *);
