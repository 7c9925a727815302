/* The colours alone of another program's file: Fractint's .map, GIMP's .gpl, Ultra Fractal's .ugr,
 * rust-fractal's TOML, or Kalles Fraktaler's .kfp or .kfr. */
#pragma once

#include "formats/location/location.h"

#define PALETTE_KINDS "a .map, .gpl, .ugr, .kfp or .kfr, or rust-fractal's TOML"

/* Adds every colour parameter that the file decides, even one that is as by default, so that they
 * can be laid over those of any picture. */
bool palette_file_read(const struct arg *file, struct location *into, struct error *);
