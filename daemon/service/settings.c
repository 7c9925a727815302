#include "service/settings.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "device/kinds.h"
#include "service/config_file.h"
#include "service/listener.h"
#include "state/job.h"

#define VARIABLE_PREFIX "MANDELD_"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

static bool consists_of(const char *text, const char *characters, size_t max_length)
{
    return text[strspn(text, characters)] == '\0' && strlen(text) <= max_length;
}

static bool check_origins(const char *list, struct error *error)
{
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        const char *scheme_end = memmem(list, length, "://", 3);
        bool is_origin =
            scheme_end && strcspn(scheme_end + 3, ", ") <= strcspn(scheme_end + 3, "/*");
        if (!is_origin && !(length == 1 && *list == '*'))
            return fail(error, STATUS_INVALID,
                        "cors-origins takes * or origins with no path, such as "
                        "https://maps.example:8443, not '%.*s'",
                        (int)length, list);
    }
    return true;
}

/* What a row's type cannot say. */
static bool check_text(const char *key, const char *value, struct error *error)
{
    struct address address;
    if (strcmp(key, "listen") == 0)
        return address_parse(&address, value, error);
    if (strcmp(key, "cors-origins") == 0)
        return check_origins(value, error);
    if (strcmp(key, "allowed-hosts") == 0 && !consists_of(value, WORD_CHARACTERS "*, ", SIZE_MAX))
        return fail(error, STATUS_INVALID, "allowed-hosts takes * or names with no scheme or port");
    if (strcmp(key, "base-path") == 0 && !consists_of(value, WORD_CHARACTERS "~/", 100))
        return fail(error, STATUS_INVALID, "base-path must be a short path such as /fractals");
    if (strcmp(key, "node") == 0)
        return job_check_node(value, error);
    if (strcmp(key, "orbit-engine") == 0)
        return orbit_engine_check(value, error);
    if (strcmp(key, "devices") == 0)
        return device_list_check(value, error);
    return true;
}

/* Checks a value while it is still known where it comes from. An empty one means the default. */
static bool take(void *source, const char *key, const char *value, struct error *error)
{
    const struct param *const *keys = PARAM_TABLES(setting_params);
    struct settings trial;
    return params_check_name(keys, key, error) &&
           (!*value || (param_parse(params_find(keys, key), value, &trial, error) &&
                        check_text(key, value, error))) &&
           args_add(source, key, value, error);
}

static bool read_environment(struct args *source, struct error *error)
{
    for (char **variable = environ; *variable; variable++) {
        const char *name = *variable, *equals = strchr(name, '=');
        if (!equals || strncmp(name, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) != 0)
            continue;
        char key[64];
        const char *words = name + strlen(VARIABLE_PREFIX);
        snprintf(key, sizeof key, "%.*s", (int)(equals - words), words);
        for (char *c = key; *c; c++)
            *c = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));

        /* Others set such variables too: Kubernetes does for a service of this name. */
        if (!params_check_name(PARAM_TABLES(setting_params, config_params), key, error)) {
            log_line(LOG_WARNING, "ignoring %.*s: %s", (int)(equals - name), name, error->message);
        } else if (!params_find(PARAM_TABLES(config_params), key) &&
                   !take(source, key, equals + 1, error)) {
            return fail_within(error, "%.*s: ", (int)(equals - name), name);
        }
    }
    return true;
}

static bool gather(struct args *chosen, const struct args *flags, struct error *error)
{
    enum { FILE_SOURCE, ENVIRONMENT, FLAGS, SOURCES };
    struct args sources[SOURCES] = { 0 };
    const struct arg *config = args_find(flags, "config");
    const char *path = config ? config->text : getenv(VARIABLE_PREFIX "CONFIG");
    bool good = (!path || !*path || config_file_read(path, take, &sources[FILE_SOURCE], error)) &&
                read_environment(&sources[ENVIRONMENT], error);
    for (const struct arg *flag = flags->items; good && flag != flags->items + flags->count; flag++)
        good = flag == config || take(&sources[FLAGS], flag->name, flag->text, error);

    for (int source = 0; source < SOURCES; source++) {
        for (size_t i = 0; good && i < sources[source].count; i++) {
            const struct arg *arg = &sources[source].items[i];
            args_remove(chosen, arg->name);
            good = !*arg->text || args_add(chosen, arg->name, arg->text, error);
        }
        args_free(&sources[source]);
    }
    return good;
}

static bool choose_state_dir(struct args *chosen, struct error *error)
{
    char path[PATH_MAX];
    if (args_find(chosen, "state-dir"))
        return true;
    if (!path_of_own_folder(path, "STATE_DIRECTORY", "XDG_STATE_HOME", ".local/state"))
        return fail(error, STATUS_INVALID, "set state-dir, since there is no $HOME");
    return args_add(chosen, "state-dir", path, error);
}

static bool choose_cache_dir(struct args *chosen, struct error *error)
{
    char path[PATH_MAX];
    orbit_default_cache_dir(path);
    return args_find(chosen, "cache-dir") || args_add(chosen, "cache-dir", path, error);
}

static bool choose_node(struct args *chosen, struct error *error)
{
    char name[JOB_NODE_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    name[MIN(strspn(name, WORD_CHARACTERS), strcspn(name, "."))] = '\0';
    return args_find(chosen, "node") || args_add(chosen, "node", *name ? name : "localhost", error);
}

static bool choose_token_file(struct args *chosen, struct error *error)
{
    const char *credentials = getenv("CREDENTIALS_DIRECTORY");
    char path[PATH_MAX];
    if (!credentials || args_find(chosen, "token-file"))
        return true;
    snprintf(path, sizeof path, "%s/token", credentials);
    return access(path, F_OK) != 0 || args_add(chosen, "token-file", path, error);
}

static void tidy_base_path(struct settings *settings)
{
    const char *words = settings->site.base_path + strspn(settings->site.base_path, "/");
    size_t length = strlen(words);
    while (length > 0 && words[length - 1] == '/')
        length--;
    snprintf(settings->base_path, sizeof settings->base_path, "%s%.*s", length ? "/" : "",
             (int)length, words);
    settings->site.base_path = settings->base_path;
}

static bool read_token(struct settings *settings, const char *path, struct error *error)
{
    struct blob *file = blob_from_path(path, error);
    if (!file)
        return false;
    const char *start = file->data, *end = start + file->size;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    bool usable = start < end && end - start <= TOKEN_MAX_BYTES;
    for (const char *at = start; usable && at < end; at++)
        usable = isprint((unsigned char)*at);
    if (usable)
        token_set(&settings->token, start, (size_t)(end - start));
    blob_release(file);
    return usable ||
           fail(error, STATUS_INVALID,
                "%s must hold one line of 1 to %d ASCII characters, and no byte-order mark", path,
                TOKEN_MAX_BYTES);
}

bool settings_read_token(struct settings *settings, struct error *error)
{
    return read_token(settings, settings->token_file, error) || fail_within(error, "token-file: ");
}

bool settings_load(struct settings *settings, const struct args *flags, struct error *error)
{
    *settings = (struct settings){ .token.lock = PTHREAD_MUTEX_INITIALIZER };
    struct args *chosen = &settings->args;
    if (!gather(chosen, flags, error) || !choose_state_dir(chosen, error) ||
        !choose_cache_dir(chosen, error) || !choose_node(chosen, error) ||
        !choose_token_file(chosen, error) || !params_parse(setting_params, chosen, settings, error))
        return false;
    settings->log_priority += LOG_ERR; /* the choices follow syslog's order */
    if (!settings->max_memory)
        settings->max_memory = memory_installed() / 2;
    tidy_base_path(settings);
    settings->site.token = settings->token_file ? &settings->token : NULL;
    return !settings->token_file || settings_read_token(settings, error);
}

void settings_free(struct settings *settings)
{
    args_free(&settings->args);
}
