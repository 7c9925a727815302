/* Prints the milliseconds that a scalar loop takes over a scene, on all cores. */
#include <stdio.h>

#include "base/clock.h"
#include "base/thread_pool.h"
#include "plain.h"

static struct plain_scene scene;
static int *counts;

#ifdef __x86_64__
__attribute__((target("fma"))) /* an instruction and not a call, as in the real kernels */
#endif
static void
count_row(void *unused, size_t row)
{
    (void)unused;
    for (int column = 0; column < scene.width; column++)
        counts[row * scene.width + column] = scene.is_f64
                                                 ? plain_count_f64(&scene, column, (int)row)
                                                 : plain_count_f32(&scene, column, (int)row);
}

int main(int count, char **words)
{
    if (count != 8)
        return EXIT_FAILURE;
    scene = plain_scene_of(words);
    counts = calloc((size_t)scene.width * scene.height, sizeof *counts);
    struct thread_pool *pool = thread_pool_start(usable_cores());
    double start = clock_now();
    thread_pool_for(pool, scene.height, count_row, NULL);
    printf("%f\n", (clock_now() - start) * 1e3);
    thread_pool_stop(pool);
    return counts[0] < 0;
}
