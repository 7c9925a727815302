/* Builds the tables of kernels/typed/orbit.hh.
 *
 * The anchor's orbit comes first. The orbits of `start` and of 0 follow where samples may need
 * them, since those are most formulas' critical points. A hybrid has one of 0 for each phase.
 * Any other critical point that matters to the view is one that these orbits pass closely, and
 * their closest point then stands in for it. */
#include <algorithm>
#include <deque>

#include "typed/host.h"
#include "typed/origin.hh"
#include "typed/series.hh"

namespace
{

using std::max;
using std::min;

/* A step contracts enough for a hub from 2^this down. Hubs are at least that far apart, too. */
constexpr int32_t HUB_EXPONENT = -3;

/* A point whose numbers are within 2^±this is plain. */
constexpr int32_t PLAIN_POINTS = 200;

/* An orbit goes on until it has ended by this many octaves, so that no sample near it outlasts it.
 */
constexpr int32_t CLEARLY = 1;

constexpr int32_t TRAP_BITS = 20;     /* that a skip leaves right */
constexpr int32_t TRAP_OFFSETS = -32; /* beside z: longer than any that skips */

struct exact_point {
    motion<precise> at;
    exact by_z, by_prev, shear; /* only for an orbit that has shears */
};

class builder
{
    const struct typed_place &place;
    struct task *task;
    struct error *error;
    const origin from;
    exact_formula formula;
    const bool has_prev, has_shears;

    struct typed_orbits made = { {}, 0, true };
    struct blob *counted = NULL;
    typed_draft draft = { { &formula.program } };
    uint32_t capacity = 0;
    std::deque<exact_point> exact_points;
    std::vector<uint32_t> hubs;

    struct blob **table(int which)
    {
        return &made.tables[which - TYPED_POINTS];
    }

    bool resize(size_t points)
    {
        typed_tables &tables = draft.tables;
        size_t entries = formula.program.start.length + points * formula.program.longest_step;
        size_t each = sizeof(exact_point) + (has_shears ? 10 : 4) * precise::flat_bytes(place.bits);
        capacity = (uint32_t)points;
        return typed_count_memory(&counted, points * each, error) &&
               (tables.points = draft.points = (typed_point *)typed_table_resize(
                    table(TYPED_POINTS), points * sizeof(typed_point), error)) &&
               (tables.maps = (matrix<wide> *)typed_table_resize(
                    table(TYPED_MAPS), 2 * points * tables.blocks() * sizeof(matrix<wide>),
                    error)) &&
               (tables.rows = (row_entry *)typed_table_resize(table(TYPED_ROWS),
                                                              entries * sizeof(row_entry), error));
    }

    /* ---- Points ---- */

    static circle_test test_of(const exact &value, const precise &radius_squared)
    {
        return { converted<wide>(value), converted<wide>(norm(value) - radius_squared) };
    }

    bool add_point(const motion<precise> &at, uint32_t phase)
    {
        if (!typed_take_turn(task, error) ||
            (draft.length == capacity && !resize(capacity + capacity / 2 + 256)))
            return false;
        typed_point &point =
            draft.points[draft.length++] = { test_of(at.z, formula.bailout_squared),
                                             test_of(at.z - at.prev, formula.converge_squared) };
        point.prev = converted<wide>(at.prev);
        point.hub = NO_POINT;
        point.phase = (uint8_t)phase;
        point.skip.trap = closer_trap(formula.program, INFINITY, converted<double>(from.c),
                                      converted<double>(at.z));
        point.is_last = true;
        exact_points.emplace_back().at = at;
        return true;
    }

    /* The block of the derivative by one variable. Its first column is left in `exactly`. */
    matrix<wide> block_of(const exact_expression &expression, int variable, exact *exactly) const
    {
        auto column = [&](const exact &unit) {
            auto part = [&](int which) { return which == variable ? unit : formula.zero; };
            return expression.derivative(part(VARIABLE_C),
                                         { part(VARIABLE_Z), part(VARIABLE_PREV) });
        };
        exact by_x = column(formula.one);
        if (exactly)
            *exactly = by_x;
        return formula.program.is_conformal
                   ? conformal(by_x)
                   : matrix<wide>{ converted<wide>(by_x),
                                   converted<wide>(column(formula.imaginary_one)) };
    }

    static matrix<wide> conformal(const exact &factor)
    {
        complex<wide> a = converted<wide>(factor);
        return { a, { -a.y, a.x } };
    }

    /* Gives the last point its row and its map, and returns where the step leads. */
    motion<precise> take_step(exact_expression &expression)
    {
        const uint32_t index = draft.length - 1;
        typed_point &point = draft.points[index];
        exact_point &its = exact_points.back();
        motion<precise> next = { expression.evaluate(from.c, its.at), its.at.z };

        row_entry *row = const_cast<row_entry *>(draft.tables.row(index));
        expression.copy_row(row);
        auto is_plain = [](const complex<wide> &a) {
            return (is_zero(a) || abs(exponent_of(a)) < PLAIN_POINTS) && !a.x.exponent &&
                   !a.y.exponent;
        };
        point.is_plain =
            std::all_of(row, row + draft.tables.expression(index).length,
                        [&](auto &e) { return is_plain(e.value) && is_plain(e.slope); });
        point.noise = times(exponent_of(next.z), -(int32_t)place.bits);
        point.is_last = false;

        matrix<wide> *map = draft.map(index, false);
        std::fill_n(map, 2 * draft.tables.blocks(), matrix<wide>{});
        map[Z_BY_Z] = block_of(expression, VARIABLE_Z, has_shears ? &its.by_z : NULL);
        if (!place.julia_re)
            map[Z_BY_C] = block_of(expression, VARIABLE_C, NULL);
        if (has_prev) {
            map[Z_BY_PREV] = block_of(expression, VARIABLE_PREV, has_shears ? &its.by_prev : NULL);
            map[PREV_BY_Z] = conformal(formula.one);
        }
        return next;
    }

    bool has_clearly_ended(const motion<precise> &at) const
    {
        return exponent_of(at.z) >= DBL_MAX_EXP + CLEARLY ||
               is_negative(scaled(formula.bailout_squared, 2 * CLEARLY) - norm(at.z)) ||
               is_negative(scaled(norm(at.z - at.prev), 2 * CLEARLY) - formula.converge_squared);
    }

    /* It ends early once its own rounding errors have grown as large as z. Every sample has left it
     * long before. */
    bool add_orbit(const motion<precise> &start, uint32_t first_phase = 0)
    {
        const uint32_t first = draft.length;
        motion<precise> at = start;
        motion<wide> rounding = {};
        cycle_watch watch;
        for (uint64_t count = 0;; count++) {
            const uint32_t phase = formula_phase_at(&formula.program.hybrid, first_phase + count);
            if (!add_point(at, phase))
                return false;
            made.longest = max(made.longest, count);
            const uint32_t index = draft.length - 1;
            if (count && (has_clearly_ended(at) ||
                          exponent_of(rounding) > max(exponent_of(at.z), 0) + place.bits))
                break;
            if (uint64_t period =
                    watch.period_at(at, count, formula_phases(&formula.program.hybrid))) {
                draft.points[index].hub = index - (uint32_t)period;
                break;
            }
            if (count == place.limit) {
                made.is_whole = false;
                break;
            }
            at = take_step(formula.steps[phase]);
            rounding = draft.tables.mapped(draft.map(index, false), rounding, {});
            rounding.z.x = rounding.z.x + wide(1.0);
        }
        if (has_shears)
            add_shears(first == 1 && !place.julia_re ? 0 : first);
        return true;
    }

    /* With w = δz + s·δprev, the step δz′ = A·δz + B·δprev is w′ = (A + s′)·w if s = B / (A + s′).
     * That continued fraction runs backwards, and needs full precision where offsets lie along the
     * direction that it finds. */
    void add_shears(uint32_t first)
    {
        exact_points.back().shear = formula.zero;
        for (uint32_t index = draft.length - 1; index-- > first;) {
            exact_point &its = exact_points[index];
            exact gain = its.by_z + exact_points[index + 1].shear;
            its.shear = its.by_prev * reciprocal(gain);
            bool has_shear = abs(exponent_of(its.shear)) < PLAIN_POINTS;
            its.shear = has_shear ? its.shear : formula.zero;
            draft.points[index].shear = converted<wide>(its.shear);
            matrix<wide> *map = draft.map(index, false);
            map[Z_BY_Z] = conformal(gain);
            map[Z_BY_PREV] = has_shear ? matrix<wide>{} : map[Z_BY_PREV];
            map[PREV_BY_PREV] = conformal(-its.shear);
        }
    }

    bool comes_near_zero() const
    {
        return std::any_of(draft.points + 1, draft.points + draft.length,
                           [](auto &point) { return exponent_of(point.z.value) < HUB_EXPONENT; });
    }

    bool add_orbits()
    {
        const motion<precise> zero = { formula.zero, formula.zero };
        if (!add_point(zero, 0))
            return false;
        const motion<precise> start = take_step(formula.start);
        if (!add_orbit(place.julia_re ? motion<precise>{ from.anchor, formula.zero } : start))
            return false;
        if (has_prev)
            return true;
        const uint32_t of_start = place.julia_re ? draft.length : 1;
        if (place.julia_re && !add_orbit(start))
            return false;
        const bool needs_zero = comes_near_zero();
        for (uint32_t phase = 0; phase < formula_phases(&formula.program.hybrid); phase++) {
            const bool is_start = phase == 0 && is_zero(start.z);
            const uint32_t of_zero = is_start ? of_start : draft.length;
            if (!is_start && needs_zero && !add_orbit(zero, phase))
                return false;

            /* It need not contract: a sample comes to it through a step that does, as in exp. */
            if (of_zero < draft.length && can_be_hub(of_zero))
                hubs.push_back(of_zero);
        }
        return true;
    }

    /* ---- Hubs ---- */

    bool can_be_hub(uint32_t index) const
    {
        return !draft.points[index].is_last && is_finite(draft.points[index + 1].z.value);
    }

    motion<wide> place_of(uint32_t index) const
    {
        return converted<wide>(exact_points[index].at);
    }

    int32_t size_of(const motion<wide> &a) const
    {
        return has_prev ? exponent_of(a) : exponent_of(a.z);
    }

    motion<precise> gap_between(uint32_t index, uint32_t hub) const
    {
        const motion<precise> &a = exact_points[index].at, &b = exact_points[hub].at;
        return { a.z - b.z, a.prev - b.prev };
    }

    /* Its exponent. A point is never near one of another phase. */
    int32_t distance_between(uint32_t index, uint32_t hub) const
    {
        return draft.points[index].phase == draft.points[hub].phase
                   ? size_of(converted<wide>(gap_between(index, hub)))
                   : INFINITE_EXPONENT;
    }

    /* For each point, the exponent of the factor by which offsets contract from there. With `prev`
     * that takes many steps, so it is the most that one falls after a peak. */
    std::vector<int32_t> contractions() const
    {
        std::vector<int32_t> exponents(draft.length, 0), sizes(draft.length, 0);
        motion<wide> tangent = { on_real_axis(wide(!!place.julia_re)) };
        for (uint32_t index = !!place.julia_re; index < draft.length; index++) {
            sizes[index] = exponent_of(tangent.z);
            if (draft.points[index].is_last)
                continue;
            const matrix<wide> *map = draft.map(index, false);
            exponents[index] = exponent_of(map[Z_BY_Z]);
            tangent = draft.tables.mapped(map, tangent, on_real_axis(wide(1.0)));
        }
        for (int32_t index = (int32_t)draft.length - 1, least = INFINITE_EXPONENT;
             has_prev && index > 0; index--) {
            least = min(least, sizes[index]);
            exponents[index] = least - sizes[index];
        }
        return exponents;
    }

    void choose_hubs()
    {
        const std::vector<int32_t> exponents = contractions();
        std::vector<uint32_t> candidates;
        for (uint32_t index = 1; index < draft.length; index++)
            if (exponents[index] < HUB_EXPONENT && can_be_hub(index))
                candidates.push_back(index);
        std::stable_sort(candidates.begin(), candidates.end(),
                         [&](uint32_t a, uint32_t b) { return exponents[a] < exponents[b]; });
        for (uint32_t index : candidates) {
            auto stands_in = [&](uint32_t hub) {
                return exponents[hub] <= exponents[index] &&
                       distance_between(index, hub) < HUB_EXPONENT;
            };
            if (hubs.size() < formula_phases(&formula.program.hybrid) + SPARE_HUBS &&
                std::none_of(hubs.begin(), hubs.end(), stands_in))
                hubs.push_back(index);
        }
    }

    /* Gives the point its nearest hub, unless it closes a cycle. */
    void link_to_hub(uint32_t index)
    {
        typed_point &point = draft.points[index];
        int32_t nearest = point.hub == NO_POINT && !point.is_last ? 0 : NO_EXPONENT;
        for (uint32_t hub : hubs) {
            int32_t distance = distance_between(index, hub);
            if (hub != index && distance < nearest)
                nearest = distance, point.hub = hub;
        }
        if (point.hub == NO_POINT)
            return;
        motion<precise> gap = gap_between(index, point.hub);
        if (has_shears) {
            const exact &shear = exact_points[point.hub].shear;
            gap.z = multiply_add(shear, gap.prev, gap.z);
            point.turn = converted<wide>(shear - exact_points[index].shear);
        }
        point.gap = converted<wide>(gap);
    }

    bool write_hubs()
    {
        void *bytes = typed_table_resize(table(TYPED_HUBS), from.table_bytes(), error);
        if (!bytes)
            return false;
        typed_hubs &list = *(typed_hubs *)bytes = { 0, {}, {}, converted<double>(from.c) };
        for (uint32_t hub : hubs) {
            list.points[list.count] = hub;
            list.places[list.count++] = converted<double>(place_of(hub));
        }
        from.store(bytes);
        return true;
    }

    /* ---- Skips ---- */

    /* The exponent of the offsets that cannot take it across its circle. */
    static int32_t clearance_of(const circle_test &test, double radius)
    {
        return exponent_of(test.excess) - max(exponent_of(test.value), exponent_of(radius)) - 5;
    }

    /* The exponent of the offsets that leave the trap's first bits alone, so that a skip may take
     * the reference's for the sample's. Where that is 0, only offsets that f64 loses do. */
    int32_t trap_clearance(const typed_point &point) const
    {
        const complex<double> c = converted<double>(from.c), z = converted<double>(point.z.value);
        const double trap = point.skip.trap;
        for (int32_t shrink = 0;; shrink += 4 + shrink / 8) {
            int32_t radius = max(exponent_of(z), 0) + TRAP_OFFSETS - shrink;
            complex<double> offset = scaled(complex<double>{ 1.9, 1.7 }, radius);
            bool stays = true;
            for (int turn = 0; turn < 4; turn++, offset = { -offset.y, offset.x }) {
                double moved =
                    closer_trap(formula.program, INFINITY, c + scaled(offset, -1), z + offset);
                stays &= moved == trap || fabs(moved - trap) < scaled(trap, -TRAP_BITS);
            }
            if (stays || radius < 2 * DBL_MIN_EXP)
                return radius + 1;
        }
    }

    int32_t calm_of(uint32_t index, bool keeps_trap) const
    {
        const typed_point &point = draft.points[index];
        const double converge = formula.program.converge;
        int32_t calm = DBL_MAX_EXP - CLEARLY - 2;
        if (exponent_of(point.z.value) >= calm || !is_negative(point.z.excess))
            return NO_EXPONENT;
        if (place.bailout_squared < INFINITY)
            calm = clearance_of(point.z, sqrt(place.bailout_squared));
        for (uint32_t at = index; converge && at <= index + !point.is_last; at++) {
            const circle_test &change = draft.points[at].change;
            if (at == index && is_negative(change.excess))
                return NO_EXPONENT;
            calm = min(calm, clearance_of(change, converge));
        }
        if (keeps_trap)
            calm = min(calm, trap_clearance(point));
        return max(calm - max(exponent_of(point.shear) + 2, 0), NO_EXPONENT);
    }

  public:
    builder(const struct typed_place &its_place, struct task *its_task, struct error *its_error)
        : place(its_place), task(its_task), error(its_error), from(place),
          formula(*place.formula, place.bailout_squared, place.bits),
          has_prev(typed_has_prev(&formula.program)),
          has_shears(has_prev && formula.program.is_conformal)
    {
    }

    ~builder()
    {
        typed_release(counted);
        for (struct blob *blob : made.tables)
            typed_release(blob);
    }

    bool build(struct typed_orbits *orbits)
    {
        if (!add_orbits() || !resize(draft.length))
            return false;
        choose_hubs();
        for (uint32_t index = 1; index < draft.length; index++) {
            if (!typed_take_turn(task, error))
                return false;
            link_to_hub(index);
            draft.points[index].calm = calm_of(index, formula.program.trap.length);
            skip_one_step(draft, index);
            if (formula.program.is_conformal && !has_prev && !draft.points[index].is_last)
                fit_series(draft, index, calm_of(index, false), calm_of(index + 1, false));
        }
        for (uint32_t index = draft.length - 1; index > 0; index--)
            skip_further(draft, index);
        if (!write_hubs())
            return false;
        *orbits = made;
        made = {};
        return true;
    }
};

} // namespace

bool typed_orbits_build(struct typed_orbits *orbits, const struct typed_place *place,
                        struct task *task, struct error *error)
{
    return builder(*place, task, error).build(orbits);
}
