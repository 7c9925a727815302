/* Checks that strips make up one picture, in order. Their format joins them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "params/args.h"
#include "parts/strip.h"
#include "view/view.h"

#define POSTER_OF(name, content_type) &name##_poster,

static const struct poster_format *format_of(const struct blob *file)
{
    static const struct poster_format *const formats[] = { EACH_PICTURE_ENCODER(POSTER_OF) };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->is_file(file))
            return formats[i];
    return NULL;
}

const char *poster_extension(const struct blob *file)
{
    const struct poster_format *format = format_of(file);
    return format ? format->extension : NULL;
}

static uint64_t number_in(const struct args *args, const char *name, int commas_before)
{
    const struct arg *arg = args_find(args, name);
    const char *text = arg ? arg->text : "";
    for (; commas_before && strchr(text, ','); commas_before--)
        text = strchr(text, ',') + 1;
    return strtoull(text, NULL, 10);
}

static void remove_crop(char *query)
{
    char *pair = strstr(query, "&crop=");
    const char *rest = pair ? strchrnul(pair + 1, '&') : NULL;
    if (pair)
        memmove(pair, rest, strlen(rest) + 1);
}

static bool read_query(struct strip *strip, const struct poster_format *format, struct error *error)
{
    struct args args = { 0 };
    struct blob *text = format->find_query(strip->file, error);
    bool done = text && args_add_query(&args, text->data, text->size, error) &&
                ((strip->query = strndup(text->data, text->size)) || fail_no_memory(error));
    if (done) {
        strip->top = number_in(&args, "crop", 1);
        strip->picture_width = number_in(&args, "width", 0);
        strip->picture_height = number_in(&args, "height", 0);
        remove_crop(strip->query);
    } else if (error->status == STATUS_NOT_FOUND) {
        error->status = STATUS_INVALID;
    }
    args_free(&args);
    blob_release(text);
    return done;
}

bool poster_add(struct poster *poster, struct blob *file, bool is_last, struct sink *sink,
                struct error *error)
{
    const struct poster_format *format = poster->format ? poster->format : format_of(file);
    if (!format->is_file(file))
        return fail(error, STATUS_INVALID, "it is not %s, as the first part is", format->name);
    poster->format = format;
    struct strip strip = { file, is_last };
    bool done = read_query(&strip, format, error) && format->add(poster, &strip, sink, error);
    free(strip.query);
    return done;
}

void poster_free(struct poster *poster)
{
    png_writer_free(poster->writer);
    blob_release(poster->head);
    free(poster->query);
}
