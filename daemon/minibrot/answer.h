/* What `minibrot` replies: the parameters of a view on the way to a nucleus. */
#pragma once

#include "minibrot/nucleus.h"
#include "render/picture.h"

struct answer {
    const struct nucleus *nucleus;
    const struct picture *asked; /* for its look and orientation */
    double span_log2;
};

/* Either opens as a location. `format` is one of `location`'s. */
bool answer_put_json(const struct answer *, struct sink *, struct error *);
bool answer_put_file(const struct answer *, const char *format, const struct call *,
                     struct error *);
