/* stretch=auto. */
#pragma once

#include "render/picture.h"

/* If the picture's stretch is `auto`, replaces it, in its view and its args, with the one under
 * which the view's shapes look least skewed. That depends on the request alone. */
bool unskew_resolve(struct picture *, const struct limits *, struct task *, struct error *);
