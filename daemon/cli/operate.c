#include "cli/operate.h"

#include <string.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/words.h"
#include "reference/settings.h"

#define MAX_TABLES 16

/* Only memory limits the command line. These are the most that the arithmetic can take. */
const struct limits command_limits = {
    .max_pixels = UINT64_C(1) << 40,
    .max_digits = 100000000,
    .max_iterations = UINT64_C(1) << 53,
    .max_upload = UINT64_MAX,
    .max_result = UINT64_MAX,
};

static const struct param output_params[] = {
    { "output", PARAM_TEXT, .help = "Or -o: the file to write, or - for standard output" },
    { 0 },
};

static const struct param orbit_params[] = { ORBIT_PARAMS(0), { 0 } };

static void list_tables(const struct operation *operation, const struct param **tables)
{
    for (const struct param *const *table = operation->params; *table; table++)
        *tables++ = *table;
    *tables++ = devices_params;
    if (params_find(operation->params, "anchor"))
        *tables++ = orbit_params;
    *tables++ = output_params;
    *tables = NULL;
}

void operate_print_help(const struct operation *operation)
{
    const struct param *tables[MAX_TABLES];
    list_tables(operation, tables);
    printf("Usage: mandeld %s [NAME=VALUE ...]%s\n\n%s\n\n", operation->name,
           operation->is_query ? "" : " [--devices LIST] -o FILE", operation->summary);
    params_print_help(tables, stdout);
}

/* The extension sets `format`, unless that is given and the extension names no other. */
static bool choose_format(const struct operation *operation, const char *path, struct args *args,
                          struct error *error)
{
    const struct param *format = params_find(operation->params, "format");
    const char *extension = strrchr(basename(path), '.');
    if (!format || !extension)
        return true;
    extension = strcasecmp(extension, ".jpg") == 0 ? ".jpeg" : extension;
    extension = strcasecmp(extension, ".toml") == 0 ? ".f3" : extension;
    const struct arg *given = args_find(args, "format");
    for (const char *const *choice = format->choices; *choice; choice++) {
        if (strcasecmp(*choice, extension + 1) != 0)
            continue;
        if (!given)
            return args_add(args, "format", *choice, error);
        return strcasecmp(given->text, *choice) == 0 ||
               fail(error, STATUS_INVALID, "format=%.32s does not go with -o %s", given->text,
                    path);
    }
    return given || operation->is_query ||
           fail(error, STATUS_INVALID,
                "-o %s does not end in a format of %s, such as .%s; or give format=", path,
                operation->name, format->choices[0]);
}

static bool run(const struct operation *operation, const struct args *args,
                const struct args *options, const char *path, struct error *error)
{
    struct scheduler *scheduler = NULL;
    const struct arg *format = args_find(args, "format");
    bool is_json = !format || strcasecmp(format->text, "json") == 0;
    bool uses_devices = !operation->is_query || operation->query_devices == DEVICES_ALWAYS ||
                        (operation->query_devices == DEVICES_UNLESS_JSON && !is_json);
    if (uses_devices && !(scheduler = command_start_devices(options, error)))
        return false;
    struct task task;
    struct progress progress;
    struct output_file file = output_file(path);
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, 0);
    progress_start(&progress, &task);
    bool done =
        operation_run(operation, &(struct call){ args, &command_limits, &task, &file.sink }, error);
    progress_stop(&progress);
    done = output_file_close(&file, done, error);
    if (scheduler)
        scheduler_stop(scheduler);
    return done;
}

/* Moves those that the table names, which are not the operation's to see. */
static bool move_args(struct args *from, struct args *to, const struct param *table,
                      struct error *error)
{
    for (const struct param *param = table; param->name; param++) {
        const struct arg *arg = args_find(from, param->name);
        if (arg && !args_add_copy(to, arg, error))
            return false;
        args_remove(from, param->name);
    }
    return true;
}

bool operate(const struct operation *operation, char **words, struct error *error)
{
    const struct param *tables[MAX_TABLES];
    list_tables(operation, tables);
    struct args args = { 0 }, options = { 0 };
    const char *path = operation->is_query ? "-" : NULL;
    struct orbit_settings settings = { 0 };
    bool done = words_parse(words, tables, operation->body_param, &args, error) &&
                move_args(&args, &options, devices_params, error) &&
                move_args(&args, &options, orbit_params, error) &&
                move_args(&args, &options, output_params, error) &&
                params_parse(orbit_params, &options, &settings, error) &&
                params_parse(output_params, &options, &path, error) &&
                (path || fail(error, STATUS_INVALID, "say where to write: -o FILE, or -o -")) &&
                choose_format(operation, path, &args, error) && orbits_start(&settings, error) &&
                run(operation, &args, &options, path, error);
    orbits_stop();
    args_free(&args);
    args_free(&options);
    return done;
}
