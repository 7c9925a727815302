/* OpenEXR, with the raw channels that Kalles Fraktaler, Fraktaler 3 and zoomasm read.
 *
 * A table of where each line starts comes before the lines. So that the file can be sent as it is
 * drawn, lines are not compressed and the table is known in advance. OpenEXRCore writes the header,
 * and the devices make the lines (PRODUCT_CHANNELS). */
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "encode/encoder.h"
#include "formats/image/exr_attributes.h"
#include "kernels/colour/launch.h"

#if __has_include(<openexr.h>)
#include <openexr.h>

/* ---- The header ---- */

struct header {
    struct blob *bytes;
    size_t size;
    struct error *error;
};

static int64_t on_bytes(exr_const_context_t exr, void *context, const void *bytes, uint64_t size,
                        uint64_t offset, exr_stream_error_func_ptr_t report)
{
    (void)exr, (void)report;
    struct header *header = context;
    if (offset + size > header->bytes->size &&
        !blob_resize(header->bytes, 2 * (offset + size), "an EXR's header", header->error))
        return -1;
    memcpy((char *)header->bytes->data + offset, bytes, size);
    header->size = MAX(header->size, offset + size);
    return (int64_t)size;
}

/* Or the library would print it. */
static void on_error(exr_const_context_t exr, exr_result_t code, const char *message)
{
    (void)exr, (void)code, (void)message;
}

static exr_result_t add_channels(exr_context_t exr, int part, const struct image *image)
{
    static const char *const reals[] = { "A", "R", "G", "B", "NF", "T", "DEX", "DEY", NULL };
    const char *const *counts =
        channels_split_counts(image->iterations) ? PARAM_CHOICES("N0", "N1") : PARAM_CHOICES("N");
    exr_result_t code = EXR_ERR_SUCCESS;
    for (const char *const *name = reals + !image->has_alpha; !code && *name; name++)
        code =
            exr_add_channel(exr, part, *name, EXR_PIXEL_FLOAT, EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1);
    for (const char *const *name = counts; !code && *name; name++)
        code =
            exr_add_channel(exr, part, *name, EXR_PIXEL_UINT, EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1);
    return code;
}

static exr_result_t add_iterations(exr_context_t exr, int part, uint64_t iterations)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, iterations);
    return iterations + CHANNELS_COUNT_BIAS < INT32_MAX
               ? exr_attr_set_int(exr, part, "Iterations", (int32_t)iterations)
               : exr_attr_set_string(exr, part, "Iterations", text);
}

static exr_result_t add_location(exr_context_t exr, int part, const char *name,
                                 const struct blob *file)
{
    if (!file)
        return EXR_ERR_SUCCESS;
    char *text = strndup(file->data, file->size);
    exr_result_t code = text ? exr_attr_set_string(exr, part, name, text) : EXR_ERR_OUT_OF_MEMORY;
    free(text);
    return code;
}

/* With no `chromaticities`, the primaries are those of sRGB. */
static exr_result_t describe(exr_context_t exr, const struct image *image)
{
    int part;
    double dpi = image->encoding->dpi;
    exr_result_t code;
    (void)((code = exr_add_part(exr, NULL, EXR_STORAGE_SCANLINE, &part)) ||
           (code = exr_initialize_required_attr_simple(
                exr, part, (int32_t)image->width, (int32_t)image->height, EXR_COMPRESSION_NONE)) ||
           (code = add_channels(exr, part, image)) ||
           (code = add_iterations(exr, part, image->iterations)) ||
           (code = exr_attr_set_int(exr, part, "IterationsBias", CHANNELS_COUNT_BIAS)) ||
           (dpi && (code = exr_attr_set_float(exr, part, "xDensity", (float)dpi))) ||
           (code = exr_attr_set_string(exr, part, EXR_QUERY_ATTRIBUTE, image->query)) ||
           (code = add_location(exr, part, EXR_KFR_ATTRIBUTE, image->kfr)) ||
           (code = add_location(exr, part, EXR_F3_ATTRIBUTE, image->f3)) ||
           (code = exr_write_header(exr)));
    return code;
}

/* The header, and the table after it. */
static struct blob *make_head(const struct image *image, uint64_t line_bytes, struct error *error)
{
    struct header header = { blob_new(4 * KIB, "an EXR's header", error), 0, error };
    if (!header.bytes)
        return NULL;
    exr_context_initializer_t options = EXR_DEFAULT_CONTEXT_INITIALIZER;
    options.error_handler_fn = on_error;
    options.user_data = &header;
    options.write_fn = on_bytes;
    exr_context_t exr = NULL;
    exr_result_t code = exr_start_write(&exr, "result", EXR_WRITE_FILE_DIRECTLY, &options);
    code = code ? code : describe(exr, image);
    exr_finish(&exr);

    uint64_t first_line = header.size + image->height * sizeof(uint64_t);
    if (code)
        error_set(error, STATUS_BUSY, "cannot write the EXR: %s",
                  exr_get_default_error_message(code));
    if (code || !blob_resize(header.bytes, first_line, "an EXR's header", error)) {
        blob_release(header.bytes);
        return NULL;
    }
    for (uint64_t y = 0; y < image->height; y++)
        memcpy((char *)header.bytes->data + header.size + y * sizeof(uint64_t),
               &(uint64_t){ htole64(first_line + y * line_bytes) }, sizeof(uint64_t));
    return header.bytes;
}

/* ---- The file ---- */

static bool write_exr(struct image *image, struct error *error)
{
    uint64_t line_bytes =
        channels_line_words(image->iterations, image->has_alpha, image->width) * sizeof(uint32_t);
    return image_begin_with(image, make_head(image, line_bytes, error), line_bytes * image->height,
                            error) &&
           image_each_strip(image, sink_put_output, image->sink, error);
}

const struct encoder exr_encoder = {
    .pixel_bytes = 32,
    .strips = { PRODUCT_CHANNELS },
    .write = write_exr,
    .holds_alpha = true,
    .holds_locations = true,
};
#else
const struct encoder exr_encoder = { .needs = "OpenEXR 3.1 or later" };
#endif
