#include "view/decimal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

struct spelling {
    size_t length, digits;
    double exponent;
};

/* Finds the number at the start of the text, and mends the + that a URL turned into a space. */
static bool scan(char *text, struct spelling *spelling)
{
    char *at = text + (*text == '-' || *text == '+');
    size_t zeros = strspn(at, "0"), whole = strspn(at, DIGITS);
    at += whole;
    size_t fraction = *at == '.' ? strspn(++at, DIGITS) : 0;
    at += fraction;
    *spelling = (struct spelling){ .digits = whole - zeros + fraction };
    if (*at == 'e' || *at == 'E') {
        if (*++at == ' ')
            *at = '+';
        at += *at == '-' || *at == '+';
        if (!strspn(at, DIGITS))
            return false;
        for (; *at >= '0' && *at <= '9'; at++)
            spelling->exponent = spelling->exponent * 10 + (*at - '0');
    }
    spelling->length = at - text;
    return whole + fraction > 0;
}

static bool parse_list(mpfr_ptr *values, int count, char *at, uint64_t max_digits,
                       struct error *error)
{
    for (int i = 0; i < count; i++) {
        struct spelling spelling;
        char *number = at + strspn(at, " ");
        if (!scan(number, &spelling))
            return fail(error, STATUS_INVALID, "misspelt");
        at = number + spelling.length;
        at += strspn(at, " \r\n");
        if (*at++ != (i + 1 < count ? ',' : '\0'))
            return fail(error, STATUS_INVALID, "misspelt");
        if (spelling.digits > max_digits)
            return fail(error, STATUS_LIMIT, " has %zu digits; max-digits is %" PRIu64,
                        spelling.digits, max_digits);
        if (spelling.exponent > (double)max_digits)
            return fail(error, STATUS_LIMIT, " has an exponent beyond max-digits, %" PRIu64,
                        max_digits);
        mpfr_strtofr(values[i], number, NULL, 10, MPFR_RNDN);
    }
    return true;
}

bool decimals_parse(mpfr_ptr *values, int count, const char *text, const char *name,
                    const char *form, const struct limits *limits, struct error *error)
{
    char *copy = strdup(text);
    if (!copy)
        return fail_no_memory(error);
    bool parsed = parse_list(values, count, copy, limits->max_digits, error);
    free(copy);
    if (!parsed && error->status == STATUS_INVALID)
        error_set(error, STATUS_INVALID, " must be %s, not '%.64s'", form, text);
    if (!parsed)
        error_prefix(error, "%s", name);
    return parsed;
}

void decimal_round_span(mpfr_ptr span)
{
    char text[VIEW_SPAN_DIGITS + 32];
    mpfr_snprintf(text, sizeof text, "%.*Rg", VIEW_SPAN_DIGITS, span);
    mpfr_set_str(span, text, 10, MPFR_RNDN);
}

bool decimals_add(struct args *args, const char *name, const mpfr_srcptr *values, int count,
                  int digits, struct error *error)
{
    size_t size = (size_t)count * (digits + 32), length = 0;
    char *text = malloc(size);
    if (!text)
        return fail_no_memory(error);
    for (int i = 0; i < count; i++)
        length +=
            mpfr_snprintf(text + length, size - length, i ? ",%.*Rg" : "%.*Rg", digits, values[i]);
    bool added = args_add(args, name, text, error);
    free(text);
    return added;
}
