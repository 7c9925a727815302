/* The number is scaled to an integer of 17 digits (9 for a float), which then loses digits for as
 * long as it stays nearer to the number than to any other of its type. A long double scales with an
 * error of a thousandth of that distance, so no big integers are needed. */
#include "formats/matrix/real_text.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_POWER 345   /* takes the least double to 17 digits */
#define SAFE_SHARE 0.49 /* of the gap between numbers: a half, less the error of scaling */

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must be wider than a double");

static long double powers_of_ten[2 * MAX_POWER + 1];

static void fill_powers_of_ten(void)
{
    for (int power = -MAX_POWER; power <= MAX_POWER; power++) {
        char text[16];
        snprintf(text, sizeof text, "1e%d", power);
        powers_of_ten[MAX_POWER + power] = strtold(text, NULL);
    }
}

static long double ten_to(int power)
{
    return powers_of_ten[MAX_POWER + power];
}

struct decimal {
    uint64_t digits;
    int exponent; /* of the last digit */
};

static struct decimal to_decimal(double value, bool is_f32)
{
    int leading = (int)floor(ilogb(value) * (M_LN2 / M_LN10));
    leading += value >= ten_to(leading + 1);
    int exponent = leading + 1 - (is_f32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG);

    /* The gap below is the narrower one at a power of two. */
    double below = is_f32 ? nextafterf((float)value, 0) : nextafter(value, 0);
    long double scaled = value * ten_to(-exponent);
    long double tolerance = (value - below) * ten_to(-exponent) * SAFE_SHARE;

    uint64_t whole = (uint64_t)scaled;
    struct decimal best = { (uint64_t)(scaled + 0.5), exponent };
    for (uint64_t unit = 10;; unit *= 10) {
        uint64_t fewer = (whole + unit / 2) / unit;
        if (fabsl((long double)(fewer * unit) - scaled) > tolerance)
            return best;
        best = (struct decimal){ fewer, ++exponent };
    }
}

static char *write_zeros(char *text, int count)
{
    return (char *)memset(text, '0', count) + count;
}

/* With a point after the first `whole` digits, which may be none or more than there are. */
static char *write_digits(char *text, const char *digits, int count, int whole)
{
    if (whole <= 0)
        return mempcpy(write_zeros(stpcpy(text, "0."), -whole), digits, count);
    if (whole >= count)
        return write_zeros(mempcpy(text, digits, count), whole - count);
    return mempcpy(stpcpy(mempcpy(text, digits, whole), "."), digits + whole, count - whole);
}

char *real_text(char *text, double value, bool is_f32)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_powers_of_ten);

    struct decimal decimal = to_decimal(fabs(value), is_f32);
    char buffer[20], *digits = buffer + sizeof buffer;
    for (; decimal.digits; decimal.digits /= 10)
        *--digits = (char)('0' + decimal.digits % 10);
    int count = (int)(buffer + sizeof buffer - digits), whole = count + decimal.exponent;

    if (value < 0)
        *text++ = '-';
    /* Up to this length, what looks like an integer is the exact value. */
    if (whole < -3 || whole > (is_f32 ? FLT_DIG : DBL_DIG) + 1) {
        text = write_digits(text, digits, count, 1);
        return text + sprintf(text, "e%+03d", whole - 1);
    }
    text = write_digits(text, digits, count, whole);
    *text = '\0';
    return text;
}
