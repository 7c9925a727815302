#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool unwritable(const struct output_file *file, struct error *error)
{
    return fail(error, STATUS_SYSTEM, "cannot write %s: %m", file->path);
}

static bool is_standard_output(const struct stat *file)
{
    struct stat out;
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev &&
           out.st_ino == file->st_ino;
}

static bool begin(struct sink *sink, const struct result_info *info, struct error *error)
{
    struct output_file *file = (struct output_file *)sink;
    for (size_t i = 0; i < RESULT_MAX_HEADERS && !file->has_begun; i++) {
        const char *name = info->headers[i].name ? info->headers[i].name : "";
        if (strcmp(name, RESULT_IGNORED) == 0)
            fprintf(stderr, "mandeld: ignored: %s\n", info->headers[i].value);
        if (strcmp(name, RESULT_READ) == 0 && isatty(STDERR_FILENO))
            fprintf(stderr, "mandeld: read: %s\n", info->headers[i].value);
    }
    file->has_begun = true;
    struct stat existing;
    bool exists = stat(file->path, &existing) == 0;
    if (strcmp(file->path, "-") == 0 || (exists && is_standard_output(&existing))) {
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(existing.st_mode)) {
        file->fd = open(file->path, O_WRONLY | O_CLOEXEC); /* a pipe, or /dev/null */
    } else {
        if (!realpath(file->path, file->target)) /* through a link, not over it */
            snprintf(file->target, sizeof file->target, "%s", file->path);
        snprintf(file->draft, sizeof file->draft, "%s.%d.part", file->target, getpid());
        file->fd = open(file->draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                        exists ? existing.st_mode & 0777 : 0666);
    }
    return file->fd >= 0 || unwritable(file, error);
}

static bool put(struct sink *sink, struct blob *bytes, struct error *error)
{
    struct output_file *file = (struct output_file *)sink;
    bool written = blob_write(bytes, file->fd) || unwritable(file, error);
    blob_release(bytes);
    return written;
}

static int lend_file(struct sink *sink)
{
    struct output_file *file = (struct output_file *)sink;
    return *file->draft ? file->fd : -1;
}

/* Where the path has %d or the like of %05d, or NULL. */
static const char *find_number(const char *path)
{
    for (const char *at = strchr(path, '%'); at; at = strchr(at + 1, '%')) {
        size_t digits = strspn(at + 1, "0123456789");
        if (digits <= 2 && at[1 + digits] == 'd')
            return at;
    }
    return NULL;
}

static bool next_file(struct sink *sink, uint64_t number, struct error *error)
{
    struct output_file *file = (struct output_file *)sink;
    if (!output_file_close(file, true, error))
        return false;
    const char *at = find_number(file->pattern);
    char *letter;
    int digits = (int)strtol(at + 1, &letter, 10);
    int length = snprintf(file->numbered, sizeof file->numbered, "%.*s%0*" PRIu64 "%s",
                          (int)(at - file->pattern), file->pattern, digits, number, letter + 1);
    file->path = file->numbered;
    *file->draft = '\0';
    return length < PATH_MAX || fail(error, STATUS_INVALID, "the path after -o is too long");
}

struct output_file output_file(const char *path)
{
    struct sink sink = { begin, put, lend_file, find_number(path) ? next_file : NULL };
    return (struct output_file){ .sink = sink, .path = path, .fd = -1, .pattern = path };
}

bool output_file_close(struct output_file *file, bool whole, struct error *error)
{
    if (file->fd < 0)
        return whole;
    bool closed = close(file->fd) == 0;
    file->fd = -1;
    if (whole && (!closed || (*file->draft && rename(file->draft, file->target) != 0)))
        whole = unwritable(file, error);
    if (!whole && *file->draft)
        unlink(file->draft);
    return whole;
}
