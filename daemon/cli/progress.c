#include "cli/progress.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define BAR_WIDTH 40
#define QUIET_SECONDS 0.5
#define REDRAW_SECONDS 0.1
#define ERASE_LINE "\r\033[K"

static struct task *_Atomic watched;

static void on_signal(int number)
{
    (void)number;
    struct task *task = watched;
    if (task)
        task->cancelled = true;
}

/* An orbit has a bar of its own, since it is a small share of the task's and may be most of its
 * time. */
static void draw(const struct progress *progress, double seconds)
{
    uint64_t points = progress->orbit.progress.points;
    double fraction = points ? progress->orbit.progress.share : task_progress(progress->task);
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
    fprintf(stderr, ERASE_LINE "[%s] %3d%%  %.0f s", bar, (int)(100 * fraction), seconds);
    if (points)
        fprintf(stderr, "  orbit: %" PRIu64 " points", points);
}

static void *keep_drawing(void *argument)
{
    struct progress *progress = argument;
    double started = clock_now();
    pthread_mutex_lock(&progress->lock);
    while (!progress->has_ended) {
        if (clock_now() - started > QUIET_SECONDS)
            draw(progress, clock_now() - started);
        clock_wait(&progress->ended, &progress->lock, REDRAW_SECONDS);
    }
    pthread_mutex_unlock(&progress->lock);
    if (clock_now() - started > QUIET_SECONDS)
        fputs(ERASE_LINE, stderr);
    return NULL;
}

void progress_start(struct progress *progress, struct task *task)
{
    *progress = (struct progress){ task,
                                   { .patience = INFINITY },
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .ended = PTHREAD_COND_INITIALIZER };
    watched = task;
    orbit_set_watch(&progress->orbit);
    /* The first signal lets the command remove its unfinished file; a second ends it at once. */
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND };
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    progress->shown = isatty(STDERR_FILENO) &&
                      pthread_create(&progress->thread, NULL, keep_drawing, progress) == 0;
}

void progress_stop(struct progress *progress)
{
    watched = NULL;
    orbit_set_watch(NULL);
    if (!progress->shown)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->has_ended = true;
    pthread_cond_signal(&progress->ended);
    pthread_mutex_unlock(&progress->lock);
    pthread_join(progress->thread, NULL);
}
