#include "movie/ffmpeg.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_TAIL_BYTES 300
#define WAIT_SECONDS 0.005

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
        return fail(
            error, STATUS_SYSTEM,
            "an mp4 or a mov needs ffmpeg, which is not on PATH; install it, or use format=y4m");
    return code == 0 || fail(error, STATUS_SYSTEM, "cannot start ffmpeg: %m");
}

static void kill_process(pid_t process)
{
    kill(-process, SIGKILL); /* its group, as it may be a script around the real one */
    while (waitpid(process, NULL, 0) < 0 && errno == EINTR)
        continue;
}

bool ffmpeg_check(struct error *error)
{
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

void ffmpeg_add_all(struct ffmpeg_words *words, const char *const *more)
{
    for (; *more; more++) {
        assert(words->count + 1 < COUNT_OF(words->each));
        words->each[words->count++] = *more;
    }
    words->each[words->count] = NULL;
}

bool ffmpeg_start(struct ffmpeg *ffmpeg, const struct ffmpeg_words *words, int input, int output,
                  struct error *error)
{
    struct ffmpeg_words all = { 0 };
    ffmpeg_add(&all, "ffmpeg", "-nostdin", "-loglevel", "error");
    ffmpeg_add_all(&all, words->each);
    int log = memfd_create("ffmpeg", MFD_CLOEXEC);
    *ffmpeg = (struct ffmpeg){ .has_log = log >= 0, .log = log };
    return (log >= 0 || fail(error, STATUS_SYSTEM, "cannot start ffmpeg: %m")) &&
           spawn(&ffmpeg->process, all.each, (int[]){ input, output, log }, error);
}

bool ffmpeg_has_ended(struct ffmpeg *ffmpeg)
{
    if (ffmpeg->process && waitpid(ffmpeg->process, &ffmpeg->status, WNOHANG) != 0)
        ffmpeg->process = 0;
    return !ffmpeg->process;
}

/* Quotes the end of its log, on one line. */
static bool report_failure(const struct ffmpeg *ffmpeg, struct error *error)
{
    char tail[LOG_TAIL_BYTES + 1] = "";
    off_t start = lseek(ffmpeg->log, 0, SEEK_END) - LOG_TAIL_BYTES;
    ssize_t length = pread(ffmpeg->log, tail, LOG_TAIL_BYTES, MAX(start, 0));
    for (ssize_t i = 0; i < length; i++)
        if (tail[i] < ' ' || tail[i] > '~')
            tail[i] = i + 1 < length ? ' ' : '\0';
    int status = ffmpeg->status;
    bool was_killed = WIFSIGNALED(status);
    return fail(error, STATUS_SYSTEM, "ffmpeg failed with %s %d%s%s",
                was_killed ? "signal" : "exit status",
                was_killed ? WTERMSIG(status) : WEXITSTATUS(status), *tail ? ": " : "", tail);
}

bool ffmpeg_wait(struct ffmpeg *ffmpeg, struct task *task, struct error *error)
{
    while (!ffmpeg_has_ended(ffmpeg))
        if (!task_sleep(task, WAIT_SECONDS, error))
            return false;
    return ffmpeg->status == 0 || report_failure(ffmpeg, error);
}

void ffmpeg_close(struct ffmpeg *ffmpeg)
{
    if (ffmpeg->process)
        kill_process(ffmpeg->process);
    if (ffmpeg->has_log)
        close(ffmpeg->log);
    *ffmpeg = (struct ffmpeg){ 0 };
}

bool ffmpeg_copy(const char *const *reading, int input, const char *format, int output,
                 struct task *task, struct error *error)
{
    struct ffmpeg ffmpeg;
    struct ffmpeg_words words = { 0 };
    ffmpeg_add_all(&words, reading);
    ffmpeg_add(&words, "-codec", "copy", "-f", format, "-movflags", "faststart", "-y",
               "/dev/stdout");
    bool done =
        ffmpeg_start(&ffmpeg, &words, input, output, error) && ffmpeg_wait(&ffmpeg, task, error);
    ffmpeg_close(&ffmpeg);
    return done;
}
