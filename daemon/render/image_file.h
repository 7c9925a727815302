/* A picture as one file, in any encoder's format. */
#pragma once

#include "render/strips.h"

/* The strips of the picture's crop. */
struct strips image_file_strips(const struct picture *, struct strip_format);

/* Begins the call's sink, and writes to it the outputs of a run of those strips. `median` is for
 * report_headers. */
bool image_file_put(const struct call *, const struct picture *, const struct encoding *,
                    double median, struct run *, struct error *);
