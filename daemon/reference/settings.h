/* The settings for orbits, and the context that is started from them. */
#pragma once

#include "params/param.h"
#include "reference/context.h"

struct orbit_settings {
    const char *engine;
    int threads;
};

/* The rows for orbit-engine and orbit-threads, for a table with orbit_settings at this offset. */
#define ORBIT_PARAMS(at)                                                                        \
    { "orbit-engine", PARAM_TEXT, (at) + offsetof(struct orbit_settings, engine), "auto",       \
      .help = "For the orbits of deep views: auto, or one engine of gmp, avx2, ifma and fft" }, \
    {                                                                                           \
        "orbit-threads", PARAM_CHOICE, (at) + offsetof(struct orbit_settings, threads), "auto", \
            .choices = PARAM_CHOICES("auto", "1", "3"),                                         \
            .help = "Threads that share a step of an orbit; auto is 3 where that pays"          \
    }

/* Whether this is `auto`, or an engine that can run here. */
bool orbit_engine_check(const char *name, struct error *);

struct orbit_context *orbit_context_start(const struct orbit_settings *, struct error *);
void orbit_context_stop(struct orbit_context *); /* once its tasks have ended; accepts NULL */
