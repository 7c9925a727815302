/* The command line's sink. A file appears under its name only when it is whole. */
#pragma once

#include <limits.h>

#include "ops/checkpoint.h"

struct output_file {
    struct sink sink;
    const char *path; /* "-" for standard output */
    bool has_begun;   /* the first of its files, if it is a series */
    int fd;
    char target[PATH_MAX], draft[PATH_MAX + 32]; /* both "" if the path is written in place */

    /* For a result that can resume. Its draft has a fixed name, and outlasts a failure. */
    struct checkpoint checkpoint;
    char checkpoint_path[PATH_MAX + 32];

    /* The file that takes the draft's place, once it has been lent. */
    int copy_fd;
    char copy[PATH_MAX + 32];

    /* For a series: the path as it was given, with its %d or %05d, and with the present number. */
    bool is_series; /* from the first `next_file` */
    const char *pattern;
    char numbered[PATH_MAX];
};

struct output_file output_file(const char *path);

/* Keeps the file if `whole`, and returns whether it did. Otherwise it leaves only what the same
 * command can carry on from. */
bool output_file_close(struct output_file *, bool whole, struct error *);
