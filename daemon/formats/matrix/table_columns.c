#include "formats/matrix/table_columns.h"

#include <stdio.h>
#include <stdlib.h>

/* N, N-M or N-. */
static bool is_range(struct text text, size_t end, size_t *first, size_t *last)
{
    *first = *last = strtoull(text.at, NULL, 10);
    bool has_first = text_skip(&text, DIGITS);
    if (text_take(&text, "-"))
        *last = text_is_empty(text) ? end - 1 : strtoull(text.at, NULL, 10);
    text_skip(&text, DIGITS);
    return has_first && text_is_empty(text) && *first <= *last;
}

static bool find_range(struct column_choice *choice, const struct blob *index, struct text wanted,
                       size_t *first, size_t *last, struct error *error)
{
    int length = (int)MIN(text_length(wanted), 80);
    size_t matches = index ? names_find(index, wanted, first) : 0;
    *last = *first;
    choice->is_by_name |= matches;
    if (matches > 1)
        return fail(error, STATUS_INVALID, "columns: %zu are named '%.*s'; give a number", matches,
                    length, wanted.at);
    if ((matches || is_range(wanted, choice->end, first, last)) && *last < choice->width)
        return true;
    return fail(
        error, STATUS_INVALID, "columns: there is no column '%.*s'; give a number from 0 to %zu%s",
        length, wanted.at, choice->width - 1,
        index ? ", or a name from the header in its `encoding`" : ", as there are no names");
}

bool columns_choose(struct column_choice *choice, const char *list, struct task *task,
                    struct error *error)
{
    if (!choice->places &&
        !(choice->places = blob_new(choice->width * sizeof(size_t), "the columns", error)))
        return false;
    size_t *places = memset(choice->places->data, 0xff, choice->places->size); /* COLUMN_UNUSED */
    struct blob *index = choice->names ? names_index(choice->names, task, error) : NULL;
    bool going = index || !choice->names;
    choice->count = 0;
    for (const char *end = ","; going && *end; list = end + 1) {
        struct text wanted = text_trimmed((struct text){ list, end = strchrnul(list, ',') });
        size_t column = 0, last = 0;
        going =
            find_range(choice, index, wanted, &column, &last, error) && task_host_turn(task, error);
        for (; going && column <= last; places[column++] = choice->count++)
            going = places[column] == COLUMN_UNUSED ||
                    fail(error, STATUS_INVALID, "columns: %zu is given twice", column);
    }
    blob_release(index);
    return going;
}

struct blob *columns_chosen_names(const struct column_choice *choice, struct error *error)
{
    size_t size = choice->count, column = 0;
    struct blob *list = blob_new(choice->count * sizeof(char *), "the header", error);
    if (!list)
        return NULL;
    const char **chosen = memset(list->data, 0, list->size);
    for (const char *name = NULL; (name = names_next(choice->names, name)); column++)
        if (columns_place(choice, column) != COLUMN_UNUSED)
            size += strlen(chosen[columns_place(choice, column)] = name);
    struct blob *names = blob_new(size, "the header", error);
    for (size_t place = 0, at = 0; names && place < choice->count; place++)
        at += sprintf((char *)names->data + at, "%s", chosen[place] ? chosen[place] : "") + 1;
    blob_release(list);
    return names;
}
