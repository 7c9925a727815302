/* Moves state to or from a file. One function describes a thing in both directions, so they cannot
 * disagree. Numbers are as this machine holds them. */
#pragma once

#include <stdio.h>

#include "view/view.h"

struct archive {
    FILE *file;
    bool is_reading;
    bool failed;        /* and then nothing more is moved */
    struct error error; /* why */
};

void archive_bytes(struct archive *, void *bytes, size_t size);
#define archive_value(archive, value) archive_bytes(archive, &(value), sizeof(value))

void archive_integer(struct archive *, mpz_t);
void archive_point(struct archive *, struct point *); /* with its precision */

/* The items from `first` up to `end` of an array of base/chunked.h, which grows to hold them. */
void archive_items(struct archive *, struct blob *array, size_t item_bytes, size_t first,
                   size_t end);
