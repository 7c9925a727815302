/* Reads `key = value` lines. Sections mean nothing, a value may be in quotes, and comments start
 * with '#' or ';'. */
#pragma once

#include "base/error.h"

/* An error from `take` is given the file's name and the line. */
bool config_file_read(const char *path,
                      bool (*take)(void *context, const char *key, const char *value,
                                   struct error *),
                      void *context, struct error *);
