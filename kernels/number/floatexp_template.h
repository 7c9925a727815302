/* Floatexp arithmetic for one type of mantissa. It is a template by inclusion so that the host's C
 * can use it too. The includer defines the macros that the last lines remove. */

KERNEL_FN FLOATEXP floatexp_scaled(FLOATEXP a, REAL scale, int32_t exponent)
{
    FLOATEXP scaled = { a.x * scale, a.y * scale, exponent };
    return scaled;
}

KERNEL_FN FLOATEXP floatexp_normal(FLOATEXP a)
{
    int32_t shift = (magnitude_key(a.x, a.y) >> KEY_FRACTION_BITS) - EXPONENT_BIAS;
    int32_t exponent = a.exponent + shift;
    bool vanishes = shift == -EXPONENT_BIAS || exponent <= -FLOATEXP_RANGE;
    return floatexp_scaled(a, vanishes ? 0 : POWER_OF_TWO(-shift),
                           vanishes                    ? -FLOATEXP_RANGE
                           : exponent > FLOATEXP_RANGE ? FLOATEXP_RANGE
                                                       : exponent);
}

/* The same number, written with another exponent. */
KERNEL_FN FLOATEXP floatexp_at(FLOATEXP a, int32_t exponent)
{
    return floatexp_scaled(a, POWER_OF_TWO(a.exponent - exponent), exponent);
}

KERNEL_FN FLOATEXP floatexp_twice(FLOATEXP a)
{
    a.exponent++;
    return a;
}

KERNEL_FN FLOATEXP floatexp_add(FLOATEXP a, FLOATEXP b)
{
    int32_t exponent = a.exponent > b.exponent ? a.exponent : b.exponent;
    REAL scale = POWER_OF_TWO(a.exponent - exponent);
    b = floatexp_at(b, exponent);
    FLOATEXP sum = { fma(a.x, scale, b.x), fma(a.y, scale, b.y), exponent };
    return sum;
}

KERNEL_FN FLOATEXP floatexp_multiply(FLOATEXP a, FLOATEXP b)
{
    FLOATEXP product = { fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x),
                         a.exponent + b.exponent };
    return product;
}

/* a·b + c, normal. */
KERNEL_FN FLOATEXP floatexp_multiply_add(FLOATEXP a, FLOATEXP b, FLOATEXP c)
{
    return floatexp_normal(floatexp_add(floatexp_multiply(a, b), c));
}

/* |a|², but for its exponent. */
KERNEL_FN REAL floatexp_norm(FLOATEXP a)
{
    return fma(a.x, a.x, a.y * a.y);
}

/* log₂ |a| of a normal number, to the nearest whole. */
KERNEL_FN int32_t floatexp_log2(FLOATEXP a)
{
    return a.exponent + (floatexp_norm(a) >= 2);
}

#undef REAL
#undef FLOATEXP
#undef POWER_OF_TWO
#undef EXPONENT_BIAS
#undef KEY_FRACTION_BITS
