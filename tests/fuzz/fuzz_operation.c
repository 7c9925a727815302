/* Whole small operations on the CPU, for numbers that are each in range and together are not.
 *
 * An input is NAME?QUERY, in which each byte above 127 stands for an extreme number. After a
 * newline, each two bytes choose one of the operation's parameters and a value for it. */
#include "base/memory.h"
#include "catalog/catalog.h"
#include "reference/settings.h"
#include "render/render.h"
#include "tests/fuzz/fuzz.h"

#define MAX_SECONDS 0.2

static const struct limits limits = { .max_pixels = 1024,
                                      .max_digits = 400,
                                      .max_iterations = 2000,
                                      .max_upload = 16 * KIB,
                                      .max_result = 64 * KIB };

/* clang-format off */
static const char *const extremes[] = {
    "0", "-0", "1", "-1", "2", "0.5", "1e-6", "1e6", "-1e6", "1e-17", "-1e-17", "1e15", "-1e15",
    "1e-39", "4e38", "-4e38", "1e-100", "1e100", "-1e100", "1e-162", "1e155", "1e-308", "5e-324",
    "-5e-324", "1e-350", "1.7976931348623157e308", "-1.7976931348623157e308",
    "1.0000000000000002", "2147483648", "4294967296", "9007199254740993", "18446744073709551615",
};
/* clang-format on */

static bool begin(struct sink *sink, const struct result_info *info, struct error *error)
{
    (void)sink, (void)error;
    for (int i = 0; i < RESULT_MAX_HEADERS; i++)
        assert(!info->headers[i].name || (!strstr(info->headers[i].value, "=nan") &&
                                          !strstr(info->headers[i].value, "=-nan")));
    return true;
}

static bool discard(struct sink *sink, struct blob *bytes, struct error *error)
{
    (void)sink, (void)error;
    blob_release(bytes);
    return true;
}

static bool add_query(struct args *args, const uint8_t *at, const uint8_t *end, struct error *error)
{
    char *query;
    size_t length;
    FILE *text = open_memstream(&query, &length);
    assert(text);
    for (; at < end; at++)
        if (*at > 127)
            fputs(extremes[*at % COUNT_OF(extremes)], text);
        else
            fputc(*at, text);
    fclose(text);
    bool added = args_add_query(args, query, length, error);
    free(query);
    return added;
}

/* Counts round and round the operation's tables. */
static const struct param *param_at(const struct operation *operation, unsigned place)
{
    for (;;)
        for (const struct param *const *table = operation->params; *table; table++)
            for (const struct param *param = *table; param->name; param++)
                if (place-- == 0)
                    return param;
}

static bool set_param(struct args *args, const struct param *param, unsigned choice,
                      struct error *error)
{
    if (param->type == PARAM_SWITCH)
        return args_set(args, param->name, choice % 2 ? "on" : "off", error);
    if (param->type == PARAM_CHOICE) {
        const char *const *word = param->choices;
        while (choice--)
            word = word[1] ? word + 1 : param->choices;
        return args_set(args, param->name, *word, error);
    }
    if (param->max != 0 && choice > 127)
        return args_set_number(args, param->name, choice % 2 ? param->min : param->max, error);
    return args_set(args, param->name, extremes[choice % COUNT_OF(extremes)], error);
}

static struct scheduler *start_scheduler(void)
{
    struct error error;
    memory_set_limit(256 * MIB);
    bool started = orbits_start(&(struct orbit_settings){ "auto" }, &error);
    struct scheduler *scheduler = scheduler_start(&(struct scheduler_options){ "cpu" }, &error);
    assert(started && scheduler);
    return scheduler;
}

static bool run(const struct operation *operation, struct args *args, struct error *error)
{
    static struct scheduler *scheduler;
    if (!scheduler)
        scheduler = start_scheduler();
    const struct arg *format = args_find(args, "format");
    /* ffmpeg is not what is being tried. */
    if (format && (strcasecmp(format->text, "mp4") == 0 || strcasecmp(format->text, "mov") == 0))
        args_remove(args, "format");
    struct task task;
    struct sink sink = { begin, discard };
    task_init(&task, scheduler, PRIORITY_INTERACTIVE, MAX_SECONDS);
    return operation_run(operation, &(struct call){ args, &limits, &task, &sink }, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = data + size, *line_end = memchr(data, '\n', size) ?: end;
    const uint8_t *mark = memchr(data, '?', line_end - data);
    char *name = fuzz_string(data, mark ? mark - data : 0);
    const struct operation *operation = strcmp(name, "tile") ? catalog_find(name) : &tile_operation;
    free(name);
    if (!mark || !operation)
        return -1;

    struct args args = { 0 };
    struct error error = { 0 };
    bool going = add_query(&args, mark + 1, line_end, &error);
    for (const uint8_t *at = line_end; going && end - at > 2; at += 2)
        going = set_param(&args, param_at(operation, at[1]), at[2], &error);
    if (!(going && run(operation, &args, &error)) && error.status != STATUS_NOT_FOUND)
        assert_refusal(&error);
    args_free(&args);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* libFuzzer's own mutations seldom get past the parsers. So most change one of the query's numbers,
 * or change or add a parameter. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    if (!line_end || size + 2 > room || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(data, size, room);
    size_t at = (size_t)rand_r(&seed) % (size + size / 4);
    while (at < size && data + at <= line_end && data[at] <= 127)
        at++;
    if (at < size) {
        data[at] = (uint8_t)(rand_r(&seed) | (data + at < line_end ? 128 : 0));
        return size;
    }
    data[size] = (uint8_t)rand_r(&seed);
    data[size + 1] = (uint8_t)rand_r(&seed);
    return size + 2;
}
