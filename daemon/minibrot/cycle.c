/* Points are compared with a mark that is renewed at each power of two (Brent, 1980). The mark is
 * the point nearest to 0, since only there do 53 bits resolve a deep minibrot. */
#include "minibrot/cycle.h"

#include <float.h>

/* log₂ of a distance from the mark, as a share of the mark's modulus. */
#define NEAR_LOG2 (-20)
#define SETTLED_LOG2 (-24)

/* An orbit that crawls through a parabolic gate also seems to return, by a gap of about (1 − λ)²
 * for a multiplier λ. So the gap must be far smaller than that. */
static bool is_attracted(double gap_log2, double multiplier_log2)
{
    return multiplier_log2 < 0 &&
           fmax(gap_log2, -DBL_MANT_DIG) < SETTLED_LOG2 + 2 * log2(1 - exp2(multiplier_log2));
}

static double gap_log2_of(struct floatexp z, struct floatexp mark)
{
    struct floatexp gap = floatexp_add(z, floatexp_of(-mark.x, -mark.y, mark.exponent));
    return floatexp_norm(gap) == 0 ? -INFINITY : floatexp_log2_abs(gap) - floatexp_log2_abs(mark);
}

uint64_t cycle_find(struct cycle_finder *finder, uint64_t count, struct floatexp z,
                    double gain_log2, uint32_t phases)
{
    uint64_t steps = count - finder->marked_at;
    finder->multiplier_log2 += gain_log2;
    if (finder->marked_at && steps % phases == 0) {
        /* An orbit that circles in comes nearer after some periods than after one. */
        double gap_log2 = gap_log2_of(z, finder->mark);
        if (gap_log2 < NEAR_LOG2 && !finder->first_return)
            finder->first_return = steps;
        if (is_attracted(gap_log2, finder->multiplier_log2))
            return finder->first_return;
    }
    if (!(count & (count - 1)) || floatexp_log2_abs(z) < floatexp_log2_abs(finder->mark))
        *finder = (struct cycle_finder){ z, count };
    return 0;
}
