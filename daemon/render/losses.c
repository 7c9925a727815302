#include "render/losses.h"

#include "render/strips.h"

#define MOST_SIDE 64
#define LEAST_STRIDE 8 /* so that the grid costs a 64th of the picture at most */

/* Only the losses of one launch matter. So a grid sample stands for no more than its share of one,
 * and a few scattered losses refuse nothing. A picture of one launch needs no grid, unless it has a
 * branch cut, beyond which whole regions are lost. */
#define LAUNCH_SAMPLES 2200000.0

struct recipe {
    struct scene scene;
    double weight; /* how many of the picture's samples each stands for */
};

static enum step count_losses(struct piece *piece)
{
    const struct recipe *recipe = piece->recipe;
    const struct camera *camera = &recipe->scene.camera;
    struct drawing *drawing = piece->state;
    if (!drawing->pixels) {
        drawing_begin(drawing, piece, &recipe->scene, NULL,
                      (struct region){ 0, 0, camera->columns, camera->rows });
        drawing->redoing.weight = recipe->weight;
    }
    if (!drawing_advance(drawing, piece))
        return STEP_AGAIN;
    piece_deliver_host(piece, &drawing->args.scene.lost->count, sizeof(uint32_t));
    return STEP_DONE;
}

static uint32_t side_for(double samples)
{
    return (uint32_t)fmin(fmax(samples / LEAST_STRIDE, 2), MOST_SIDE);
}

/* Its corners are the crop's, since a cut that crosses a rectangle parts one of them from another.
 * It keeps the exponent, so a sample's errors are still judged by its neighbours in the picture. */
static struct camera sparse_camera(const struct camera *camera, struct region crop)
{
    const double width = (double)crop.width * camera->samples,
                 height = (double)crop.height * camera->samples;
    const double u = (double)crop.left * camera->samples + (width - camera->columns) / 2,
                 v = (camera->rows - height) / 2 - (double)crop.top * camera->samples;
    const uint32_t columns = side_for(width), rows = side_for(height);
    const double across = (width - 1) / (columns - 1), upward = (height - 1) / (rows - 1);
    struct camera sparse = *camera;
    sparse.origin_x += u * camera->right_x + v * camera->up_x;
    sparse.origin_y += u * camera->right_y + v * camera->up_y;
    sparse.right_x *= across, sparse.right_y *= across;
    sparse.up_x *= upward, sparse.up_y *= upward;
    sparse.columns = columns, sparse.rows = rows;
    sparse.samples = 1, sparse.jitters = false;
    return sparse;
}

bool losses_foresee(const struct picture *picture, struct task *task, struct error *error)
{
    const struct typed_formula *formula = typed_formula_of(picture->view.typed);
    if (!formula || picture_precision(picture) != PRECISION_PERTURB ||
        picture->view.projection != PROJECTION_PLANE)
        return true;
    const bool has_cut = expression_first_cut(&formula->program.steps[0]) ||
                         expression_first_cut(&formula->program.start);
    const double side = (double)picture->style.samples,
                 samples = side * side * picture->crop.width * picture->crop.height;
    if (samples <= (has_cut ? MOST_LOST_SAMPLES : LAUNCH_SAMPLES))
        return true;

    struct recipe recipe = { picture_scene(picture, PRODUCT_COUNT) };
    struct scene *scene = &recipe.scene;
    struct plan plan = { .units = 1,
                         .step = count_losses,
                         .state_size = sizeof(struct drawing),
                         .recipe = &recipe,
                         .recipe_size = sizeof recipe,
                         .silent = true };
    if (!drawing_prepare(&plan, scene, picture, task, error))
        return false;
    scene->camera = sparse_camera(&scene->camera, picture->crop);
    scene->samples = 1;
    scene->iteration.ceiling = 0;
    recipe.weight = fmin(samples, LAUNCH_SAMPLES) / scene->camera.columns / scene->camera.rows;
    task_phase(task, "probe");
    struct run *run = run_open(task, &plan, error);
    drawing_release(&plan);
    bool done = run && strips_gather(&(uint32_t){ 0 }, run, error);
    run_close(run);
    return done;
}
