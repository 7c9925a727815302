/* Joins mp4 or mov files. ffmpeg copies their frames, from a list of the files. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/image/mp4_boxes.h"
#include "movie/ffmpeg.h"
#include "parts/joiners.h"

const char *encoded_extension(const struct blob *file)
{
    if (!mp4_is_file(file))
        return NULL;
    struct mp4_box type = mp4_find(mp4_root(file), "ftyp");
    return type.at && type.end - type.body >= 4 && memcmp(type.body, "qt  ", 4) == 0 ? "mov"
                                                                                     : "mp4";
}

static bool is_whole(const struct blob *file)
{
    struct mp4_box root = mp4_root(file), last = { 0 };
    while (mp4_next_box(root, &last))
        continue;
    return last.end == root.end && mp4_find(root, "mdat").at;
}

bool encoded_add(struct encoded *movie, const struct blob *file, const char *path,
                 struct error *error)
{
    uint64_t format = mp4_track_format(file);
    if (!format || !is_whole(file))
        return fail(error, STATUS_INVALID, "it is cut short, or is no mp4 or mov");
    if (movie->list && format != movie->track_format)
        return fail(error, STATUS_INVALID,
                    "its size, rate, codec, encoder or crf is not that of the first part");
    char name[sizeof movie->first] = "file:";
    if (!realpath(path, name + strlen(name)) || strpbrk(name, "\r\n"))
        return fail(error, STATUS_INVALID, "it must be a file, with no line end in its path");
    if (!movie->list) {
        if (!(movie->list = tmpfile()))
            return fail(error, STATUS_SYSTEM, "cannot make a list of the parts: %m");
        memcpy(movie->first, name, sizeof name);
        movie->track_format = format;
        movie->extension = encoded_extension(file);
    }
    fputs("file ", movie->list);
    for (const char *at = name; *at; at++)
        fprintf(movie->list, "\\%c", *at);
    double start = round(movie->microseconds);
    movie->microseconds += 1e6 * mp4_seconds(file);
    fprintf(movie->list, "\nduration %.0fus\n", round(movie->microseconds) - start);
    return true;
}

/* The first part is opened again for its comment. */
static bool copy_into(const struct encoded *movie, int file, struct task *task, struct error *error)
{
    const char *const *reading =
        PARAM_CHOICES("-f", "concat", "-safe", "0", "-auto_convert", "0", "-i", "/dev/stdin", "-i",
                      movie->first, "-map", "0:v:0", "-map_metadata", "1");
    return (fflush(movie->list) == 0 ||
            fail(error, STATUS_SYSTEM, "cannot make a list of the parts: %m")) &&
           ffmpeg_copy(reading, fileno(movie->list), movie->extension, file, task, error);
}

bool encoded_finish(const struct encoded *movie, struct task *task, struct sink *sink,
                    struct error *error)
{
    struct result_info info = { .extension = movie->extension, .size = RESULT_SIZE_UNKNOWN };
    struct lent_files files;
    if (!sink->begin(sink, &info, error) || !sink->lend_files(sink, &files, error))
        return false;
    if (files.fresh >= 0)
        return copy_into(movie, files.fresh, task, error);

    FILE *copy = tmpfile();
    if (!copy)
        return fail(error, STATUS_SYSTEM, "cannot make a temporary file: %m");
    bool done = copy_into(movie, fileno(copy), task, error) &&
                sink_put(sink, blob_from_fd(fileno(copy), "the joined movie", error), error);
    fclose(copy);
    return done;
}

void encoded_free(struct encoded *movie)
{
    if (movie->list)
        fclose(movie->list);
}
