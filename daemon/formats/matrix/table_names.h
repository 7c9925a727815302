/* The names of a table's columns: one blob, with a terminator after each. */
#pragma once

#include "formats/text.h"
#include "scheduler/task.h"

/* The name after `name`, or the first after NULL; NULL after the last. */
const char *names_next(const struct blob *names, const char *name);

/* A hash table that points into `names`. The task is at host work. */
struct blob *names_index(const struct blob *names, struct task *, struct error *);

/* How many columns have this name, and one of them. Case counts only to tell two apart. */
size_t names_find(const struct blob *index, struct text name, size_t *column);
