#include "render/drawing.h"

#include "base/memory.h"
#include "formula/dynamics.h"
#include "kernels/colour/launch.h"
#include "render/passes.h"

/* Longer than a piece is meant to take, so that most need one launch. */
#define SLICE_SECONDS (1.5 * PIECE_SLICE_SECONDS)

/* The samples of a later pass, and those in chaos, are few and slow, and crowd on a few of a GPU's
 * multiprocessors. So their first slice is short: parked samples go on in full warps, spread over
 * the card. */
#define PACKING_SECONDS 150e-6

/* Passes get no longer an orbit of a typed formula, whose points take a kilobyte or more each. */
#define MOST_TYPED_POINTS (UINT64_C(1) << 17)

#define PATCH_SAMPLES 2200000 /* a 1080p frame, in 70 MB */

/* The CPU's scratch comes on top of max-memory, so it stays in proportion to that. */
#define PATCHES_IN_MEMORY 64
#define FEWEST_PATCH_SAMPLES 65536

_Static_assert(INPUT_REFERENCE + REFERENCE_TABLES <= PLAN_MAX_INPUTS, "a plan holds the tables");

bool drawing_prepare(struct plan *plan, struct scene *scene, const struct picture *picture,
                     struct task *task, struct error *error)
{
    uint64_t limit = scene->iteration.limit;
    uint64_t most = passes_useful_ceiling(picture, scene->iteration.ceiling);
    uint64_t steps = passes_least_ceiling(limit, most);
    if (scene->iteration.variant.method == METHOD_PERTURBATION) {
        const struct shared_orbit own = { &picture->view };
        const struct shared_orbit *orbit = picture->shared_orbit ? picture->shared_orbit : &own;
        struct iteration iteration = scene->iteration;
        iteration.limit = passes_orbit_limit(MAX(limit, orbit->limit), most);
        if (picture->view.typed)
            iteration.limit =
                MAX(MAX(limit, orbit->limit), MIN(iteration.limit, MOST_TYPED_POINTS));
        struct references references;
        if (!references_prepare(&references, task, &picture->view, orbit->deepest, &iteration,
                                error))
            return false;
        scene->reference = references.reference;
        for (int i = 0; i < REFERENCE_TABLES; i++)
            plan->inputs[INPUT_REFERENCE + i] = references.tables[i];
        if (!scene->reference.is_whole)
            steps = MIN(steps, iteration.limit);
    }
    scene->iteration.ceiling = count_after_steps(scene, steps, most);
    if (picture->view.typed)
        plan->inputs[INPUT_REFERENCE + TYPED_PROGRAM] = blob_retain(picture->view.typed);
    plan->preload = true;
    plan->f64 = scene->iteration.variant.number == NUMBER_F64;
    plan->inputs[INPUT_COLOURS] = blob_retain(picture->colour_tables);
    return true;
}

void drawing_release(struct plan *plan)
{
    for (int i = 0; i < PLAN_MAX_INPUTS; i++)
        blob_release(plan->inputs[i]);
}

size_t drawing_bytes(const struct scene *scene, const struct look *look, struct region region)
{
    if (scene->product == PRODUCT_CHANNELS)
        return sizeof(uint32_t) *
               channels_line_words(look->highest_count, look->has_alpha, region.width) *
               region.height;
    size_t each = scene->product == PRODUCT_RAW    ? sizeof(struct raw_sample)
                  : scene->product == PRODUCT_RGBX ? sizeof(uint32_t)
                                                   : sizeof(uint64_t);
    return each * region.width * region.height;
}

/* ---- Patches ---- */

static bool has_patches(const struct scene *scene)
{
    return scene->product == PRODUCT_PATCH;
}

/* Points the launch at the patch whose corner is this pixel. At the image's edge the margin starts
 * at −1, which is what the camera takes the wrapped number for. */
static void aim_at_patch(struct drawing *drawing, uint32_t left, uint32_t top)
{
    const struct region *region = &drawing->region;
    const struct look *look = drawing->args.look;
    uint32_t width = MIN(drawing->patch_width, region->left + region->width - left);
    uint32_t height = MIN(drawing->patch_height, region->top + region->height - top);
    uint32_t samples = look->samples, margin = look_margin(look);
    drawing->patch = (struct region){ left, top, width, height };
    drawing->args.region =
        (struct region){ left * samples - margin, top * samples - margin,
                         width * samples + 2 * margin, height * samples + 2 * margin };
}

static uint32_t patch_samples(const struct device *device)
{
    uint64_t fitting = memory_limit() / PATCHES_IN_MEMORY / sizeof(struct raw_sample);
    return device->host_memory ? MIN(MAX(fitting, FEWEST_PATCH_SAMPLES), PATCH_SAMPLES)
                               : PATCH_SAMPLES;
}

/* Returns the size of the largest patch's samples. */
static size_t begin_patches(struct drawing *drawing, const struct device *device)
{
    const struct region *region = &drawing->region;
    uint32_t samples = drawing->args.look->samples,
             pixels = patch_samples(device) / (samples * samples);
    drawing->patch_width = MIN(region->width, pixels);
    drawing->patch_height =
        divide_up(region->height, divide_up(region->height, pixels / drawing->patch_width));
    aim_at_patch(drawing, region->left, region->top);
    return sizeof(struct raw_sample) * drawing->args.region.width * drawing->args.region.height;
}

/* Queues the colouring of the patch that has been drawn. False if that was the last. */
static bool next_patch(struct drawing *drawing, struct piece *piece)
{
    const struct escape_args *args = &drawing->args;
    const struct region region = drawing->region, patch = drawing->patch;
    struct colour_args colour = { *args->look, args->tables, region,
                                  patch,       args->pixels, drawing->pixels };
    piece_launch(piece, colour, &colour);
    if (patch.left + patch.width < region.left + region.width)
        aim_at_patch(drawing, patch.left + patch.width, patch.top);
    else if (patch.top + patch.height < region.top + region.height)
        aim_at_patch(drawing, region.left, patch.top + patch.height);
    else
        return false;
    return true;
}

/* ---- Drawing ---- */

/* Marks take a byte a sample, which is more than a patch takes if lines are very long. */
static bool has_room_for_marks(const struct escape_args *args, const struct device *device)
{
    return !args->scene.iteration.ceiling ||
           escape_samples(args) <= sizeof(struct raw_sample) * patch_samples(device);
}

/* Has the launch store what the look's pixels are made from, if it cannot store those. It does not
 * shade an exponential map, whose distances must first be turned to its own samples. */
static void choose_way_to_colour(struct escape_args *args, const struct device *device)
{
    struct scene *scene = &args->scene;
    const struct look *look = args->look;
    if (!look_is_inlined(look) || scene->iteration.variant.formula == FORMULA_TYPED ||
        (look->shading && scene->camera.is_exponential) || !has_room_for_marks(args, device))
        scene->product = PRODUCT_PATCH, scene->samples = 1;
    else if (scene->samples > 1)
        scene->product = PRODUCT_LIGHT;
}

void drawing_begin(struct drawing *drawing, struct piece *piece, const struct scene *scene,
                   const struct look *look, struct region region)
{
    struct escape_args *args = &drawing->args;
    *args = (struct escape_args){ *scene, region, .seconds = SLICE_SECONDS, .look = look };
    if (product_has_colour(scene->product))
        choose_way_to_colour(args, piece->device);
    args->tables = piece_mirror(piece, piece->inputs[INPUT_COLOURS]);
    for (int i = 0; i < REFERENCE_TABLES; i++)
        args->scene.reference.tables[i] = piece_mirror(piece, piece->inputs[INPUT_REFERENCE + i]);

    redoing_begin(&drawing->redoing, piece, args, piece->inputs + INPUT_REFERENCE);

    drawing->first_pass = &scene->iteration;
    drawing->region = drawing->patch = region;
    args->pixels = drawing->pixels = piece_scratch(piece, drawing_bytes(scene, look, region));
    if (args->scene.product == PRODUCT_LIGHT)
        args->pixels = piece_scratch(piece, sizeof(uint64_t) * region.width * region.height);
    if (has_patches(&args->scene))
        args->pixels = piece_scratch(piece, begin_patches(drawing, piece->device));

    /* A later patch may lie across one more row or column of blocks. */
    struct escape_args largest = *args;
    largest.region.left |= has_patches(&args->scene);
    largest.region.top |= has_patches(&args->scene);
    if (scene->iteration.ceiling)
        args->marks.bytes = piece_scratch(piece, escape_samples(&largest));
    args->scratch =
        piece_scratch(piece, piece->device->kernels->escape_scratch_bytes(piece->queue, &largest));
    args->progress = piece_mapped_buffer(piece, sizeof *args->progress);
    if (args->progress)
        *args->progress = (struct escape_progress){ 0 };
}

static double share_drawn(const struct drawing *drawing)
{
    const struct escape_args *args = &drawing->args;
    const struct region *region = &drawing->region, *patch = &drawing->patch;
    double ended = (double)(args->progress->started - args->progress->parked);
    double of_patch = fmin(ended / (double)escape_samples(args), 1);
    double of_rows = (patch->left - region->left + of_patch * patch->width) / region->width;
    return (patch->top - region->top + of_rows * patch->height) / region->height;
}

static bool is_worth_packing(const struct escape_args *args)
{
    const struct iteration *iteration = &args->scene.iteration;
    return args->marks.pass > 0 || (args->marks.bytes && formula_has_folds(&iteration->formula));
}

bool drawing_advance(struct drawing *drawing, struct piece *piece)
{
    struct escape_args *args = &drawing->args;
    if (piece_failed(piece) ||
        redoing_goes_on(&drawing->redoing, piece, args, piece->inputs + INPUT_REFERENCE))
        return false;
    piece->ran_out = args->progress->slices > is_worth_packing(args) && !args->progress->finished;
    if (args->progress->finished &&
        ((args->marks.bytes && passes_next(args, drawing->first_pass)) ||
         (has_patches(&args->scene) && next_patch(drawing, piece))))
        *args->progress = (struct escape_progress){ 0 };
    if (!args->progress->finished) {
        piece->progress = share_drawn(drawing); /* of this pass */
        if (isfinite(piece->most_seconds))
            args->seconds = fmin(SLICE_SECONDS, piece->most_seconds);
        double seconds = args->seconds;
        if (is_worth_packing(args) && args->progress->slices == 0)
            args->seconds = fmin(seconds, PACKING_SECONDS);
        piece_launch(piece, escape, args);
        args->seconds = seconds;
        return false;
    }
    if (args->scene.product == PRODUCT_LIGHT) {
        struct colour_args colour = { *args->look,
                                      args->tables,
                                      args->region,
                                      args->region,
                                      .pixels = drawing->pixels,
                                      .light_sums = args->pixels };
        piece_launch(piece, colour, &colour);
    }
    return true;
}
