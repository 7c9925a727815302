#include "reference/settings.h"

#include <string.h>

#include "base/path.h"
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

void orbit_default_cache_dir(char path[PATH_MAX])
{
    if (!path_of_own_folder(path, "CACHE_DIRECTORY", "XDG_CACHE_HOME", ".cache"))
        snprintf(path, PATH_MAX, "off");
}

bool orbits_start(const struct orbit_settings *settings, struct error *error)
{
    if (!orbit_engine_check(settings->engine, error))
        return false;
    orbit_context = (struct orbit_context){ engine_named(settings->engine), settings->threads,
                                            usable_cores() > HELPERS + 1, orbit_cache_start(error),
                                            .max_cache = settings->max_cache };
    char *folder = orbit_context.folder;
    if (settings->cache_dir && *settings->cache_dir)
        snprintf(folder, PATH_MAX, "%s", settings->cache_dir);
    else
        orbit_default_cache_dir(folder);
    if (!settings->max_cache || strcmp(folder, "off") == 0)
        *folder = '\0';
    return orbit_context.cache;
}

void orbits_stop(void)
{
    if (orbit_context.cache)
        orbit_cache_stop(orbit_context.cache);
    orbit_context = (struct orbit_context){ 0 };
}
