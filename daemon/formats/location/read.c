/* Tells the kinds of file apart, by their content. */
#include <string.h>

#include "formats/image/exr_attributes.h"
#include "formats/image/jpeg_comments.h"
#include "formats/image/mp4_boxes.h"
#include "formats/image/png_chunks.h"
#include "formats/location/programs.h"

#define MAX_TEXT_BYTES (16 * MIB)

/* Stops at the first key that gives the program away. */
static bool recognise_toml(void *context, const char *key, const char *value, struct error *error)
{
    (void)value;
    location_reader **reader = context;
    *reader = location_is_f3_key(key)             ? location_from_f3
              : location_is_rust_fractal_key(key) ? location_from_rust_fractal
                                                  : NULL;
    return !*reader || fail(error, STATUS_OK, "recognised");
}

static bool read_text(const struct blob *file, struct location *into, struct error *error)
{
    struct text text;
    if (file->size > MAX_TEXT_BYTES)
        return fail(error, STATUS_INVALID, "the file is over %d MiB; expected " LOCATION_KINDS,
                    (int)(MAX_TEXT_BYTES / MIB));
    if (!text_of_file(&text, file, error))
        return fail_within(error, "expected " LOCATION_KINDS ", but ");
    struct text start = text;
    if (text_skip(&start, " \t\r\n"), text_take(&start, "{"))
        return location_from_json(text, into, error);
    if (!settings_are_toml(text))
        return location_from_kfr(text, into, error);

    location_reader *reader = NULL;
    bool parsed = settings_read_toml(text, recognise_toml, &reader, error);
    if (!parsed && error->status == STATUS_BUSY)
        return false;
    /* Both programs have the key `real`. Its own line may be the one that did not parse. */
    if (!parsed && !reader && memmem(text.at, text_length(text), "real", strlen("real")))
        return false;
    return reader ? reader(text, into, error) : location_refuse_kind(error);
}

/* Takes over the text, whose finding may have failed. */
static bool read_query(struct blob *text, struct location *into, struct error *error)
{
    bool done = text && args_add_query(&into->params, text->data, text->size, error);
    blob_release(text);
    return done;
}

static bool read_jpeg(const struct blob *file, struct location *into, struct error *error)
{
    return read_query(jpeg_find_query(file, error), into, error);
}

static bool read_mp4(const struct blob *file, struct location *into, struct error *error)
{
    return read_query(mp4_find_query(file, error), into, error);
}

static bool read_png(const struct blob *file, struct location *into, struct error *error)
{
    bool done = false;
    struct blob *text = png_find_text(file, "mandeld", error);
    if (text)
        return read_query(text, into, error);
    if (error->status == STATUS_NOT_FOUND) {
        /* The other programs keep their file there. */
        text = png_find_text(file, "Comment", error);
        if (text)
            done = read_text(text, into, error);
        else if (error->status == STATUS_NOT_FOUND)
            error_set(error, STATUS_INVALID,
                      "the PNG has no `mandeld` text chunk; editors and web sites often remove it");
    }
    blob_release(text);
    return done;
}

static bool read_exr(const struct blob *file, struct location *into, struct error *error)
{
    struct blob *text = exr_find_text(file, EXR_QUERY_ATTRIBUTE, error);
    if (text)
        return read_query(text, into, error);
    for (const char *const *name = PARAM_CHOICES(EXR_KFR_ATTRIBUTE, EXR_F3_ATTRIBUTE);
         *name && !text && error->status == STATUS_NOT_FOUND; name++)
        text = exr_find_text(file, *name, error);
    if (!text && error->status == STATUS_NOT_FOUND)
        return fail(error, STATUS_INVALID, "the EXR has no parameters among its attributes");
    bool done = text && read_text(text, into, error);
    blob_release(text);
    return done;
}

bool location_read(const struct blob *file, struct location *into, struct error *error)
{
    if (!(png_is_file(file)    ? read_png
          : jpeg_is_file(file) ? read_jpeg
          : exr_is_file(file)  ? read_exr
          : mp4_is_file(file)  ? read_mp4
                               : read_text)(file, into, error))
        return fail_within(error, "location: ");
    args_remove(&into->params, "crop");
    args_remove(&into->params, "location");
    return true;
}
