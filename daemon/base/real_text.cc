#include "base/real_text.h"

#include <charconv>
#include <cmath>

/* Below `plain_limit`, what looks like an integer is the exact value. */
template <typename real> static char *write_shortest(char *text, real value, real plain_limit)
{
    real size = std::fabs(value);
    bool is_plain = size == 0 || (size >= real(1e-4) && size < plain_limit);
    auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    char *end = std::to_chars(text, text + REAL_TEXT_MAX, value, format).ptr;
    *end = '\0';
    return end;
}

char *real_text(char *text, double value, bool is_f32)
{
    return is_f32 ? write_shortest(text, (float)value, 1e7f) : write_shortest(text, value, 1e16);
}
