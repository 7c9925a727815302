/* matrix_kernels DEVICE ROWS COLUMNS prints the milliseconds that the shipped kernel takes for all
 * the f32 Euclidean distances among that many random points, with everything on the device. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/matrix/distance.h"
#include "matrix/probe.h"
#include "matrix/random.h"

static void launch(struct piece *piece, void *args)
{
    piece_launch(piece, distance, args);
}

static enum step measure(struct piece *piece)
{
    const struct operand *points = piece->recipe;
    const void *values = piece_mirror(piece, points->values);
    struct distance_args args = {
        .formula = { FOLD_SQUARES, FINISH_SQUARE_ROOT },
        .a = values,
        .b = values,
        .a_pitch = points->columns,
        .b_pitch = points->columns,
        .rows = points->rows,
        .columns = points->rows,
        .features = points->columns,
        .first_stretch = true,
        .last_stretch = true,
        .result = piece_scratch(piece, points->rows * points->rows * sizeof(float)),
        .pitch = (int64_t)points->rows,
    };
    printf("%g\n", probe_time(piece, launch, &args) * 1e3);
    return STEP_DONE;
}

int main(int count, char **words)
{
    if (count != 4 || strtoul(words[3], NULL, 10) > DISTANCE_STRETCH)
        errx(2, "usage: matrix_kernels DEVICE ROWS COLUMNS, with at most %d", DISTANCE_STRETCH);
    struct error error;
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ words[1] }, &error);
    struct task task;
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    struct operand points = { "a", strtoul(words[2], NULL, 10), strtoul(words[3], NULL, 10) };
    struct plan plan = { 1, .step = measure, .recipe = &points, .recipe_size = sizeof points };
    struct output output;
    if (!scheduler || !random_draw(&points, &task, &error) ||
        !run_on_device(&task, 0, &plan, &output, &error))
        errx(1, "%s", error.message);
    blob_release(output.bytes);
    blob_release(points.values);
    scheduler_stop(scheduler);
    return 0;
}
