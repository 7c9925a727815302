#include "render/strips.h"

#include <string.h>

#include "base/memory.h"
#include "kernels/png/png.h"

#define FIRST_SAMPLES 2200000                         /* a 1080p frame is one piece */
#define FEWEST_SAMPLES 500000                         /* two for each thread of a large GPU */
#define MOST_BYTES MIN(32 * MIB, memory_limit() / 16) /* several pieces are in flight */

/* A unit is whole tiles of the escape kernel, unless its lines are very long. */
#define TILE_SAMPLES 16
#define UNIT_PIXELS (1 << 18)

struct strip {
    enum { STRIP_NEW, STRIP_DRAWING, STRIP_ENCODING } stage;
    struct drawing drawing;
    struct png_args png;
};

struct strips strips_of(const struct picture *picture, struct strip_format format)
{
    struct strips strips = { picture_scene(picture, format.product), picture->crop,
                             format.packing };
    strips.region.by_columns = format.by_columns;
    if (product_has_colour(format.product))
        strips.look = look_of(picture, format.product);
    return strips;
}

static uint32_t lines_a_unit(const struct strips *strips)
{
    const struct region *region = &strips->region;
    uint32_t lines = packing_band_rows(strips->packing, region->width);
    if (strips->packing == PACKING_PNG || strips->packing == PACKING_BLOCKS)
        return lines;
    uint64_t length = region->by_columns ? region->height : region->width;
    while (lines * strips->scene.samples % TILE_SAMPLES && length * 2 * lines <= UNIT_PIXELS)
        lines *= 2;
    return lines;
}

struct region strips_part(const struct strips *strips, uint64_t first, uint64_t count)
{
    struct region part = strips->region;
    uint32_t *start = part.by_columns ? &part.left : &part.top;
    uint32_t *lines = part.by_columns ? &part.width : &part.height;
    uint32_t skipped = first * lines_a_unit(strips);
    *start += skipped;
    *lines = MIN(count * lines_a_unit(strips), *lines - skipped);
    return part;
}

static void encode(struct strip *strip, struct piece *piece)
{
    const struct drawing *drawing = &strip->drawing;
    const struct strips *strips = piece->recipe;
    struct png_shape shape = { drawing->region.width, drawing->region.height,
                               strips->scene.product == PRODUCT_RGBX16, strips->look.has_alpha };
    strip->png = (struct png_args){ drawing->pixels, shape };
    strip->png.scratch = piece_scratch(piece, png_scratch_bytes(shape));
    strip->png.chunks = piece_scratch(piece, png_bound(shape));
    strip->png.summary = piece_mapped_buffer(piece, sizeof *strip->png.summary);
    piece_launch(piece, png_encode, &strip->png);
}

enum yuv_kind strips_yuv_kind(const struct strips *strips)
{
    if (strips->packing == PACKING_YUV422)
        return YUV_422_10;
    return strips->scene.product == PRODUCT_RGBX16 ? YUV_420_10 : YUV_420;
}

static void deliver_yuv(const struct strip *strip, struct piece *piece)
{
    uint32_t width = strip->drawing.region.width, rows = strip->drawing.region.height;
    enum yuv_kind kind = strips_yuv_kind(piece->recipe);
    size_t bytes = yuv_bytes(kind, width, rows);
    struct yuv_args args = { strip->drawing.pixels, width, rows, piece_scratch(piece, bytes),
                             kind };
    piece_launch(piece, yuv, &args);
    piece_deliver(piece, args.planes, bytes);
}

/* True once the pixels are there for what is queued next. */
static bool draw(struct strip *strip, struct piece *piece, struct region part)
{
    const struct strips *strips = piece->recipe;
    if (strips->fill) {
        void *pixels = piece_scratch(piece, drawing_bytes(&strips->scene, &strips->look, part));
        strip->drawing = (struct drawing){ .pixels = pixels, .region = part };
        strips->fill(piece, part, pixels);
        return true;
    }
    if (strip->stage == STRIP_NEW)
        drawing_begin(&strip->drawing, piece, &strips->scene, &strips->look, part);
    strip->stage = STRIP_DRAWING;
    return drawing_advance(&strip->drawing, piece);
}

static enum step strip_step(struct piece *piece)
{
    const struct strips *strips = piece->recipe;
    struct strip *strip = piece->state;
    struct region part = strips_part(strips, piece->first, piece->count);
    if (strip->stage == STRIP_ENCODING) {
        piece->tag = strip->png.summary->adler;
        piece_deliver(piece, strip->png.chunks, strip->png.summary->bytes);
        return STEP_DONE;
    }
    if (!draw(strip, piece, part))
        return STEP_AGAIN;
    piece->progress = 1;
    if (strips->packing == PACKING_PNG) {
        encode(strip, piece);
        strip->stage = STRIP_ENCODING;
        return STEP_AGAIN;
    }
    if (strips->packing == PACKING_YUV || strips->packing == PACKING_YUV422)
        deliver_yuv(strip, piece);
    else
        piece_deliver(piece, strip->drawing.pixels,
                      drawing_bytes(&strips->scene, &strips->look, part));
    return STEP_DONE;
}

struct plan strips_layout(const struct strips *strips)
{
    const struct region *region = &strips->region;
    struct region unit = strips_part(strips, 0, 1);
    uint64_t pixels = (uint64_t)unit.width * unit.height;
    struct variant variant = strips->scene.iteration.variant;
    uint64_t side = strips->scene.samples;
    uint64_t samples = pixels * side * side;
    uint64_t bytes = drawing_bytes(&strips->scene, &strips->look, unit);
    if (strips->scene.iteration.ceiling && samples > bytes) /* each has a mark */
        bytes = samples;
    return (struct plan){
        .units =
            divide_up(region->by_columns ? region->width : region->height, lines_a_unit(strips)),
        .first_units = divide_up(FIRST_SAMPLES, samples),
        .min_units = divide_up(FEWEST_SAMPLES, samples),
        .max_units = MAX(MOST_BYTES / bytes, 1),
        .is_sliced = true,
        .is_slow = strips->is_slow,
        .silent = strips->silent,
        /* A typed formula's samples are too large to be moved often. */
        .repacks = variant.method == METHOD_PERTURBATION && variant.formula != FORMULA_TYPED,
        .step = strip_step,
        .state_size = sizeof(struct strip),
        .recipe = strips,
        .recipe_size = sizeof *strips,
    };
}

struct run *strips_open(struct strips *strips, const struct picture *picture, struct task *task,
                        struct error *error)
{
    struct plan plan = strips_layout(strips);
    if (!drawing_prepare(&plan, &strips->scene, picture, task, error))
        return NULL;
    task_phase(task, "render");
    struct run *run = run_open(task, &plan, error);
    drawing_release(&plan);
    return run;
}

bool strips_gather(void *to, struct run *run, struct error *error)
{
    for (struct output output; run_has_more(run); blob_release(output.bytes)) {
        if (!run_next(run, &output, error))
            return false;
        to = mempcpy(to, output.bytes->data, output.bytes->size);
    }
    return true;
}
