/* Which card, or which share of one, a CUDA device is. A build without CUDA checks that too. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "device/kinds.h"

/* Reads the prefix and the digits after it, and moves past them. */
static bool read_count(const char **text, const char *prefix, int *count)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0 || !isdigit((unsigned char)(*text)[length]))
        return false;
    char *end;
    long value = strtol(*text + length, &end, 10);
    *count = (int)MIN(value, INT_MAX);
    *text = end;
    return true;
}

bool cuda_place_parse(struct cuda_place *place, const char *option)
{
    *place = (struct cuda_place){ .shares = 1 };
    if (*option && !read_count(&option, "", &place->ordinal))
        return false;
    return !*option || (read_count(&option, "/", &place->share) &&
                        read_count(&option, "of", &place->shares) && !*option && place->share > 0 &&
                        place->share <= place->shares && place->shares <= MAX_DEVICES);
}
