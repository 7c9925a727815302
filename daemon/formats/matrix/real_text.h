/* Decimal text for floating-point numbers, several times as fast as printf. */
#pragma once

#include <stdbool.h>

/* Writes a finite number other than zero as %g would, with just enough digits to read back to the
 * same double or float. Returns the end, which is at most 24 bytes on and has a terminator. */
char *real_text(char *text, double, bool is_f32);
