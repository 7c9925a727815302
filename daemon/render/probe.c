/* The limit grows in rounds. One piece runs as many rounds as its reference orbit is long enough
 * for, and its undecided samples carry on from one to the next. A deep probe that has only one
 * round is divided among the devices. */
#include "render/probe.h"

#include "formula/dynamics.h"
#include "render/passes.h"
#include "render/strips.h"
#include "view/critical.h"
#include "view/parabolic.h"

#define HARDLY_ANY (PROBE_POINTS / 512)

#define FIRST_LIMIT 4096
#define GROWTH 4

/* A reference orbit ends soon after the view's samples diverge from it. So while all of them are
 * undecided, it is seldom wasteful to ask for an orbit this many times longer. */
#define ORBIT_GROWTH 1024

#define MOST_STEPS (UINT64_C(1) << 30)       /* of a sample, or of a reference orbit */
#define MOST_TYPED_STEPS (UINT64_C(1) << 22) /* which take some hundred times as long */

/* With folds, a probe that has not settled by CHAOS_FROM may be in chaos, from which samples escape
 * at any count. It then ends at CHAOS_REACH times the limit by which its samples have diverged. */
#define CHAOS_FROM 65536
#define CHAOS_REACH 64

/* While nothing escapes, a sparser grid, the scouts, is enough to find out when something does. */
#define SCOUT_SIDE 8
#define SCOUT_FROM 65536

enum grid { GRID_FULL, GRID_SCOUTS, GRIDS };
static const uint32_t sides[GRIDS] = { PROBE_SIDE, SCOUT_SIDE };

/* The round that is next, or the last one once the probe has ended. */
struct round {
    uint64_t limit;
    enum grid grid;
    enum { PROBING, SETTLED, GIVEN_UP } state;
    bool all_were_undecided;
    uint64_t useful_limit; /* the first, or the last one that let more samples escape */
};

struct recipe {
    struct scene scenes[GRIDS];
    struct round first;
    uint64_t horizon, last_limit; /* the highest limit of this piece, and of the whole probe */
    struct parabolic_offsets parabolic;
    uint64_t critical_count; /* of a Julia set */
    bool finds_chaos;
    uint32_t parts; /* of a round that is divided */
};

struct outcome {
    struct round round;
    struct probe probe;
};

struct rounds {
    struct drawing drawings[GRIDS];
    struct outcome outcome;
};

/* ---- On the device's worker ---- */

struct census { /* of one round */
    int points, undecided;
    int late; /* escaped, but would not have under the limit before */
};

static struct census take_values(struct probe *probe, const struct recipe *recipe,
                                 struct round round, const double *values)
{
    const struct camera *camera = &recipe->scenes[round.grid].camera;
    int side = (int)sides[round.grid];
    struct census census = { side * side };
    probe->limit = round.limit;
    probe->escaped = 0;
    for (int i = 0; i < census.points; i++) {
        double value = values[i];
        census.undecided += value == INFINITY &&
                            !parabolic_point_holds(&recipe->parabolic, camera, i % side, i / side);
        if (isfinite(value)) {
            probe->values[probe->escaped++] = value > 0 ? value : 0;
            census.late += value * GROWTH > (double)round.limit;
        }
    }
    return census;
}

/* Some points never get decided, such as those on a neutral cycle. Once the others have all but
 * stopped escaping, a higher limit would only cost time. But in a Julia set, a whole region may
 * be about to escape along with 0. */
static bool is_settled(const struct probe *probe, struct census census, uint64_t critical_count)
{
    return census.undecided * PROBE_POINTS <= HARDLY_ANY * census.points ||
           (probe->escaped > 8 * census.late && census.late <= HARDLY_ANY / 2 &&
            critical_count * GROWTH <= probe->limit);
}

static void judge_round(struct outcome *outcome, const struct recipe *recipe, const double *values)
{
    struct round *round = &outcome->round;
    struct census census = take_values(&outcome->probe, recipe, *round, values);
    round->all_were_undecided = census.undecided == census.points;
    if (census.late || !round->useful_limit)
        round->useful_limit = round->limit;
    if (round->grid == GRID_SCOUTS && !round->all_were_undecided) {
        round->grid = GRID_FULL;
    } else if (is_settled(&outcome->probe, census, recipe->critical_count)) {
        round->state = SETTLED;
    } else if (round->limit >= recipe->last_limit) {
        round->state = GIVEN_UP;
    } else {
        round->limit = MIN(round->limit * GROWTH, recipe->last_limit);
        if (round->all_were_undecided && round->limit >= SCOUT_FROM)
            round->grid = GRID_SCOUTS;
    }
}

static void begin_round(struct rounds *rounds, struct piece *piece)
{
    const struct recipe *recipe = piece->recipe;
    struct round round = rounds->outcome.round;
    struct drawing *drawing = &rounds->drawings[round.grid];
    uint32_t side = sides[round.grid];
    if (!drawing->pixels) {
        drawing_begin(drawing, piece, &recipe->scenes[round.grid], NULL,
                      (struct region){ 0, 0, side, side });
        drawing->args.pixels = piece_mapped_buffer(piece, sizeof(double) * side * side);
    }
    drawing->args.scene.iteration.limit = round.limit;
    if (!piece_failed(piece) && drawing->args.progress->parked)
        drawing->args.progress->finished = false;
}

static enum step probe_step(struct piece *piece)
{
    const struct recipe *recipe = piece->recipe;
    struct rounds *rounds = piece->state;
    struct round *round = &rounds->outcome.round;
    if (!round->limit) {
        *round = recipe->first;
        begin_round(rounds, piece);
    }
    while (drawing_advance(&rounds->drawings[round->grid], piece)) {
        judge_round(&rounds->outcome, recipe, rounds->drawings[round->grid].args.pixels);
        if (round->state != PROBING || round->limit > recipe->horizon) {
            piece_deliver_host(piece, &rounds->outcome, sizeof rounds->outcome);
            return STEP_DONE;
        }
        begin_round(rounds, piece);
    }
    return STEP_AGAIN;
}

static enum step draw_part(struct piece *piece)
{
    const struct recipe *recipe = piece->recipe;
    struct drawing *drawing = piece->state;
    const struct scene *scene = &recipe->scenes[GRID_FULL];
    uint32_t top = PROBE_SIDE * piece->first / recipe->parts;
    uint32_t bottom = PROBE_SIDE * (piece->first + piece->count) / recipe->parts;
    struct region rows = { 0, top, PROBE_SIDE, bottom - top };
    if (!drawing->pixels)
        drawing_begin(drawing, piece, scene, NULL, rows);
    if (!drawing_advance(drawing, piece))
        return STEP_AGAIN;
    piece_deliver(piece, drawing->pixels, drawing_bytes(scene, NULL, rows));
    return STEP_DONE;
}

/* ---- On the task's thread ---- */

static struct picture coarse_picture(const struct picture *picture, enum grid grid, uint64_t limit)
{
    struct picture coarse = picture_on_grid(picture, sides[grid], sides[grid]);
    coarse.style =
        (struct style){ limit, .bailout = picture->style.bailout, .samples = 1, .shortcuts = true };
    enum precision asked = picture->style.precision;
    if (asked == PRECISION_FAST || asked == PRECISION_PERTURB32)
        coarse.style.precision = PRECISION_FAST;
    return coarse;
}

/* The highest limit, up to `wanted`, at which a Julia set's samples need no other arithmetic. */
static uint64_t same_precision_until(const struct picture *picture, uint64_t limit, uint64_t wanted)
{
    struct picture now = coarse_picture(picture, GRID_FULL, limit);
    struct picture later = coarse_picture(picture, GRID_FULL, wanted);
    return limit == wanted || picture_precision(&now) == picture_precision(&later) ? wanted : limit;
}

/* A deep probe's last round is divided. Its samples part ways, and each waits for the others of its
 * warp, so the fewer a device has the better. Each device also gets the orbit's tables now, and not
 * after the probe. */
static bool run_plan(struct outcome *outcome, struct recipe *recipe, struct plan plan,
                     struct task *task, struct error *error)
{
    recipe->parts = MIN(scheduler_report(task->scheduler).ready, PROBE_SIDE);
    bool is_divided = recipe->parts > 1 && recipe->first.limit >= recipe->last_limit &&
                      recipe->first.grid == GRID_FULL &&
                      recipe->scenes[GRID_FULL].iteration.variant.method == METHOD_PERTURBATION;
    if (is_divided) {
        plan.units = recipe->parts;
        plan.max_units = 1;
        plan.step = draw_part;
        plan.state_size = sizeof(struct drawing);
    }
    double values[PROBE_POINTS];
    struct run *run = run_open(task, &plan, error);
    bool done = run && strips_gather(is_divided ? (void *)values : outcome, run, error);
    run_close(run);
    if (done && is_divided)
        judge_round(outcome, recipe, values);
    return done;
}

/* Gives the recipe its scenes and its horizon, and the plan its tables. */
static bool prepare(struct recipe *recipe, struct plan *plan, const struct picture *picture,
                    struct task *task, struct error *error)
{
    struct round round = recipe->first;
    recipe->horizon = same_precision_until(picture, round.limit, recipe->last_limit);
    uint64_t orbit_limit =
        MIN(round.limit * (round.all_were_undecided ? ORBIT_GROWTH / GROWTH : 1), recipe->horizon);
    uint64_t most_steps = picture->view.typed ? MOST_TYPED_STEPS : MOST_STEPS;
    orbit_limit = MAX(MIN(orbit_limit, most_steps), round.limit);
    struct picture full = coarse_picture(picture, GRID_FULL, orbit_limit);
    struct picture scouts = coarse_picture(picture, GRID_SCOUTS, orbit_limit);
    scouts.style.precision = picture_precision(&full);
    struct scene *scene = &recipe->scenes[GRID_FULL];
    *scene = picture_scene(&full, PRODUCT_PROBE);
    if (!drawing_prepare(plan, scene, &full, task, error))
        return false;
    recipe->scenes[GRID_SCOUTS] = picture_scene(&scouts, PRODUCT_PROBE);
    recipe->scenes[GRID_SCOUTS].reference = scene->reference;

    /* Direct iteration needs no orbit, and knows the main bulbs by itself. */
    bool is_perturbed = scene->iteration.variant.method == METHOD_PERTURBATION;
    if (is_perturbed && !scene->reference.is_whole)
        recipe->horizon = orbit_limit;
    uint64_t steps = MAX(most_steps, count_after_points(scene, recipe->last_limit));
    recipe->last_limit = count_after_steps(scene, MAX(steps, round.limit), recipe->last_limit);
    recipe->horizon = MIN(recipe->horizon, recipe->last_limit);
    for (int grid = 0; grid < GRIDS; grid++) {
        struct iteration *iteration = &recipe->scenes[grid].iteration;
        iteration->horizon = recipe->horizon;
        iteration->wants_derivative = iteration->finds_chaos = recipe->finds_chaos;
    }
    recipe->parabolic = parabolic_offsets(is_perturbed ? &picture->view : NULL);
    return true;
}

/* Goes on from the outcome's round until the probe ends, at `last_limit` at most. */
static bool run_rounds(struct outcome *outcome, const struct picture *picture, uint64_t last_limit,
                       bool finds_chaos, struct task *task, struct error *error)
{
    bool may_grow = outcome->round.limit < last_limit;
    struct recipe recipe = {
        .critical_count = may_grow && picture->view.is_julia && !picture->view.typed
                              ? critical_count(&picture->view)
                              : 0,
        .finds_chaos = finds_chaos,
    };
    for (outcome->round.state = PROBING; outcome->round.state == PROBING;) {
        struct plan plan = { .units = 1,
                             .step = probe_step,
                             .state_size = sizeof(struct rounds),
                             .recipe = &recipe,
                             .recipe_size = sizeof recipe,
                             .silent = true };
        recipe.first = outcome->round;
        recipe.last_limit = last_limit;
        if (!prepare(&recipe, &plan, picture, task, error))
            return false;
        task_phase(task, "probe");
        bool done = run_plan(outcome, &recipe, plan, task, error);
        drawing_release(&plan);
        if (!done)
            return false;
    }
    return true;
}

static bool run_with_folds(struct outcome *outcome, const struct picture *picture, uint64_t most,
                           struct task *task, struct error *error)
{
    uint64_t suspect = MIN(MAX(CHAOS_FROM, outcome->round.limit), most);
    if (!run_rounds(outcome, picture, suspect, false, task, error))
        return false;
    if (outcome->round.state == SETTLED || suspect == most)
        return true;
    struct outcome parted = { { MIN(FIRST_LIMIT, most) } };
    if (!run_rounds(&parted, picture, most, true, task, error))
        return false;
    uint64_t last_limit = MIN(parted.round.limit * CHAOS_REACH, most);
    return last_limit <= suspect || run_rounds(outcome, picture, last_limit, false, task, error);
}

bool probe_picture(struct probe *probe, const struct picture *picture, struct task *task,
                   struct error *error)
{
    uint64_t given = picture->style.iterations, most = MAX(picture->style.most_iterations, given);
    struct outcome outcome = { { given ? given : MIN(FIRST_LIMIT, most) } };
    if (!(picture->view.typed || formula_has_folds(&picture->view.formula)
              ? run_with_folds(&outcome, picture, most, task, error)
              : run_rounds(&outcome, picture, most, false, task, error)))
        return false;
    *probe = outcome.probe;
    if (outcome.round.state == GIVEN_UP) /* so that the picture does not try it all again */
        probe->limit = outcome.round.useful_limit;
    return true;
}
