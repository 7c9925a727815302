#include "render/drawing.h"

/* Longer than a piece is meant to take, so that most need one launch. */
#define SLICE_SECONDS (1.5 * PIECE_SLICE_SECONDS)

_Static_assert(INPUT_REFERENCE + REFERENCE_TABLES <= PLAN_MAX_INPUTS, "a plan holds the tables");

bool drawing_prepare(struct plan *plan, struct scene *scene, const struct picture *picture,
                     struct task *task, struct error *error)
{
    if (scene->iteration.variant.method == METHOD_PERTURBATION) {
        struct references own = { 0 };
        if (!picture->references &&
            !references_prepare(&own, task, &picture->view, &scene->iteration, error))
            return false;
        const struct references *references = picture->references ? picture->references : &own;
        scene->reference = references->reference;
        for (int i = 0; i < REFERENCE_TABLES; i++)
            plan->inputs[INPUT_REFERENCE + i] = blob_retain(references->tables[i]);
        references_release(&own);
    }
    plan->preload = true;
    plan->inputs[INPUT_COLOURS] = blob_retain(picture->colour_tables);
    return true;
}

void drawing_release(struct plan *plan)
{
    for (int i = 0; i < PLAN_MAX_INPUTS; i++)
        blob_release(plan->inputs[i]);
}

size_t drawing_pixel_bytes(const struct scene *scene)
{
    return is_coloured(scene) ? sizeof(uint32_t) : sizeof(double);
}

void drawing_begin(struct drawing *drawing, struct piece *piece, const struct scene *scene,
                   struct region region)
{
    struct escape_args *args = &drawing->args;
    *args = (struct escape_args){ *scene, region, .seconds = SLICE_SECONDS };
    args->scene.colouring.tables = piece_mirror(piece, piece->inputs[INPUT_COLOURS]);
    for (int i = 0; i < REFERENCE_TABLES; i++)
        args->scene.reference.tables[i] = piece_mirror(piece, piece->inputs[INPUT_REFERENCE + i]);

    size_t pixels = (size_t)region.width * region.height;
    drawing->pixels = piece_scratch(piece, pixels * drawing_pixel_bytes(scene));
    args->pixels = scene->product == PRODUCT_LIGHT ? piece_scratch(piece, pixels * sizeof(uint64_t))
                                                   : drawing->pixels;
    args->scratch =
        piece_scratch(piece, piece->device->kernels->escape_scratch_bytes(piece->queue, args));
    args->progress = piece_mapped_buffer(piece, sizeof *args->progress);
    if (args->progress)
        *args->progress = (struct escape_progress){ 0 };
}

bool drawing_advance(struct drawing *drawing, struct piece *piece)
{
    const struct escape_args *args = &drawing->args;
    if (piece_failed(piece))
        return false;
    const struct escape_progress *progress = args->progress;
    size_t pixels = (size_t)args->region.width * args->region.height;
    uint32_t samples = args->scene.samples;
    if (!progress->finished) {
        double ended = (double)(progress->started - progress->parked);
        piece->progress = fmin(ended / ((double)pixels * samples * samples), 1);
        piece_launch(piece, escape, args);
        return false;
    }
    if (args->scene.product == PRODUCT_LIGHT) {
        struct resolve_args resolve = { args->pixels, drawing->pixels, pixels, samples,
                                        args->scene.colouring.tables };
        piece_launch(piece, resolve, &resolve);
    }
    return true;
}
