#pragma once

#include <limits.h>
#include <stdbool.h>

/* With its parents, for this user alone. Sets errno if it fails. */
bool path_make_folder(const char *path);

/* The program's folder of one kind: the first that systemd names in the variable `given`, or else
 * the one under the variable `xdg`, whose default is `in_home`. False if there is no $HOME either.
 */
bool path_of_own_folder(char path[PATH_MAX], const char *given, const char *xdg,
                        const char *in_home);
