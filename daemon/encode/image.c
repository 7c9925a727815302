/* What the encoders share in writing a file. */
#include "encode/encoder.h"

const char *const encoding_names[] = { EACH_ENCODER(ENCODER_NAME) NULL };
const char *const encoding_content_types[] = { EACH_ENCODER(ENCODER_CONTENT_TYPE) NULL };

static struct result_info *info_of(struct image *image)
{
    image->info.content_type = encoding_content_types[image->encoding->format];
    image->info.extension = encoding_names[image->encoding->format];
    image->info.size = RESULT_SIZE_UNKNOWN;
    return &image->info;
}

bool image_begin(struct image *image, struct error *error)
{
    return image->sink->begin(image->sink, info_of(image), error);
}

bool image_begin_with(struct image *image, struct blob *head, uint64_t bytes, struct error *error)
{
    return sink_begin_with(image->sink, info_of(image), head, bytes, error);
}

bool image_each_strip(struct image *image, bool (*put)(void *, struct output, struct error *),
                      void *context, struct error *error)
{
    bool going = true;
    for (struct output strip; going && run_has_more(image->run);)
        going = run_next(image->run, &strip, error) && put(context, strip, error);
    return going;
}
