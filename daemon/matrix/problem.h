/* What the matrix operations share: two inputs, a type, and a result in some format. */
#pragma once

#include "formats/matrix/matrix_file.h"
#include "matrix/operand.h"
#include "matrix/result.h"

/* From here on, f64 skips whole numbers. */
#define EXACT_INTEGER_LIMIT 0x1p53

struct problem {
    struct operand a, b; /* `b` has no name if it was not given */
    struct result_array result;
};

/* `a`; `b` as it is for most operations; `dtype`; `format`. */
extern const struct param problem_a_params[], problem_b_params[], problem_type_params[],
    problem_format_params[];

/* An operation's tables. Its own may declare `b` otherwise. */
#define PROBLEM_TABLES(...)                                                             \
    PARAM_TABLES(problem_a_params, __VA_ARGS__, problem_b_params, problem_type_params,  \
                 problem_format_params, matrix_reading_params, matrix_a_reading_params, \
                 matrix_b_reading_params)

enum {
    PROBLEM_NEEDS_B = 1,
    PROBLEM_NEEDS_NUMBERS = 2, /* somewhere in each column of a table */
    PROBLEM_PAIRS_COLUMNS = 4, /* a and b must have as many */
};

/* Reads the inputs, and sets all of the result but its shape. Close it even after a failure. */
bool problem_open(struct problem *, const struct call *, unsigned needs, struct error *);
void problem_close(struct problem *);

/* The memory that an operation takes besides its inputs. A copy then takes its input's place. */
struct demand {
    uint64_t a_copy, b_copy, beside;
};

/* Refuses work that could never fit in max-memory. Ask once the result has passed its own check. */
bool problem_check_room(const struct problem *, struct demand, struct error *);

/* Makes the random inputs, which can wait until everything else has been checked. */
bool problem_draw(struct problem *, struct error *);

/* An error that gives both shapes, then the rule that they break. */
bool problem_refuse_shapes(const struct problem *, const char *rule, struct error *);

/* Whether the user can expect whole numbers to the last digit; to ask for f32 is to waive that. */
bool problem_is_integral(const struct problem *);

/* Refuses an integral problem if a value on the way to its result may be as large as `reach`. */
bool problem_check_reach(double reach, struct error *);
