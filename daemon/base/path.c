#include "base/path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool path_make_folder(const char *path)
{
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%s/", path);
    for (char *slash = part; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(part, 0700) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

bool path_of_own_folder(char path[PATH_MAX], const char *given, const char *xdg,
                        const char *in_home)
{
    const char *list = getenv(given), *base = getenv(xdg), *home = getenv("HOME");
    if (list && *list)
        return snprintf(path, PATH_MAX, "%.*s", (int)strcspn(list, ":"), list) >= 0;
    if (base && *base == '/')
        return snprintf(path, PATH_MAX, "%s/mandeld", base) >= 0;
    return home && *home && snprintf(path, PATH_MAX, "%s/%s/mandeld", home, in_home) >= 0;
}
