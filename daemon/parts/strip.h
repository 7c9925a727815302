/* A strip is a picture's crop of whole rows. Each format joins them without decoding a pixel. */
#pragma once

#include "encode/encoder.h"
#include "parts/joiners.h"

struct strip {
    struct blob *file;
    bool is_last;

    /* From its query. */
    char *query; /* without the crop */
    uint64_t top, picture_width, picture_height;
};

struct poster_format {
    const char *name, *extension; /* "a PNG", "png" */
    bool (*is_file)(const struct blob *);
    struct blob *(*find_query)(const struct blob *, struct error *);

    /* Calls poster_take_rows before it writes anything. The first strip begins the sink. */
    bool (*add)(struct poster *, const struct strip *, struct sink *, struct error *);
};

#define DECLARE_POSTER(name, content_type) extern const struct poster_format name##_poster;
EACH_PICTURE_ENCODER(DECLARE_POSTER)

/* Refuses a strip of this size unless it is the next one. */
bool poster_take_rows(struct poster *, const struct strip *, uint32_t width, uint32_t rows,
                      struct error *);

/* Takes over the head of the whole file, as made from one strip, whose making may have failed.
 * The first is written, and the others must be the same. */
bool poster_take_head(struct poster *, struct blob *head, const struct result_info *, struct sink *,
                      struct error *);
