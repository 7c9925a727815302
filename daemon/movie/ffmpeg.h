/* ffmpeg, as a child process. */
#pragma once

#include <sys/types.h>

#include "scheduler/task.h"

/* Starts zeroed. */
struct ffmpeg {
    pid_t process; /* 0 once it has ended */
    int status;
    bool has_log;
    int log;
};

/* Its arguments, after those that keep it quiet. They are added to a zeroed one, and not copied. */
struct ffmpeg_words {
    const char *each[64];
    size_t count;
};

/* Both lists end with NULL. */
void ffmpeg_add_all(struct ffmpeg_words *, const char *const *words);
#define ffmpeg_add(words, ...) ffmpeg_add_all(words, (const char *const[]){ __VA_ARGS__, NULL })

/* Whether ffmpeg can be started. */
bool ffmpeg_check(struct error *);

/* With this standard input and output, which stay the caller's. Needs ffmpeg_close in any case. */
bool ffmpeg_start(struct ffmpeg *, const struct ffmpeg_words *, int input, int output,
                  struct error *);

bool ffmpeg_has_ended(struct ffmpeg *);

/* If it fails, the error quotes the end of its log. */
bool ffmpeg_wait(struct ffmpeg *, struct task *, struct error *);

/* Kills it, unless it has ended. */
void ffmpeg_close(struct ffmpeg *);

/* Copies the frames that `reading` opens, unchanged, into an ordinary mp4 or mov with its index in
 * front. `input` is /dev/stdin to those words, and `output` is an empty file. */
bool ffmpeg_copy(const char *const *reading, int input, const char *format, int output,
                 struct task *, struct error *);
