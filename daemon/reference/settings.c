#include "reference/settings.h"

#include <stdlib.h>
#include <string.h>

#include "reference/cache.h"
#include "reference/iterator.h"

static const struct orbit_engine *engine_named(const char *name)
{
    const struct orbit_engine *const *engine = orbit_engines;
    while (*engine && strcmp((*engine)->name, name) != 0)
        engine++;
    return *engine;
}

bool orbit_engine_check(const char *name, struct error *error)
{
    const struct orbit_engine *named = engine_named(name);
    if (named ? engine_is_supported(named) : strcmp(name, "auto") == 0)
        return true;
    char names[128] = "auto";
    for (const struct orbit_engine *const *engine = orbit_engines; *engine; engine++)
        if (engine_is_supported(*engine))
            snprintf(strchr(names, '\0'), sizeof names - strlen(names), ", %s", (*engine)->name);
    return fail(error, STATUS_INVALID, "orbit-engine must be one of %s, not '%.32s'%s", names, name,
                named ? ", whose instructions this processor lacks" : "");
}

struct orbit_context *orbit_context_start(const struct orbit_settings *settings,
                                          struct error *error)
{
    if (!orbit_engine_check(settings->engine, error))
        return NULL;
    struct orbit_context *context = malloc(sizeof *context);
    struct orbit_cache *cache = context ? orbit_cache_start() : NULL;
    if (!cache) {
        free(context);
        error_set(error, STATUS_BUSY, "out of memory");
        return NULL;
    }
    *context = (struct orbit_context){ engine_named(settings->engine), settings->threads,
                                       usable_cores() > HELPERS + 1, cache };
    return context;
}

void orbit_context_stop(struct orbit_context *context)
{
    if (context)
        orbit_cache_stop(context->cache);
    free(context);
}
