/* Turns the named values of a body into args. The parameter decides what is text and what is a
 * file, because clients differ in how they label them. */
#pragma once

#include "params/param.h"

struct fields {
    const struct param *const *params;
    struct args *args;
    uint64_t max_text, text_bytes;
};

bool fields_wants_file(const struct fields *, const char *name);

/* Counts text, which unlike a file is copied, against max_text. */
bool fields_count_text(struct fields *, uint64_t bytes, struct error *);

/* Takes over `value`, whose making may have failed with `error` set. Where a file is wanted, only
 * one short line that did not come as a file stays text, such as `random:3x3`. */
bool fields_add(struct fields *, const char *name, struct blob *value, bool came_as_file,
                struct error *);

/* Adds each pair of a percent-encoded form. All of it counts as text. */
bool fields_add_form(struct fields *, const char *form, size_t size, struct error *);
