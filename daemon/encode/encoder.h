/* The formats of an image file. Each is one file in this folder, and one row below. */
#pragma once

#include "kernels/sample.h"
#include "ops/sink.h"
#include "params/param.h"

/* A row has its `format`, which is also its extension, and its content type. A picture carries its
 * query, so it also serves as a movie's frame and as a poster's part. Raw formats do not. */
#define EACH_PICTURE_ENCODER(ROW) \
    ROW(png, "image/png")         \
    ROW(jpeg, "image/jpeg")       \
    ROW(exr, "image/x-exr")
#define EACH_RAW_ENCODER(ROW)            \
    ROW(npy, "application/octet-stream") \
    ROW(dat, "application/octet-stream")
#define EACH_ENCODER(ROW) EACH_PICTURE_ENCODER(ROW) EACH_RAW_ENCODER(ROW)

/* The columns of a row, each with a comma after it. */
#define ENCODER_NAME(name, content_type) #name,
#define ENCODER_CONTENT_TYPE(name, content_type) content_type,

/* What the request says of the file. */
struct encoding {
    int format; /* its row */
    const struct encoder *encoder;
    enum { FIELD_COUNT, FIELD_SMOOTH, FIELD_DISTANCE } field;
    enum { COMPRESSION_FAST, COMPRESSION_SMALL } compression;
    enum { BITS_8, BITS_16 } bits;
    double dpi; /* 0 for none */
    uint64_t quality;
};

extern const struct param format_params[];   /* `format` and `field` */
extern const struct param encoding_params[]; /* the rest, which a movie's frames take too */
extern const char *const encoding_names[], *const encoding_content_types[]; /* by row */

/* `format` is a name from EACH_ENCODER, or NULL for the one in the args. */
bool encoding_parse(struct encoding *, const char *format, const struct args *, struct error *);

/* A file keeps the `bits` of the one that it starts from. `merged` has the location's args too. */
bool encoding_inherit(struct encoding *, const struct args *merged, struct error *);

/* Refuses an image that the format cannot hold. Gives the least that the file's size can be. */
bool encoding_check(const struct encoding *, uint32_t width, uint32_t height, bool has_alpha,
                    uint64_t *bytes, struct error *);

/* For a format with colours and no alpha. It always fails. */
bool encoding_refuse_alpha(const char *format, struct error *);

/* What devices make of a strip of pixels before they hand it over. */
enum packing {
    PACKING_NONE,
    PACKING_BLOCKS, /* nothing, but strips are whole bands of BLOCK_ROWS */
    PACKING_PNG,    /* IDAT chunks, tagged with their Adler-32 */
    PACKING_YUV,    /* its own three planes of 4:2:0 video, in 10 bits if it is RGBX16 */
    PACKING_YUV422, /* the same for 4:2:2 */
};

#define BLOCK_ROWS 16

/* Strips of that width are cut only at multiples of this many rows. */
uint32_t packing_band_rows(enum packing, uint32_t width);

/* What an encoder needs its strips to be. */
struct strip_format {
    enum product product;
    enum packing packing;
    bool by_columns;
};

struct strip_format encoding_strips(const struct encoding *);

/* One file to write. */
struct image {
    const struct encoding *encoding;
    uint32_t width, height;
    uint64_t iterations;
    bool has_alpha;
    const char *query; /* that reproduces it */
    struct run *run;   /* whose outputs are its strips */
    struct task *task;
    struct sink *sink;
    struct result_info info; /* has the headers */
    struct blob *kfr, *f3; /* its place for other programs, if the encoder asks and they have it */
};

struct encoder {
    uint32_t max_side;    /* 0 if any view fits */
    uint32_t pixel_bytes; /* in the file; 0 if it is compressed */
    struct strip_format strips;
    struct strip_format (*choose_strips)(const struct encoding *); /* if they depend on options */
    bool (*write)(struct image *, struct error *); /* starts with one of the next two */
    const char *const *options; /* the parameters that it heeds, besides `dpi`; may be NULL */
    bool holds_alpha;
    bool holds_locations; /* for other programs */
    const char *needs;    /* a library that the build lacked, or NULL */
};

/* Begins the sink, for a file of unknown size. */
bool image_begin(struct image *, struct error *);

/* Begins it with this head, which it takes over, for a file that has `bytes` more. */
bool image_begin_with(struct image *, struct blob *head, uint64_t bytes, struct error *);

/* Hands each strip to `put`, which owns its bytes; sink_put_output writes it as it is. */
bool image_each_strip(struct image *, bool (*put)(void *context, struct output, struct error *),
                      void *context, struct error *);

#define DECLARE_ENCODER(name, content_type) extern const struct encoder name##_encoder;
EACH_ENCODER(DECLARE_ENCODER)
