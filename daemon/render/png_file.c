#include "render/png_file.h"

#include <stdlib.h>

#include "formats/png_writer.h"
#include "render/report.h"

const struct param png_params[] = {
    { "dpi", PARAM_REAL, offsetof(struct png_options, dpi), NULL, 1, 1e6,
      .help = "Written into the PNG, for print" },
    { "compression", PARAM_CHOICE, offsetof(struct png_options, compression), "fast",
      .choices = PARAM_CHOICES("fast", "small"), .help = "Small spends time on a smaller PNG" },
    { 0 },
};

enum packing png_packing(const struct png_options *options)
{
    return options->compression == COMPRESSION_FAST ? PACKING_PNG : PACKING_NONE;
}

static bool put_strip(struct png_writer *writer, const struct strips *strips, struct output strip,
                      struct task *task, struct error *error)
{
    if (strips->packing == PACKING_NONE)
        return png_writer_put_pixels(writer, strip.bytes, task, error);
    uint32_t rows = strips_part(strips, strip.first, strip.count).height;
    return png_writer_put_encoded(writer, strip.bytes, rows, strip.tag, error);
}

bool png_file_put(const struct call *call, const struct picture *picture,
                  const struct png_options *options, const struct strips *strips, struct run *run,
                  struct error *error)
{
    char *query = report_query(picture);
    if (!query)
        return fail_no_memory(error);
    const struct region *crop = &picture->crop;
    struct png_description description = { crop->width, crop->height, options->dpi, query };
    struct png_writer *writer = png_writer_open(&description, call->sink, error);
    free(query);

    bool going = writer;
    for (struct output strip; going && run_has_more(run);)
        going = run_next(run, &strip, error) && put_strip(writer, strips, strip, call->task, error);
    going = going && png_writer_finish(writer, error);
    png_writer_free(writer);
    return going;
}
