#include "base/clock.h"

#include <sched.h>
#include <time.h>

static struct timespec to_timespec(double seconds)
{
    time_t whole = (time_t)seconds;
    return (struct timespec){ whole, (long)((seconds - (double)whole) * 1e9) };
}

double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void clock_sleep(double seconds)
{
    struct timespec duration = to_timespec(seconds);
    nanosleep(&duration, NULL);
}

void clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds)
{
    struct timespec until = to_timespec(clock_now() + seconds);
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
}

void clock_spin(const atomic_bool *has_news, pthread_mutex_t *lock, double until)
{
    pthread_mutex_unlock(lock);
    for (; clock_now() < until; sched_yield())
        if (*has_news && pthread_mutex_trylock(lock) == 0)
            return;
    pthread_mutex_lock(lock);
}
