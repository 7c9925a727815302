#include "formula/critical.h"

#include <complex.h>

#define SENSITIVITY_STEPS 16384 /* a longer gate is beyond f64 in any case */
#define COUNT_STEPS (1 << 20)

/* Of dz/dz₁. One that has fallen so low is on its way to a cycle, and no gate is that narrow. Once
 * it is so high, later steps add nothing. */
#define SLOPE_ATTRACTED 1e-12
#define SLOPE_SCATTERED 1e12
#define SLOPE_RECOVERED (1.0 / 16)

static double complex constant_of(const struct view *view)
{
    return mpfr_get_d(view->julia.re, MPFR_RNDN) + I * mpfr_get_d(view->julia.im, MPFR_RNDN);
}

static double norm_of(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* An error in a step is like one in z₁ that is smaller by the slope so far. It matters only if the
 * orbit later leaves the narrows, as no orbit does that is drawn into a cycle. */
double critical_sensitivity(const struct view *view, uint64_t iterations)
{
    double complex c = constant_of(view), z = c;
    double slope = 1, sum = 0, sensitivity = 1;
    for (uint64_t step = 0; step / 2 < iterations; step++) {
        if (step == SENSITIVITY_STEPS)
            return sum;
        sum += 1 / slope;
        slope *= 2 * sqrt(norm_of(z));
        z = z * z + c;
        if (slope >= SLOPE_RECOVERED)
            sensitivity = sum;
        if (!(slope > SLOPE_ATTRACTED && slope < SLOPE_SCATTERED))
            break;
    }
    return sensitivity;
}

uint64_t critical_count(const struct view *view)
{
    double complex c = constant_of(view), z = c;
    for (uint64_t count = 1; count <= COUNT_STEPS; count++, z = z * z + c)
        if (norm_of(z) > 4)
            return count;
    return 0;
}
