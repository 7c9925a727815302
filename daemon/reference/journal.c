#include "reference/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc64.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/path.h"
#include "base/version.h"
#include "reference/context.h"

/* Raise the number whenever a record's layout or an orbit's points change. */
#define FORMAT "mandeld " MANDELD_VERSION " orbit 1"
#define SUFFIX ".orbit"

#define SLOW_SECONDS 1.0
#define POINTS_IN_A_HURRY (1 << 20)

struct record {
    uint64_t
        checksum; /* of the rest of this, and of the bytes that follow; it starts from the key's */
    uint64_t bytes;
    uint32_t first, end; /* of its points */
};

static uint64_t checksum_of_key(const struct journal *journal)
{
    return crc64_ecma_refl(0, journal->key->data, journal->key->size);
}

bool journal_init(struct journal *journal, void (*describe)(struct archive *, const void *spec),
                  const void *spec, journal_transfer *transfer, void *orbit, struct error *error)
{
    *journal = (struct journal){ NULL, transfer, orbit, .points = 1 };
    if (!*orbit_context.folder)
        return true;
    char *key = NULL, format[] = FORMAT;
    size_t size = 0;
    struct archive archive = { open_memstream(&key, &size) };
    if (!archive.file)
        return fail_no_memory(error);
    uint32_t byte_order = 1;
    archive_value(&archive, format);
    archive_value(&archive, byte_order);
    describe(&archive, spec);
    if (fclose(archive.file) == 0 && !archive.failed && key)
        journal->key = blob_copy(key, size, error);
    else
        no_memory(error);
    free(key);
    return journal->key;
}

void journal_free(struct journal *journal)
{
    blob_release(journal->key);
    journal->key = NULL;
}

uint64_t journal_bytes(const struct journal *journal)
{
    return journal->key ? journal->key->size : 0;
}

/* Locked, since other daemons and commands share the folder. NULL if one of them is using it. */
static FILE *open_file(const struct journal *journal, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016" PRIx64 SUFFIX, orbit_context.folder,
             checksum_of_key(journal));
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | flags, 0600);
    FILE *file =
        fd >= 0 && flock(fd, (flags ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0 ? fdopen(fd, "r+") : NULL;
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

/* Of so many bytes from this offset. False if there are fewer. */
static bool add_checksum(uint64_t *checksum, FILE *file, uint64_t offset, uint64_t bytes)
{
    unsigned char buffer[32 * KIB];
    while (bytes) {
        ssize_t size = pread(fileno(file), buffer, MIN(bytes, sizeof buffer), (off_t)offset);
        if (size <= 0)
            return false;
        *checksum = crc64_ecma_refl(*checksum, buffer, size);
        offset += size, bytes -= size;
    }
    return true;
}

static uint64_t next_offset(const struct journal *journal)
{
    return MAX(journal->end, journal->key->size);
}

static bool find_checksum(uint64_t *checksum, const struct journal *journal,
                          const struct record *record, FILE *file)
{
    *checksum = crc64_ecma_refl(checksum_of_key(journal), (const unsigned char *)&record->bytes,
                                sizeof *record - sizeof record->checksum);
    return add_checksum(checksum, file, next_offset(journal) + sizeof *record, record->bytes);
}

static bool has_key(const struct journal *journal, FILE *file)
{
    const unsigned char *key = journal->key->data;
    rewind(file);
    for (size_t i = 0; i < journal->key->size; i++)
        if (getc_unlocked(file) != key[i])
            return false;
    return true;
}

/* Whether a whole record follows what the journal knows of. The file is then at its bytes. */
static bool find_record(struct record *record, const struct journal *journal, FILE *file)
{
    uint64_t checksum;
    return has_key(journal, file) && fseeko(file, (off_t)next_offset(journal), SEEK_SET) == 0 &&
           fread(record, sizeof *record, 1, file) == 1 && record->first == journal->points &&
           find_checksum(&checksum, journal, record, file) && checksum == record->checksum;
}

static void pass_record(struct journal *journal, const struct record *record)
{
    journal->end = next_offset(journal) + sizeof *record + record->bytes;
    journal->points = record->end;
    journal->kept_seconds = journal->seconds = MAX(journal->seconds, SLOW_SECONDS);
}

bool journal_read(struct journal *journal, uint32_t points, uint64_t most, struct error *error)
{
    struct archive archive = { .is_reading = true };
    if (!journal->key || points != journal->points || !(archive.file = open_file(journal, 0)))
        return true;
    struct record record;
    if (find_record(&record, journal, archive.file) && record.end <= most) {
        journal->transfer(&archive, journal->orbit, record.first);
        pass_record(journal, &record);
        log_line(LOG_DEBUG, "read an orbit up to point %" PRIu32 " from cache-dir", record.end);
        futimens(fileno(archive.file), NULL);
    }
    fclose(archive.file);
    if (archive.failed)
        *error = archive.error;
    return !archive.failed;
}

/* ---- Writing ---- */

void journal_start(struct journal *journal)
{
    journal->since = clock_now();
}

bool journal_is_due(struct journal *journal)
{
    double now = clock_now();
    journal->seconds += now - journal->since;
    journal->since = now;
    return journal->key && journal->seconds >= journal->kept_seconds + SLOW_SECONDS;
}

static bool is_older(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Removes the least recently used orbit, if they take more than `most` bytes together. */
static bool remove_oldest(DIR *folder, uint64_t most)
{
    char oldest[NAME_MAX + 1] = "";
    struct timespec used = { 0 };
    uint64_t bytes = 0;
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (strcmp(entry->d_name + strspn(entry->d_name, "0123456789abcdef"), SUFFIX) != 0 ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        bytes += status.st_size;
        if (!*oldest || is_older(status.st_mtim, used)) {
            snprintf(oldest, sizeof oldest, "%s", entry->d_name);
            used = status.st_mtim;
        }
    }
    return bytes > most && unlinkat(dirfd(folder), oldest, 0) == 0;
}

static void trim_folder(void)
{
    DIR *folder = opendir(orbit_context.folder);
    while (folder && remove_oldest(folder, orbit_context.max_cache))
        continue;
    if (folder)
        closedir(folder);
}

/* Takes the place of anything that follows what the journal knows of. The checksum goes in last. A
 * record that would take the file past `most` bytes is taken back. */
static bool append(struct journal *journal, uint32_t points, uint64_t most, struct archive *archive)
{
    FILE *file = archive->file;
    int fd = fileno(file);
    struct record record = { .first = journal->points, .end = points };
    if (ftruncate(fd, (off_t)journal->end) != 0 || fseeko(file, (off_t)journal->end, SEEK_SET) != 0)
        return false;
    if (!journal->end)
        archive_bytes(archive, journal->key->data, journal->key->size);
    archive_value(archive, record);
    journal->transfer(archive, journal->orbit, record.first);
    if (!archive->failed && fflush(file) == 0) {
        uint64_t end = (uint64_t)ftello(file), offset = next_offset(journal);
        record.bytes = end - offset - sizeof record;
        errno = EFBIG;
        if (end <= most && find_checksum(&record.checksum, journal, &record, file) &&
            pwrite(fd, &record, sizeof record, (off_t)offset) == sizeof record) {
            pass_record(journal, &record);
            return true;
        }
    }
    int cause = errno;
    if (ftruncate(fd, (off_t)journal->end) == 0)
        errno = cause;
    return false;
}

void journal_write(struct journal *journal, uint32_t points, bool is_in_a_hurry)
{
    journal_is_due(journal);
    if (!journal->key || journal->seconds < SLOW_SECONDS || points == journal->points ||
        (is_in_a_hurry && points - journal->points > POINTS_IN_A_HURRY))
        return;
    journal->kept_seconds = journal->seconds;
    path_make_folder(orbit_context.folder);
    struct archive archive = { open_file(journal, O_CREAT) };
    if (!archive.file && errno == EWOULDBLOCK)
        return;
    struct stat status;
    struct record record;
    bool is_kept = archive.file && fstat(fileno(archive.file), &status) == 0;
    if (is_kept && (uint64_t)status.st_size < journal->end) /* it was removed to make room */
        journal->end = 0, journal->points = 1;

    /* Another process may be keeping the same orbit. */
    bool is_ours = !is_kept || !find_record(&record, journal, archive.file);
    is_kept = is_kept && is_ours && append(journal, points, orbit_context.max_cache, &archive);
    if (is_ours && !is_kept)
        log_line(LOG_NOTICE, "an orbit is not kept in %s: %s", orbit_context.folder,
                 errno == EFBIG ? "it is larger than max-cache" : strerror(errno));
    if (archive.file)
        fclose(archive.file);
    if (is_kept)
        trim_folder();
    else
        journal_free(journal);
    journal_start(journal);
}
