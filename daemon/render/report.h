/* From a resolved picture back to parameters, and to the headers that say what `auto` chose. */
#pragma once

#include "render/picture.h"

/* Adds every parameter from which `render` draws this very picture, with no probe. */
bool picture_describe(struct args *, const struct picture *, struct task *, struct error *);

/* That description as the query string that a file carries, to be freed. */
char *report_query(const struct picture *, const struct args *described, struct error *);

/* Mandeld-Render, and Mandeld-Probe if the picture has a median. */
void report_headers(struct result_info *, const struct picture *);

/* Adds Mandeld-Ignored, if anything was. report_headers does it for a picture. */
void report_ignored(struct result_info *, const struct ignored *);

extern const char *const report_header_names[]; /* ends with NULL */
