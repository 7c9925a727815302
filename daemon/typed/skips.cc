/* Sizes here are exponents, rounded up. A skip's error is bounded where it ends, and a sample
 * compares that with its offset there. So a run in which the linear part cancels needs no rule of
 * its own. */
#include "typed/skips.hh"

#include <algorithm>

/* Beside z. A longer offset could hardly skip, since its square would be too large a share of it.
 */
constexpr int32_t LONGEST_OFFSET = -34;

/* A step that is not smooth within so many octaves below that has no skip. */
constexpr int32_t MOST_SHRINKING = 4096;

using std::max;
using std::min;

/* The exponent of the step's rest at offsets of this exponent, or INFINITE_EXPONENT if one of them
 * crosses a fold or a cut. One of the four diagonals crosses any line that is near enough. */
template <typename real>
static int32_t rest_within(const typed_draft &draft, uint32_t index, int32_t radius)
{
    const struct expression &step = draft.tables.expression(index);
    const row_entry *row = draft.tables.row(index);
    complex<real> offset = scaled(complex<real>{ real(1.9), real(1.7) }, radius);
    int32_t rest = NO_EXPONENT;
    for (int turn = 0; turn < 4; turn++, offset = { -offset.y, offset.x }) {
        const complex<real> offsets[] = { scaled(offset, -8), offset, offset };
        offset_result<real> result = expression_offset(step, row, offsets);
        if (!result.is_smooth || !is_finite(result.offset.number))
            return INFINITE_EXPONENT;
        rest = max(rest, result.rest.noise);
    }
    return rest;
}

void skip_one_step(const typed_draft &draft, uint32_t index)
{
    const typed_tables &tables = draft.tables;
    typed_point &point = draft.points[index];
    if (index == 0 || point.is_last || point.calm == NO_EXPONENT)
        return;
    const int32_t longest = max(exponent_of(point.z.value), 0) + LONGEST_OFFSET;
    for (int32_t shrink = 0; shrink <= MOST_SHRINKING; shrink += 8 + shrink / 2) {
        int32_t radius = longest - shrink;
        int32_t rest = point.is_plain && radius > -200 ? rest_within<double>(draft, index, radius)
                                                       : rest_within<wide>(draft, index, radius);
        if (rest == INFINITE_EXPONENT)
            continue;
        /* The shear can make δz that much longer than the offset's parts. */
        int32_t sheared = tables.has_prev() ? max(exponent_of(point.shear) + 2, 1) : 0;
        int32_t bend = times(rest, 2 - 2 * radius);
        const typed_point &next = draft.points[index + 1];
        point.skip = { 1,
                       min(radius - sheared, point.calm),
                       radius - 8,
                       times(bend, 2 * sheared),
                       times(bend, 16),
                       next.skip.trap };
        return (void)std::copy_n(tables.map(index, false), tables.blocks(), draft.map(index, true));
    }
}

/* `first`, and then `second`. */
static void compose(const typed_tables &tables, matrix<wide> *first, const matrix<wide> *second)
{
    const complex<wide> none = {};
    const int columns[][2] = { { Z_BY_Z, PREV_BY_Z },
                               { Z_BY_C, PREV_BY_C },
                               { Z_BY_PREV, PREV_BY_PREV } };
    for (int column = 0; column < (tables.has_prev() ? 3 : 2); column++) {
        matrix<wide> &z = first[columns[column][0]], unused = {};
        matrix<wide> &prev = tables.has_prev() ? first[columns[column][1]] : unused;
        const complex<wide> unit = on_real_axis(wide(columns[column][0] == Z_BY_C));
        motion<wide> by_x = tables.mapped(second, motion<wide>{ z.by_x, prev.by_x }, unit);
        motion<wide> by_y =
            tables.mapped(second, motion<wide>{ z.by_y, prev.by_y }, { none.x, unit.x });
        z = { by_x.z, by_y.z };
        prev = { by_x.prev, by_y.prev };
    }
}

/* The most that these blocks can lengthen a vector. The last three are for `prev`. */
static int32_t gain_of(const typed_tables &tables, const matrix<wide> *map,
                       std::initializer_list<int> blocks)
{
    int32_t gain = NO_EXPONENT;
    for (int block : blocks)
        if ((size_t)block < tables.blocks())
            gain = max(gain, exponent_of(map[block]));
    return times(gain, 2);
}

void skip_further(const typed_draft &draft, uint32_t index)
{
    const typed_tables &tables = draft.tables;
    struct skip &x = draft.points[index].skip;
    const uint32_t wanted = index & -index;
    while (x.length && x.length < wanted) {
        const struct skip &y = draft.points[index + x.length].skip;
        if (!y.length)
            return;
        matrix<wide> *first = draft.map(index, true);
        const matrix<wide> *second = tables.map(index + x.length, true);
        int32_t by_z = gain_of(tables, first, { Z_BY_Z, Z_BY_PREV, PREV_BY_Z, PREV_BY_PREV });
        int32_t by_c = gain_of(tables, first, { Z_BY_C, PREV_BY_C });
        int32_t onwards = gain_of(tables, second, { Z_BY_Z, Z_BY_PREV }) - 1;
        x = { x.length + y.length,
              min(x.z_radius, times(y.z_radius, -by_z)),
              min({ x.c_radius, y.c_radius, times(y.z_radius, -by_c) }),
              max(times(x.z_bend, onwards), times(y.z_bend, 2 * by_z)),
              max({ times(x.c_bend, onwards), y.c_bend, times(y.z_bend, 2 * by_c) }),
              min(x.trap, y.trap) };
        compose(tables, first, second);
    }
}
