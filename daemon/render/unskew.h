/* stretch=auto. */
#pragma once

#include "render/picture.h"

/* The stretch under which shapes look least skewed in the picture, with the plane's angle. The
 * picture's own stretch has no part in it. */
bool unskew_find(struct stretch *, const struct picture *, const struct limits *, struct task *,
                 struct error *);

/* If the picture's stretch is `auto`, replaces it, in its view and its args, with the one under
 * which shapes look least skewed in the view `where`. That depends on the request alone. */
bool unskew_resolve(struct picture *, const struct view *where, const struct limits *,
                    struct task *, struct error *);
