/* Turns a command line into args. */
#pragma once

#include "params/param.h"

/* Takes NAME=VALUE, --NAME VALUE, --NAME=VALUE, a bare --SWITCH, and -o FILE for `output`. Checks
 * the names, and reads each file parameter from its path, or from standard input for `-`. A word
 * with no name is the parameter `unnamed`, if that is not NULL. */
bool words_parse(char **words, const struct param *const *tables, const char *unnamed,
                 struct args *, struct error *);
