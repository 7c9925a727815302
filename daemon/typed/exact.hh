/* A typed formula in full precision. */
#pragma once

#include <vector>

#include "formula/typed.h"
#include "kernels/typed/ending.hh"
#include "typed/precise.hh"

using exact = complex<precise>;

/* The decimal that a parameter was read from. */
precise precise_of_decimal(mpfr_prec_t bits, double value);

/* An expression, with its constants from their text. It keeps the row of its last evaluation. */
class exact_expression
{
    const struct expression &code;
    std::vector<exact> values, slopes; /* by instruction */

    struct recording;
    struct replaying;

  public:
    exact_expression(const struct expression &, const char *text, mpfr_prec_t bits);

    exact evaluate(const exact &c, const motion<precise> &at);

    /* These are at the arguments of the last evaluation. */
    exact derivative(const exact &dc, const motion<precise> &tangent) const;
    void copy_row(row_entry *) const;
};

/* The steps, and how an orbit ends. */
struct exact_formula {
    const struct typed_program &program;
    exact_expression start;
    std::vector<exact_expression> steps;
    precise bailout_squared, converge_squared;
    exact zero, one, imaginary_one;

    exact_formula(const struct typed_formula &, double bailout_squared, mpfr_prec_t bits);

    /* Of an orbit that has just come here. */
    enum typed_fate fate_at(const motion<precise> &) const;
};

/* Finds an orbit's return to a checkpoint, to within all but some of its bits (Brent, 1980). */
struct cycle_watch {
    motion<precise> checkpoint;
    uint64_t checkpoint_count;

    /* The period, which is a multiple of the phases; or 0. The first count is 0. */
    uint64_t period_at(const motion<precise> &, uint64_t count, uint32_t phases);
};

/* One sample, iterated directly with its derivatives. */
struct exact_sample {
    exact c;
    motion<precise> at, by_x, by_y;
    cycle_watch watch;
    struct progress {
        iterate<wide> earlier;
        uint64_t count, period;
        double trap;
        enum typed_fate fate;
    } so_far;

    exact_sample() = default;

    /* The derivatives are by `unit` of the place. `julia` is c for a Julia set, or NULL. */
    exact_sample(exact_formula &, const exact &place, const exact *julia, wide unit);

    /* `dc` is the unit, or 0 for a Julia set. */
    void take_step(exact_formula &, wide dc);
    last_steps<wide> last() const;

    static size_t flat_bytes(mpfr_prec_t bits);
    void store(char *to);
    void load(const char *from);

  private:
    void move(exact_formula &, exact_expression &, wide dc);
    template <typename action> void each_number(action);
};
