/* Monotonic time, in seconds. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

double clock_now(void);
void clock_sleep(double seconds);

/* pthread_cond_wait for at most this long. */
void clock_wait(pthread_cond_t *, pthread_mutex_t *, double seconds);

/* The same without sleeping, from which a thread takes as long to wake as a frame's kernels take to
 * run. It returns with the lock, once there is news or the clock reads `until`. */
void clock_spin(const atomic_bool *has_news, pthread_mutex_t *, double until);
