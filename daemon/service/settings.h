/* The server's configuration: flags, then MANDELD_* variables, then a file, then defaults. */
#pragma once

#include "http/site.h"
#include "params/param.h"
#include "reference/settings.h"

/* Its text points into itself, so it stays where it was loaded. */
struct settings {
    struct site site; /* but for its scheduler, state and jobs */
    const char *listen, *devices, *node, *token_file;
    bool allow_no_token;
    uint64_t max_memory;
    double job_retention_seconds, drain_seconds, hang_seconds;
    int log_priority;
    struct orbit_settings orbits;

    struct args args; /* the text of each key that does not have a fixed default */

    /* Private. */
    char base_path[128];
    struct token token;
};

extern const struct param setting_params[]; /* the keys */
extern const struct param config_params[];  /* `config`, the file that holds them */

/* The settings need settings_free even if this fails. */
bool settings_load(struct settings *, const struct args *flags, struct error *);
void settings_free(struct settings *);

/* Reads token-file again. On failure the token stays as it was. */
bool settings_read_token(struct settings *, struct error *);
