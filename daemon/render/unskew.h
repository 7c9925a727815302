/* stretch=auto. */
#pragma once

#include "render/picture.h"

/* If the picture's stretch is `auto`, replaces it, in its view and its args, with the one under
 * which shapes look least skewed in the view `where`. That depends on the request alone. */
bool unskew_resolve(struct picture *, const struct view *where, const struct limits *,
                    struct task *, struct error *);
