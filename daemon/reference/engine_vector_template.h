/* An engine on digits of 52 bits in vectors, of which squarings compute only the upper half.
 *
 * Digits are unsigned, the most significant first. So a part x, with |x| < 2^(w-1), is held as the
 * fraction u = x/2^w + ½. With q(u) = u² − u = (x/2^w)² − ¼, and s for the u of x + y,
 *
 *     Re z² / 4^w = q(u_x) − q(u_y),     Im z² / 4^w = q(s) − q(u_x) − q(u_y) − ¼,
 *
 * and no sign is ever looked at. Sums are formed in columns of 64 bits, and one pass then moves
 * each column's excess to its neighbour. A carry that goes further is left to a scalar loop.
 *
 * The including file defines LANES, TARGET, SCRATCH_NUMBERS, BLOCK_SECONDS, and:
 *     next_lanes(a, b)    the lanes of a from the second on, and then b's first
 *     any_lane(a)         whether a lane is not zero
 *     square_columns(job) for a struct squaring */

/* A column of a square sums 2n terms below 2⁵², which must fit in 64 bits. Four such columns must
 * fit in 63, or else each square is carried before they are combined. */
#define MOST_DIGITS 2040
#define MOST_UNCARRIED_DIGITS 504

/* w. For z² + c, |x + y| ≤ √(2·ENGINE_MAX_NORM) = 3; otherwise |z| < 2¹⁸. The first digit has room
 * for a result that is larger, as long as it is not squared. */
#define QUADRATIC_WHOLE_BITS 3
#define GENERAL_WHOLE_BITS 20

/* The products of a step magnify the error of its first by up to 16·|Z|¹⁵. */
#define GENERAL_LOST_BITS 20

#define HALF (INT64_C(1) << (DIGIT_BITS - 1))
#define UNROLLED_BLOCKS 4

enum { X, Y, SUM, SQUARES };

enum {
    Z = 0, /* x, y and x + y */
    SQUARE = Z + SQUARES,
    C = SQUARE + SQUARES, /* c/4^w for z² + c, and otherwise c/2^w */
    STORED = C + 2,
    FACTOR = STORED + 2,
    PRODUCT = FACTOR + 2,
    SCRATCH = PRODUCT + 2,
    NUMBERS = SCRATCH + SQUARES * SCRATCH_NUMBERS,
};

/* A block is a vector of digits. Numbers are `stride` blocks apart, and the first `blocks` count. A
 * square may read, but does not use, the block before a number. */
struct vector_state {
    const struct formula_program *formula;
    int whole_bits, most_blocks, blocks, stride;
    alignas(64) lanes numbers[];
};

VECTOR_FN lanes *number(struct vector_state *state, size_t index)
{
    return state->numbers + index * state->stride + 1;
}

/* A value in the first digit of a number. */
VECTOR_FN lanes leading(digit value, int block)
{
    return block == 0 ? (lanes){ value } : (lanes){ 0 };
}

/* The digits of columns·2^shift, each with the carry from the next column only. The first digit
 * keeps its excess and its sign. Returns the bits of those that are out of range. */
VECTOR_FN lanes carry_block(lanes *digits, lanes columns, lanes next, int block, int shift)
{
    lanes kept = DIGIT_MASK | leading(-1, block);
    *digits = ((lanes)((unsigned_lanes)columns << shift) & kept) +
              (next_lanes(columns, next) >> (DIGIT_BITS - shift));
    return *digits & ~kept;
}

/* Near the real axis this runs at every step, through the leading zeros of y and no further. */
static __attribute__((noinline)) TARGET void carry_through(lanes *value, int blocks)
{
    while (blocks && !any_lane(value[blocks - 1] & ~DIGIT_MASK))
        blocks--;
    if (blocks == 0)
        return;
    digit *digits = (digit *)value;
    int64_t carry = 0;
    for (int i = blocks * LANES - 1; i > 0; i--) {
        carry += digits[i];
        digits[i] = carry & DIGIT_MASK;
        carry >>= DIGIT_BITS;
    }
    digits[0] += carry;
}

/* Turns columns·2^shift into digits, in place. */
VECTOR_FN void carry(lanes *value, int blocks, int shift)
{
    lanes stray = { 0 };
    for (int k = 0; k < blocks; k++)
        stray |= carry_block(&value[k], value[k], k + 1 < blocks ? value[k + 1] : (lanes){ 0 }, k,
                             shift);
    if (any_lane(stray))
        carry_through(value, blocks);
}

/* Squares `count` of x, y and x + y, from the first that is named. */
VECTOR_FN void square_some(struct vector_state *state, size_t first, int count)
{
    int blocks = state->blocks;
    lanes *z[SQUARES], *squares[SQUARES], *scratch[SQUARES];
    UNROLLED
    for (int i = 0; i < count; i++) {
        z[i] = number(state, Z + first + i);
        squares[i] = number(state, SQUARE + first + i);
        scratch[i] = number(state, SCRATCH + (first + i) * SCRATCH_NUMBERS);
    }
    square_columns((struct squaring){ count, blocks, false, z, squares, scratch, state->stride });
    for (int i = 0; blocks * LANES > MOST_UNCARRIED_DIGITS && i < count; i++) {
        lanes *columns = squares[i];
        for (int k = 0; k < blocks; k++) {
            lanes next = next_lanes(columns[k], k + 1 < blocks ? columns[k + 1] : (lanes){ 0 });
            columns[k] = (columns[k] & DIGIT_MASK) + (lanes)((unsigned_lanes)next >> DIGIT_BITS);
        }
    }
}

static TARGET void square_one(void *state, size_t which)
{
    square_some(state, which, 1);
}

static TARGET void square_all(struct vector_state *state, struct helpers *helpers)
{
    if (helpers)
        helpers_share(helpers, square_one, state);
    else
        square_some(state, X, SQUARES);
}

struct complex_block {
    lanes re, im;
};

/* One block of the columns of z²/4^w, from those of the three squares. */
VECTOR_FN struct complex_block combine(lanes *const squares[SQUARES], lanes *const z[SQUARES],
                                       int k)
{
    lanes x = squares[X][k] - z[X][k], y = squares[Y][k] - z[Y][k];
    return (struct complex_block){ x - y,
                                   squares[SUM][k] - z[SUM][k] - leading(HALF / 2, k) - x - y };
}

VECTOR_FN void set_sum(struct vector_state *state)
{
    lanes *sum = number(state, Z + SUM);
    for (int k = 0; k < state->blocks; k++)
        sum[k] = number(state, Z + X)[k] + number(state, Z + Y)[k] - leading(HALF, k);
    carry(sum, state->blocks, 0);
}

/* ---- Z as doubles ---- */

/* Finds the first 57 to 62 bits, and rounds those to odd. */
static __attribute__((noinline)) double round_any(const digit *digits, int count, int whole_bits,
                                                  int32_t *exponent)
{
    __int128 value = digits[0] - HALF;
    int read = 1;
    for (; read < count && (value >> 56 == 0 || value >> 56 == -1); read++)
        value = value * (DIGIT_MASK + 1) + digits[read];
    uint64_t upper = (uint64_t)((value < 0 ? ~value : value) >> 62);
    int excess = upper ? 64 - __builtin_clzll(upper) : 0;
    int64_t kept = (int64_t)(value >> excess) | (((uint64_t)value & ~(UINT64_MAX << excess)) != 0);
    for (int i = read; i < count && !(kept & 1); i++)
        kept |= digits[i] != 0;
    return engine_scale((double)kept, whole_bits + excess - (long)read * DIGIT_BITS, exponent);
}

/* Rounds once, to 53 bits. The first two digits nearly always hold 55 or more, and the last of
 * those can then stand for all that follow (rounding to odd: Boldo and Melquiond, 2008). */
VECTOR_FN double round_part(const lanes *part, int blocks, int whole_bits, int32_t *exponent)
{
    const digit *digits = (const digit *)part;
    int64_t first = digits[0] - HALF;
    if (__builtin_expect((uint64_t)(first + 8) < 16 || digits[2] == 0, false))
        return round_any(digits, blocks * LANES, whole_bits, exponent);
    double unit = 0x1p-52 * (1 << whole_bits);
    *exponent = 0;
    return (double)first * unit + (double)(digits[1] | 1) * (unit * 0x1p-52);
}

VECTOR_FN void round_point(struct orbit_value *point, const lanes *x, const lanes *y, int blocks,
                           int whole_bits)
{
    point->x = round_part(x, blocks, whole_bits, &point->x_exponent);
    point->y = round_part(y, blocks, whole_bits, &point->y_exponent);
}

/* ---- z² + c ---- */

/* With a constant for `blocks`, all loops unroll and the squares stay in registers. */
VECTOR_FN void advance_quadratic(struct vector_state *state, struct engine_batch *shared,
                                 int blocks, bool unrolled)
{
    enum { W = QUADRATIC_WHOLE_BITS };
    struct engine_batch batch = *shared;
    lanes local[SQUARES][UNROLLED_BLOCKS], *z[SQUARES], *squares[SQUARES], *scratch[SQUARES];
    const lanes *c_re = number(state, C + X), *c_im = number(state, C + Y);
    int stride = state->stride;
    UNROLLED
    for (size_t which = 0; which < SQUARES; which++) {
        z[which] = number(state, Z + which);
        squares[which] = unrolled ? local[which] : number(state, SQUARE + which);
        scratch[which] = number(state, SCRATCH + which * SCRATCH_NUMBERS);
    }
    double gain = 1;
    do {
        if (unrolled)
            square_columns((struct squaring){ SQUARES, blocks, true, z, squares, scratch, stride });
        else
            square_all(state, batch.helpers);

        lanes stray = { 0 };
        struct complex_block next = { 0 };
#pragma GCC unroll 4
        for (int k = blocks - 1; k >= 0; k--) {
            struct complex_block sum = combine(squares, z, k);
            lanes bias = leading(HALF >> W, k);
            sum.re += c_re[k] + bias;
            sum.im += c_im[k] + bias;
            stray |= carry_block(&z[X][k], sum.re, next.re, k, W) |
                     carry_block(&z[Y][k], sum.im, next.im, k, W) |
                     carry_block(&z[SUM][k], sum.re + sum.im - bias, next.re + next.im, k, W);
            next = sum;
        }
        if (__builtin_expect(any_lane(stray), false))
            for (size_t which = 0; which < SQUARES; which++)
                carry_through(number(state, Z + which), blocks);
        /* Another core may have read these lines last, and a store that waits holds up the next
         * step. */
        __builtin_prefetch(&batch.points[MIN(batch.done + 16, batch.count)], true);
        round_point(&batch.points[batch.done], z[X], z[Y], blocks, W);
    } while (batch_continues(&batch, 2, &gain));
    shared->done = batch.done;
}

/* ---- Any formula ---- */

/* The columns of z²/4^w, in place of the squares of x and y. */
static TARGET void square(struct vector_state *state, struct helpers *helpers)
{
    lanes *z[SQUARES], *squares[SQUARES];
    for (size_t which = 0; which < SQUARES; which++) {
        z[which] = number(state, Z + which);
        squares[which] = number(state, SQUARE + which);
    }
    set_sum(state);
    square_all(state, helpers);
    for (int k = 0; k < state->blocks; k++) {
        struct complex_block block = combine(squares, z, k);
        squares[X][k] = block.re;
        squares[Y][k] = block.im;
    }
}

/* Takes a part of z from the columns of its value over 2^(w + shift). */
VECTOR_FN void take_part(struct vector_state *state, size_t axis, const lanes *columns, int shift)
{
    lanes *part = number(state, Z + axis);
    for (int k = 0; k < state->blocks; k++)
        part[k] = columns[k] + leading(HALF >> shift, k);
    carry(part, state->blocks, shift);
}

/* z·s = ((z + s)² − (z − s)²)/4. Six real squares cost what Gauss's three real products would. */
static TARGET void multiply(struct vector_state *state, struct helpers *helpers)
{
    int blocks = state->blocks;
    for (size_t axis = X; axis <= Y; axis++)
        memcpy(number(state, FACTOR + axis), number(state, Z + axis), blocks * sizeof(lanes));
    for (int pass = 0; pass < 2; pass++) {
        for (size_t axis = X; axis <= Y; axis++) {
            lanes *part = number(state, Z + axis), *factor = number(state, FACTOR + axis);
            for (int k = 0; k < blocks; k++) {
                lanes stored = number(state, STORED + axis)[k] - leading(HALF, k);
                part[k] = pass == 0 ? factor[k] + stored : factor[k] - stored;
            }
            carry(part, blocks, 0);
        }
        square(state, helpers);
        for (size_t axis = X; axis <= Y; axis++) {
            lanes *product = number(state, PRODUCT + axis), *columns = number(state, SQUARE + axis);
            carry(columns, blocks, 0);
            for (int k = 0; k < blocks; k++)
                product[k] = pass == 0 ? columns[k] : product[k] - columns[k];
        }
    }
    for (size_t axis = X; axis <= Y; axis++)
        take_part(state, axis, number(state, PRODUCT + axis), GENERAL_WHOLE_BITS - 2);
}

VECTOR_FN void run_step(struct vector_state *state, const uint8_t *step, struct engine_batch *batch)
{
    int blocks = state->blocks;
    for (const uint8_t *code = step;; code++) {
        if (batch->folds && code > step && *code & OP_ABS)
            round_point(batch->folds++, number(state, Z + X), number(state, Z + Y), blocks,
                        GENERAL_WHOLE_BITS);
        enum formula_action action = op_action(*code);
        for (size_t axis = X; axis <= Y; axis++) {
            lanes *part = number(state, Z + axis);
            bool folds = *code & OP_ABS_X << axis && part[0][0] < HALF;
            if (folds != !!(*code & OP_NEG_X << axis)) { /* u ← 1 − u */
                for (int k = 0; k < blocks; k++)
                    part[k] = leading(2 * HALF, k) - part[k];
                carry(part, blocks, 0);
            }
            if (action == OP_STORE)
                memcpy(number(state, STORED + axis), part, blocks * sizeof *part);
            if (action == OP_ADD) {
                for (int k = 0; k < blocks; k++)
                    part[k] += number(state, C + axis)[k];
                carry(part, blocks, 0);
            }
        }
        if (action == OP_ADD)
            return;
        if (action == OP_MUL)
            multiply(state, batch->helpers);
        if (action == OP_SQR) {
            square(state, batch->helpers);
            for (size_t axis = X; axis <= Y; axis++)
                take_part(state, axis, number(state, SQUARE + axis), GENERAL_WHOLE_BITS);
        }
    }
}

static TARGET void advance_general(struct vector_state *state, struct engine_batch *batch)
{
    uint32_t phase = batch->phase;
    double gain = 1;
    do {
        run_step(state, state->formula->steps[phase].code, batch);
        round_point(&batch->points[batch->done], number(state, Z + X), number(state, Z + Y),
                    state->blocks, GENERAL_WHOLE_BITS);
        phase = formula_next_phase(state->formula, phase);
    } while (batch_continues(batch, formula_degree(state->formula, phase), &gain));
}

/* ---- The engine ---- */

/* A result is 4^w times its columns, whose three squares are short by less than 6·MOST_DIGITS. */
static int blocks_for(const struct formula_program *formula, long bits)
{
    int lost = 14 + (formula_is_quadratic(formula) ? 2 * QUADRATIC_WHOLE_BITS
                                                   : 2 * GENERAL_WHOLE_BITS + GENERAL_LOST_BITS);
    return (int)divide_up(bits + lost, (uint64_t)LANES * DIGIT_BITS);
}

static TARGET bool vector_advance(void *context, struct engine_batch *batch, struct error *error)
{
    (void)error;
    struct vector_state *state = context;
    int blocks = blocks_for(state->formula, batch->bits);
    for (int k = state->blocks; k < blocks; k++)
        number(state, Z + X)[k] = number(state, Z + Y)[k] = (lanes){ 0 };
    state->blocks = blocks;
    if (!formula_is_quadratic(state->formula)) {
        advance_general(state, batch);
        return true;
    }
    set_sum(state);
    switch (batch->helpers ? 0 : blocks) {
    case 1:
        advance_quadratic(state, batch, 1, true);
        break;
    case 2:
        advance_quadratic(state, batch, 2, true);
        break;
    case 3:
        advance_quadratic(state, batch, 3, true);
        break;
    case 4:
        advance_quadratic(state, batch, 4, true);
        break;
    default:
        advance_quadratic(state, batch, blocks, false);
    }
    return true;
}

/* The digits of value/2^whole_bits, of which the first has the sign. */
static void set_number(struct vector_state *state, size_t index, const mpfr_t value, int whole_bits)
{
    digit *digits = (digit *)(state->numbers + index * state->stride + 1);
    size_t count = (size_t)state->most_blocks * LANES;
    mpz_t whole;
    engine_fix(whole, value, (long)count * DIGIT_BITS - whole_bits);
    mpz_fdiv_r_2exp(whole, whole, count * DIGIT_BITS);
    size_t zeros = count - divide_up(mpz_sizeinbase(whole, 2), DIGIT_BITS);
    memset(digits, 0, count * sizeof *digits);
    mpz_export(digits + zeros, NULL, 1, sizeof *digits, 0, 64 - DIGIT_BITS, whole);
    mpz_clear(whole);
    digits[0] = (digits[0] ^ HALF) - HALF;
}

static TARGET void vector_load(void *context, const struct point *z)
{
    struct vector_state *state = context;
    state->blocks = state->most_blocks;
    for (size_t axis = X; axis <= Y; axis++) {
        set_number(state, Z + axis, axis == X ? z->re : z->im, state->whole_bits);
        *number(state, Z + axis) += leading(HALF, 0);
    }
}

static TARGET void vector_save(void *context, struct point *z)
{
    struct vector_state *state = context;
    size_t after_first = (size_t)state->blocks * LANES - 1;
    mpz_t whole, rest;
    mpz_inits(whole, rest, NULL);
    for (size_t axis = X; axis <= Y; axis++) {
        const digit *digits = (const digit *)number(state, Z + axis);
        mpz_import(rest, after_first, 1, sizeof *digits, 0, 64 - DIGIT_BITS, digits + 1);
        mpz_set_si(whole, digits[0] - HALF);
        mpz_mul_2exp(whole, whole, after_first * DIGIT_BITS);
        mpz_add(whole, whole, rest);
        mpfr_set_z_2exp(axis == X ? z->re : z->im, whole,
                        state->whole_bits - (long)(after_first + 1) * DIGIT_BITS, MPFR_RNDN);
    }
    mpz_clears(whole, rest, NULL);
}

static struct blob *vector_open(const struct engine_orbit *orbit, struct error *error)
{
    int most_blocks = MIN(blocks_for(orbit->formula, orbit->bits), MOST_DIGITS / LANES);
    int stride = (most_blocks + 2) / 2 * 2; /* whole cache lines */
    struct blob *blob = blob_new(
        sizeof(struct vector_state) + (NUMBERS * stride + 1) * sizeof(lanes), "an orbit", error);
    if (!blob)
        return NULL;
    bool is_quadratic = formula_is_quadratic(orbit->formula);
    int whole_bits = is_quadratic ? QUADRATIC_WHOLE_BITS : GENERAL_WHOLE_BITS;
    struct vector_state *state = memset(blob->data, 0, blob->size);
    *state = (struct vector_state){ orbit->formula, whole_bits, most_blocks, .stride = stride };
    set_number(state, C + X, orbit->c->re, is_quadratic ? 2 * whole_bits : whole_bits);
    set_number(state, C + Y, orbit->c->im, is_quadratic ? 2 * whole_bits : whole_bits);
    return blob;
}

/* A square of n blocks multiplies n(n + 1)/2 pairs of them. */
static double vector_step_seconds(const struct engine_orbit *orbit, long bits, bool forced)
{
    (void)forced;
    double blocks = blocks_for(orbit->formula, bits);
    if (blocks * LANES > MOST_DIGITS)
        return INFINITY;
    return (20e-9 + blocks * (blocks + 3) * BLOCK_SECONDS) *
           formula_traits_of(orbit->formula).squares;
}

#define VECTOR_ENGINE(NAME, IS_SUPPORTED)                                           \
    {                                                                               \
        .name = (NAME), .step_seconds = vector_step_seconds, .batch_seconds = 1e-3, \
        .takes_helpers = true, .is_supported = (IS_SUPPORTED), .open = vector_open, \
        .load = vector_load, .save = vector_save, .advance = vector_advance,        \
    }
