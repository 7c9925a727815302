/* One point, iterated in full precision. A step magnifies an error by at most |f′(z)| =
 * d·|z|^(d−1). If those gains use up the bits before the answer is known, it starts again with
 * twice as many. */
#include "minibrot/point.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "formula/dynamics.h"
#include "formula/formula.h"
#include "minibrot/cycle.h"
#include "reference/iterator.h"
#include "render/passes.h"
#include "typed/typed.h"

#define AUTO_START 65536
#define MOST_POINTS 10000
#define CHUNK_POINTS 1024
#define FARTHEST 1e9 /* within ITERATOR_MAX_EXPONENT */

#define EXTRA_BITS 192 /* beyond the coordinates' own, at first */
#define SOUND_BITS 60  /* that the gains must leave */
#define MORE_BITS 65536

struct request {
    const char *re, *im, *julia, *formula, *start, *converge;
    uint64_t iterations, points;
    double bailout;
};

#define FIELD(name) offsetof(struct request, name)

static const struct param point_params[] = {
    { "re", PARAM_TEXT, FIELD(re), "-0.75", .help = "Real part of the point, of any length" },
    { "im", PARAM_TEXT, FIELD(im), "0", .help = "Imaginary part of the point" },
    { "julia", PARAM_TEXT, FIELD(julia),
      .help = "re,im of c; the point is then the orbit's start" },
    { "formula", PARAM_TEXT, FIELD(formula), "mandelbrot", .help = FORMULA_HELP },
    { "start", PARAM_TEXT, FIELD(start), .help = START_HELP },
    { "converge", PARAM_TEXT, FIELD(converge), .help = CONVERGE_HELP },
    { "iterations", PARAM_COUNT, FIELD(iterations), "auto", .min = 1, .automatic = true,
      .takes_start = true,
      .help = "The limit; auto:N goes as far as a picture's would, and auto is auto:65536" },
    { "bailout", PARAM_REAL, FIELD(bailout), "256", 2, 1e6, .takes_off = true,
      .help = BAILOUT_HELP },
    { "points", PARAM_COUNT, FIELD(points), "16", 0, MOST_POINTS,
      .help = "How many of the first iterates to list" },
    { 0 },
};

struct inspection {
    const struct call *call;
    struct request request;
    struct formula_program formula;
    struct blob *typed;
    struct point point, julia;
    long bits;
    struct orbit_value chunk[CHUNK_POINTS];
    double orbit[MOST_POINTS][2];
};

struct progress {
    uint64_t count, period;
    struct floatexp z;
    struct jacobian by_point;
    struct cycle_finder finder;
    double gain_log2;
    bool has_escaped, is_out_of_bits;
};

/* ---- The request ---- */

static bool parse_points(struct inspection *in, struct error *error)
{
    const struct request *request = &in->request;
    const struct limits *limits = in->call->limits;
    mpfr_ptr parts[] = { in->point.re, in->point.im, in->julia.re, in->julia.im };
    const char *const names[] = { "re", "im", "julia", "julia" };
    const char *form = "a decimal number, such as 0.25 or 4e-100";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        mpfr_set_prec(parts[i], in->bits + ITERATOR_MAX_EXPONENT);
    if (!decimals_parse(parts, 1, request->re, "re", form, limits, error) ||
        !decimals_parse(parts + 1, 1, request->im, "im", form, limits, error) ||
        !decimals_parse(parts + 2, 2, request->julia ? request->julia : "0,0", "julia",
                        "two numbers: re,im", limits, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (fabs(mpfr_get_d(parts[i], MPFR_RNDN)) > FARTHEST)
            return fail(error, STATUS_INVALID, "%s must be within %g of 0", names[i], FARTHEST);
    return true;
}

static long bits_in(const char *text, mpfr_srcptr value)
{
    long leading_zeros = mpfr_zero_p(value) ? 0 : MAX(-mpfr_get_exp(value), 0);
    return leading_zeros + lround((double)strlen(text) * M_LN10 / M_LN2);
}

/* Enough for every digit. A Julia set's orbit raises them to a power where it passes near 0. */
static long first_bits(const struct inspection *in)
{
    const struct request *request = &in->request;
    long bits = MAX(bits_in(request->re, in->point.re), bits_in(request->im, in->point.im));
    if (request->julia)
        bits =
            MAX(bits * formula_max_degree(&in->formula),
                MAX(bits_in(request->julia, in->julia.re), bits_in(request->julia, in->julia.im)));
    return bits + EXTRA_BITS;
}

static bool parse(struct inspection *in, struct error *error)
{
    struct request *request = &in->request;
    uint64_t most = in->call->limits->max_iterations;
    if (!params_parse(point_params, in->call->args, request, error) ||
        !formula_choose(&in->formula, &in->typed, in->call->args, error) ||
        !parse_points(in, error))
        return false;
    request->bailout = formula_bailout(in->typed, in->call->args, request->bailout);
    const struct arg *given = args_find(in->call->args, "iterations");
    if (!given || param_is_auto(given->text))
        request->iterations = passes_least_ceiling(
            MIN(request->iterations ? request->iterations : AUTO_START, most), most);
    if (request->iterations > most)
        return fail(error, STATUS_LIMIT, "iterations is %" PRIu64 "; max-iterations is %" PRIu64,
                    request->iterations, most);
    in->bits = first_bits(in);
    return in->bits < FLOATEXP_RANGE / 4 ||
           fail(error, STATUS_LIMIT, "the point has too many digits to iterate");
}

/* ---- The orbit ---- */

static void take_point(struct inspection *in, struct progress *at, const struct orbit_value *next)
{
    const struct request *request = &in->request;
    uint32_t phase = formula_phase_at(&in->formula, at->count);
    double degree = formula_degree(&in->formula, phase);
    double gain_log2 = log2(degree) + (degree - 1) * floatexp_log2_abs(at->z);
    at->gain_log2 = fmax(at->gain_log2 + gain_log2, 0);

    struct jacobian step = jacobian_of_step(&in->formula, phase, at->z), *j = &at->by_point;
    j->by_x = floatexp_normal(jacobian_apply(&step, j->by_x));
    j->by_y = floatexp_normal(jacobian_apply(&step, j->by_y));
    if (!request->julia) {
        j->by_x = floatexp_normal(floatexp_add(j->by_x, floatexp_of(1, 0, 0)));
        j->by_y = floatexp_normal(floatexp_add(j->by_y, floatexp_of(0, 1, 0)));
    }

    at->z = orbit_value_floatexp(next);
    at->is_out_of_bits |= at->gain_log2 + SOUND_BITS > (double)in->bits;
    at->has_escaped = orbit_value_norm(next) > request->bailout * request->bailout;
    if (at->count < request->points) {
        in->orbit[at->count][0] = ldexp(next->x, next->x_exponent);
        in->orbit[at->count][1] = ldexp(next->y, next->y_exponent);
    }
    at->count++;
    if (!at->period)
        at->period =
            cycle_find(&at->finder, at->count, at->z, gain_log2, formula_phases(&in->formula));
}

/* A chaotic orbit uses up any number of bits. That is no matter while it stays undecided. */
static bool needs_more_bits(const struct inspection *in, const struct progress *at)
{
    return at->is_out_of_bits && (at->has_escaped || at->period || at->count <= in->request.points);
}

static bool has_ended(const struct inspection *in, const struct progress *at)
{
    return at->has_escaped || at->count == in->request.iterations || needs_more_bits(in, at) ||
           (at->period && at->count >= in->request.points);
}

static bool iterate(struct inspection *in, struct progress *at, struct error *error)
{
    struct task *task = in->call->task;
    struct iterator_start start = { &in->formula, .c = &in->point, .bits = in->bits };
    *at = (struct progress){ .z = floatexp_zero(),
                             .by_point = { floatexp_of(1, 0, 0), floatexp_of(0, 1, 0) } };
    if (in->request.julia) {
        struct orbit_value z = orbit_value_of(&in->point);
        at->z = orbit_value_floatexp(&z);
        start.z = &in->point;
        start.c = &in->julia;
    }
    struct iterator it;
    iterator_init(&it, &start);
    bool going = true;
    while (going && !has_ended(in, at)) {
        uint64_t first = it.steps;
        going = task_host_turn(task, error) &&
                iterator_advance(&it, in->chunk, CHUNK_POINTS, task, error);
        while (going && at->count < it.steps && !has_ended(in, at))
            take_point(in, at, &in->chunk[at->count - first]);
    }
    iterator_free(&it);
    return going;
}

/* The distance is ln |z| / |∇ ln |z||. */
static struct typed_answer answer_of(const struct inspection *in, const struct progress *at)
{
    if (!at->has_escaped)
        return (struct typed_answer){ 0, at->period, at->count };
    struct smoothing smoothing = formula_smoothing(&in->formula);
    double z_log2 = floatexp_log2_abs(at->z);
    return (struct typed_answer){
        at->count,
        0,
        at->count,
        (double)at->count + smoothing.offsets[formula_phase_at(&in->formula, at->count)] -
            smoothing.scale * log2(2 * z_log2),
        log2(z_log2 * M_LN2) - floatexp_log2_abs(jacobian_gradient(&at->by_point, at->z)),
    };
}

static bool refuse_chaos(const struct inspection *in, struct error *error)
{
    return fail(error, STATUS_LIMIT, "the orbit is too chaotic to follow, even with %ld bits",
                in->bits / 2);
}

static bool follow_opcodes(struct inspection *in, struct typed_answer *answer, struct error *error)
{
    struct progress at;
    for (long most = 4 * in->bits + MORE_BITS; in->bits <= most; in->bits *= 2) {
        if (!parse_points(in, error) || !iterate(in, &at, error))
            return false;
        if (!needs_more_bits(in, &at)) {
            *answer = answer_of(in, &at);
            return true;
        }
    }
    return refuse_chaos(in, error);
}

/* Nothing bounds a typed formula's gains, so its bits are doubled until the answer stays the same.
 */
static bool follow_typed(struct inspection *in, struct typed_answer *answer, struct error *error)
{
    const struct request *request = &in->request;
    struct typed_answer before = { .count = UINT64_MAX };
    double last[2] = { 0 };
    for (long most = 4 * in->bits + MORE_BITS; in->bits <= most; in->bits *= 2) {
        struct typed_place place = {
            typed_formula_of(in->typed),          in->point.re,       in->point.im,
            request->julia ? in->julia.re : NULL, in->julia.im,       in->bits,
            request->bailout * request->bailout,  request->iterations
        };
        if (!parse_points(in, error) ||
            !typed_follow(answer, &place, in->orbit, request->points, in->call->task, error))
            return false;
        const double *listed =
            request->points ? in->orbit[MIN(answer->steps, request->points) - 1] : last;
        if (answer->count == before.count && answer->period == before.period &&
            !(hypot(listed[0] - last[0], listed[1] - last[1]) > 0x1p-50 * hypot(last[0], last[1])))
            return true;
        before = *answer;
        memmove(last, listed, sizeof last);
    }
    return refuse_chaos(in, error);
}

/* ---- The answer ---- */

/* As a string, since at depth it is too small for most readers' numbers. A
 * critical point has no gradient, and so no estimate. */
static void put_distance(struct json *json, double distance_log2)
{
    char text[48];
    MPFR_DECL_INIT(distance, 53);
    mpfr_set_d(distance, distance_log2, MPFR_RNDN);
    mpfr_exp2(distance, distance, MPFR_RNDN);
    mpfr_snprintf(text, sizeof text, "%.7Rg", distance);
    if (mpfr_number_p(distance))
        json_string(json, "distance", text);
}

static struct blob *describe(const struct inspection *in, const struct typed_answer *at,
                             struct error *error)
{
    struct json json = json_start();
    json_object(&json, NULL);
    json_integer(&json, "count", (int64_t)at->count);
    if (at->count) {
        json_real(&json, "smooth", at->smooth);
        put_distance(&json, at->distance_log2);
    } else if (at->period) {
        json_integer(&json, "period", (int64_t)at->period);
    }
    json_array(&json, "orbit");
    for (uint64_t n = 0;
         n < MIN(at->steps, in->request.points) && isfinite(in->orbit[n][0] + in->orbit[n][1]);
         n++) {
        json_array(&json, NULL);
        json_real(&json, NULL, in->orbit[n][0]);
        json_real(&json, NULL, in->orbit[n][1]);
        json_array_end(&json);
    }
    json_array_end(&json);
    json_object_end(&json);
    return json_finish(&json, error);
}

static bool inspect(struct inspection *in, struct error *error)
{
    struct task *task = in->call->task;
    task_phase(task, "orbit");
    if (!parse(in, error) || !task_host_enter(task, error))
        return false;
    struct typed_answer answer;
    bool done = (in->typed ? follow_typed : follow_opcodes)(in, &answer, error);
    task_host_leave(task);
    return done && sink_put_json(in->call->sink, describe(in, &answer, error), error);
}

static bool point_run(const struct call *call, struct error *error)
{
    struct blob *memory = blob_new(sizeof(struct inspection), "a point's orbit", error);
    if (!memory)
        return false;
    struct inspection *in = memset(memory->data, 0, offsetof(struct inspection, chunk));
    in->call = call;
    mpfr_inits2(MPFR_PREC_MIN, in->point.re, in->point.im, in->julia.re, in->julia.im, NULL);
    bool done = inspect(in, error);
    mpfr_clears(in->point.re, in->point.im, in->julia.re, in->julia.im, NULL);
    blob_release(in->typed);
    blob_release(memory);
    return done;
}

const struct operation point_operation = {
    .name = "point",
    .summary = "Give one point's count and distance or its period, and its orbit",
    .params = PARAM_TABLES(point_params),
    .content_types = PARAM_CHOICES("application/json"),
    .json_schema = "{\"type\":\"object\",\"required\":[\"count\",\"orbit\"],\"properties\":{"
                   "\"count\":{\"type\":\"integer\"},\"smooth\":{\"type\":\"number\"},"
                   "\"distance\":{\"type\":\"string\"},\"period\":{\"type\":\"integer\"},"
                   "\"orbit\":{\"type\":\"array\",\"items\":{\"type\":\"array\","
                   "\"items\":{\"type\":\"number\"},\"minItems\":2,\"maxItems\":2}}}}",
    .is_query = true,
    .run = point_run,
};
