#include "formats/image/png_chunks.h"

#include <png.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"

#define SIGNATURE_BYTES 8
#define MAX_TEXT_BYTES (16 * MIB)
#define WORD 4 /* a chunk is its size, its type, its data and a CRC */

bool png_is_file(const struct blob *file)
{
    return file->size >= WORD && png_sig_cmp(file->data, 0, WORD) == 0;
}

bool png_next_chunk(const struct blob *file, struct png_chunk *chunk, struct error *error)
{
    const uint8_t *bytes = file->data;
    size_t at = chunk->data ? chunk->data - bytes + (size_t)chunk->size + WORD : SIGNATURE_BYTES;
    if (file->size < at + 3 * WORD || file->size - at - 3 * WORD < png_get_uint_32(bytes + at))
        return fail(error, STATUS_INVALID, "the PNG is cut short or damaged");
    *chunk =
        (struct png_chunk){ .data = bytes + at + 2 * WORD, .size = png_get_uint_32(bytes + at) };
    memcpy(chunk->type, chunk->data - WORD, WORD);
    return true;
}

bool png_check_chunk(const struct png_chunk *chunk, struct error *error)
{
    return crc32_z(0, chunk->data - WORD, (size_t)chunk->size + WORD) ==
               png_get_uint_32(chunk->data + chunk->size) ||
           fail(error, STATUS_INVALID, "the PNG is damaged: a checksum is wrong");
}

/* Found without keeping the text, which can be a thousand times the size of the file. */
static bool measure_inflated(const uint8_t *bytes, size_t size, uLongf *length, struct error *error)
{
    uint64_t most = MIN(MAX_TEXT_BYTES, memory_limit() / 16);
    z_stream stream = { .next_in = (Bytef *)bytes, .avail_in = (uInt)size };
    int code = inflateInit(&stream);
    while (code == Z_OK && stream.total_out <= most) {
        Bytef discarded[16 * KIB];
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        code = inflate(&stream, Z_NO_FLUSH);
    }
    *length = stream.total_out;
    inflateEnd(&stream);
    if (*length > most)
        return fail(error, most < MAX_TEXT_BYTES ? STATUS_LIMIT : STATUS_INVALID,
                    "the PNG's text is too large: it may inflate to %d MiB, and to a sixteenth of "
                    "max-memory",
                    (int)(MAX_TEXT_BYTES / MIB));
    if (code == Z_MEM_ERROR)
        return fail_no_memory(error);
    return code == Z_STREAM_END || fail(error, STATUS_INVALID, "the PNG's text is damaged");
}

static struct blob *inflated(const uint8_t *bytes, size_t size, struct error *error)
{
    uLongf length;
    struct blob *text = measure_inflated(bytes, size, &length, error)
                            ? blob_new(length, "a PNG's text", error)
                            : NULL;
    if (!text || uncompress(text->data, &length, bytes, size) == Z_OK)
        return text;
    blob_release(text);
    return no_memory(error);
}

static const uint8_t *after_string(const uint8_t *at, const uint8_t *end)
{
    const uint8_t *terminator = memchr(at, '\0', end - at);
    return terminator ? terminator + 1 : end;
}

/* Editors and optimisers rewrite tEXt as zTXt or iTXt. */
static struct blob *text_of(const struct png_chunk *chunk, struct error *error)
{
    const uint8_t *end = chunk->data + chunk->size, *at = after_string(chunk->data, end);
    bool is_compressed = chunk->type[0] == 'z';
    if (is_compressed && at < end) {
        at++; /* the method */
    } else if (chunk->type[0] == 'i' && end - at >= 2) {
        is_compressed = *at;
        at = after_string(after_string(at + 2, end), end); /* the language and a translation */
    }
    return is_compressed ? inflated(at, end - at, error) : blob_copy(at, end - at, error);
}

struct blob *png_find_text(const struct blob *file, const char *keyword, struct error *error)
{
    size_t keyword_bytes = strlen(keyword) + 1;
    for (struct png_chunk chunk = { 0 }; png_next_chunk(file, &chunk, error);) {
        if (strcmp(chunk.type, "IEND") == 0) {
            error_set(error, STATUS_NOT_FOUND, "the PNG has no `%s` text", keyword);
            break;
        }
        bool is_text = !strcmp(chunk.type, "tEXt") || !strcmp(chunk.type, "zTXt") ||
                       !strcmp(chunk.type, "iTXt");
        if (is_text && chunk.size >= keyword_bytes && chunk.size <= MAX_TEXT_BYTES &&
            strncasecmp((const char *)chunk.data, keyword, keyword_bytes) == 0)
            return png_check_chunk(&chunk, error) ? text_of(&chunk, error) : NULL;
    }
    return NULL;
}
