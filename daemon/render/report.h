/* Tells the user what `auto` chose. The picture is resolved. */
#pragma once

#include "render/picture.h"

/* The query string that reproduces the picture, to be freed; NULL if memory ran out. */
char *report_query(const struct picture *, bool is_16_bit);

/* Mandeld-Render, and Mandeld-Probe unless `median` is NaN. */
void report_headers(struct result_info *, const struct picture *, double median);

/* Adds Mandeld-Ignored, if anything was. report_headers does it for a picture. */
void report_ignored(struct result_info *, const struct ignored *);

extern const char *const report_header_names[]; /* ends with NULL */
