/* How devices divide one run: which takes the next piece, how large it is, and when a piece that
 * has proved slow is cut again. Nothing here needs a forecast of what a picture will cost. */
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "scheduler/internal.h"

/* Enough to overlap one piece's kernels with the copies of two others. Light pieces, such as those
 * that wait for their last samples, may take more. The rest are kept for urgent pieces. */
#define BULK_STREAMS 3

/* For each device: how far finished pieces may run ahead of their reader. */
#define WINDOW_SLOTS 32
#define WINDOW_BYTES (48 * MIB)

#define PIECES_A_SHARE 2              /* a device takes the rest of its share in this many pieces */
#define SHORTEST_PIECE_SECONDS 200e-6 /* a shorter one would be mostly launches and copies */
#define LIGHT_DIVISOR 8               /* a piece with less of the plan's min_units to go is light */

/* Until a run's cost is known, time slices double from the first of these, so that a slow piece is
 * soon found out. Those of a plan that repacks stay short, unless the piece is long. A GPU by
 * itself has nothing to find out, and begins with a whole turn, in which most frames end. */
#define TRIAL_SECONDS 200e-6
#define REPACKING_SECONDS 500e-6
#define REPACKING_SHARE 0.1

/* To cut a piece again loses what has been done of it, and takes some waking and launching. */
#define RECUT_GAIN 1.25
#define RECUT_SECONDS 200e-6
#define MOST_RECUTS 4 /* in a row that do not make the piece smaller */

/* A piece is taken to need at most this many times as long as other devices have been idle. */
#define IDLE_FORECAST 4

/* With no device idle, a piece is cut again only if it needs this many times what it has had. */
#define HARDLY_BEGUN 16
#define CREDIBLE_SECONDS 1e-3

#define COMPARABLE_SPEED 0.75
#define STALLED_SECONDS 0.05 /* a device whose step takes longer is not waited for */
#define CRAMPED_SECONDS 60   /* other programs may have given the memory back by then */

/* ---- Which devices can work on a run ---- */

uint64_t sharing_room(const struct worker *worker)
{
    const struct device *device = &worker->device;
    return device->host_memory ? UINT64_MAX : device->info.memory_bytes / 8 * 7;
}

static bool has_room(const struct run *run, const struct worker *worker)
{
    return worker->report.state == DEVICE_READY && run->input_bytes <= sharing_room(worker) &&
           !(worker->refused_bytes && run->input_bytes > worker->refused_bytes / 2 &&
             clock_now() < worker->refused_at + CRAMPED_SECONDS);
}

bool sharing_admits(const struct run *run, const struct worker *worker)
{
    if (run->only_device != ANY_DEVICE)
        return run->only_device == worker->index;
    if (has_room(run, worker))
        return true;
    for (int i = 0; i < run->scheduler->list.count; i++)
        if (has_room(run, &run->scheduler->workers[i]))
            return false;
    return worker->report.state == DEVICE_READY;
}

/* The device after `previous`, or the first if that is NULL, that shares the run with this one. */
static const struct worker *next_peer(const struct run *run, const struct worker *worker,
                                      const struct worker *previous)
{
    const struct scheduler *scheduler = run->scheduler;
    for (int i = previous ? previous->index + 1 : 0; i < scheduler->list.count; i++)
        if (i != worker->index && sharing_admits(run, &scheduler->workers[i]))
            return &scheduler->workers[i];
    return NULL;
}

bool sharing_has_peers(const struct run *run, const struct worker *worker)
{
    return next_peer(run, worker, NULL);
}

/* ---- What a device holds ---- */

static double speed_of(const struct run *run, const struct worker *worker)
{
    return device_speed(&worker->device, run->plan.f64);
}

static double units_unfinished(const struct slot *slot)
{
    return (1 - slot->progress) * (double)slot->output.count;
}

static double light_units(const struct run *run, const struct worker *worker)
{
    return (double)run->plan.min_units * speed_of(run, worker) / LIGHT_DIVISOR;
}

bool sharing_is_light(const struct attempt *attempt, const struct worker *worker)
{
    return attempt->run->plan.is_sliced && attempt->slot &&
           units_unfinished(attempt->slot) < light_units(attempt->run, worker);
}

struct load {
    int all_pieces;           /* of any run */
    int pieces, heavy;        /* of this one */
    double units, unfinished; /* in those */
};

static struct load load_of(const struct run *run, const struct worker *worker)
{
    struct load load = { 0 };
    const struct attempt *attempt;
    LIST_FOREACH (attempt, &worker->attempts, link) {
        load.all_pieces += attempt->slot != NULL;
        if (attempt->slot && attempt->run == run) {
            load.pieces++;
            load.heavy += !sharing_is_light(attempt, worker);
            load.units += (double)attempt->slot->output.count;
            load.unfinished += units_unfinished(attempt->slot);
        }
    }
    return load;
}

bool sharing_fills_device(const struct worker *worker, int pieces, int heavy_pieces)
{
    return heavy_pieces >= BULK_STREAMS || pieces >= MAX(worker->device.streams * 3 / 4, 1);
}

/* ---- The next piece ---- */

static bool window_has_room(const struct run *run)
{
    const struct scheduler *scheduler = run->scheduler;
    int devices = scheduler->list.count;
    return run->slot_count == 0 || (run->slot_count < WINDOW_SLOTS * devices &&
                                    run->bytes_waiting < WINDOW_BYTES * devices &&
                                    scheduler->bytes_waiting < memory_limit() / 8);
}

struct slot *sharing_slot_to_redo(const struct run *run, const struct worker *worker)
{
    struct slot *slot = run->units_to_redo ? STAILQ_FIRST(&run->slots) : NULL;
    for (; slot; slot = STAILQ_NEXT(slot, link))
        if (!slot->attempt && !slot->output.bytes &&
            (slot->failed_on != worker || !sharing_has_peers(run, worker)))
            break;
    return slot;
}

static bool has_piece_for(const struct run *run, const struct worker *worker)
{
    return !run->error.status && sharing_admits(run, worker) &&
           (sharing_slot_to_redo(run, worker) ||
            (run->units_cut < run->plan.units && window_has_room(run)));
}

static uint64_t units_left(const struct run *run)
{
    return run->units_to_redo + (window_has_room(run) ? run->plan.units - run->units_cut : 0);
}

static bool is_tried_whole(const struct run *run, const struct worker *worker)
{
    const struct plan *plan = &run->plan;
    return plan->is_sliced && !plan->is_slow && run->units_cut == 0 &&
           (double)plan->units <= (double)plan->first_units * speed_of(run, worker);
}

struct worker *sharing_sole_taker(const struct run *run)
{
    struct worker *best = NULL;
    for (int i = 0; i < run->scheduler->list.count; i++) {
        struct worker *worker = &run->scheduler->workers[i];
        if (!sharing_admits(run, worker) || !LIST_EMPTY(&worker->attempts) || worker->has_news)
            continue;
        if (!best || speed_of(run, worker) > speed_of(run, best) ||
            (speed_of(run, worker) == speed_of(run, best) &&
             worker->last_piece_ended > best->last_piece_ended))
            best = worker;
    }
    return best && (run->plan.units == 1 || is_tried_whole(run, best)) ? best : NULL;
}

uint64_t sharing_piece_units(const struct run *run, const struct worker *worker, uint64_t most)
{
    if (run->only_device != ANY_DEVICE)
        return most;
    const struct plan *plan = &run->plan;
    double speed = speed_of(run, worker), all_speed = speed;
    double held = load_of(run, worker).unfinished, all_units = (double)units_left(run) + held;
    for (const struct worker *peer = NULL; (peer = next_peer(run, worker, peer));) {
        all_speed += speed_of(run, peer);
        all_units += load_of(run, peer).unfinished;
    }

    double rate = run->shares[worker->index].units_per_second;
    double least = (double)plan->min_units * speed;
    double units =
        fmax(rate > 0 ? rate * PIECE_SLICE_SECONDS : (double)plan->first_units * speed, least);
    /* Pieces shrink towards the end, so that devices finish together (Hummel, Schonberg and Flynn,
     * "Factoring", 1992). Several small ones fill a GPU as well as a large one. */
    if (all_speed > speed && !is_tried_whole(run, worker)) {
        if (plan->is_sliced) { /* the rows that gave the rate may have been the easy ones */
            units = fmin(units, (double)plan->first_units * speed);
            least = plan->is_slow ? 1
                    : rate > 0    ? fmin(rate * SHORTEST_PIECE_SECONDS, least)
                                  : least / LIGHT_DIVISOR;
        }
        double lacking = all_units * speed / all_speed - held;
        units = fmin(units, fmax(round(lacking / PIECES_A_SHARE), least));
    }
    most = plan->max_units ? MIN(most, plan->max_units) : most;
    return units < (double)most ? MAX((uint64_t)units, 1) : most;
}

/* Devices of like speed take turns, so that each samples the cost of the whole picture. A run's
 * first piece may be all of it, so that one goes to a fast device. */
static bool comes_first(const struct run *run, const struct worker *peer, struct load its,
                        const struct worker *worker, struct load own)
{
    double ratio = speed_of(run, peer) / speed_of(run, worker), since = peer->waiting_since;
    if (its.all_pieces == 0 && run->units_cut == 0 && ratio * COMPARABLE_SPEED > 1)
        return true;
    return its.all_pieces < own.all_pieces && ratio >= COMPARABLE_SPEED &&
           !sharing_fills_device(peer, its.pieces, its.heavy) &&
           (since == 0 || clock_now() - since < STALLED_SECONDS);
}

static bool is_better_left_to_peers(const struct run *run, const struct worker *worker,
                                    struct load own)
{
    double their_units = (double)units_left(run), their_speed = 0, fastest = 0;
    for (const struct worker *peer = NULL; (peer = next_peer(run, worker, peer));) {
        if (run->shares[peer->index].scratch_wanted || !has_piece_for(run, peer))
            continue;
        struct load its = load_of(run, peer);
        if (comes_first(run, peer, its, worker, own)) {
            scheduler_wake(&run->scheduler->workers[peer->index]);
            return true;
        }
        if (its.pieces > 0 || its.all_pieces == 0) {
            their_units += its.unfinished;
            their_speed += speed_of(run, peer);
            fastest = fmax(fastest, speed_of(run, peer));
        }
    }
    if (their_speed == 0)
        return false;
    /* They would be through with all of it before this device was with one piece more (Graham's
     * bound for list scheduling, 1966). The margin is for rounding. */
    double units = (double)sharing_piece_units(run, worker, units_left(run));
    return (own.unfinished + units) / speed_of(run, worker) >
           1.001 * ((their_units - units) / their_speed + units / fastest);
}

bool sharing_wants_piece(const struct run *run, struct worker *worker)
{
    if (!has_piece_for(run, worker))
        return false;
    struct load own = load_of(run, worker);
    if (sharing_fills_device(worker, own.pieces, own.heavy))
        return false;
    bool leaves = is_better_left_to_peers(run, worker, own);
    worker->has_left_work |= leaves;
    return !leaves;
}

/* ---- A piece under way ---- */

double sharing_slice_seconds(const struct attempt *attempt, const struct worker *worker)
{
    const struct run *run = attempt->run;
    double spent = attempt->stepped_seconds;
    bool repacks_alone = run->plan.repacks && !worker->device.host_memory && spent > 0;
    if (!run->plan.is_sliced || !(attempt->is_shared || repacks_alone))
        return INFINITY;
    bool is_known =
        !attempt->is_shared || run->plan.is_slow || run->shares[worker->index].units_per_second > 0;
    double usual =
        run->plan.repacks ? fmax(REPACKING_SECONDS, REPACKING_SHARE * spent) : PIECE_SLICE_SECONDS;
    return is_known ? usual : fmin(fmax(TRIAL_SECONDS, spent), usual);
}

/* Assumes that it keeps the pace of about the second half of its time so far. */
static double seconds_to_go(struct attempt *attempt)
{
    double spent = attempt->stepped_seconds, seconds = spent - attempt->reviewed_at;
    double progress = attempt->piece.progress;
    double pace = fmax(progress - attempt->reviewed_progress, 0) / seconds;
    attempt->pace += (pace - attempt->pace) * (attempt->pace ? fmin(2 * seconds / spent, 1) : 1);
    return (1 - progress) / fmax(attempt->pace, 1e-3 / spent);
}

/* Whether its device and the idle ones would draw it afresh before it has finished here. */
static bool is_sooner_with_the_idle(const struct attempt *attempt, const struct worker *worker,
                                    double to_go)
{
    const struct run *run = attempt->run;
    double speed = speed_of(run, worker), all_speed = speed, fastest = 0, idle_since = INFINITY;
    for (const struct worker *peer = NULL; (peer = next_peer(run, worker, peer));) {
        if (load_of(run, peer).all_pieces == 0) {
            all_speed += speed_of(run, peer);
            fastest = fmax(fastest, speed_of(run, peer));
            idle_since = fmin(idle_since, peer->last_piece_ended);
        }
    }
    if (fastest == 0 || units_left(run) > 0)
        return false;
    /* Samples that all end together show no progress until then. So as in ski rental, others must
     * have waited for some part of what a restart would cost. */
    to_go = fmin(to_go, IDLE_FORECAST * (clock_now() - idle_since));
    double units = (double)attempt->slot->output.count;
    double alone = (attempt->stepped_seconds + to_go) * units / load_of(run, worker).units;
    return to_go > RECUT_SECONDS + RECUT_GAIN * alone * speed / fmin(all_speed, fastest * units);
}

static bool is_worth_recutting(const struct attempt *attempt, const struct worker *worker,
                               double to_go)
{
    const struct run *run = attempt->run;
    const struct slot *slot = attempt->slot;
    double units = (double)slot->output.count, few = light_units(run, worker) / 2;
    /* A piece with few samples left waits only for its slowest, and more devices cannot help. */
    if (slot->recuts == MOST_RECUTS || load_of(run, worker).unfinished < few ||
        units_unfinished(slot) < fmin(few, units / 2))
        return false;
    double spent = attempt->stepped_seconds;
    bool is_large = units > 2 * fmax((double)run->plan.min_units * speed_of(run, worker), 1);
    return (is_large && spent > CREDIBLE_SECONDS && to_go > HARDLY_BEGUN * spent) ||
           is_sooner_with_the_idle(attempt, worker, to_go);
}

static void note_slowness(struct attempt *attempt, const struct worker *worker, double to_go)
{
    struct run *run = attempt->run;
    struct slot *slot = attempt->slot;
    double rate = (double)slot->output.count / (attempt->stepped_seconds + to_go);
    for (int i = 0; i < run->scheduler->list.count; i++)
        run->shares[i].units_per_second =
            rate * speed_of(run, &run->scheduler->workers[i]) / speed_of(run, worker);
    run->plan.is_slow = true;
    slot->recuts++;
}

bool sharing_review(struct attempt *attempt, const struct worker *worker)
{
    if (!attempt->slot)
        return false;
    bool recuts = false;
    attempt->slot->progress = attempt->piece.progress;
    if (attempt->run->plan.is_sliced && attempt->piece.ran_out &&
        attempt->stepped_seconds > attempt->reviewed_at) {
        double to_go = seconds_to_go(attempt);
        if ((recuts = is_worth_recutting(attempt, worker, to_go)))
            note_slowness(attempt, worker, to_go);
    } else {
        attempt->pace = 0; /* it has begun a new stage, whose pace may be any */
    }
    attempt->reviewed_at = attempt->stepped_seconds;
    attempt->reviewed_progress = attempt->piece.progress;
    return recuts;
}
