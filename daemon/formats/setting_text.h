/* The text of a setting, in the configuration file or a location file. */
#pragma once

#include "formats/text.h"

/* A comment starts with '#' or ';', first or after a blank, and outside quotes. */
struct text text_without_comment(struct text);
struct text text_unquoted(struct text); /* trimmed too */

struct character_name {
    char text[24];
};

/* For a message: the first character and its code point, since it may be invisible. */
struct character_name text_name_character(struct text);
