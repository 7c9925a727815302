#pragma once

#include "ops/operation.h"

extern const struct operation movie_operation;

/* The values of `format`: the kinds of video, and then each encoder of pictures. */
enum movie_format { FORMAT_Y4M, FORMAT_MP4, FORMAT_MOV, FORMAT_FRAMES };
extern const char *const movie_formats[];

/* Those of its own that are not its path's. */
extern const struct param movie_params[];
