/* stretch=auto. */
#pragma once

#include "render/picture.h"

/* The stretch under which shapes look least skewed in the picture, with the plane's angle. The
 * picture's own stretch has no part in it. */
bool unskew_find(struct stretch *, const struct picture *, struct task *, struct error *);

/* If the picture's stretch is still `auto`, gives it the one that suits the view `where`. */
bool unskew_resolve(struct picture *, const struct view *where, struct task *, struct error *);
