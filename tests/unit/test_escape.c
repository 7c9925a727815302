/* Direct iteration of z² + c against a plain scalar loop and libm, on seeded views, whole and in
 * tiny slices. */
#include <stdlib.h>
#include <string.h>

#include "formula/dynamics.h"
#include "kernels/number/portable.h"
#include "render/drawing.h"
#include "render/palette.h"

#include "devices.h"

#define TRIALS 120
#define MAX_SIDE 40
#define GUARD_BYTES 256
#define GUARD 0xa5
#define CYCLE 10
#define OFFSET 0.3

#define SCALAR_ORBIT(name, real, fused)                                                         \
    static struct escape name(const struct iteration *iteration, real x, real y)                \
    {                                                                                           \
        real cx = iteration->is_julia ? (real)iteration->julia_x : x, dx = iteration->is_julia; \
        real cy = iteration->is_julia ? (real)iteration->julia_y : y, dy = 0;                   \
        if (!iteration->is_julia)                                                               \
            x = y = 0;                                                                          \
        for (uint64_t n = 1; n <= iteration->limit; n++) {                                      \
            real next_dx = fused(2 * x, dx, fused(-2 * y, dy, !iteration->is_julia));           \
            real next_x = fused(-y, y, fused(x, x, cx));                                        \
            dy = fused(2 * x, dy, 2 * y * dx), dx = next_dx;                                    \
            y = fused(2 * x, y, cy), x = next_x;                                                \
            if (fused(x, x, y * y) > (real)iteration->bailout_squared)                          \
                return (struct escape){ n, x, y, dx, dy };                                      \
        }                                                                                       \
        return (struct escape){ 0 };                                                            \
    }

SCALAR_ORBIT(scalar_f32, float, fmaf)
SCALAR_ORBIT(scalar_f64, double, fma)

struct trial {
    struct scene scene;
    struct look look;
    struct region region;
    double slice_seconds;
};

static size_t bytes_of(const struct trial *trial)
{
    return drawing_bytes(&trial->scene, &trial->look, trial->region);
}

/* The values of docs/render.md, by libm. */
static double smooth_value(const struct escape *escape)
{
    return (double)escape->count + 1 - log2(log2(hypot(escape->x, escape->y)));
}

static double distance_in_pixels(const struct scene *scene, const struct escape *escape)
{
    double size = hypot(escape->x, escape->y);
    double distance = size * log(size) / hypot(escape->dx, escape->dy);
    return distance > 0 ? distance / (scene->camera.pitch * scene->samples) : 0;
}

/* Linear light, for a palette from black to white and back, blended in sRGB. */
static double grey_of(const struct scene *scene, const struct escape *escape)
{
    if (!escape->count)
        return 0;
    double rounds = sqrt(fmax(smooth_value(escape), 0) / CYCLE) + OFFSET;
    double level = 1 - fabs(2 * fmod(rounds, 1) - 1);
    double light = level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
    double pixels = distance_in_pixels(scene, escape);
    return scene->iteration.wants_derivative
               ? light * (1 - 1 / (1 + 2 * pixels + 4 * pixels * pixels))
               : light;
}

static double expected_pixel(const struct scene *scene, uint32_t left, uint32_t top)
{
    uint32_t samples = scene->samples;
    double light = 0;
    struct escape escape = { 0 };
    for (uint32_t i = 0; i < samples * samples; i++) {
        double x, y;
        camera_locate(&scene->camera, (int32_t)(left * samples + i % samples),
                      (int32_t)(top * samples + i / samples), &x, &y);
        escape = scene->iteration.variant.number == NUMBER_F32
                     ? scalar_f32(&scene->iteration, (float)x, (float)y)
                     : scalar_f64(&scene->iteration, x, y);
        light += grey_of(scene, &escape) / (samples * samples);
    }
    if (scene->product == PRODUCT_RGBX)
        return 255 * (light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055);
    if (scene->product == PRODUCT_COUNT)
        return (double)escape.count;
    if (!escape.count)
        return NAN;
    return scene->product == PRODUCT_SMOOTH ? smooth_value(&escape)
                                            : distance_in_pixels(scene, &escape);
}

static bool pixel_is_right(const struct scene *scene, const void *pixels, size_t at,
                           double expected)
{
    if (scene->product == PRODUCT_COUNT)
        return (double)((const uint64_t *)pixels)[at] == expected;
    if (scene->product == PRODUCT_RGBX) {
        uint32_t pixel = ((const uint32_t *)pixels)[at];
        return pixel == (pixel & 0xff) * 0x010101 && fabs((pixel & 0xff) - expected) < 0.75;
    }
    double value = ((const double *)pixels)[at];
    return isnan(expected)
               ? isnan(value)
               : value == expected || fabs(value - expected) <= 1e-11 * (1 + fabs(expected));
}

static enum step draw_guarded(struct piece *piece)
{
    const struct trial *trial = piece->recipe;
    struct drawing *drawing = piece->state;
    size_t bytes = bytes_of(trial) + GUARD_BYTES;
    if (!drawing->pixels) {
        drawing_begin(drawing, piece, &trial->scene, &trial->look, trial->region);
        void *pattern = memset(piece_mapped_buffer(piece, bytes), GUARD, bytes);
        drawing->pixels = piece_scratch(piece, bytes);
        piece_copy(piece, drawing->pixels, pattern, bytes);
        if (drawing->args.scene.product != PRODUCT_LIGHT)
            drawing->args.pixels = drawing->pixels;
        drawing->args.seconds = trial->slice_seconds;
    }
    if (!drawing_advance(drawing, piece))
        return STEP_AGAIN;
    piece_deliver(piece, drawing->pixels, bytes);
    return STEP_DONE;
}

static uint32_t below(uint32_t bound)
{
    return (uint32_t)lrand48() % bound;
}

#define ONE_OF(...) \
    ((const double[]){ __VA_ARGS__ })[below(COUNT_OF(((const double[]){ __VA_ARGS__ })))]

static struct trial make_trial(long seed)
{
    static const double places[][3] = {
        { -0.75, 0, 3 }, { -0.7436, 0.1318, 1e-3 }, { -0.12, 0.75, 0.3 }, { -1.76, 0, 0.05 },
        { 0, 0, 600 },
    };
    srand48(seed);
    const double *place = places[below(COUNT_OF(places))];
    uint32_t samples = below(4) ? 1 : 2 + below(2), side = (MAX_SIDE + 8) * samples;
    double pitch = place[2] / side;
    struct trial trial = { .slice_seconds = ONE_OF(0, 2e-5, 1) };
    struct scene *scene = &trial.scene;
    scene->camera = (struct camera){ place[0], place[1], pitch, 0, 0, pitch, pitch, 0, side, side };
    scene->iteration.variant.number = below(2) ? NUMBER_F32 : NUMBER_F64;
    scene->iteration.limit = (uint64_t)ONE_OF(1, 15, 16, 17, 255, 300, 1100, 2500);
    scene->iteration.bailout_squared = ONE_OF(4, 65536, 1e12);
    scene->iteration.shortcuts = below(2);
    scene->iteration.is_julia = below(3) == 0;
    scene->iteration.julia_x = ONE_OF(-0.8, -0.123, -6);
    scene->iteration.julia_y = ONE_OF(0.156, 0.745, 0);
    scene->iteration.smoothing = formula_smoothing(&scene->iteration.formula);
    trial.look = (struct look){ PRODUCT_RGBX,
                                samples,
                                .scale = pair_of_double(1 / sqrt(CYCLE)),
                                .offset = pair_of_double(OFFSET),
                                .shading = below(2),
                                .per_aspect = 1,
                                .strength = 1 };
    scene->product = samples > 1 ? PRODUCT_RGBX
                                 : (enum product)ONE_OF(PRODUCT_RGBX, PRODUCT_COUNT, PRODUCT_SMOOTH,
                                                        PRODUCT_DISTANCE);
    scene->iteration.wants_derivative = trial.look.shading || scene->product == PRODUCT_DISTANCE;
    scene->samples = samples;
    trial.region.left = below(8), trial.region.top = below(8);
    trial.region.width = below(8) ? 1 + below(MAX_SIDE) : 1;
    trial.region.height = below(8) ? 1 + below(MAX_SIDE) : 1;
    trial.region.by_columns = below(2);
    return trial;
}

static void check_trial(struct task *task, struct blob *tables, long seed)
{
    struct trial trial = make_trial(seed);
    struct plan plan = { .units = 1,
                         .step = draw_guarded,
                         .state_size = sizeof(struct drawing),
                         .recipe = &trial,
                         .recipe_size = sizeof trial,
                         .inputs[INPUT_COLOURS] = tables };
    struct output output;
    struct error error;
    if (!run_on_device(task, 0, &plan, &output, &error))
        fail_msg("seed %ld: %s", seed, error.message);
    const struct region *region = &trial.region;
    for (uint32_t y = 0; y < region->height; y++) {
        for (uint32_t x = 0; x < region->width; x++) {
            size_t at =
                region->by_columns ? (x + 1) * region->height - 1 - y : y * region->width + x;
            double expected = expected_pixel(&trial.scene, region->left + x, region->top + y);
            if (!pixel_is_right(&trial.scene, output.bytes->data, at, expected))
                fail_msg("seed %ld: pixel %u, %u is not %g", seed, x, y, expected);
        }
    }
    for (size_t i = bytes_of(&trial); i < output.bytes->size; i++)
        assert_int_equal(((uint8_t *)output.bytes->data)[i], GUARD);
    blob_release(output.bytes);
}

static void matches_the_scalar_loop(void **device)
{
    struct error error;
    struct scheduler *scheduler = start_or_skip(*device);
    struct blob *tables = palette_tables("000000,ffffff", BLEND_LINEAR, &error);
    struct task task;
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    for (long seed = 0; seed < TRIALS; seed++)
        check_trial(&task, tables, seed);
    blob_release(tables);
    scheduler_stop(scheduler);
}

static void logarithm_matches_libm(void **unused)
{
    (void)unused;
    srand48(1);
    for (int i = 0; i < 10000; i++) {
        double x = ldexp(1 + drand48(), (int)below(1000) - 500);
        assert_true(fabs(portable_log2(x) - log2(x)) < 2e-13);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(matches_the_scalar_loop),
        cmocka_unit_test(logarithm_matches_libm),
    };
    return cmocka_run_group_tests_name("escape", tests, NULL, NULL);
}
