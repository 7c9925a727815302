/* Foresees from a sparse grid that too many samples of a picture will lose their precision (see
 * redoing.h), so that it is refused before its first byte. */
#pragma once

#include "render/picture.h"

/* The picture must have its first limit. */
bool losses_foresee(const struct picture *, struct task *, struct error *);
