/* The settings for orbits, and the context that is started from them. */
#pragma once

#include "params/param.h"
#include "reference/context.h"

struct orbit_settings {
    const char *engine;
    int threads;
    const char *cache_dir; /* or NULL for the default */
    uint64_t max_cache;
};

/* Their rows, for a table with orbit_settings at this offset. */
#define ORBIT_PARAMS(at)                                                                        \
    { "orbit-engine", PARAM_TEXT, (at) + offsetof(struct orbit_settings, engine), "auto",       \
      .help = "For the orbits of deep views: auto, or one engine of gmp, avx2, ifma and fft" }, \
        { "cache-dir", PARAM_TEXT, (at) + offsetof(struct orbit_settings, cache_dir),           \
          .help =                                                                               \
              "For slow orbits, or off; by default $CACHE_DIRECTORY or the XDG cache folder" }, \
        { "max-cache", PARAM_BYTES, (at) + offsetof(struct orbit_settings, max_cache), "20G",   \
          .help = "Of the orbits in cache-dir; the least recently used go first" },             \
    {                                                                                           \
        "orbit-threads", PARAM_CHOICE, (at) + offsetof(struct orbit_settings, threads), "auto", \
            .choices = PARAM_CHOICES("auto", "1", "3"),                                         \
            .help = "Threads that share a step of an orbit; auto is 3 where that pays"          \
    }

/* Whether this is `auto`, or an engine that can run here. */
bool orbit_engine_check(const char *name, struct error *);

/* The folder of the environment, or `off` if it names none. */
void orbit_default_cache_dir(char path[PATH_MAX]);

bool orbits_start(const struct orbit_settings *, struct error *);
void orbits_stop(void); /* once all tasks have ended, and even if they were not started */
