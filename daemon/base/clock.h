/* Monotonic time, in seconds. */
#pragma once

#include <pthread.h>

double clock_now(void);
void clock_sleep(double seconds);

/* pthread_cond_wait for at most this long. */
void clock_wait(pthread_cond_t *, pthread_mutex_t *, double seconds);
