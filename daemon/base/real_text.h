/* The shortest decimal text that reads back to the same number. */
#pragma once

#include <stdbool.h>

#define REAL_TEXT_MAX 24 /* as in -2.2250738585072014e-308 */

#ifdef __cplusplus
extern "C" {
#endif

/* Writes a double or a float, and a terminator, in the manner of %g. Returns the end. */
char *real_text(char *text, double, bool is_f32);

#ifdef __cplusplus
}
#endif
