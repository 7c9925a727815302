/* What the user asked for, as named text and files, whichever way it arrived. */
#pragma once

#include <string.h>

#include "base/blob.h"

/* A request looks up hundreds of names, and the first letter settles most of them. */
static inline bool same_name(const char *a, const char *b)
{
    return *a == *b && strcmp(a, b) == 0;
}

struct arg {
    char *name;
    char *text;        /* or NULL for a file */
    struct blob *file; /* an upload, a request body, a JSON array or a path's content */

    /* Private. */
    size_t counted_bytes;
    enum account account;
};

/* Starts zeroed. */
struct args {
    struct arg *items;
    size_t count;
    bool from_json;   /* the request was JSON, so matrices answer in JSON by default */
    bool from_a_form; /* the body was a file, though labelled as a form: `curl -d @file` */
};

/* All copy the name and refuse one that is already there. Files are retained, and long text is
 * counted in max-memory. */
bool args_add(struct args *, const char *name, const char *text, struct error *);
bool args_add_file(struct args *, const char *name, struct blob *file, struct error *);
bool args_add_copy(struct args *, const struct arg *, struct error *);

/* Adds a copy of each of `from` whose name is not there yet. */
bool args_add_all(struct args *, const struct args *from, struct error *);

/* Both add it in place of any of that name. A number gets the fewest digits that give it back. */
bool args_set(struct args *, const char *name, const char *text, struct error *);
bool args_set_number(struct args *, const char *name, double value, struct error *);

/* Adds each pair of a percent-encoded `name=value&...`. */
bool args_add_query(struct args *, const char *query, size_t length, struct error *);

const struct arg *args_find(const struct args *, const char *name);
void args_remove(struct args *, const char *name);

/* `names` ends with NULL. */
bool args_have_any(const struct args *, const char *const *names);
void args_remove_all(struct args *, const char *const *names);

void args_free(struct args *);
