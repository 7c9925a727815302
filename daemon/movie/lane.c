#include "movie/lane.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"

#define MOST_SENT MIB /* at a time, so that the ring has room again soon */

bool lane_open(struct lane *lane, size_t ring_bytes, uint64_t encoder_bytes, struct error *error)
{
    *lane = (struct lane){ .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };
    return (lane->counted = blob_count(encoder_bytes, "ffmpeg", error)) &&
           (lane->ring = blob_new(ring_bytes, "frames that wait for ffmpeg", error));
}

static void *feed(void *context)
{
    struct lane *lane = context;
    pthread_mutex_lock(&lane->lock);
    while (!lane->is_broken && !(lane->is_ended && lane->sent == lane->written)) {
        size_t at = lane->sent % lane->ring->size;
        size_t size = MIN(MIN(lane->written - lane->sent, lane->ring->size - at), MOST_SENT);
        if (size == 0) {
            pthread_cond_wait(&lane->changed, &lane->lock);
            continue;
        }
        pthread_mutex_unlock(&lane->lock);
        ssize_t sent = send(lane->input, (char *)lane->ring->data + at, size, MSG_NOSIGNAL);
        bool has_failed = sent < 0 && errno != EINTR;
        pthread_mutex_lock(&lane->lock);
        lane->sent += MAX(sent, 0);
        lane->is_broken = has_failed;
        pthread_cond_broadcast(&lane->changed);
    }
    pthread_mutex_unlock(&lane->lock);
    shutdown(lane->input, SHUT_WR);
    return NULL;
}

/* Its input is a socket, because writing to one that has closed need not raise SIGPIPE. */
bool lane_start(struct lane *lane, const struct ffmpeg_words *words, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, STATUS_SYSTEM, "cannot start ffmpeg: %m");
    lane->frames = lane->written = lane->sent = 0;
    lane->is_ended = lane->is_broken = false;
    lane->input = ends[0];
    lane->output = memfd_create("segment", MFD_CLOEXEC);
    lane->is_busy = (lane->output >= 0 || fail(error, STATUS_SYSTEM, "cannot start ffmpeg: %m")) &&
                    ffmpeg_start(&lane->ffmpeg, words, ends[1], lane->output, error) &&
                    ((errno = pthread_create(&lane->feeder, NULL, feed, lane)) == 0 ||
                     fail(error, STATUS_SYSTEM, "cannot start a thread for ffmpeg: %m"));
    close(ends[1]);
    if (lane->is_busy)
        return true;
    ffmpeg_close(&lane->ffmpeg);
    close(lane->input);
    if (lane->output >= 0)
        close(lane->output);
    return false;
}

bool lane_write(struct lane *lane, const void *bytes, size_t size, struct task *task,
                struct error *error)
{
    const struct blob *ring = lane->ring;
    while (size > 0) {
        pthread_mutex_lock(&lane->lock);
        if (!lane->is_broken && lane->written - lane->sent == ring->size)
            clock_wait(&lane->changed, &lane->lock, TASK_POLL_SECONDS);
        size_t at = lane->written % ring->size, room = ring->size - (lane->written - lane->sent);
        bool is_broken = lane->is_broken;
        pthread_mutex_unlock(&lane->lock);
        if (is_broken)
            return ffmpeg_wait(&lane->ffmpeg, task, error) && fail_stopped_early(error);
        if (!task_check(task, error))
            return false;

        size_t count = MIN(MIN(size, room), ring->size - at);
        memcpy((char *)ring->data + at, bytes, count);
        bytes = (const char *)bytes + count;
        size -= count;
        pthread_mutex_lock(&lane->lock);
        lane->written += count;
        pthread_cond_broadcast(&lane->changed);
        pthread_mutex_unlock(&lane->lock);
    }
    return true;
}

void lane_end(struct lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    lane->is_ended = true;
    pthread_cond_broadcast(&lane->changed);
    pthread_mutex_unlock(&lane->lock);
}

bool lane_is_ready(struct lane *lane)
{
    return ffmpeg_has_ended(&lane->ffmpeg);
}

static void stop(struct lane *lane)
{
    if (!lane->is_busy)
        return;
    ffmpeg_close(&lane->ffmpeg);
    shutdown(lane->input, SHUT_RDWR);
    lane_end(lane);
    pthread_join(lane->feeder, NULL);
    close(lane->input);
    close(lane->output);
    lane->is_busy = false;
}

struct blob *lane_finish(struct lane *lane, struct task *task, struct error *error)
{
    struct blob *made = ffmpeg_wait(&lane->ffmpeg, task, error)
                            ? blob_from_fd(lane->output, "what ffmpeg wrote", error)
                            : NULL;
    stop(lane);
    return made;
}

void lane_close(struct lane *lane)
{
    stop(lane);
    blob_release(lane->ring);
    blob_release(lane->counted);
    *lane = (struct lane){ 0 };
}
