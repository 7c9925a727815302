/* orbit_steps [FORMULA]: the nanoseconds that a step takes at full precision on each engine,
 * alone and with helpers, beside what the engine expects. */
#include <stdio.h>

#include "base/clock.h"
#include "formula/formula.h"
#include "reference/context.h"
#include "reference/iterator.h"
#include "scheduler/scheduler.h"

#define SECONDS 0.02
#define POINTS 8192

static double step_nanoseconds(struct task *task, const struct iterator_start *start)
{
    static struct orbit_value points[POINTS];
    struct iterator it;
    struct error error;
    iterator_init(&it, start);
    double least = INFINITY;
    for (double began = clock_now(), now = began; now - began < SECONDS;) {
        double before = now, steps = (double)it.steps;
        iterator_advance(&it, points, POINTS, task, &error);
        now = clock_now();
        least = fmin(least, (now - before) / ((double)it.steps - steps));
    }
    iterator_free(&it);
    return 1e9 * least;
}

int main(int count, char **words)
{
    struct error error;
    struct formula_program formula;
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ "auto" }, &error);
    if (!scheduler || !formula_parse(count > 1 ? words[1] : "mandelbrot", &formula, &error))
        return fprintf(stderr, "%s\n", error.message), 1;
    struct task task;
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    const long sizes[] = { 340,  750,   1170,  1580,  2000,  2830, 4500,
                           7000, 12000, 16000, 22000, 33000, 75000 };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct point c; /* inside the set, so that no precision is shed */
        mpfr_inits2(sizes[i], c.re, c.im, NULL);
        mpfr_set_str(c.re, "-0.2345678901234567", 10, MPFR_RNDN);
        mpfr_set_str(c.im, "0.1234567890123457", 10, MPFR_RNDN);
        struct iterator_start start = { &formula, .c = &c, .bits = sizes[i] };
        printf("%6ld bits", sizes[i]);
        for (const struct orbit_engine *const *engine = orbit_engines; *engine; engine++) {
            struct engine_orbit orbit = { &formula, &c, sizes[i], &task };
            if (!engine_is_supported(*engine) ||
                isinf((*engine)->step_seconds(&orbit, sizes[i], false)))
                continue;
            orbit_context = (struct orbit_context){ *engine, ORBIT_THREADS_ONE };
            double alone = step_nanoseconds(&task, &start);
            orbit_context.threads = ORBIT_THREADS_THREE;
            printf("  %s %6.0f, helped %6.0f, expected %6.0f", (*engine)->name, alone,
                   step_nanoseconds(&task, &start),
                   1e9 * (*engine)->step_seconds(&orbit, sizes[i], true));
        }
        putchar('\n');
        mpfr_clears(c.re, c.im, NULL);
    }
    scheduler_stop(scheduler);
    return 0;
}
