/* A small view of the whole set, in each direct precision, against the definition. */
#include <string.h>

#include "render/render.h"
#include "render/strips.h"

#define SIDE 32
#define ITERATIONS 12 /* so few that rounding changes no count */
#define VIEW "re=-0.5&im=0&span=4&width=32&height=32&iterations=12&bailout=2&cycle=1"

static uint64_t true_count(int column, int row)
{
    double c_re = (column + 0.5) * 4 / SIDE - 2.5, c_im = 2 - (row + 0.5) * 4 / SIDE, x = 0, y = 0;
    for (int n = 1; n <= ITERATIONS; n++) {
        double next_x = x * x - y * y + c_re;
        y = 2 * x * y + c_im;
        x = next_x;
        if (x * x + y * y > 4)
            return n;
    }
    return 0;
}

static bool draw(const char *precision, struct task *task, int device, struct output *output,
                 struct error *error)
{
    static const struct limits limits = { SIDE * SIDE, sizeof VIEW, ITERATIONS };
    struct args args = { 0 };
    struct picture picture;
    bool parsed = args_add_query(&args, VIEW, strlen(VIEW), error) &&
                  args_add(&args, "precision", precision, error) &&
                  picture_parse(&picture, &args, &limits, error);
    args_free(&args);
    if (!parsed)
        return false;
    struct strips strips = { picture_scene(&picture, PRODUCT_COUNT), picture.crop };
    struct plan plan = strips_layout(&strips);
    bool drawn = drawing_prepare(&plan, &strips.scene, &picture, task, error) &&
                 run_on_device(task, device, &plan, output, error);
    drawing_release(&plan);
    picture_free(&picture);
    return drawn;
}

static bool test_in(const char *precision, struct task *task, int device, struct error *error)
{
    struct output output;
    if (!draw(precision, task, device, &output, error))
        return false;
    const uint64_t *counts = output.bytes->data;
    int wrong = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        wrong += counts[i] != true_count(i % SIDE, i / SIDE);
    blob_release(output.bytes);
    if (wrong)
        return fail(error, STATUS_DEVICE,
                    "its self test, a picture in %s, got %d of %d counts wrong", precision, wrong,
                    SIDE * SIDE);
    return true;
}

bool render_self_test(struct task *task, int device, struct error *error)
{
    return test_in("f32", task, device, error) && test_in("f64", task, device, error);
}
