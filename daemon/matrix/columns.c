#include "matrix/columns.h"

#include <string.h>

#include "formats/matrix/table_columns.h"
#include "matrix/points.h"

#define NOT_FOUND UINT64_MAX

struct matching {
    uint64_t *order; /* for each fixed column, the moved one of that name */
    uint64_t found;
    const char *displaced; /* a name that is not in the same place in both, or NULL */
};

static bool find_order(struct matching *matching, const struct operand *fixed,
                       const struct operand *moved, struct task *task, struct error *error)
{
    if (!task_host_enter(task, error))
        return false;
    struct blob *index = names_index(fixed->names, task, error);
    bool going = index;
    memset(matching->order, 0xff, fixed->columns * sizeof(uint64_t)); /* NOT_FOUND */
    const char *name = NULL, *opposite = NULL;
    for (size_t column = 0; going && column < moved->columns; column++) {
        name = names_next(moved->names, name);
        opposite = names_next(fixed->names, opposite);
        size_t place = column;
        bool is_known =
            strcmp(name, opposite) == 0 || names_find(index, text_of_string(name), &place) == 1;
        if (is_known && matching->order[place] == NOT_FOUND) {
            matching->order[place] = column;
            matching->found++;
        }
        if (is_known && place != column)
            matching->displaced = name;
        going = task_host_turn(task, error);
    }
    blob_release(index);
    task_host_leave(task);
    return going;
}

static bool reorder(struct operand *operand, const uint64_t *order, uint64_t count,
                    struct task *task, struct error *error)
{
    blob_release(operand->names);
    operand->names = NULL;
    operand->stored = NULL;
    return points_map(operand, (struct points_change){ operand->f64, count, .order = order }, task,
                      error);
}

bool columns_are_given_for(const struct operand *operand, const struct args *args)
{
    return args_find(args, *operand->name == 'a' ? "a.columns" : "b.columns");
}

static bool keeps_all_in_place(const struct column_choice *choice)
{
    size_t column = 0;
    while (column < choice->width && columns_place(choice, column) == column)
        column++;
    return column == choice->width;
}

static bool keep_chosen(struct operand *operand, const struct column_choice *choice,
                        struct task *task, struct error *error)
{
    operand->is_picked = true;
    if (keeps_all_in_place(choice))
        return true;
    struct blob *order = blob_new(choice->count * sizeof(uint64_t), "the columns", error),
                *names = NULL;
    for (size_t column = 0; order && column < choice->width; column++)
        if (columns_place(choice, column) != COLUMN_UNUSED)
            ((uint64_t *)order->data)[columns_place(choice, column)] = column;
    bool done = order && (!choice->names || (names = columns_chosen_names(choice, error)));
    done = done && reorder(operand, order->data, choice->count, task, error);
    blob_release(order);
    blob_release(operand->names);
    operand->names = names;
    return done;
}

bool columns_pick(struct operand *operand, const char *list, bool is_meant, struct task *task,
                  struct error *error)
{
    if (!operand->values || !operand->columns)
        return !is_meant ||
               fail(error, STATUS_INVALID, "columns cannot pick from a random or an empty matrix");
    struct column_choice choice = { operand->names, operand->columns, operand->columns };
    bool done = task_host_enter(task, error) && columns_choose(&choice, list, task, error);
    task_host_leave(task);
    is_meant |= choice.is_by_name || (operand->names && list[strspn(list, "0123456789-, ")]);
    if (is_meant)
        done = done && keep_chosen(operand, &choice, task, error);
    else if (!done)
        done = error->status == STATUS_INVALID;
    else if (!operand->names && choice.count == choice.width && !keeps_all_in_place(&choice))
        done = fail(error, STATUS_INVALID,
                    "columns would change the order of a stored matrix, which may have been "
                    "stored in that order; give a.columns, b.columns or both instead");
    blob_release(choice.places);
    return done;
}

bool columns_match(const struct problem *problem, const struct operand *fixed,
                   struct operand *moved, struct error *error)
{
    if (!fixed->names || !moved->names || fixed->columns != moved->columns)
        return true;
    const struct call *call = problem->result.call;
    struct blob *order = blob_new(fixed->columns * sizeof(uint64_t), "the columns", error);
    struct matching matching = { order ? order->data : NULL };
    bool done = order && find_order(&matching, fixed, moved, call->task, error);
    if (done && matching.displaced && matching.found == fixed->columns)
        done = reorder(moved, matching.order, moved->columns, call->task, error);
    else if (done && matching.displaced && !(fixed->is_picked && moved->is_picked))
        done = fail(error, STATUS_INVALID,
                    "a and b have the column '%.40s' in different places, and other names differ; "
                    "name the ones to use with `columns`, or say columns=0- to go by place",
                    matching.displaced);
    blob_release(order);
    return done;
}

bool columns_match_any(struct problem *problem, struct error *error)
{
    struct operand *a = &problem->a, *b = &problem->b;
    return a->rows < b->rows ? columns_match(problem, b, a, error)
                             : columns_match(problem, a, b, error);
}

enum order { ORDER_UNKNOWN, LATITUDE_FIRST, LONGITUDE_FIRST };

static enum order order_of(const struct operand *operand)
{
    if (!operand->names || operand->columns != 2)
        return ORDER_UNKNOWN;
    const char *first = names_next(operand->names, NULL),
               *second = names_next(operand->names, first);
    if ((strcasestr(first, "lon") || strcasestr(first, "lng")) && strcasestr(second, "lat"))
        return LONGITUDE_FIRST;
    return strcasestr(first, "lat") ? LATITUDE_FIRST : ORDER_UNKNOWN;
}

bool columns_put_latitude_first(struct problem *problem, struct error *error)
{
    const struct call *call = problem->result.call;
    struct operand *both[] = { &problem->a, &problem->b };
    enum order orders[] = { order_of(both[0]), order_of(both[1]) };
    for (int i = 0; i < 2; i++) {
        const struct operand *other = both[!i];
        if (orders[i] != LONGITUDE_FIRST)
            continue;
        if (orders[!i] == ORDER_UNKNOWN && other->values &&
            !columns_are_given_for(other, call->args))
            return fail(
                error, STATUS_INVALID,
                "only one input, %s, names its order, which is longitude first; say %s.columns=1,0 "
                "if %s has that order too, or %s.columns=0,1 if it has latitude first",
                both[i]->name, other->name, other->name, other->name);
        if (!reorder(both[i], (uint64_t[]){ 1, 0 }, 2, call->task, error))
            return false;
    }
    return true;
}
