#include "formats/matrix/table_columns.h"

#include <stdlib.h>
#include <string.h>

#include "formats/matrix/table_names.h"

struct choice {
    struct matrix_reader *reader;
    const struct table_layout *layout;
    const struct blob *names, *index; /* no index means by number alone */
    struct blob *places;
};

static bool take_number(struct text *text, size_t *number)
{
    const char *digits = text->at;
    if (!text_skip(text, "0123456789"))
        return false;
    *number = strtoull(digits, NULL, 10);
    return true;
}

/* N, N-M or N-. */
static bool is_range(struct text text, const struct table_layout *layout, size_t *first,
                     size_t *last)
{
    if (!take_number(&text, first))
        return false;
    *last = *first;
    if (text_take(&text, "-") && !take_number(&text, last))
        *last = MAX(layout->extent, 1) - 1;
    return text_is_empty(text) && *first <= *last && *last < layout->width;
}

static bool is_ascii(struct text text)
{
    while (!text_is_empty(text) && (uint8_t)*text.at < 0x80)
        text.at++;
    return text_is_empty(text);
}

static bool find_range(const struct choice *choice, struct text wanted, size_t *first, size_t *last)
{
    const struct table_layout *layout = choice->layout;
    struct error *error = choice->reader->error;
    int length = (int)MIN(text_length(wanted), 80);
    size_t matches = choice->index ? names_find(choice->index, wanted, first) : 0;
    *last = *first;
    if (matches)
        return matches == 1 ||
               fail(error, STATUS_INVALID, "columns: %zu are named '%.*s'; give a number", matches,
                    length, wanted.at);
    if (is_range(wanted, layout, first, last))
        return *last > 0 || !layout->has_default_names ||
               choice->reader->reading->header == SETTING_ON ||
               fail(error, STATUS_INVALID,
                    "columns: 0 may be the row labels, or the column that pandas named 0; "
                    "count from 1, or say header=on to go by the names");
    return fail(error, STATUS_INVALID,
                "columns: there is no column '%.*s'; give %s from 0 to %zu%s", length, wanted.at,
                layout->header_line ? "a name from the header, or a number"
                                    : "a number (the table has no header)",
                layout->width - 1,
                !is_ascii(text_of_blob(choice->names))
                    ? ". If the file is not UTF-8, say what it is with `encoding`, such as cp1252"
                : layout->skipped_hash ? COMMENTS_HINT
                                       : "");
}

static bool place_all(const struct choice *choice)
{
    struct matrix_reader *reader = choice->reader;
    size_t *places = memset(choice->places->data, 0xff, choice->places->size); /* COLUMN_UNUSED */
    reader->matrix->columns = 0;
    for (const char *list = reader->reading->columns, *end = ","; *end; list = end + 1) {
        end = strchrnul(list, ',');
        size_t column = 0, last = 0;
        if (!find_range(choice, text_trimmed((struct text){ list, end }), &column, &last) ||
            !task_host_turn(reader->task, reader->error))
            return false;
        for (; column <= last; column++) {
            if (places[column] != COLUMN_UNUSED)
                return fail(reader->error, STATUS_INVALID, "columns: %zu is given twice", column);
            places[column] = reader->matrix->columns++;
        }
    }
    return true;
}

struct blob *table_choose_columns(const struct table_layout *layout, const struct blob *names,
                                  struct matrix_reader *reader)
{
    struct blob *index = names_index(names, reader->task, reader->error);
    struct blob *places =
        index ? blob_new(layout->width * sizeof(size_t), "the columns", reader->error) : NULL;

    /* pandas' own names look like numbers, but are one less where there are row labels. They count
     * only with header=on, and if they make sense. */
    bool tries_names = !layout->has_default_names || reader->reading->header == SETTING_ON;
    bool chosen =
        places &&
        ((tries_names && place_all(&(struct choice){ reader, layout, names, index, places })) ||
         (layout->has_default_names &&
          place_all(&(struct choice){ reader, layout, names, NULL, places })));
    blob_release(index);
    if (!chosen)
        blob_release(places);
    return chosen ? places : NULL;
}
