#include "encode/encoder.h"

#include "kernels/png/png.h"

#define ENCODER_OF(name, content_type) &name##_encoder,

static const struct encoder *const encoders[] = { EACH_ENCODER(ENCODER_OF) };

#define ENCODING(name) offsetof(struct encoding, name)

const struct param format_params[] = {
    { "format", PARAM_CHOICE, ENCODING(format), "png", .choices = encoding_names,
      .help = "A picture; npy is an array of one field, and dat raw RGB column by column" },
    { "field", PARAM_CHOICE, ENCODING(field), "count",
      .choices = PARAM_CHOICES("count", "smooth", "distance"),
      .help = "What an npy array holds for each pixel's centre" },
    { 0 },
};

const struct param encoding_params[] = {
    { "bits", PARAM_CHOICE, ENCODING(bits), "8", .choices = PARAM_CHOICES("8", "16"),
      .help = "Of each level in a PNG" },
    { "dpi", PARAM_REAL, ENCODING(dpi), NULL, 1, 1e6, .help = "Written into the file, for print" },
    { "compression", PARAM_CHOICE, ENCODING(compression), "fast",
      .choices = PARAM_CHOICES("fast", "small"), .help = "Small spends time on a smaller PNG" },
    { "quality", PARAM_COUNT, ENCODING(quality), "90", 1, 100,
      .help = "Of a JPEG; below 90, colour has half the resolution" },
    { 0 },
};

/* Refuses an option that would have no effect, and names a format that takes it. */
static bool check_option(const struct encoding *encoding, const char *option, struct error *error)
{
    if (is_among(option, encoding->encoder->options))
        return true;
    size_t other = 0;
    while (other + 1 < COUNT_OF(encoders) && !is_among(option, encoders[other]->options))
        other++;
    return fail(error, STATUS_INVALID, "%s is for format=%s", option, encoding_names[other]);
}

bool encoding_parse(struct encoding *encoding, const char *format, const struct args *args,
                    struct error *error)
{
    *encoding = (struct encoding){ 0 };
    if (!(format ? param_parse(&format_params[0], format, encoding, error)
                 : params_parse(format_params, args, encoding, error)) ||
        !params_parse(encoding_params, args, encoding, error))
        return false;
    encoding->encoder = encoders[encoding->format];
    if (encoding->encoder->needs)
        return fail(error, STATUS_INVALID,
                    "format=%s needs %s, which this program was built without",
                    encoding_names[encoding->format], encoding->encoder->needs);
    return (encoding->field == FIELD_COUNT || check_option(encoding, "field", error)) &&
           (encoding->bits == BITS_8 || check_option(encoding, "bits", error)) &&
           (!args_find(args, "quality") || check_option(encoding, "quality", error));
}

bool encoding_inherit(struct encoding *encoding, const struct args *merged, struct error *error)
{
    const struct arg *bits = args_find(merged, encoding_params[0].name);
    return !bits || !is_among("bits", encoding->encoder->options) ||
           param_parse(&encoding_params[0], bits->text, encoding, error);
}

bool encoding_refuse_alpha(const char *format, struct error *error)
{
    return fail(error, STATUS_INVALID,
                "interior=transparent is for format=png or exr; with format=%s give it a colour, "
                "such as interior=000000",
                format);
}

bool encoding_check(const struct encoding *encoding, uint32_t width, uint32_t height,
                    bool has_alpha, uint64_t *bytes, struct error *error)
{
    const struct encoder *encoder = encoding->encoder;
    if (has_alpha && !encoder->holds_alpha && product_has_colour(encoding_strips(encoding).product))
        return encoding_refuse_alpha(encoding_names[encoding->format], error);
    *bytes = (uint64_t)encoder->pixel_bytes * width * height;
    return !encoder->max_side || MAX(width, height) <= encoder->max_side ||
           fail(error, STATUS_LIMIT,
                "format=%s holds at most %u pixels a side, not %u by %u; use format=png",
                encoding_names[encoding->format], encoder->max_side, width, height);
}

struct strip_format encoding_strips(const struct encoding *encoding)
{
    const struct encoder *encoder = encoding->encoder;
    return encoder->choose_strips ? encoder->choose_strips(encoding) : encoder->strips;
}

uint32_t packing_band_rows(enum packing packing, uint32_t width)
{
    switch (packing) {
    case PACKING_PNG:
        return png_band_rows(width);
    case PACKING_BLOCKS:
        return BLOCK_ROWS;
    case PACKING_YUV:
    case PACKING_YUV422:
        return 2;
    default:
        return 1;
    }
}
