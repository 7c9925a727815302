/* A typed formula's critical points are not known, so samples stand in for them here. */
#include "kernels/typed/ending.hh"
#include "typed/typed.h"

/* The count at which the orbit ends or returns to its very bits, or 0 if that is past the limit. */
static uint64_t steps_to_end(const struct typed_program &program, const struct iteration &iteration,
                             complex<double> z, uint64_t limit)
{
    complex<double> variables[] = { { iteration.julia_x, iteration.julia_y }, z, {} },
                    checkpoint = z;
    for (uint64_t count = 1, next_checkpoint = 1; count <= limit; count++) {
        const complex<double> prev = z;
        z = expression_value(*typed_step_at(&program, count - 1), variables);
        variables[VARIABLE_Z] = z, variables[VARIABLE_PREV] = prev;
        if (!is_finite(z) || norm(z) > iteration.bailout_squared ||
            norm(z - prev) < program.converge * program.converge)
            return count;
        if (formula_phase_at(&program.hybrid, count))
            continue;
        if (is_zero(z - checkpoint))
            return count;
        if (count >= next_checkpoint)
            checkpoint = z, next_checkpoint = 2 * count;
    }
    return 0;
}

bool typed_julia_is_neutral(const struct typed_formula *formula, const struct iteration *iteration,
                            const struct camera *grid, uint64_t late, uint64_t steps)
{
    for (uint32_t i = 0; i < grid->columns * grid->rows; i++) {
        complex<double> z;
        camera_locate(grid, (int32_t)(i % grid->columns), (int32_t)(i / grid->columns), &z.x, &z.y);
        if (!steps_to_end(formula->program, *iteration, z, late))
            return !steps_to_end(formula->program, *iteration, z, steps);
    }
    return false;
}
