/* A device's thread. It keeps the device's streams full, gives each piece a turn of one time slice,
 * and parks a piece that needs more until the policy picks its run again. */
#include <math.h>
#include <mpfr.h>

#include "base/clock.h"
#include "base/log.h"
#include "scheduler/internal.h"

/* After SPIN_SECONDS, a worker sleeps for a fraction of the time that it has waited so far. */
#define SHORTEST_NAP_SECONDS 50e-6
#define LONGEST_NAP_SECONDS 1e-3
#define AWAITED_NAP_SECONDS 150e-6 /* at most, while the request is young enough to feel more */
#define AWAITED_SECONDS 0.5
#define TIDY_SECONDS 1.0

/* It spins after an urgent turn too, for as long as a task takes from its probe to its picture. */
#define FOLLOW_UP_SECONDS 200e-6

static void note_oldest_step(struct worker *worker)
{
    double oldest = 0;
    for (const struct stream *stream = worker->streams;
         stream < worker->streams + DEVICE_MAX_STREAMS; stream++)
        if (stream->attempt && (oldest == 0 || stream->step_started < oldest))
            oldest = stream->step_started;
    worker->waiting_since = oldest;
}

static void take_step(struct worker *worker, struct stream *stream)
{
    struct attempt *attempt = stream->attempt;
    const struct plan *plan = &attempt->run->plan;
    struct piece *piece = &attempt->piece;
    stream->step_started = clock_now();
    note_oldest_step(worker);
    piece->queue =
        worker->device.ops->queue(&worker->device, stream - worker->streams, stream->urgent);
    memory_set_account(priority_account(attempt->run->priority));
    piece->scratch_allowance = SIZE_MAX;
    if (piece->scratch_bytes == 0) { /* later, deferring it would lose work */
        piece->scratch_allowance = policy_scratch_allowance(worker, attempt->run->priority);
        attempt->is_extra = piece->scratch_allowance != SIZE_MAX;
    }
    if (plan->preload && !attempt->has_stepped &&
        !piece_preload(piece, piece->inputs, PLAN_MAX_INPUTS))
        return;
    attempt->has_stepped = true;
    stream->last_step = plan->step(piece) == STEP_DONE;
    if (stream->last_step && !piece->output)
        piece_deliver(piece, NULL, 0);
}

static struct attempt *resume_or_begin(struct worker *worker, struct run *run)
{
    struct attempt *attempt, *oldest = NULL;
    LIST_FOREACH (attempt, &worker->attempts, link)
        if (attempt->run == run && !attempt->in_stream)
            oldest = attempt;
    if (oldest)
        run->shares[worker->index].parked--;
    else if ((oldest = attempt_begin(run, worker)))
        LIST_INSERT_HEAD(&worker->attempts, oldest, link);
    return oldest;
}

/* Frees the parked attempts that nobody wants any more. */
static void drop_unwanted(struct worker *worker)
{
    for (struct attempt *attempt = LIST_FIRST(&worker->attempts), *next; attempt; attempt = next) {
        next = LIST_NEXT(attempt, link);
        if (!attempt->slot && !attempt->in_stream) {
            attempt->run->shares[worker->index].parked--;
            LIST_REMOVE(attempt, link);
            attempt_free(attempt);
        }
    }
}

static bool is_in_service(const struct worker *worker)
{
    return worker->report.state == DEVICE_READY && !worker->scheduler->stopping;
}

/* What this device holds has changed, and so perhaps what others should take. */
static void wake_those_that_left_work(struct scheduler *scheduler)
{
    for (struct worker *worker = scheduler->workers;
         worker < scheduler->workers + scheduler->list.count; worker++) {
        if (worker->has_left_work) {
            worker->has_left_work = false;
            scheduler_wake(worker);
        }
    }
}

static void begin_turn(struct worker *worker, struct stream *stream, struct run *run)
{
    struct scheduler *scheduler = worker->scheduler;
    bool is_new = !run->shares[worker->index].parked;
    bool is_awaited =
        run->priority != PRIORITY_JOB && run->seconds < AWAITED_SECONDS * scheduler->list.count;
    struct attempt *attempt = resume_or_begin(worker, run);
    *stream =
        (struct stream){ attempt, policy_is_urgent(run), is_awaited, .turn_started = clock_now() };
    if (!attempt)
        return;
    if (is_new)
        wake_those_that_left_work(scheduler);
    attempt->in_stream = true;
    attempt->is_shared = sharing_has_peers(run, worker);
    attempt->piece.most_seconds = sharing_slice_seconds(attempt, worker);
    run->shares[worker->index].in_streams++;
    pthread_mutex_unlock(&scheduler->lock);
    take_step(worker, stream);
    pthread_mutex_lock(&scheduler->lock);
    if (attempt->is_shared && !stream->last_step && !piece_failed(&attempt->piece) &&
        sharing_review(attempt, worker))
        attempt_withdraw(attempt);
}

static void fill_streams(struct worker *worker)
{
    worker->has_news = false;
    drop_unwanted(worker);
    for (struct stream *stream = worker->streams; stream < worker->streams + worker->device.streams;
         stream++) {
        while (!stream->attempt) {
            struct run *run = is_in_service(worker) ? policy_choose(worker) : NULL;
            if (!run)
                return;
            begin_turn(worker, stream, run);
        }
    }
}

/* For a device that had no room for a run's inputs. False if no other may have. */
static bool leave_to_roomier(struct worker *worker, struct attempt *attempt)
{
    const struct run *run = attempt->run;
    bool was_admitted = sharing_admits(run, worker);
    worker->refused_bytes = run->input_bytes;
    worker->refused_at = clock_now();
    if (sharing_admits(run, worker))
        return false;
    if (was_admitted)
        log_line(LOG_WARNING, "%s; other devices take such work for now",
                 attempt->piece.error.message);
    attempt_withdraw(attempt);
    return true;
}

static void record_failure(struct worker *worker, struct attempt *attempt)
{
    struct error *error = &attempt->piece.error;
    if (error->status == STATUS_BUSY && !attempt->has_stepped && leave_to_roomier(worker, attempt))
        return;
    attempt_fail(attempt, worker, error);
    if (error->status == STATUS_DEVICE) {
        worker->scheduler->spoiled |= attempt->piece.fault == FAULT_PROCESS;
        health_retire(worker, DEVICE_FAILED, error->message);
    } else if (error->status == STATUS_BUSY) {
        worker->report.failures++;
        log_line(LOG_WARNING, "%s: %s", worker->device.info.id, error->message);
    }
}

static void end_turn(struct worker *worker, struct stream *stream)
{
    struct attempt *attempt = stream->attempt;
    struct share *share = &attempt->run->shares[worker->index];
    double seconds = clock_now() - stream->turn_started;
    stream->attempt = NULL;
    if (stream->urgent && attempt->run->spin_until)
        worker->spin_until = clock_now() + FOLLOW_UP_SECONDS;
    note_oldest_step(worker);

    pthread_mutex_lock(&worker->scheduler->lock);
    attempt->in_stream = false;
    attempt->seconds += seconds;
    attempt->stepped_seconds += attempt->has_stepped ? seconds : 0;
    share->in_streams--;
    policy_charge(attempt->run, seconds);
    share->scratch_wanted = piece_is_deferred(&attempt->piece) ? attempt->piece.scratch_bytes : 0;
    if (share->scratch_wanted) {
        attempt_withdraw(attempt);
    } else if (piece_failed(&attempt->piece)) {
        record_failure(worker, attempt);
    } else if (stream->last_step) {
        share->units_per_second = (double)attempt->piece.count / attempt->seconds;
        worker->report.pieces++;
        attempt_succeed(attempt);
    }
    bool goes_on = attempt->slot;
    if (goes_on) {
        attempt->slot->progress = attempt->piece.progress;
        share->parked++;
    } else {
        LIST_REMOVE(attempt, link);
        worker->last_piece_ended = clock_now();
        wake_those_that_left_work(worker->scheduler);
    }
    pthread_mutex_unlock(&worker->scheduler->lock);
    if (!goes_on)
        attempt_free(attempt);
}

/* Moves on each piece whose step has finished. True if that freed a stream. */
static bool advance_streams(struct worker *worker)
{
    bool freed = false;
    for (struct stream *stream = worker->streams; stream < worker->streams + worker->device.streams;
         stream++) {
        if (!stream->attempt)
            continue;
        struct piece *piece = &stream->attempt->piece;
        int code = worker->device.ops->poll(piece->queue);
        if (code == DEVICE_PENDING)
            continue;
        piece_end_step(piece, code);
        if (piece_failed(piece) || stream->last_step || stream->attempt->is_shared ||
            clock_now() - stream->turn_started >= PIECE_SLICE_SECONDS) {
            end_turn(worker, stream);
            freed = true;
        } else {
            take_step(worker, stream);
        }
    }
    return freed;
}

static double nap_seconds(const struct worker *worker)
{
    double now = clock_now(), nap = LONGEST_NAP_SECONDS;
    for (const struct stream *stream = worker->streams;
         stream < worker->streams + DEVICE_MAX_STREAMS; stream++) {
        if (!stream->attempt)
            continue;
        double waited = now - stream->step_started;
        double spin = stream->urgent ? SPIN_SECONDS : stream->awaited ? AWAITED_NAP_SECONDS : 0;
        if (waited < spin || worker->device.synchronous)
            return 0;
        nap = fmin(nap, fmax(waited / (stream->urgent ? 32 : 4), SHORTEST_NAP_SECONDS));
        if (stream->awaited)
            nap = fmin(nap, AWAITED_NAP_SECONDS);
    }
    return nap;
}

/* Returns, locked again, when there may be something else to do. */
static void work(struct worker *worker)
{
    pthread_mutex_t *lock = &worker->scheduler->lock;
    pthread_mutex_unlock(lock);
    double nap = 0;
    while (!advance_streams(worker) && !worker->has_news && (nap = nap_seconds(worker)) == 0)
        continue;
    pthread_mutex_lock(lock);
    if (nap > 0 && !worker->has_news)
        clock_wait(&worker->woken, lock, nap);
}

static void rest(struct worker *worker)
{
    pthread_mutex_t *lock = &worker->scheduler->lock;
    if (!worker->has_news && clock_now() < worker->spin_until)
        clock_spin(&worker->has_news, lock, worker->spin_until);
    if (!worker->has_news && worker->allocator.wanted_uploads) {
        pthread_mutex_unlock(lock);
        allocator_restock(&worker->allocator);
        pthread_mutex_lock(lock);
    }
    if (!worker->has_news)
        clock_wait(&worker->woken, lock, TIDY_SECONDS);
    if (worker->has_news)
        return;
    pthread_mutex_unlock(lock);
    allocator_tidy(&worker->allocator);
    pthread_mutex_lock(lock);
}

static void serve(struct worker *worker)
{
    /* A retired device still drains its streams: they may yet write to the pieces' memory. */
    while (!worker->scheduler->stopping || !LIST_EMPTY(&worker->attempts)) {
        double since = clock_now();
        fill_streams(worker);
        if (worker->waiting_since > 0) {
            work(worker);
            worker->report.busy_seconds += clock_now() - since;
        } else if (!worker->scheduler->stopping) {
            rest(worker);
        }
    }
}

void *worker_main(void *argument)
{
    struct worker *worker = argument;
    struct scheduler *scheduler = worker->scheduler;
    struct device *device = &worker->device;
    struct error error;
    bool opened = device->ops->open(device, device_option(device), &error);
    allocator_init(&worker->allocator, device);

    pthread_mutex_lock(&scheduler->lock);
    worker->report.info = device->info;
    worker->report.state = DEVICE_READY;
    if (!opened)
        health_retire(worker, DEVICE_FAILED, error.message);
    pthread_cond_signal(&scheduler->started);
    if (opened)
        serve(worker);
    pthread_mutex_unlock(&scheduler->lock);

    allocator_destroy(&worker->allocator);
    if (opened)
        device->ops->close(device);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* a step may have computed in full precision */
    return NULL;
}
