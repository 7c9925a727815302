/* The PNG container around rows that devices have compressed, or that libpng compresses. */
#pragma once

#include "ops/sink.h"

struct png_description {
    uint32_t width, height;
    double dpi;        /* 0 for none */
    const char *query; /* for the `mandeld` text chunk */
    bool is_16_bit, has_alpha;
};

/* The sink has begun. The head of the file goes to it with the first rows. */
struct png_writer *png_writer_open(const struct png_description *, struct sink *, struct error *);

/* One picture takes rows in one of these two ways, from the top, and each takes over the blob.
 * The first is the png_encode kernel's output; the second is RGBX or RGBA, for compression=small.
 */
bool png_writer_put_encoded(struct png_writer *, struct blob *chunks, uint32_t rows, uint32_t adler,
                            struct error *);
bool png_writer_put_pixels(struct png_writer *, struct blob *pixels, struct task *, struct error *);

bool png_writer_finish(struct png_writer *, struct error *);
void png_writer_free(struct png_writer *); /* accepts NULL */
