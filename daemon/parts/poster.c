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

bool poster_take_rows(struct poster *poster, const struct strip *strip, uint32_t width,
                      uint32_t rows, struct error *error)
{
    uint64_t end = strip->top + rows;
    if (poster->query && strcmp(poster->query, strip->query) != 0)
        return fail(error, STATUS_INVALID, "its parameters are not those of the first part");
    if (!width || !rows || end > strip->picture_height ||
        MAX(width, strip->picture_height) > VIEW_MAX_SIDE)
        return fail(error, STATUS_INVALID, "its size does not agree with its parameters");
    if (width != strip->picture_width)
        return fail(error, STATUS_INVALID, "its crop must be as wide as the picture");
    if (strip->top != poster->rows)
        return fail(error, STATUS_INVALID, "it starts at row %" PRIu64 ", but %" PRIu64 " is next",
                    strip->top, poster->rows);
    if (strip->is_last && end != strip->picture_height)
        return fail(error, STATUS_INVALID, "it is the last part, but row %" PRIu64 " is missing",
                    end);
    poster->rows = end;
    return poster->query || (poster->query = strdup(strip->query)) || fail_no_memory(error);
}

bool poster_take_head(struct poster *poster, struct blob *head, const struct result_info *info,
                      struct sink *sink, struct error *error)
{
    if (!head)
        return false;
    if (!poster->head) {
        poster->head = head;
        return sink->begin(sink, info, error) && sink_put(sink, blob_retain(head), error);
    }
    bool is_same =
        head->size == poster->head->size && memcmp(head->data, poster->head->data, head->size) == 0;
    blob_release(head);
    return is_same || fail(error, STATUS_INVALID,
                           "its header is not that of the first part; check quality and dpi");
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
