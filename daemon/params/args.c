#include "params/args.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/real_text.h"

/* More than any operation has, and few enough to search one by one. */
#define MAX_ARGS 128

/* Shorter text is not counted, so that a job can be cancelled even when max-memory is used up. */
#define LONG_TEXT_BYTES (4 * KIB)

static bool count_text(size_t bytes, size_t *counted, struct error *error)
{
    *counted = bytes < LONG_TEXT_BYTES ? 0 : bytes;
    return !*counted || memory_reserve_in(memory_account(), bytes, "the parameters' text", error);
}

bool args_add_all(struct args *args, const struct args *from, struct error *error)
{
    for (size_t i = 0; i < from->count; i++)
        if (!args_find(args, from->items[i].name) && !args_add_copy(args, &from->items[i], error))
            return false;
    return true;
}

bool args_set(struct args *args, const char *name, const char *text, struct error *error)
{
    args_remove(args, name);
    return args_add(args, name, text, error);
}

bool args_set_number(struct args *args, const char *name, double value, struct error *error)
{
    char text[REAL_TEXT_MAX + 1];
    real_text(text, value + 0, false); /* not -0 */
    return args_set(args, name, text, error);
}

const struct arg *args_find(const struct args *args, const char *name)
{
    for (size_t i = 0; i < args->count; i++)
        if (same_name(args->items[i].name, name))
            return &args->items[i];
    return NULL;
}

static void arg_free(struct arg *arg)
{
    free(arg->name); /* and its text, which follows it */
    blob_release(arg->file);
    memory_release_in(arg->account, arg->counted_bytes);
}

static bool add(struct args *args, const char *name, const char *text, struct blob *file,
                struct error *error)
{
    if (args_find(args, name))
        return fail(error, STATUS_INVALID, "%.64s is repeated; give it once", name);
    if (args->count == MAX_ARGS)
        return fail(error, STATUS_INVALID, "there are more than %d parameters", MAX_ARGS);
    if (!args->items && !(args->items = malloc(MAX_ARGS * sizeof *args->items)))
        return fail_no_memory(error);
    size_t counted, bytes = strlen(name) + (text ? strlen(text) : 0);
    if (!count_text(bytes, &counted, error))
        return false;
    struct arg arg = { malloc(bytes + 2), NULL, blob_retain(file), counted, memory_account() };
    if (!arg.name) {
        arg_free(&arg);
        return fail_no_memory(error);
    }
    char *rest = stpcpy(arg.name, name) + 1;
    arg.text = text ? memcpy(rest, text, strlen(text) + 1) : NULL;
    args->items[args->count++] = arg;
    return true;
}

bool args_add(struct args *args, const char *name, const char *text, struct error *error)
{
    return add(args, name, text, NULL, error);
}

bool args_add_file(struct args *args, const char *name, struct blob *file, struct error *error)
{
    return add(args, name, NULL, file, error);
}

bool args_add_copy(struct args *args, const struct arg *arg, struct error *error)
{
    return add(args, arg->name, arg->text, arg->file, error);
}

/* A + is a space, but not between two values of an expression, where a space could not stand. Of
 * formulas, only expressions have a z. */
static bool is_plus(const char *name, const char *text, const char *before, const char *after)
{
    if (!(same_name(name, "formula") && strpbrk(text, "zZ")) && !same_name(name, "start") &&
        !same_name(name, "trap") && !same_name(name, "value"))
        return false;
    while (before > text && before[-1] == ' ')
        before--;
    while (*after == '+' || strncmp(after, "%20", 3) == 0)
        after += *after == '+' ? 1 : 3;
    return before > text && (isalnum((uint8_t)before[-1]) || strchr(".)", before[-1])) &&
           (isalnum((uint8_t)*after) || *after == '.' || *after == '(' ||
            strncmp(after, "%28", 3) == 0);
}

/* In place. False if the text would hold a NUL. */
static bool unescape(char *text, const char *name)
{
    char *to = text;
    for (const char *from = text; *from; from++, to++) {
        if (from[0] == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2])) {
            *to = (char)strtol((char[]){ from[1], from[2], '\0' }, NULL, 16);
            if (!*to)
                return false;
            from += 2;
        } else {
            *to = *from == '+' && !is_plus(name, text, to, from) ? ' ' : *from;
        }
    }
    *to = '\0';
    return true;
}

static bool add_pair(struct args *args, char *pair, struct error *error)
{
    char *name = strsep(&pair, "=");
    if (!unescape(name, "") || (pair && !unescape(pair, name)))
        return fail(error, STATUS_INVALID, "%.64s holds a NUL character (%%00)", name);
    return args_add(args, name, pair ? pair : "", error);
}

bool args_add_query(struct args *args, const char *query, size_t length, struct error *error)
{
    if (length == 0)
        return true;
    if (memchr(query, '\0', length))
        return fail(error, STATUS_INVALID, "the parameters hold a NUL character");
    size_t counted;
    if (!count_text(length, &counted, error))
        return false;
    char *copy = strndup(query, length), *rest = copy;
    bool added = copy || fail_no_memory(error);
    for (char *pair; added && (pair = strsep(&rest, "&"));)
        added = !*pair || add_pair(args, pair, error);
    free(copy);
    memory_release_in(memory_account(), counted);
    return added;
}

void args_remove(struct args *args, const char *name)
{
    struct arg *arg = (struct arg *)args_find(args, name);
    if (!arg)
        return;
    arg_free(arg);
    args->count--;
    memmove(arg, arg + 1, (size_t)(args->items + args->count - arg) * sizeof *arg);
}

bool args_have_any(const struct args *args, const char *const *names)
{
    while (*names && !args_find(args, *names))
        names++;
    return *names;
}

void args_remove_all(struct args *args, const char *const *names)
{
    for (; *names; names++)
        args_remove(args, *names);
}

void args_free(struct args *args)
{
    for (size_t i = 0; i < args->count; i++)
        arg_free(&args->items[i]);
    free(args->items);
    *args = (struct args){ 0 };
}
