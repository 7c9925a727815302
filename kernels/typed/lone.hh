/* A sample that goes by itself in f64, with no reference and no watch on its errors. All samples of
 * a shallow view do, and those of a deep one once their neighbours are as far away. */
#pragma once

#include "kernels/typed/dual.hh"
#include "kernels/typed/ending.hh"

constexpr uint32_t LONE_ROUND = 128; /* steps between looks at the clock */

constexpr uint32_t CHECKPOINT_GAP = 64; /* at least, since each ends a round */

/* A picture waits for the rims of its bulbs, whose short cycles are slow to settle. So checkpoints
 * come closer together than Brent's, which double. Each is at phase 0. */
KERNEL_FN uint64_t checkpoint_after(const struct scene &scene, uint64_t count)
{
    count += count / 4 > CHECKPOINT_GAP ? count / 4 : CHECKPOINT_GAP;
    return count - formula_phase_at(&typed_program_of(scene).hybrid, count);
}

/* The next z and its tangents, as last_steps keeps them. The shift is 0 unless z has overflowed. */
struct lone_image {
    complex<double> z, tangents[2];
    int32_t shift;
};

struct lone_state : last_steps<double> {
    complex<double> c;
    motion<double> checkpoint;
};

KERNEL_FN void move_to(last_steps<double> &steps, const lone_image &image)
{
    steps = { { image.z, steps.at.z },
              { image.tangents[0], steps.by_x.z },
              { image.tangents[1], steps.by_y.z },
              { steps.at.prev, steps.by_x.prev, steps.by_y.prev },
              image.shift };
}

/* Undoes the shifts of plain_steps, for the next step. */
template <typename real> KERNEL_FN last_steps<real> unshifted(const last_steps<double> &steps)
{
    const int32_t by_shift = steps.shift + tangent_shift(steps.at.z);
    auto whole = [](const motion<double> &a, int32_t shift) {
        return motion<real>{ scaled(converted<real>(a.z), shift), converted<real>(a.prev) };
    };
    return { whole(steps.at, steps.shift), whole(steps.by_x, by_shift),
             whole(steps.by_y, by_shift) };
}

template <typename real>
KERNEL_FN lone_image image_with_tangents(const struct scene &scene,
                                         const struct expression &expression,
                                         const complex<double> &c, const last_steps<real> &from)
{
    using C = complex<real>;
    const real unit = real(scaled(double(!scene.iteration.is_julia), scene.camera.exponent));
    auto along = [&](const C &c_tangent, const motion<real> &by) {
        const motion<real> &at = from.at;
        return expression_dual<real>(expression, { converted<real>(c), c_tangent }, { at.z, by.z },
                                     { at.prev, by.prev });
    };
    const dual<real> image = along({ unit, real(0) }, from.by_x);
    const C by_y =
        typed_program_of(scene).is_conformal ? C{} : along({ real(0), unit }, from.by_y).tangent;
    const int32_t shift = IS_F64<real> ? 0 : overflow_shift(image.value);
    const int32_t by_shift = IS_F64<real> ? 0 : tangent_shift(image.value);
    return { plain_over(image.value, shift),
             { plain_over(image.tangent, by_shift), plain_over(by_y, by_shift) },
             shift };
}

/* x and y are from camera_locate. */
OUTLINED_FN void lone_start(const struct scene &scene, lone_state &state, double x, double y)
{
    const struct iteration &iteration = scene.iteration;
    const double unit = scaled(1.0, scene.camera.exponent);
    state = { {}, { x * unit, y * unit }, { { NAN } } };
    if (iteration.is_julia) {
        state.at.z = state.c;
        state.by_x.z.x = state.by_y.z.y = unit;
        state.c = { iteration.julia_x, iteration.julia_y };
    } else {
        const struct expression &start = typed_program_of(scene).start;
        lone_image image = image_with_tangents<double>(scene, start, state.c, state);
        move_to(state, norm(image.z) < INFINITY
                           ? image
                           : image_with_tangents<wide>(scene, start, state.c, {}));
    }
}

enum lone_steps { LONE_VALUES, LONE_TANGENTS, LONE_WIDE };

/* An orbit that falls towards 0 would only return to its very bits when it underflows. So it is
 * inside if it still falls from below the square root of this. */
KERNEL_FN double vanishing_norm(const struct scene &scene, const struct typed_program &program)
{
    bool may_fall = scene.iteration.shortcuts && program.is_conformal && !program.converge &&
                    !typed_has_prev(&program);
    return may_fall ? 0x1p-100 : 0;
}

KERNEL_FN void fill_invariant_slots(complex<double> *slots, const struct expression &step,
                                    const complex<double> &c)
{
    slots[VARIABLE_C] = c;
    for (uint32_t at = 0; at < step.leaves; at++)
        if (step.code[at].operation == DO_CONSTANT)
            slots[step.code[at].slot] = { step.constants[step.code[at].a], 0 };
}

/* Takes a round of steps, and is false if it stopped at one whose powers f64 cannot hold. LONE_WIDE
 * takes that one. What each step uses is copied first, to be in a GPU's registers. */
template <enum lone_steps kind>
OUTLINED_FN bool lone_go_on(const struct scene &scene, lone_state &kept, typed_progress &progress)
{
    using C = complex<double>;
    if (kind != LONE_WIDE && kept.shift) /* `start` has overflowed */
        return false;
    const struct typed_program &program = typed_program_of(scene);
    const double bailout = scene.iteration.bailout_squared;
    const double vanishing = vanishing_norm(scene, program);
    const struct expression &step = *typed_step_at(&program, progress.count);
    const bool finds_cycles =
        scene.iteration.shortcuts && formula_phase_at(&program.hybrid, progress.count + 1) == 0;

    /* The round ends where the next checkpoint is due, or where the step changes. */
    const uint64_t limit = scene.iteration.limit, due = progress.next_checkpoint;
    const uint64_t room = (limit < due ? limit : due) - progress.count;
    const bool is_single = kind == LONE_WIDE || program.hybrid.count;
    const uint32_t round = is_single ? 1 : room < LONE_ROUND ? (uint32_t)room : LONE_ROUND;

    const instruction_reader code(step);
    const bool reads_prev = expression_reads(&step, VARIABLE_PREV), has_trap = program.trap.length;
    const double range = power_of_two(2 * program.plain_range);
    const double converge = program.converge * program.converge;
    const motion<double> checkpoint = kept.checkpoint;
    last_steps<double> now = kept;
    C slots[ALL_SLOTS];
    if constexpr (kind == LONE_VALUES)
        fill_invariant_slots(slots, step, kept.c);
    enum typed_fate fate = TYPED_GOES_ON;
    uint32_t taken = 0;
    do {
        lone_image image = {};
        if constexpr (kind == LONE_VALUES) {
            value_arithmetic<double> arithmetic = {};
            slots[VARIABLE_Z] = now.at.z;
            if (reads_prev)
                slots[VARIABLE_PREV] = now.at.prev;
            image.z = interpret_in(slots, code, arithmetic);
        } else if constexpr (kind == LONE_TANGENTS) {
            image = image_with_tangents(scene, step, kept.c, now);
        } else {
            image = image_with_tangents(scene, step, kept.c, unshifted<wide>(now));
            now = unshifted<double>(now); /* since it becomes `prev` */
        }
        const double square = norm(image.z), square_before = norm(now.at.z);
        const bool is_in_range = (square_before + norm(now.at.prev) <= range) & (square < INFINITY);
        if (kind != LONE_WIDE && !is_in_range) {
            now.earlier = {}; /* the wide step sets it */
            break;
        }
        move_to(now, image);
        taken++;

        /* An orbit that returns to its very bits is periodic in this arithmetic (Brent, 1980). */
        const bool has_escaped = (image.shift != 0) | (square > bailout);
        const bool has_converged = norm(now.at.z - now.at.prev) < converge;
        const bool is_inside = (finds_cycles & is_same(now.at, checkpoint)) |
                               ((square < square_before) & (square_before < vanishing));
        fate = has_escaped     ? TYPED_ESCAPED
               : has_converged ? TYPED_CONVERGED
               : is_inside     ? TYPED_INSIDE
                               : TYPED_GOES_ON;
        if (has_trap && !image.shift)
            progress.trap = closer_trap(program, progress.trap, kept.c, image.z);
    } while (fate == TYPED_GOES_ON && taken < round);

    if (kind == LONE_VALUES)
        kept.at = now.at, kept.earlier.z = now.earlier.z;
    else
        static_cast<last_steps<double> &>(kept) = now;
    progress.fate = fate;
    if ((progress.count += taken) == due)
        kept.checkpoint = now.at, progress.next_checkpoint = checkpoint_after(scene, due);
    return fate != TYPED_GOES_ON || taken == round;
}
