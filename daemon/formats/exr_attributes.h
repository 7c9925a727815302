/* The text in the header of an OpenEXR file. */
#pragma once

#include "base/blob.h"

/* Where the other programs keep their parameter files. */
#define EXR_KFR_ATTRIBUTE "KallesFraktaler2+"
#define EXR_F3_ATTRIBUTE "Fraktaler3"

bool exr_is_file(const struct blob *);

/* STATUS_NOT_FOUND if it has no text of that name. */
struct blob *exr_find_text(const struct blob *file, const char *name, struct error *);
