#include "movie/ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

#define MAX_SIDE 16384 /* x264's */
#define READ_BYTES (64 * KIB)
#define LOG_TAIL_BYTES 300

/* y4m cannot name its colours, so the frames are tagged. With -colorspace on the output instead,
 * ffmpeg 7.1 takes them for BT.601 and converts them. */
#define BT709_TAGS "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709"

/* About what ffmpeg takes on 16 cores, mostly for the frames that x264 looks ahead to. */
#define BASE_MEMORY (64 * MIB)
#define MEMORY_PER_PIXEL 400

/* ---- The process ---- */

/* It inherits nothing but `streams`: no socket, no lock, no ignored signal. Only we decide when it
 * stops. So it is outside the process group that a terminal signals, and blocks the signals that a
 * supervisor sends to every process. If we die, its input ends. */
static bool spawn(pid_t *process, const char *const *words, const int streams[3],
                  struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);

    sigset_t stops, all;
    sigemptyset(&stops);
    sigaddset(&stops, SIGHUP);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &stops);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);

    int code = posix_spawnp(process, "ffmpeg", &actions, &attributes, (char **)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    if (code == ENOENT)
        return fail(error, STATUS_SYSTEM,
                    "format=mp4 needs ffmpeg, which is not on PATH; install it, or use format=y4m");
    return code == 0 || fail(error, STATUS_SYSTEM, "cannot start ffmpeg: %m");
}

static void kill_process(pid_t process)
{
    kill(-process, SIGKILL); /* its group, as it may be a script around the real one */
    while (waitpid(process, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* A file gets an ordinary mp4, with its index in front. A stream cannot go back to write one, so
 * it comes in fragments. */
static bool spawn_encoder(struct ffmpeg *ffmpeg, int input, int output, bool is_file,
                          struct error *error)
{
    char crf[24];
    snprintf(crf, sizeof crf, "%g", ffmpeg->crf);
    const char *layout =
        is_file ? "faststart" : "frag_keyframe+empty_moov+default_base_moof+negative_cts_offsets";
    /* clang-format off */
    const char *words[] = {
        "ffmpeg", "-nostdin", "-loglevel", "error", "-f", "yuv4mpegpipe", "-i", "pipe:0",
        "-vf", BT709_TAGS, "-codec:v", "libx264", "-crf", crf,
        "-f", "mp4", "-movflags", layout, "-y", is_file ? "/dev/stdout" : "pipe:1", NULL,
    };
    /* clang-format on */
    return spawn(&ffmpeg->process, words, (int[]){ input, output, ffmpeg->log }, error);
}

/* Its input is a socket, because writing to one that has closed need not raise SIGPIPE. */
static bool start(struct ffmpeg *ffmpeg, struct error *error)
{
    struct sink *destination = ffmpeg->call->sink;
    int file = destination->lend_file ? destination->lend_file(destination) : -1;
    int input[2] = { -1, -1 }, output[2] = { -1, -1 };
    bool is_connected = (ffmpeg->log = memfd_create("ffmpeg", MFD_CLOEXEC)) >= 0 &&
                        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input) == 0 &&
                        (file >= 0 || pipe2(output, O_CLOEXEC) == 0);
    bool started = is_connected ? spawn_encoder(ffmpeg, input[1], file >= 0 ? file : output[1],
                                                file >= 0, error)
                                : fail(error, STATUS_SYSTEM, "cannot start ffmpeg: %m");
    ffmpeg->input = input[0];
    ffmpeg->output = output[0];
    close_if_open(&input[1]);
    close_if_open(&output[1]);
    return started;
}

/* Quotes the end of its log, on one line. */
static bool report_failure(const struct ffmpeg *ffmpeg, int status, struct error *error)
{
    char tail[LOG_TAIL_BYTES + 1] = "";
    off_t start = lseek(ffmpeg->log, 0, SEEK_END) - LOG_TAIL_BYTES;
    ssize_t length = pread(ffmpeg->log, tail, LOG_TAIL_BYTES, MAX(start, 0));
    for (ssize_t i = 0; i < length; i++)
        if (tail[i] < ' ' || tail[i] > '~')
            tail[i] = i + 1 < length ? ' ' : '\0';
    bool was_killed = WIFSIGNALED(status);
    return fail(error, STATUS_SYSTEM, "ffmpeg failed with %s %d%s%s",
                was_killed ? "signal" : "exit status",
                was_killed ? WTERMSIG(status) : WEXITSTATUS(status), *tail ? ": " : "", tail);
}

/* ---- Its streams ---- */

static bool pass_on_output(struct ffmpeg *ffmpeg, struct error *error)
{
    char bytes[READ_BYTES];
    ssize_t count = read(ffmpeg->output, bytes, sizeof bytes);
    if (count == 0)
        close_if_open(&ffmpeg->output);
    if (count < 0)
        return errno == EINTR || fail(error, STATUS_SYSTEM, "cannot read from ffmpeg: %m");
    uint64_t limit = ffmpeg->call->limits->max_result;
    if ((ffmpeg->mp4_bytes += count) > limit)
        return fail(error, STATUS_LIMIT, "the mp4 has grown past max-result, %" PRIu64 " bytes",
                    limit);
    return count == 0 || sink_put_bytes(ffmpeg->call->sink, bytes, count, error);
}

/* Waits a moment, or until ffmpeg can take more, and passes on what it has written. */
static bool attend(struct ffmpeg *ffmpeg, struct error *error)
{
    struct pollfd streams[] = { { ffmpeg->output, POLLIN }, { ffmpeg->input, POLLOUT } };
    poll(streams, COUNT_OF(streams), (int)(1000 * TASK_POLL_SECONDS));
    return task_check(ffmpeg->call->task, error) &&
           (!streams[0].revents || pass_on_output(ffmpeg, error));
}

static bool finish(struct ffmpeg *ffmpeg, struct error *error)
{
    close_if_open(&ffmpeg->input);
    int status = 0;
    while (ffmpeg->output >= 0 || waitpid(ffmpeg->process, &status, WNOHANG) == 0)
        if (!attend(ffmpeg, error))
            return false;
    ffmpeg->process = 0;
    return status == 0 || report_failure(ffmpeg, status, error);
}

static bool feed(struct ffmpeg *ffmpeg, const char *bytes, size_t size, struct error *error)
{
    while (size > 0) {
        if (!attend(ffmpeg, error))
            return false;
        ssize_t sent = send(ffmpeg->input, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN)
            return finish(ffmpeg, error) &&
                   fail(error, STATUS_SYSTEM, "ffmpeg stopped before the movie's end");
        bytes += MAX(sent, 0);
        size -= MAX(sent, 0);
    }
    return true;
}

/* ---- The sink ---- */

static bool begin(struct sink *sink, const struct result_info *y4m, struct error *error)
{
    struct ffmpeg *ffmpeg = (struct ffmpeg *)sink;
    struct result_info mp4 = *y4m;
    mp4.content_type = "video/mp4";
    mp4.extension = "mp4";
    mp4.size = RESULT_SIZE_UNKNOWN;
    ffmpeg->has_memory = memory_reserve(ffmpeg->memory_bytes, "ffmpeg", error);
    return ffmpeg->has_memory && ffmpeg->call->sink->begin(ffmpeg->call->sink, &mp4, error) &&
           start(ffmpeg, error);
}

static bool put(struct sink *sink, struct blob *bytes, struct error *error)
{
    bool fed = feed((struct ffmpeg *)sink, bytes->data, bytes->size, error);
    blob_release(bytes);
    return fed;
}

uint64_t ffmpeg_memory(uint64_t frame_pixels)
{
    return BASE_MEMORY + MEMORY_PER_PIXEL * frame_pixels;
}

struct ffmpeg ffmpeg_sink(const struct call *call, uint64_t frame_pixels, double crf)
{
    return (struct ffmpeg){ .sink = { .begin = begin, .write = put },
                            .call = call,
                            .crf = crf,
                            .memory_bytes = ffmpeg_memory(frame_pixels),
                            .input = -1,
                            .output = -1,
                            .log = -1 };
}

bool ffmpeg_close(struct ffmpeg *ffmpeg, bool whole, struct error *error)
{
    whole = whole && finish(ffmpeg, error);
    if (ffmpeg->process)
        kill_process(ffmpeg->process);
    close_if_open(&ffmpeg->input);
    close_if_open(&ffmpeg->output);
    close_if_open(&ffmpeg->log);
    if (ffmpeg->has_memory)
        memory_release(ffmpeg->memory_bytes);
    return whole;
}

bool ffmpeg_check(uint32_t width, uint32_t height, struct error *error)
{
    if (width % 2 || height % 2 || width > MAX_SIDE || height > MAX_SIDE)
        return fail(error, STATUS_INVALID,
                    "format=mp4 needs an even width and height of at most %d, not %u×%u; "
                    "y4m takes any size",
                    MAX_SIDE, width, height);
    if (!memory_check(ffmpeg_memory((uint64_t)width * height), "ffmpeg", error))
        return false;
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nowhere < 0)
        return fail(error, STATUS_SYSTEM, "cannot open /dev/null: %m");
    pid_t process;
    bool started = spawn(&process, (const char *[]){ "ffmpeg", "-version", NULL },
                         (int[]){ nowhere, nowhere, nowhere }, error);
    if (started)
        kill_process(process);
    close(nowhere);
    return started;
}
