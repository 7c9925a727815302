/* The `columns` parameter: names, numbers from 0 and ranges of numbers. */
#pragma once

#include "formats/matrix/table_names.h"

#define COLUMN_UNUSED SIZE_MAX

struct column_choice {
    const struct blob *names; /* or NULL; there may be more or fewer than `width` */
    size_t width, end;        /* an open range stops at `end` */

    struct blob *places; /* of each column in a chosen row, as a size_t; the caller releases it */
    size_t count;
    bool is_by_name; /* in any part */
};

/* The task is at host work. */
bool columns_choose(struct column_choice *, const char *list, struct task *, struct error *);

/* The names of the chosen columns, in their new order. */
struct blob *columns_chosen_names(const struct column_choice *, struct error *);

static inline size_t columns_place(const struct column_choice *choice, size_t column)
{
    return column < choice->width ? ((size_t *)choice->places->data)[column] : COLUMN_UNUSED;
}
