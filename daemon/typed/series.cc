/* A step's rest r(δ), which is its offset less the linear part, is analytic wherever every
 * operation's bend is smooth. So r(δ)/δ² is interpolated at n points ρωʲ of a circle, with ωⁿ = 1:
 *
 *   aₖ₊₂ = (1/n) Σⱼ r(ρωʲ) / (ρωʲ)ᵏ⁺²
 *
 * That is Cauchy's formula by the trapezoidal rule (Lyness and Moler, 1967), and needs nothing of
 * an operation but its bend. The error is analytic too, so it is largest on the circle, and is
 * measured there between the nodes. */
#include "typed/series.hh"

#include <algorithm>

using std::max;
using std::min;
using C = complex<double>;

constexpr int NODES = SERIES_TERMS - 1;

/* The exponents of the circles that are tried, beside z. A step that needs a smaller one is so near
 * to a pole or a cut that few offsets could use it. */
constexpr int32_t WIDEST_CIRCLE = -4, NARROWEST_CIRCLE = -30;

/* A cut that passes no node misses the polygon of nodes, and so this share of the circle, with room
 * for the move of δc. */
constexpr double TRUSTED_SHARE = 0.75;

namespace
{

struct fitting {
    const struct expression &step;
    const row_entry *row;
    bool is_smooth = true;
    int32_t noise = NO_EXPONENT;

    C rest_at(C offset, C dc = {})
    {
        const C offsets[] = { dc, offset, {} };
        offset_result<double> result = expression_offset(step, row, offsets);
        is_smooth &= result.is_smooth && is_finite(result.rest.number);
        noise = max(noise, result.rest.noise);
        return result.rest.number;
    }
};

} // namespace

static C on_circle(double radius, double turns)
{
    return complex_exp(C{ 0, 2 * M_PI * turns }) * radius;
}

/* Sets the terms after the first, and their error. False if the circle is too wide for them. */
static bool interpolate(fitting with, double radius, step_series &series)
{
    std::fill_n(series.terms + 1, NODES, C{});
    for (int j = 0; j < NODES && with.is_smooth; j++) {
        const C node = on_circle(radius, (double)j / NODES), inverse = reciprocal(node);
        C share = with.rest_at(node) * inverse * (1.0 / NODES);
        for (int k = 1; k < SERIES_TERMS; k++)
            series.terms[k] = series.terms[k] + (share = share * inverse);
    }
    double error = power_of_two(with.noise - DBL_MANT_DIG);
    for (double turns : { 0.5 / NODES, M_SQRT1_2 }) { /* the second is no node of any symmetry */
        if (!with.is_smooth)
            return false;
        const C offset = on_circle(radius, turns);
        C sum = {};
        for (int k = SERIES_TERMS - 1; k > 0; k--)
            sum = multiply_add(sum, offset, series.terms[k]);
        error = max(error, modulus(sum * offset * offset - with.rest_at(offset)));
    }
    series.error = 4 * error / (radius * radius);
    return with.is_smooth &&
           series.error <= power_of_two(-SKIP_BITS) *
                               (modulus(series.terms[0]) / radius + modulus(series.terms[1]));
}

/* The series leaves out the terms in δ·δc and δc². This is the exponent of δc below which they are
 * under 2^−SKIP_BITS of those in δ and δc. Their share is measured at a larger δc, and grows with
 * it. */
static int32_t c_radius_of(const fitting &clean, double radius, const step_series &series)
{
    const C offset = on_circle(radius / 2, 0.1), rest = fitting(clean).rest_at(offset);
    const int32_t first = min(exponent_of(radius), 0) - 8; /* negative, so that it falls */
    for (int32_t size = first; size > -PLAIN_OFFSETS / 2; size += size / 2) {
        fitting with = clean;
        C dc = { power_of_two(size), power_of_two(size) }, alone = {};
        for (int turn = 0; turn < 4; turn++) /* one of the four diagonals crosses any near cut */
            alone = with.rest_at({}, dc = { -dc.y, dc.x });
        const C mixed = with.rest_at(offset, dc) - rest - alone;
        if (!with.is_smooth)
            continue;
        auto headroom = [](C left_out, C kept) {
            return is_zero(left_out) ? 0 : exponent_of(kept) - exponent_of(left_out) - SKIP_BITS;
        };
        int32_t octaves = min(
            { -4, headroom(mixed, series.terms[0] * offset), headroom(alone, series.by_c * dc) });
        return max(size + octaves, NO_EXPONENT + 1);
    }
    return NO_EXPONENT + 1; /* which still admits the δc of a Julia set, 0 */
}

/* The most that the terms add up to. */
static double reach_of(const step_series &series, double radius)
{
    double sum = 0;
    for (int k = SERIES_TERMS - 1; k >= 0; k--)
        sum = (sum + modulus(series.terms[k])) * radius;
    return sum;
}

void fit_series(const typed_draft &draft, uint32_t index, int32_t calm, int32_t next_calm)
{
    typed_point &point = draft.points[index];
    if (!point.is_plain || min(calm, next_calm) < NARROWEST_CIRCLE)
        return;
    const fitting clean = { draft.tables.expression(index), draft.tables.row(index) };
    const matrix<wide> *map = draft.map(index, false);
    step_series series = { { converted<double>(map[Z_BY_Z].by_x) },
                           converted<double>(map[Z_BY_C].by_x) };

    const int32_t size = max(exponent_of(point.z.value), 0);
    double circle = scaled(0.999, size + WIDEST_CIRCLE); /* the longest of its exponent */
    while (!interpolate(clean, circle, series))
        if (exponent_of(circle /= 2) < size + NARROWEST_CIRCLE)
            return;

    double radius = min(TRUSTED_SHARE * circle, power_of_two(calm));
    if (point.hub != NO_POINT) /* it must stay nearer to this point than to that */
        radius = min(radius, modulus(converted<double>(point.gap.z)) / 2);
    while (reach_of(series, radius) > 0.9 * power_of_two(next_calm))
        radius *= M_SQRT1_2;
    series.radius_squared = radius * radius;
    series.noise = power_of_two(point.noise);
    series.c_radius = c_radius_of(clean, circle, series);
    series.c_limit = min(series.c_radius, next_calm - exponent_of(series.by_c) - 7);
    point.series = series;
}
