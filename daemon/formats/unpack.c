#include "formats/unpack.h"

#include <endian.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>
#include <zip.h>
#define ZLIB_CONST
#include <zlib.h>

#include "formats/text.h"

#define PURPOSE "the unpacked file"
#define BYTES_PER_TURN (256 * KIB)
#define GZIP_MAGIC "\x1f\x8b"
#define ZIP_MAGIC "PK\x03\x04"
#define ZIP_ENTRY_MAGIC "PK\x01\x02"
#define ZIP_ENTRY_BYTES 46      /* and then a name, an extra field and a comment */
#define ZIP_ENTRY_LENGTHS_AT 28 /* of those three (PKWARE's APPNOTE, 4.3.12) */
#define MOST_ZIP_ENTRIES 1000
#define NO_DECODER ((iconv_t)-1) // NOLINT(performance-no-int-to-ptr)

struct source {
    /* Makes up to BYTES_PER_TURN bytes, perhaps none. Returns how many, or -1. */
    ssize_t (*read)(struct source *, char *to, struct error *);
    void *decoder;
    struct text rest;
    bool ended;
};

/* Makes room for another turn, and for more while there is plenty. */
static bool grow(struct blob *content, size_t size, struct error *error)
{
    size_t needed = size + BYTES_PER_TURN;
    if (needed <= content->size)
        return true;
    uint64_t left = memory_limit() - MIN(memory_in_use(), memory_limit());
    return blob_resize(content, needed + MIN(size / 4, left / 4), PURPOSE, error);
}

/* Memory has run out. Reads on, to tell whether it always would. */
static void find_if_too_large(struct source *source, char *buffer, uint64_t size, struct task *task,
                              struct error *error)
{
    for (ssize_t got; !source->ended && size <= memory_limit(); size += got)
        if (!task_host_turn(task, error) || (got = source->read(source, buffer, error)) < 0)
            return;
    if (size > memory_limit())
        error_set(error, STATUS_LIMIT, PURPOSE " is larger than max-memory, which is %.1f MiB",
                  (double)memory_limit() / MIB);
}

static struct blob *read_all(struct source source, uint64_t max_upload, struct task *task,
                             struct error *error)
{
    struct blob *content = blob_new(BYTES_PER_TURN, PURPOSE, error);
    for (size_t size = 0; content;) {
        if (source.ended && blob_resize(content, size, PURPOSE, error))
            return content;
        if (source.ended || !task_host_turn(task, error))
            break;
        if (!grow(content, size, error)) {
            find_if_too_large(&source, content->data, size, task, error);
            break;
        }
        ssize_t got = source.read(&source, (char *)content->data + size, error);
        if (got < 0)
            break;
        if ((size += got) > max_upload) {
            error_set(error, STATUS_LIMIT,
                      "it inflates to more than max-upload, which is %" PRIu64 " bytes",
                      max_upload);
            break;
        }
    }
    blob_release(content);
    return NULL;
}

static ssize_t damaged(const char *kind, const char *cause, bool lacks_memory, struct error *error)
{
    if (lacks_memory)
        no_memory(error);
    else
        error_set(error, STATUS_INVALID, "cannot read the %s file: %s", kind, cause);
    return -1;
}

static ssize_t read_gzip(struct source *source, char *to, struct error *error)
{
    z_stream *stream = source->decoder;
    stream->next_in = (const Bytef *)source->rest.at;
    stream->avail_in = MIN(text_length(source->rest), BYTES_PER_TURN);
    stream->next_out = (Bytef *)to;
    stream->avail_out = BYTES_PER_TURN;
    int status = inflate(stream, Z_NO_FLUSH);
    source->rest.at = (const char *)stream->next_in;
    if (status == Z_STREAM_END) { /* another member may follow, as from `cat a.gz b.gz` */
        source->ended = text_is_empty(source->rest);
        status = inflateReset(stream);
    }
    return status == Z_OK ? (char *)stream->next_out - to
                          : damaged("gzip", stream->msg ? stream->msg : "it is cut short",
                                    status == Z_MEM_ERROR, error);
}

static struct blob *unpack_gzip(struct text file, uint64_t max_upload, struct task *task,
                                struct error *error)
{
    z_stream stream = { 0 };
    if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK)
        return no_memory(error);
    struct blob *content =
        read_all((struct source){ read_gzip, &stream, file }, max_upload, task, error);
    inflateEnd(&stream);
    return content;
}

static ssize_t zip_failed(zip_error_t *cause, struct error *error)
{
    return damaged("zip", zip_error_strerror(cause), zip_error_code_zip(cause) == ZIP_ER_MEMORY,
                   error);
}

static ssize_t read_zip(struct source *source, char *to, struct error *error)
{
    ssize_t got = zip_fread(source->decoder, to, BYTES_PER_TURN);
    source->ended = got == 0;
    return got < 0 ? zip_failed(zip_file_get_error(source->decoder), error) : got;
}

static zip_file_t *open_only_member(zip_t *archive, struct error *error)
{
    zip_int64_t only = 0, files = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, i, ZIP_FL_ENC_RAW);
        if (!name || !*name || name[strlen(name) - 1] == '/' || strstr(name, "__MACOSX/") == name)
            continue;
        if (strcmp(name, "xl/workbook.xml") == 0 || strcmp(name, "content.xml") == 0)
            return fail_null(
                error, STATUS_INVALID,
                "the file is an Excel or OpenDocument workbook; save the sheet as CSV");
        only = i;
        files++;
    }
    zip_file_t *member = files == 1 ? zip_fopen_index(archive, only, 0) : NULL;
    if (files != 1)
        error_set(error, STATUS_INVALID,
                  "the zip or .npz archive holds %" PRId64 " files or arrays; it must hold one",
                  files);
    else if (!member)
        zip_failed(zip_get_error(archive), error);
    return member;
}

/* How many entries of a directory follow each other from here. Data may hold their magic too. */
static size_t count_entries(struct text rest)
{
    size_t count = 0;
    while (count <= MOST_ZIP_ENTRIES && text_length(rest) >= ZIP_ENTRY_BYTES &&
           memcmp(rest.at, ZIP_ENTRY_MAGIC, 4) == 0) {
        uint16_t lengths[3];
        memcpy(lengths, rest.at + ZIP_ENTRY_LENGTHS_AT, sizeof lengths);
        size_t bytes =
            ZIP_ENTRY_BYTES + le16toh(lengths[0]) + le16toh(lengths[1]) + le16toh(lengths[2]);
        rest.at += MIN(bytes, text_length(rest));
        count++;
    }
    return count;
}

/* libzip keeps a few hundred bytes for each entry, outside max-memory. */
static bool check_entries(struct text file, struct task *task, struct error *error)
{
    for (; (file.at = memmem(file.at, text_length(file), ZIP_ENTRY_MAGIC, 4)); file.at++) {
        if (count_entries(file) > MOST_ZIP_ENTRIES)
            return fail(error, STATUS_INVALID,
                        "the zip archive holds over %d files; it must hold one", MOST_ZIP_ENTRIES);
        if (!task_host_turn(task, error))
            return false;
    }
    return true;
}

static struct blob *unpack_zip(struct text file, uint64_t max_upload, struct task *task,
                               struct error *error)
{
    if (!check_entries(file, task, error))
        return NULL;

    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *bytes = zip_source_buffer_create(file.at, text_length(file), false, &cause);
    zip_t *archive = bytes ? zip_open_from_source(bytes, ZIP_RDONLY, &cause) : NULL;
    if (!archive) {
        zip_failed(&cause, error);
        zip_source_free(bytes);
    }
    zip_error_fini(&cause);
    zip_file_t *member = archive ? open_only_member(archive, error) : NULL;
    struct blob *content =
        member ? read_all((struct source){ read_zip, member }, max_upload, task, error) : NULL;
    if (member)
        zip_fclose(member);
    zip_discard(archive);
    return content;
}

struct blob *unpack_compressed(struct blob *file, uint64_t max_upload, struct task *task,
                               struct error *error)
{
    struct text whole = text_of_blob(file), start = whole;
    if (text_take(&start, GZIP_MAGIC))
        return unpack_gzip(whole, max_upload, task, error);
    return text_take(&start, ZIP_MAGIC) ? unpack_zip(whole, max_upload, task, error)
                                        : blob_retain(file);
}

static ssize_t read_encoded(struct source *source, char *to, struct error *error)
{
    /* glibc converts all the input that it is given, again and again, if the output lacks room. */
    size_t given = MIN(text_length(source->rest), BYTES_PER_TURN / 4), left = given,
           room = BYTES_PER_TURN;
    bool stopped =
        iconv(source->decoder, (char **)&source->rest.at, &left, &to, &room) == (size_t)-1;
    if (stopped && (errno == EILSEQ || left == given)) {
        error_set(error, STATUS_INVALID,
                  "the text is not in the given `encoding`, %zu bytes before its end",
                  text_length(source->rest));
        return -1;
    }
    source->ended = given == 0;
    if (source->ended) /* some decoders hold a character back */
        iconv(source->decoder, NULL, NULL, &to, &room);
    return (ssize_t)(BYTES_PER_TURN - room);
}

struct blob *unpack_text(struct blob *file, const char *encoding, struct task *task,
                         struct error *error)
{
    if (!encoding || strcasecmp(encoding, "utf-8") == 0)
        return blob_retain(file);
    /* To iconv, no name is the locale's, and //IGNORE drops characters. */
    iconv_t decoder =
        *encoding && !strchr(encoding, '/') ? iconv_open("UTF-8", encoding) : NO_DECODER;
    if (decoder == NO_DECODER)
        return fail_null(
            error, STATUS_INVALID,
            "encoding must be a name that iconv knows, such as utf-16 or cp1252, not '%.64s'",
            encoding);
    struct blob *text = read_all((struct source){ read_encoded, decoder, text_of_blob(file) },
                                 UINT64_MAX, task, error);
    iconv_close(decoder);
    return text;
}
