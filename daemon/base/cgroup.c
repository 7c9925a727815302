#include "base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

static uint64_t read_limit(const char *mount, const char *group, int length, const char *name)
{
    char path[PATH_MAX], text[32];
    snprintf(path, sizeof path, "%s%.*s/%s", mount, length, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    uint64_t bytes = strtoull(fgets(text, sizeof text, file) ? text : "", NULL, 10);
    fclose(file);
    return bytes ? bytes : UINT64_MAX; /* no limit is written "max" */
}

/* A container may see its own group at the root, and nothing of the path to it. */
static uint64_t lowest_limit(const char *mount, const char *group, const char *name)
{
    uint64_t lowest = UINT64_MAX;
    for (int length = (int)strlen(group); length >= 0; length--) {
        if (group[length] != '/' && group[length] != '\0')
            continue;
        uint64_t limit = read_limit(mount, group, length, name);
        lowest = MIN(lowest, limit);
    }
    return lowest;
}

/* A line is ID:CONTROLLERS:GROUP, with no controllers in version 2. */
static uint64_t limit_of_line(char *line)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":"), *group = strsep(&line, "\n");
    if (group && !*controllers)
        return lowest_limit("/sys/fs/cgroup", group, "memory.max");
    if (group && strcmp(controllers, "memory") == 0)
        return lowest_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    return UINT64_MAX;
}

uint64_t cgroup_memory_limit(void)
{
    uint64_t lowest = UINT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return lowest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        uint64_t limit = limit_of_line(line);
        lowest = MIN(lowest, limit);
    }
    fclose(groups);
    return lowest;
}
