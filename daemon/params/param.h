/* Each parameter and configuration key is one row of a table, which drives parsing, range
 * errors, --help and OpenAPI. A table ends with a row that has no name. */
#pragma once

#include <stdio.h>

#include "params/args.h"

enum param_type {
    PARAM_COUNT,   /* uint64_t, also written 1e6 */
    PARAM_BYTES,   /* uint64_t, with K, M, G or T for powers of 1024 */
    PARAM_REAL,    /* double, finite */
    PARAM_SECONDS, /* double, with s, m, h or d */
    PARAM_SWITCH,  /* bool */
    PARAM_CHOICE,  /* int, or an enum: the index in `choices` */
    PARAM_TEXT,    /* const char * */
    PARAM_FILE,    /* const struct arg *: a file, or text that stands for one */
};

struct param {
    const char *name;
    enum param_type type;
    size_t offset;              /* of its field in the table's struct */
    const char *fallback;       /* parsed like user input; without one the field is left alone */
    double min, max;            /* for numbers; there is no upper bound if max is 0 */
    const char *const *choices; /* ends with NULL */
    bool automatic;             /* a number that also takes `auto`, stored as 0 */
    bool takes_start;           /* and `auto:N`, stored as N; param_is_auto tells it from N */
    bool takes_off;             /* a real number that also takes `off`, stored as infinite */
    bool required;
    const char *help;
};

#define PARAM_CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* `names` ends with NULL, or is NULL. */
bool is_among(const char *name, const char *const *names);

/* A list of tables that ends with NULL. Where two have the same name, the first counts. */
#define PARAM_TABLES(...) ((const struct param *const[]){ __VA_ARGS__, NULL })

const struct param *params_find(const struct param *const *tables, const char *name);

/* Refuses a name that no table has, and suggests one that it nearly is. */
bool params_check_name(const struct param *const *tables, const char *name, struct error *);
bool params_check_names(const struct param *const *tables, const struct args *, struct error *);

/* Whether the text is `auto` or `auto:N`. */
bool param_is_auto(const char *text);

/* Fills one field of `target`. Text fields point into `text`. */
bool param_parse(const struct param *, const char *text, void *target, struct error *);

/* Fills `target` from the args that `table` names and from its fallbacks. Text and file fields
 * point into `args`. */
bool params_parse(const struct param *table, const struct args *, void *target, struct error *);

/* The reverse: adds the fields of `source` that the args do not have yet. A field keeps its
 * spelling in `given` if it still has that value. Files, and text that is NULL, are left out. */
bool params_describe(struct args *, const struct param *table, const void *source,
                     const struct args *given, struct error *);

void params_print_help(const struct param *const *tables, FILE *);
