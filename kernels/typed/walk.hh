/* A deep sample's way along its orbit, in f64 or in wide numbers.
 *
 * It starts as an offset from the reference, skips while that is tiny, and follows series while it
 * is short. It moves to a hub when it is nearer to one, and goes on by itself once the offset is
 * large. All the while it carries its rounding errors forward as a tangent. If they come to matter
 * before a move by a small share of a sample would, it is lost. That watch ends when its neighbours
 * are as far away as they are in a shallow view, and lone.hh takes it from there. */
#pragma once

#include "kernels/typed/dual.hh"
#include "kernels/typed/ending.hh"

/* Of an offset beside z, from which f64 resolves samples. */
constexpr int32_t LEAVING_EXPONENT = -6;

/* Steps by series stop at each multiple of the first, where a long skip may begin; or of the second
 * if the offset is too long for any. */
constexpr uint32_t SERIES_RUN = 16, LONG_SERIES_RUN = 64;

/* An offset so many times deeper than the view is far below the reference's own errors. It counts
 * as 0, so that one which shrinks for ever comes to repeat. */
constexpr int32_t VANISHING_DEPTHS = 16;

/* An error matters from 2^−this of z up, and is excused below 2^−that of the way to the next
 * sample. A stable pixel keeps its count for a hundredth of that way. */
constexpr int32_t SOUND_BITS = 12, EXCUSED_BITS = 9;

#ifdef __CUDA_ARCH__
#define NOT_UNROLLED _Pragma("unroll 1")
#else
#define NOT_UNROLLED VECTORISED
#endif

/* The derivatives by the sample's x and y, times 2^camera.exponent, and the rounding error. */
enum { BY_X, BY_Y, BY_ROUNDING, TANGENTS };

struct walk_place {
    uint32_t index, checkpoint_index;
    bool has_started;
};

template <typename real> struct walk_state : walk_place {
    motion<real> at; /* an offset from the point `index`; or with NO_POINT, its own numbers */
    motion<real> tangents[TANGENTS];
    motion<real> checkpoint;
    iterate<real> earlier; /* the z before prev, for an orbit that converges */
};

/* x and y are from camera_locate. Where z₀ is known already, it begins at that point, the second.
 */
KERNEL_FN walk_state<wide> walk_start(const struct scene &scene, double x, double y)
{
    walk_state<wide> state = {};
    state.index = scene.iteration.is_julia || !typed_program_of(scene).start.variables;
    state.checkpoint.z.x = wide(NAN);
    if (scene.iteration.is_julia) {
        wide unit = wide_of(1, scene.camera.exponent);
        state.at.z = complex<wide>{ wide(x), wide(y) } * unit;
        state.tangents[BY_X].z.x = state.tangents[BY_Y].z.y = unit;
    }
    return state;
}

KERNEL_FN typed_tables typed_tables_of(const struct scene &scene)
{
    const void *const *tables = scene.reference.tables;
    return { &typed_program_of(scene), (const typed_point *)tables[TYPED_POINTS],
             (const typed_hubs *)tables[TYPED_HUBS], (const matrix<wide> *)tables[TYPED_MAPS],
             (const row_entry *)tables[TYPED_ROWS] };
}

template <typename real> struct typed_walk : walk_state<real>, typed_progress {
    using C = complex<real>;
    using walk_state<real>::index;
    using walk_state<real>::checkpoint_index;
    using walk_state<real>::has_started;
    using walk_state<real>::at;
    using walk_state<real>::tangents;
    using walk_state<real>::checkpoint;
    using walk_state<real>::earlier;
    static constexpr bool IS_PLAIN = sizeof(real) == sizeof(double);

    const struct scene &scene;
    typed_tables tables;
    C c, dc; /* dc is the offset from the anchor's */
    real unit;

    /* x and y are from camera_locate. */
    KERNEL_METHOD typed_walk(const struct scene &its_scene, const walk_state<wide> &state,
                             const typed_progress &progress, double x, double y)
        : typed_progress(progress), scene(its_scene), tables(typed_tables_of(scene))
    {
        copy_state<real>(*this, state);
        const struct iteration &iteration = scene.iteration;
        unit = converted<real>(wide_of(!iteration.is_julia, scene.camera.exponent));
        dc = C{ real(x), real(y) } * unit;
        c = iteration.is_julia ? C{ real(iteration.julia_x), real(iteration.julia_y) }
                               : converted<real>(tables.hubs->c) + dc;
    }

    template <typename to, typename from>
    KERNEL_METHOD void copy_state(walk_state<to> &copy, const walk_state<from> &state) const
    {
        static_cast<walk_place &>(copy) = state;
        copy.at = converted<to>(state.at);
        copy.checkpoint = converted<to>(state.checkpoint);
        copy.earlier = converted<to>(state.earlier);
        for (int k = 0; k < TANGENTS; k++)
            copy.tangents[k] = carries(k) ? converted<to>(state.tangents[k]) : motion<to>{};
    }

    KERNEL_METHOD bool is_alone() const
    {
        return index == NO_POINT;
    }

    KERNEL_METHOD bool carries(int tangent) const
    {
        return tangent != BY_Y || !tables.program->is_conformal;
    }

    /* What the tangent does to c. A sample that goes by itself has rounded that too. */
    KERNEL_METHOD C c_tangent(int tangent) const
    {
        if (tangent == BY_ROUNDING)
            return is_alone() ? scaled(c, -DBL_MANT_DIG) : C{};
        return tangent == BY_X ? C{ unit, real(0) } : C{ real(0), unit };
    }

    /* An error of about 2^exponent, in no special direction. */
    KERNEL_METHOD void add_error(C &error, int32_t exponent) const
    {
        error = error + scaled(C{ real(0.8), real(0.6) }, exponent);
    }

    KERNEL_METHOD int32_t size_of(const motion<real> &a) const
    {
        return tables.has_prev() ? exponent_of(a) : exponent_of(a.z);
    }

    KERNEL_METHOD bool is_beyond_f64() const
    {
        int32_t size = size_of(at), range = tables.program->plain_range;
        if (!is_alone())
            return larger(size, exponent_of(dc)) <= -PLAIN_OFFSETS;
        return size > range || (size < -range && size != NO_EXPONENT);
    }

    /* ---- Steps. In f64, each is false and does not move if it needs wide numbers. ---- */

    KERNEL_METHOD bool step_alone()
    {
        const struct expression &step = *typed_step_at(tables.program, count);
        earlier = { at.prev, tangents[BY_X].prev, tangents[BY_Y].prev };
        C z = {};
        NOT_UNROLLED
        for (int k = 0; k < TANGENTS; k++) {
            if (!carries(k))
                continue;
            const motion<real> tangent = tangents[k];
            const dual<real> image = expression_dual<real>(
                step, { c, c_tangent(k) }, { at.z, tangent.z }, { at.prev, tangent.prev });
            if (IS_PLAIN && !is_finite(image.value))
                return false;
            z = image.value, tangents[k] = { image.tangent, tangent.z };
        }
        at = { exponent_of(z) < 2 * DBL_MIN_EXP ? C{} : z, at.z }; /* so that a decay ends */
        add_error(tangents[BY_ROUNDING].z, exponent_of(z) - DBL_MANT_DIG);
        return true;
    }

    /* The derivative of the offset's rest, or of the value, by a difference over half the digits.
     */
    KERNEL_METHOD C derivative(const C (&offsets)[TYPED_VARIABLES], const offset_result<real> &here,
                               const C (&tangent)[TYPED_VARIABLES], bool of_value) const
    {
        int32_t size = NO_EXPONENT, length = NO_EXPONENT;
        for (int i = 0; i < (tables.has_prev() ? TYPED_VARIABLES : VARIABLE_PREV); i++) {
            size = larger(size, exponent_of(offsets[i]));
            length = larger(length, exponent_of(tangent[i]));
        }
        if (size == NO_EXPONENT || length == NO_EXPONENT || length == INFINITE_EXPONENT)
            return {};
        int32_t shift = size - length - DBL_MANT_DIG / 2;
        C moved[TYPED_VARIABLES];
        for (int i = 0; i < TYPED_VARIABLES; i++)
            moved[i] = offsets[i] + scaled(tangent[i], shift);
        auto there = expression_offset(tables.expression(index), tables.row(index), moved);
        return scaled(of_value ? there.value.number - here.value.number
                               : there.rest.number - here.rest.number,
                      -shift);
    }

    /* The step's derivative at the sample's own numbers, with no shear. It is the more exact once
     * those hold half the digits of the offset. */
    KERNEL_METHOD C own_derivative(const C (&tangent)[TYPED_VARIABLES]) const
    {
        const motion<real> own = own_numbers();
        return expression_dual<real>(tables.expression(index), { c, tangent[VARIABLE_C] },
                                     { own.z, tangent[VARIABLE_Z] },
                                     { own.prev, tangent[VARIABLE_PREV] })
            .tangent;
    }

    KERNEL_METHOD bool step_beside_reference()
    {
        const typed_point &point = tables.points[index];
        if (IS_PLAIN && !point.is_plain)
            return false;
        const matrix<wide> *map = tables.map(index, false);
        const motion<real> from = tables.upright(index, at);
        const C offsets[] = { dc, from.z, from.prev };
        auto here = expression_offset(tables.expression(index), tables.row(index), offsets);
        C straight = tables.mapped(map, at, dc).z, offset = straight + here.rest.number;
        int32_t noise = larger(exponent_of(straight), here.rest.noise);
        if (IS_PLAIN && !(is_finite(offset) && exponent_of(offset) > -PLAIN_OFFSETS))
            return false;

        earlier = { converted<real>(point.prev) + from.prev, tangents[BY_X].prev,
                    tangents[BY_Y].prev };
        bool leaves = !is_finite(offset) || noise > here.value.noise + 4;
        int32_t needed_bits = scene.iteration.wants_derivative ? 30 : 8;
        bool is_bent = leaves || here.rest.noise > exponent_of(straight) - needed_bits;
        bool is_far = larger(size_of(from), exponent_of(dc)) >
                      larger(exponent_of(point.z.value), 0) - DBL_MANT_DIG / 2;
        NOT_UNROLLED
        for (int k = 0; k < TANGENTS; k++) {
            if (!carries(k))
                continue;
            const motion<real> upright = tables.upright(index, tangents[k]);
            const C tangent[] = { c_tangent(k), upright.z, upright.prev };
            C image;
            if (is_bent && is_far) {
                image = own_derivative(tangent);
                if (!leaves && tables.has_prev())
                    image = multiply_add(converted<real>(tables.points[index + 1].shear), upright.z,
                                         image);
            } else {
                image = leaves ? C{} : tables.mapped(map, tangents[k], tangent[VARIABLE_C]).z;
                if (is_bent)
                    image = image + derivative(offsets, here, tangent, leaves);
            }
            tangents[k] = { image, upright.z };
        }

        noise = leaves ? here.value.noise : larger(noise, point.noise + DBL_MANT_DIG);
        if (here.cause && noise - DBL_MANT_DIG > exponent_of(tangents[BY_X].z) - EXCUSED_BITS)
            cause = index ? here.cause : 0;
        add_error(tangents[BY_ROUNDING].z, noise - DBL_MANT_DIG);
        at = leaves ? motion<real>{ here.value.number, converted<real>(point.z.value) + from.z }
                    : motion<real>{ offset, from.z };
        index = leaves ? NO_POINT : index + 1;
        return true;
    }

    /* False also if there is no valid skip. */
    KERNEL_METHOD bool skip(uint64_t most)
    {
        const struct skip &run = tables.points[index].skip;
        int32_t size = size_of(at), c_size = exponent_of(dc);
        if (size >= run.z_radius || c_size >= run.c_radius || !run.length || run.length > most)
            return false;
        const matrix<wide> *map = tables.map(index, true);
        motion<real> image = tables.mapped(map, at, dc);
        int32_t error = larger(times(run.z_bend, 2 * size), times(run.c_bend, 2 * c_size));
        if (error > larger(exponent_of(image.z) - SKIP_BITS, NO_EXPONENT / 2) ||
            exponent_of(image) >= tables.points[index + run.length].calm ||
            (IS_PLAIN && exponent_of(image.z) <= -PLAIN_OFFSETS))
            return false;
        NOT_UNROLLED
        for (int k = 0; k < TANGENTS; k++)
            if (carries(k))
                tangents[k] = tables.mapped(map, tangents[k], c_tangent(k));
        int32_t rounding = times(exponent_of(map[Z_BY_Z]), exponent_of(at.z)) - DBL_MANT_DIG;
        add_error(tangents[BY_ROUNDING].z, larger(error, rounding));
        at = image;
        index += run.length;
        count += run.length;
        trap = run.trap < trap ? run.trap : trap;
        return true;
    }

    /* Takes steps by their series while those are valid, and is false if the first is not. */
    KERNEL_METHOD bool follow_series(uint64_t most)
    {
        const int32_t c_size = exponent_of(dc);
        const uint32_t run = exponent_of(at.z) < -SKIP_BITS ? SERIES_RUN : LONG_SERIES_RUN;
        const uint32_t room = run - index % run;
        const typed_point *const first = tables.points + index, *point = first;
        const typed_point *const end = first + (most < room ? most : room);
        const bool has_trap = tables.program->trap.length;
        const C moved = dc;
        const double c_unit = unit;
        C offset = at.z, before = {}, by_x = tangents[BY_X].z, by_x_before = {};
        C error = tangents[BY_ROUNDING].z;
        for (double square = norm(offset); point < end; point++) {
            const step_series series = point->series; /* in a few wide loads */
            if (!(square < series.radius_squared) || c_size >= series.c_limit)
                break;
            C ratio = series.terms[SERIES_TERMS - 1], slope = ratio; /* δ′/δ, and dδ′/dδ */
            UNROLLED
            for (int k = SERIES_TERMS - 2; k >= 0; k--) {
                ratio = multiply_add(ratio, offset, series.terms[k]);
                slope = multiply_add(slope, offset, ratio);
            }
            const C next = multiply_add(ratio, offset, series.by_c * moved);
            if (!(norm(next) > power_of_two(-2 * PLAIN_OFFSETS)))
                break;
            double share =
                power_of_two(larger(c_size - series.c_radius - SKIP_BITS, -DBL_MANT_DIG));
            C added = { fma(next.x, share, fma(series.error, square, series.noise)),
                        next.y * share };
            error = multiply_add(slope, error, added);
            by_x_before = by_x, by_x = multiply_add(slope, by_x, series.by_c * c_unit);
            before = offset, offset = next, square = norm(next);
            if (has_trap)
                trap = closer_trap(*tables.program, trap, c,
                                   converted<double>(point[1].z.value) + offset);
        }
        if (point == first)
            return false;
        at = { offset, before };
        tangents[BY_X] = { by_x, by_x_before }, tangents[BY_ROUNDING] = { error };
        index += (uint32_t)(point - first), count += point - first;
        return true;
    }

    KERNEL_METHOD bool take_shortcut(uint64_t most)
    {
        if constexpr (IS_PLAIN) { /* a skip takes as long as several steps by series */
            bool has_series = tables.points[index].series.radius_squared > 0;
            return ((!has_series || index % SERIES_RUN == 0) && skip(most)) || follow_series(most);
        } else {
            return skip(most);
        }
    }

    /* ---- After a step ---- */

    KERNEL_METHOD motion<real> own_numbers() const
    {
        if (is_alone())
            return at;
        const typed_point &point = tables.points[index];
        motion<real> offset = tables.upright(index, at);
        return { converted<real>(point.z.value) + offset.z,
                 converted<real>(point.prev) + offset.prev };
    }

    /* |value + offset|² − radius² */
    KERNEL_METHOD static real excess_of(const circle_test &test, const C &offset, double squared)
    {
        C value = converted<real>(test.value), twice = value + value + offset;
        if (exponent_of(offset) >= exponent_of(value) - 2)
            return norm(value + offset) - real(squared);
        return fma(twice.x, offset.x, fma(twice.y, offset.y, converted<real>(test.excess)));
    }

    KERNEL_METHOD enum typed_fate judge(const motion<real> &own) const
    {
        const double bailout = scene.iteration.bailout_squared, converge = tables.program->converge;
        real outside = real(-1), moving = real(1);
        if (is_alone()) {
            outside = bailout < INFINITY ? norm(own.z) - real(bailout) : outside;
            moving = converge ? norm(own.z - own.prev) - real(converge * converge) : moving;
        } else {
            const typed_point &point = tables.points[index];
            motion<real> offset = tables.upright(index, at);
            outside = bailout < INFINITY ? excess_of(point.z, offset.z, bailout) : outside;
            if (converge)
                moving = excess_of(point.change, offset.z - offset.prev, converge * converge);
        }
        if (has_overflowed(own.z))
            return TYPED_ESCAPED;
        if (scene.lost && is_lost(own, outside, moving))
            return TYPED_LOST;
        return is_negative(-outside) ? TYPED_ESCAPED
               : is_negative(moving) ? TYPED_CONVERGED
                                     : TYPED_GOES_ON;
    }

    /* An error e changes |a|² by 2·|a|·e. */
    KERNEL_METHOD bool is_lost(const motion<real> &own, real outside, real moving) const
    {
        int32_t error = exponent_of(tangents[BY_ROUNDING].z), size = exponent_of(own.z);
        int32_t spacing = larger(exponent_of(tangents[BY_X].z), exponent_of(tangents[BY_Y].z));
        if (error <= spacing - EXCUSED_BITS || spacing > size + PLAIN_OFFSETS)
            return false;
        return error > larger(size, 0) - SOUND_BITS ||
               (scene.iteration.bailout_squared < INFINITY &&
                exponent_of(outside) < error + size + 4) ||
               (tables.program->converge &&
                exponent_of(moving) < error + exponent_of(own.z - own.prev) + 4);
    }

    KERNEL_METHOD void turn_tangents(const C &turn)
    {
        for (int k = 0; tables.has_prev() && k < TANGENTS; k++)
            tangents[k].z = multiply_add(turn, tangents[k].prev, tangents[k].z);
    }

    KERNEL_METHOD void leave_reference(const motion<real> &own)
    {
        turn_tangents(-converted<real>(tables.points[index].shear));
        add_error(tangents[BY_ROUNDING].z, exponent_of(own.z) - DBL_MANT_DIG);
        at = own;
        index = NO_POINT;
    }

    KERNEL_METHOD void join_near_hub()
    {
        const typed_hubs &hubs = *tables.hubs;
        for (uint32_t i = 0; i < hubs.count && is_alone(); i++) {
            motion<real> place = converted<real>(hubs.places[i]);
            motion<real> offset = { at.z - place.z, at.prev - place.prev };
            if (size_of(offset) >= tables.program->joining_exponent ||
                tables.points[hubs.points[i]].phase !=
                    formula_phase_at(&tables.program->hybrid, count))
                continue;
            index = hubs.points[i];
            C shear = converted<real>(tables.points[index].shear);
            at = { multiply_add(shear, offset.prev, offset.z), offset.prev };
            turn_tangents(shear);
        }
    }

    /* Takes the hub, or leaves the reference, if that makes the next step more exact. */
    KERNEL_METHOD void choose_base(const motion<real> &own)
    {
        if (is_alone()) {
            int32_t spacing = exponent_of(tangents[BY_X].z) - larger(exponent_of(own.z), 0);
            watches_errors = spacing < tables.program->shallow_exponent ||
                             exponent_of(tangents[BY_ROUNDING].z) >
                                 exponent_of(tangents[BY_X].z) - 2 * EXCUSED_BITS;
            if (watches_errors)
                join_near_hub();
            return;
        }
        if (size_of(at) <
            VANISHING_DEPTHS * (int64_t)(-larger(-scene.camera.exponent, 0) - 4 * DBL_MANT_DIG))
            at = {};
        const typed_point &point = tables.points[index];
        if (point.hub != NO_POINT) {
            motion<real> gap = converted<real>(point.gap);
            C turn = converted<real>(point.turn);
            motion<real> offset = { multiply_add(turn, at.prev, at.z) + gap.z, at.prev + gap.prev };
            if (point.is_last || size_of(offset) < size_of(at)) {
                at = offset;
                index = point.hub;
                turn_tangents(turn);
            }
        }
        if (tables.points[index].is_last || exponent_of(tables.upright(index, at).z) >=
                                                larger(exponent_of(own.z), 0) + LEAVING_EXPONENT) {
            leave_reference(own);
            join_near_hub();
        }
    }

    /* An orbit that returns to its very bits is periodic in this arithmetic (Brent, 1980). */
    KERNEL_METHOD bool is_inside()
    {
        if (is_alone() && formula_phase_at(&tables.program->hybrid, count))
            return false;
        bool has_returned = index == checkpoint_index && is_same(at, checkpoint);
        if (count >= next_checkpoint)
            checkpoint = at, checkpoint_index = index, next_checkpoint = 2 * count;
        return has_returned;
    }

    /* One shortcut or one iteration, or the step from c to z₀. */
    KERNEL_METHOD bool advance(uint64_t most)
    {
        if (IS_PLAIN && is_beyond_f64())
            return false;
        bool is_placed = !has_started && index == 1; /* at z₀ */
        bool has_skipped =
            has_started && !is_alone() && scene.iteration.shortcuts && take_shortcut(most);
        if (!is_placed && !has_skipped && !(is_alone() ? step_alone() : step_beside_reference()))
            return false;
        const motion<real> own = own_numbers();
        if (!has_skipped && has_started) {
            count++;
            trap =
                closer_trap(*tables.program, trap, converted<double>(c), converted<double>(own.z));
            fate = judge(own);
        }
        if (fate == TYPED_GOES_ON)
            choose_base(own);
        if (fate == TYPED_GOES_ON && scene.iteration.shortcuts && is_inside())
            fate = TYPED_INSIDE;
        has_started = true;
        return true;
    }

    KERNEL_METHOD last_steps<real> last() const
    {
        auto upright = [this](int k) {
            return is_alone() ? tangents[k] : tables.upright(index, tangents[k]);
        };
        return { own_numbers(), upright(BY_X), upright(BY_Y), earlier };
    }
};
