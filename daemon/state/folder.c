#include "state/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/path.h"
#include "matrix/stored.h"
#include "state/job.h"

#define INPUT_ALIGNMENT 64
#define SLICE_BYTES MIB
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#define CREATE_FLAGS (O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC)

static const char *const subfolder_names[SUBFOLDERS] = { "inputs", "partial", "checkpoints",
                                                         "results", "matrices" };

static bool lock_and_make_subfolders(struct folder *folder, struct error *error)
{
    int top = folder->top;
    folder->lock = openat(top, "lock", CREATE_FLAGS, 0600);
    if (folder->lock < 0)
        return fail(error, STATUS_SYSTEM, "cannot write there: %m");
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK
                   ? fail(error, STATUS_SYSTEM, "it is in use: another mandeld has locked it")
                   : fail(error, STATUS_SYSTEM, "cannot lock it: %m");
    for (int subfolder = 0; subfolder < SUBFOLDERS; subfolder++)
        if ((mkdirat(top, subfolder_names[subfolder], 0700) != 0 && errno != EEXIST) ||
            (folder->subfolders[subfolder] =
                 openat(top, subfolder_names[subfolder], FOLDER_FLAGS)) < 0)
            return fail(error, STATUS_SYSTEM, "cannot make %s there: %m",
                        subfolder_names[subfolder]);
    folder->running = openat(top, "running", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (folder->running >= 0 && fsync(top) == 0) ||
           fail(error, STATUS_SYSTEM, "cannot write there: %m");
}

bool folder_open(struct folder *folder, const char *path, struct error *error)
{
    *folder = (struct folder){ .lock = -1, .running = -1 };
    for (int subfolder = 0; subfolder < SUBFOLDERS; subfolder++)
        folder->subfolders[subfolder] = -1;
    folder->top = path_make_folder(path) ? open(path, FOLDER_FLAGS) : -1;
    if (folder->top < 0)
        return fail(error, STATUS_SYSTEM, "cannot make or open it: %m");
    return lock_and_make_subfolders(folder, error);
}

/* Closing -1 does nothing. */
void folder_close(struct folder *folder)
{
    for (int subfolder = 0; subfolder < SUBFOLDERS; subfolder++)
        close(folder->subfolders[subfolder]);
    close(folder->running);
    close(folder->lock);
    close(folder->top);
}

static void note_file(void *found, enum subfolder subfolder, const char *id)
{
    (void)id;
    *(bool *)found |= subfolder != FOLDER_PARTIAL && subfolder != FOLDER_CHECKPOINTS;
}

bool folder_holds_work(const struct folder *folder)
{
    bool found = false;
    for (enum subfolder subfolder = 0; subfolder < SUBFOLDERS; subfolder++)
        folder_each(folder, subfolder, note_file, &found);
    return found;
}

void folder_note_running(const struct folder *folder, int runner, int64_t number)
{
    /* A job runs even if this fails, as it may on a disk that was full from the start. */
    (void)!pwrite(folder->running, &number, sizeof number, runner * (off_t)sizeof number);
}

int64_t folder_read_running(const struct folder *folder, int runner)
{
    int64_t number;
    ssize_t got = pread(folder->running, &number, sizeof number, runner * (off_t)sizeof number);
    return got == sizeof number ? number : 0;
}

struct disk_space folder_disk_space(const struct folder *folder)
{
    struct statvfs disk;
    if (fstatvfs(folder->subfolders[FOLDER_PARTIAL], &disk) != 0 || !disk.f_blocks)
        return (struct disk_space){ UINT64_MAX, UINT64_MAX };
    return (struct disk_space){ disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize };
}

static bool cannot_save(const char *what, struct error *error)
{
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return fail(error, full ? STATUS_BUSY : STATUS_SYSTEM, "cannot save the %s%s: %m", what,
                full ? ", as the state folder's disk is full" : " in the state folder");
}

static bool write_at(int fd, const struct blob *blob, uint64_t offset)
{
    for (size_t done = 0; done < blob->size;) {
        ssize_t wrote =
            pwrite(fd, (char *)blob->data + done, blob->size - done, (off_t)(offset + done));
        if (wrote < 0)
            return false;
        done += (size_t)wrote;
    }
    return true;
}

uint64_t folder_input_room(const struct blob *file)
{
    return stored_of(file) ? 0 : divide_up(file->size, INPUT_ALIGNMENT) * INPUT_ALIGNMENT;
}

static bool write_in_slices(int fd, const struct blob *file, uint64_t offset, const char *what,
                            struct saving *saving, struct error *error)
{
    for (size_t done = 0; done < file->size; done += SLICE_BYTES) {
        struct blob slice = { (char *)file->data + done, MIN(file->size - done, SLICE_BYTES) };
        if (!saving->let_grow(saving, slice.size, error))
            return false;
        if (!write_at(fd, &slice, offset + done))
            return cannot_save(what, error);
    }
    return true;
}

static bool write_inputs(int fd, const struct args *args, struct saving *saving,
                         struct error *error)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < args->count; i++) {
        const struct blob *file = args->items[i].file;
        if (file && !stored_of(file) && !write_in_slices(fd, file, offset, "inputs", saving, error))
            return false;
        offset += file ? folder_input_room(file) : 0;
    }
    return true;
}

static bool has_files(const struct args *args)
{
    for (size_t i = 0; i < args->count; i++)
        if (args->items[i].file && !stored_of(args->items[i].file))
            return true;
    return false;
}

bool folder_save_inputs(const struct folder *folder, const char *id, const struct args *args,
                        struct saving *saving, struct error *error)
{
    if (!has_files(args))
        return true;
    int subfolder = folder->subfolders[FOLDER_INPUTS];
    int fd = openat(subfolder, id, CREATE_FLAGS, 0600);
    if (fd < 0)
        return cannot_save("inputs", error);
    bool saved = write_inputs(fd, args, saving, error) &&
                 ((fsync(fd) == 0 && fsync(subfolder) == 0) || cannot_save("inputs", error));
    close(fd);
    return saved;
}

bool folder_map_inputs(const struct folder *folder, const char *id, struct blob **inputs,
                       struct error *error)
{
    *inputs = NULL;
    int fd = openat(folder->subfolders[FOLDER_INPUTS], id, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || fail(error, STATUS_SYSTEM, "cannot read the job's inputs: %m");
    *inputs = blob_from_fd(fd, "the job's inputs", error);
    close(fd);
    return *inputs;
}

int folder_create_result(const struct folder *folder, const char *id, uint64_t least_bytes,
                         uint64_t kept_bytes, struct error *error)
{
    /* Better to fail now than after other results have made room. */
    int fd = -1;
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && least_bytes > file_size.rlim_cur)
        errno = EFBIG;
    else
        fd = openat(folder->subfolders[FOLDER_PARTIAL], id, CREATE_FLAGS & ~O_TRUNC, 0600);
    if (fd >= 0 && ftruncate(fd, (off_t)kept_bytes) == 0)
        return fd;
    cannot_save("result", error);
    if (fd >= 0)
        close(fd);
    return -1;
}

static uint64_t size_of(const struct folder *folder, enum subfolder subfolder, const char *id)
{
    struct stat file;
    return fstatat(folder->subfolders[subfolder], id, &file, 0) == 0 ? file.st_size : 0;
}

bool folder_open_checkpoint(const struct folder *folder, const char *id,
                            struct checkpoint *checkpoint, struct mark *mark, struct error *error)
{
    int fd = openat(folder->subfolders[FOLDER_CHECKPOINTS], id, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (fd >= 0 &&
            checkpoint_open(checkpoint, fd, size_of(folder, FOLDER_PARTIAL, id), mark)) ||
           cannot_save("result", error);
}

bool folder_mark_result(struct checkpoint *checkpoint, int fd, uint64_t bytes, uint64_t next,
                        struct error *error)
{
    return checkpoint_mark(checkpoint, fd, bytes, next) || cannot_save("result", error);
}

bool folder_has_checkpoint(const struct folder *folder, const char *id)
{
    return size_of(folder, FOLDER_CHECKPOINTS, id) > 0;
}

void folder_remove_partial(const struct folder *folder, const char *id)
{
    folder_remove(folder, FOLDER_CHECKPOINTS, id);
    folder_remove(folder, FOLDER_PARTIAL, id);
}

bool folder_write_result(int fd, const struct blob *bytes, uint64_t offset, struct error *error)
{
    return write_at(fd, bytes, offset) || cannot_save("result", error);
}

static bool publish(const struct folder *folder, enum subfolder subfolder, const char *id, int fd)
{
    int from = folder->subfolders[FOLDER_PARTIAL], to = folder->subfolders[subfolder];
    return fsync(fd) == 0 && renameat(from, id, to, id) == 0 && fsync(to) == 0;
}

bool folder_publish_result(const struct folder *folder, const char *id, int fd, struct error *error)
{
    return publish(folder, FOLDER_RESULTS, id, fd) || cannot_save("result", error);
}

bool folder_save_matrix(const struct folder *folder, const char *id, const struct blob *header,
                        const struct blob *values, struct saving *saving, struct error *error)
{
    int fd = openat(folder->subfolders[FOLDER_PARTIAL], id, CREATE_FLAGS, 0600);
    if (fd < 0)
        return cannot_save("matrix", error);
    bool saved = write_in_slices(fd, header, 0, "matrix", saving, error) &&
                 write_in_slices(fd, values, header->size, "matrix", saving, error) &&
                 (publish(folder, FOLDER_MATRICES, id, fd) || cannot_save("matrix", error));
    close(fd);
    folder_remove(folder, FOLDER_PARTIAL, id);
    return saved;
}

int folder_open_file(const struct folder *folder, enum subfolder subfolder, const char *id,
                     uint64_t bytes, struct error *error)
{
    const char *what = subfolder == FOLDER_MATRICES ? "matrix" : "result";
    int fd = openat(folder->subfolders[subfolder], id, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (fd < 0) {
        error_set(error, STATUS_SYSTEM, "cannot read the %s in the state folder: %m", what);
    } else if (fstat(fd, &file) != 0 || (uint64_t)file.st_size != bytes) {
        error_set(error, STATUS_SYSTEM, "the %s in the state folder has been damaged", what);
        close(fd);
        return -1;
    }
    return fd;
}

void folder_remove(const struct folder *folder, enum subfolder subfolder, const char *id)
{
    unlinkat(folder->subfolders[subfolder], id, 0);
}

void folder_each(const struct folder *folder, enum subfolder subfolder,
                 void (*visit)(void *, enum subfolder, const char *id), void *context)
{
    int fd = openat(folder->subfolders[subfolder], ".", FOLDER_FLAGS);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));)
        if (job_number_of(entry->d_name))
            visit(context, subfolder, entry->d_name);
    closedir(listing);
}

void folder_keep_orphan(const struct folder *folder, enum subfolder subfolder, const char *id)
{
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%s.orphan", id);
    renameat(folder->subfolders[subfolder], id, folder->top, name);
}
