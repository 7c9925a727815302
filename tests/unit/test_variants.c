/* Checks every row of variants.h on every device. With the arguments `--time DEVICE` it times them
 * instead, for tests/bench/variants.py.
 *
 * The API tests hold the results to MPFR. These hold each device, and each way of cutting the work
 * in time, to the same bits. */
#include <stdio.h>

#include "base/clock.h"
#include "kernels/fractal/variants.h"
#include "reference/settings.h"
#include "render/drawing.h"

#include "devices.h"

#define WIDTH 40
#define HEIGHT 24
#define LONG_ORBIT 1200 /* a GPU parks no sample before its first round, of up to 1,088 steps */

static const struct row {
    struct variant variant;
    const char *name;
} rows[] = {
#define ROW(formula, method, number, type) { { formula, method, number }, #type },
    EACH_VARIANT(ROW) EACH_TYPED_VARIANT(ROW)
};

/* shark-23 of tests/long-counts.jsonl. */
#define JUMPING_CENTRE                                                    \
    "re=-0.7485402233636429873317377178087497156280378164142802244049911" \
    "&im=0.064687493307404945848262842037929929435819070081951092263159"

/* Each has long orbits, an interior, and samples that meet the limit. */
static const char *const places[] = {
    [FORMULA_QUADRATIC] = "re=-0.7435&im=0.1127&span=0.004&iterations=5000",
    [FORMULA_FOLDED_SQUARES] = "formula=burning-ship&re=-1.762&im=-0.028&span=0.03&iterations=2500",
    [FORMULA_GENERAL] = "formula=celtic:3,mandelbrot&re=-1.05&im=-0.41&span=0.1&iterations=2500",
    [FORMULA_MIXED_QUADRATIC] = (JUMPING_CENTRE "&span=1e-40&iterations=1e8"),
    [FORMULA_TYPED] =
        "formula=z^2%2Bc%2Bsin(conj(prev))/1e4&re=-0.779&im=0.162&span=0.03&iterations=1500",
};

/* Deep enough for BLA steps and their series: kf-1e50 of tests/escape-counts.jsonl. */
static const char deep_place[] =
    "re=-0.04947002906310409375169222672735363011874571248822487931810"
    "&im=-0.67478757584467536401139205313059765633477070682240348069799"
    "&span=4e-50&iterations=200000";

/* Samples go round whole circuits here, and many are so unstable that a pause changes them. */
static const char rim_place[] = JUMPING_CENTRE "&span=1.2e-36&iterations=1e8";

struct trial {
    struct scene scene;
    double slice_seconds;
    uint64_t first_limit; /* which then grows to the scene's, or 0 */

    /* Launches again at each of those limits. A GPU resumes kept samples whenever others are
     * unfinished, which must change nothing. */
    int repeats;
};

struct trial_state {
    struct drawing drawing;
    int finishes;
};

/* Its tag is how many times a sample was parked. */
static enum step draw(struct piece *piece)
{
    const struct trial *trial = piece->recipe;
    const struct scene *scene = &trial->scene;
    struct trial_state *state = piece->state;
    struct drawing *drawing = &state->drawing;
    struct escape_args *args = &drawing->args;
    struct region region = { 0, 0, scene->camera.columns, scene->camera.rows };
    if (!drawing->pixels) {
        drawing_begin(drawing, piece, scene, NULL, region);
        args->seconds = trial->slice_seconds;
        if (trial->first_limit)
            args->scene.iteration.limit = trial->first_limit;
    }
    piece->tag += args->progress->parked;
    uint64_t *limit = &args->scene.iteration.limit;
    if (args->progress->finished && args->progress->parked) {
        if (++state->finishes % (trial->repeats + 1) == 0)
            *limit = MIN(4 * *limit, scene->iteration.limit);
        args->progress->finished = false;
    }
    if (!drawing_advance(drawing, piece))
        return STEP_AGAIN;
    piece_deliver(piece, drawing->pixels, drawing_bytes(scene, NULL, region));
    return STEP_DONE;
}

static struct output run_trial(struct scheduler *scheduler, const struct row *row,
                               const char *place, uint32_t scale, enum product product,
                               struct trial trial)
{
    static const char *const precisions[][2] = { { "f32", "f64" }, { "perturb32", "perturb" } };
    static const struct limits limits = { UINT32_MAX, UINT32_MAX, UINT32_MAX };
    char query[512];
    int length = snprintf(query, sizeof query, "%s&width=%u&height=%u&bailout=4&precision=%s",
                          place, WIDTH * scale, HEIGHT * scale,
                          precisions[row->variant.method][row->variant.number]);
    struct args args = { 0 };
    struct picture picture;
    struct error error;
    struct task task;
    struct output output = { 0 };
    struct plan plan = { .units = 1,
                         .step = draw,
                         .state_size = sizeof(struct trial_state),
                         .recipe = &trial,
                         .recipe_size = sizeof trial };
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    if (!args_add_query(&args, query, length, &error) ||
        !picture_parse(&picture, &args, &limits, &error))
        fail_msg("%s", error.message);
    trial.scene = picture_scene(&picture, product);
    trial.scene.iteration.horizon = trial.first_limit ? trial.scene.iteration.limit : 0;
    if (!drawing_prepare(&plan, &trial.scene, &picture, &task, &error) ||
        !run_on_device(&task, 0, &plan, &output, &error))
        fail_msg("%s: %s", query, error.message);
    struct variant variant = scene_variant(&trial.scene);
    assert_memory_equal(&variant, &row->variant, sizeof variant);
    drawing_release(&plan);
    picture_free(&picture);
    args_free(&args);
    return output;
}

/* Takes over the output. */
static int differences(struct output output, const struct blob *expected)
{
    const uint64_t *ours = output.bytes->data, *theirs = expected->data;
    int count = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        count += ours[i] != theirs[i];
    blob_release(output.bytes);
    return count;
}

static bool has_long_orbit(const struct blob *counts)
{
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        if (((const uint64_t *)counts->data)[i] > LONG_ORBIT)
            return true;
    return false;
}

/* Returns the bits. */
static struct output check_slices(struct scheduler *device, struct scheduler *portable,
                                  const struct row *row, const char *place, enum product product)
{
    struct trial whole = { .slice_seconds = 10 }, sliced = { .slice_seconds = 0 };
    struct output expected = run_trial(portable, row, place, 1, product, whole);
    if (product == PRODUCT_COUNT && !has_long_orbit(expected.bytes))
        fail_msg("%s, %s: the place has no long orbit", row->name, place);
    struct output in_slices = run_trial(device, row, place, 1, product, sliced);
    /* With mixed terms a GPU's samples may end in their first round. `check` parks those too. */
    if (in_slices.tag == 0 && row->variant.formula != FORMULA_MIXED_QUADRATIC)
        fail_msg("%s, %s: no sample was parked", row->name, place);
    if (differences(in_slices, expected.bytes) ||
        differences(run_trial(device, row, place, 1, product, whole), expected.bytes))
        fail_msg("%s, %s: the bits differ", row->name, place);
    return expected;
}

/* Returns the bits. A pause moves the ends of perturbation's runs, and with them its rounding. */
static struct output check_pauses(struct scheduler *device, struct scheduler *portable,
                                  const struct row *row, const char *place, enum product product)
{
    struct trial raised = { .slice_seconds = 1e-4, .first_limit = 256 };
    struct output carried = run_trial(portable, row, place, 1, product, raised);
    raised.repeats = 8;
    struct output ours = run_trial(device, row, place, 1, product, raised);
    assert_true(carried.tag > 0 && ours.tag > 0);
    int differing = differences(ours, carried.bytes);
    if (differing)
        fail_msg("%s, %s: %d samples differ after a raised limit", row->name, place, differing);
    return carried;
}

static void check(struct scheduler *device, struct scheduler *portable, const struct row *row,
                  const char *place, enum product product)
{
    struct output expected = check_slices(device, portable, row, place, product);
    int changed = differences(check_pauses(device, portable, row, place, product), expected.bytes);
    if (row->variant.method == METHOD_DIRECT || product == PRODUCT_COUNT)
        assert_in_range(changed, 0, row->variant.method == METHOD_DIRECT ? 0 : WIDTH * HEIGHT / 50);
    blob_release(expected.bytes);
}

static void every_variant_gives_the_same_bits(void **device)
{
    struct scheduler *scheduler = start_or_skip(*device), *portable = start_or_skip("cpu:portable");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        for (int i = 0; i < 2; i++) {
            enum product product = i ? PRODUCT_DISTANCE : PRODUCT_COUNT;
            check(scheduler, portable, row, places[row->variant.formula], product);
            if (row->variant.formula == FORMULA_QUADRATIC && row->variant.method != METHOD_DIRECT)
                check(scheduler, portable, row, deep_place, product);
            if (row->variant.formula == FORMULA_MIXED_QUADRATIC &&
                row->variant.number == NUMBER_F64) {
                blob_release(check_slices(scheduler, portable, row, rim_place, product).bytes);
                blob_release(check_pauses(scheduler, portable, row, rim_place, product).bytes);
            }
        }
    }
    scheduler_stop(portable);
    scheduler_stop(scheduler);
}

/* A line for each row: its name, and the milliseconds of 1280 by 768 counts. */
static int time_variants(const char *device)
{
    struct error error;
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ device }, &error);
    if (!scheduler)
        return fprintf(stderr, "%s\n", error.message) > 0;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        double best = INFINITY;
        for (int i = 0; i < 3; i++) {
            double began = clock_now();
            blob_release(run_trial(scheduler, row, places[row->variant.formula], 32, PRODUCT_COUNT,
                                   (struct trial){ .slice_seconds = PIECE_SLICE_SECONDS })
                             .bytes);
            best = fmin(best, clock_now() - began);
        }
        printf("%s %s\t%g\n", row->variant.method == METHOD_DIRECT ? "direct" : "perturbed",
               row->name, best * 1e3);
    }
    scheduler_stop(scheduler);
    return 0;
}

int main(int count, char **words)
{
    if (count == 3 && strcmp(words[1], "--time") == 0)
        return time_variants(words[2]);
    const struct CMUnitTest tests[] = { ON_EACH_DEVICE(every_variant_gives_the_same_bits) };
    struct error error;
    orbits_start(&(struct orbit_settings){ "auto" }, &error); /* so that each is computed once */
    int failed = cmocka_run_group_tests_name("variants", tests, NULL, NULL);
    orbits_stop();
    return failed;
}
