#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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

/* Sets the target, unless the path is written in place. Gives the mode for a new file. */
static bool find_target(struct output_file *file, mode_t *mode)
{
    struct stat existing;
    bool exists = stat(file->path, &existing) == 0;
    *mode = exists ? existing.st_mode & 0777 : 0666;
    if (strcmp(file->path, "-") == 0 ||
        (exists && (is_standard_output(&existing) || !S_ISREG(existing.st_mode))))
        return false;
    if (!realpath(file->path, file->target)) /* through a link, not over it */
        snprintf(file->target, sizeof file->target, "%s", file->path);
    return true;
}

static bool open_file(struct output_file *file, struct error *error)
{
    mode_t mode;
    struct stat existing;
    if (find_target(file, &mode)) {
        snprintf(file->draft, sizeof file->draft, "%s.%d.part", file->target, getpid());
        file->fd = open(file->draft, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    } else if (strcmp(file->path, "-") == 0 ||
               (stat(file->path, &existing) == 0 && is_standard_output(&existing))) {
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else {
        file->fd = open(file->path, O_WRONLY | O_CLOEXEC); /* a pipe, or /dev/null */
    }
    return file->fd >= 0 || unwritable(file, error);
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
    return file->fd >= 0 || open_file(file, error);
}

static bool put(struct sink *sink, struct blob *bytes, struct error *error)
{
    struct output_file *file = (struct output_file *)sink;
    bool written = blob_write(bytes, file->fd) || unwritable(file, error);
    blob_release(bytes);
    return written;
}

static bool lend_files(struct sink *sink, struct lent_files *files, struct error *error)
{
    struct output_file *file = (struct output_file *)sink;
    struct stat draft;
    *files = (struct lent_files){ -1, -1 };
    if (!*file->draft)
        return true;
    snprintf(file->copy, sizeof file->copy, "%s.copy%s", file->target,
             file->draft + strlen(file->target));
    if (fstat(file->fd, &draft) == 0)
        file->copy_fd =
            open(file->copy, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, draft.st_mode & 0777);
    *files = (struct lent_files){ file->fd, file->copy_fd };
    return file->copy_fd >= 0 || unwritable(file, error);
}

/* Closes the file in hand. If it is not whole, its draft stays only with `keeps_draft`. */
static bool close_file(struct output_file *file, bool whole, bool keeps_draft, struct error *error)
{
    if (file->fd < 0)
        return whole;
    bool has_copy = file->copy_fd >= 0, closed = close(file->fd) == 0;
    closed &= !has_copy || close(file->copy_fd) == 0;
    file->fd = file->copy_fd = -1;
    if (whole && (!closed ||
                  (*file->draft && rename(has_copy ? file->copy : file->draft, file->target) != 0)))
        whole = unwritable(file, error);
    if (!whole && has_copy)
        unlink(file->copy);
    if (*file->draft && (whole ? has_copy : !keeps_draft))
        unlink(file->draft);
    return whole;
}

/* ---- Series ---- */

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

static bool name_file(struct output_file *file, uint64_t number)
{
    const char *at = find_number(file->pattern);
    char *letter;
    int digits = (int)strtol(at + 1, &letter, 10);
    int length = snprintf(file->numbered, sizeof file->numbered, "%.*s%0*" PRIu64 "%s",
                          (int)(at - file->pattern), file->pattern, digits, number, letter + 1);
    file->path = file->numbered;
    *file->draft = '\0';
    return length < PATH_MAX;
}

static bool next_file(struct sink *sink, uint64_t number, struct error *error)
{
    struct output_file *file = (struct output_file *)sink;
    file->is_series = true;
    return close_file(file, true, false, error) &&
           (name_file(file, number) ||
            fail(error, STATUS_INVALID, "the path after -o is too long"));
}

/* ---- Resuming ---- */

/* -1 if another command has it, and this one then writes a draft of its own. */
static int lock_checkpoint(struct output_file *file)
{
    struct stat locked;
    snprintf(file->checkpoint_path, sizeof file->checkpoint_path, "%s.checkpoint", file->target);
    int fd = open(file->checkpoint_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &locked) == 0 && locked.st_nlink))
        return fd;
    close(fd);
    return -1;
}

static bool resume_file(struct output_file *file, int checkpoint, mode_t mode, struct mark *mark)
{
    snprintf(file->draft, sizeof file->draft, "%s.unfinished", file->target);
    file->fd = open(file->draft, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
    off_t size = file->fd < 0 ? -1 : lseek(file->fd, 0, SEEK_END);
    return checkpoint_open(&file->checkpoint, checkpoint, MAX(size, 0), mark) && size >= 0 &&
           ftruncate(file->fd, (off_t)mark->bytes) == 0 && lseek(file->fd, 0, SEEK_END) >= 0;
}

/* Frames that have been removed since are made again. */
static bool resume_series(struct output_file *file, int checkpoint, struct mark *mark)
{
    uint64_t number = mark->next;
    if (!checkpoint_open(&file->checkpoint, checkpoint, 0, mark))
        return false;
    while (number < mark->next && name_file(file, number) && access(file->path, F_OK) == 0)
        number++;
    mark->next = number;
    return true;
}

static bool resume(struct sink *sink, struct mark *mark, struct error *error)
{
    struct output_file *file = (struct output_file *)sink;
    mode_t mode;
    uint64_t first = mark->next;
    file->path = file->pattern;
    int checkpoint = find_target(file, &mode) ? lock_checkpoint(file) : -1;
    if (checkpoint < 0)
        return true;
    if (!(file->is_series ? resume_series(file, checkpoint, mark)
                          : resume_file(file, checkpoint, mode, mark)))
        return unwritable(file, error);
    if (mark->next > first)
        fprintf(stderr, "mandeld: carrying on from frame %" PRIu64 "\n", mark->next);
    return true;
}

static bool put_mark(struct sink *sink, uint64_t next, struct error *error)
{
    struct output_file *file = (struct output_file *)sink;
    if (file->checkpoint.fd < 0)
        return true;
    if (file->is_series && !close_file(file, true, false, error))
        return false;
    off_t bytes = file->is_series ? 0 : lseek(file->fd, 0, SEEK_CUR);
    return checkpoint_mark(&file->checkpoint, file->fd, bytes, next) || unwritable(file, error);
}

struct output_file output_file(const char *path)
{
    struct sink sink = { begin,  put,     lend_files, find_number(path) ? next_file : NULL,
                         resume, put_mark };
    return (struct output_file){
        .sink = sink, .path = path, .fd = -1, .checkpoint.fd = -1, .copy_fd = -1, .pattern = path
    };
}

bool output_file_close(struct output_file *file, bool whole, struct error *error)
{
    bool has_checkpoint = file->checkpoint.fd >= 0;
    bool can_resume = !whole && checkpoint_keep(&file->checkpoint, file->is_series ? -1 : file->fd);
    whole = close_file(file, whole, can_resume && !file->is_series, error);
    if (can_resume)
        fprintf(stderr, "mandeld: the same command will carry on from frame %" PRIu64 "\n",
                file->checkpoint.latest.next);
    else if (has_checkpoint)
        unlink(file->checkpoint_path);
    if (has_checkpoint)
        close(file->checkpoint.fd);
    return whole;
}
