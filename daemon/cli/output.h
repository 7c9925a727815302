/* The command line's sink. A file appears under its name only when it is whole. */
#pragma once

#include <limits.h>

#include "ops/sink.h"

struct output_file {
    struct sink sink;
    const char *path; /* "-" for standard output */
    bool has_begun;   /* the first of its files, if it is a series */
    int fd;
    char target[PATH_MAX], draft[PATH_MAX + 32]; /* both "" if the path is written in place */

    /* For a series: the path as it was given, with its %d or %05d, and with the present number. */
    const char *pattern;
    char numbered[PATH_MAX];
};

struct output_file output_file(const char *path);

/* Keeps the file if `whole`, and otherwise removes it. Returns whether it was kept. */
bool output_file_close(struct output_file *, bool whole, struct error *);
