/* z ← z² + c in one number type. The includer defines REAL, its FMA, and TYPED(name). */

KERNEL_FN void TYPED(iterate)(REAL *x, REAL *y, REAL cx, REAL cy)
{
    REAL next_x = FMA(-*y, *y, FMA(*x, *x, cx));
    *y = FMA(*x + *x, *y, cy);
    *x = next_x;
}

/* dz ← 2·z·dz + dc, before z itself moves on. */
KERNEL_FN void TYPED(differentiate)(REAL *dx, REAL *dy, REAL x, REAL y, REAL dc)
{
    REAL next_dx = FMA(x + x, *dx, FMA(-(y + y), *dy, dc));
    *dy = FMA(x + x, *dy, (y + y) * *dx);
    *dx = next_dx;
}

/* An orbit that ran on past its escape may hold NaN, and is outside too. */
KERNEL_FN bool TYPED(is_outside)(REAL x, REAL y, REAL bailout_squared)
{
    return !(FMA(x, x, y * y) <= bailout_squared);
}

/* The main cardioid and the disc of period 2. */
KERNEL_FN bool TYPED(is_in_main_bulbs)(REAL cx, REAL cy)
{
    const REAL quarter = 0.25f;
    REAL from_cusp = cx - quarter, from_disc = cx + 1, y2 = cy * cy;
    REAL q = FMA(from_cusp, from_cusp, y2);
    return (q * (q + from_cusp) < quarter * y2) |
           (FMA(from_disc, from_disc, y2) < quarter * quarter);
}

#undef REAL
#undef FMA
#undef TYPED
