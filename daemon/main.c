#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/version.h"
#include "catalog/catalog.h"
#include "cli/command.h"
#include "cli/operate.h"
#include "cli/words.h"
#include "parts/parts.h"
#include "service/serve.h"

#define EXIT_BAD_INPUT 2

static const struct command *const commands[] = {
    &serve_command, &check_config_command, &devices_command,
    &probe_command, &split_command,        &join_command,
    NULL,
};

static void print_usage(FILE *out)
{
    fputs("Usage: mandeld COMMAND [NAME=VALUE ...]\n\n", out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-14s %s\n", (*command)->name, (*command)->summary);
    fputs("\nOperations, with no server:\n\n", out);
    for (const struct operation *const *operation = catalog; *operation; operation++)
        fprintf(out, "  %-14s %s\n", (*operation)->name, (*operation)->summary);
    fputs("\n`mandeld COMMAND --help` lists its parameters. --NAME VALUE means NAME=VALUE.\n", out);
}

static bool asks_for_help(char **words)
{
    for (; *words; words++)
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            return true;
    return false;
}

static bool run_command(const struct command *command, char **words, struct error *error)
{
    if (asks_for_help(words)) {
        printf("Usage: mandeld %s [--NAME VALUE ...]\n\n%s\n\n", command->name, command->summary);
        params_print_help(command->params, stdout);
        return true;
    }
    struct args args = { 0 };
    bool done =
        words_parse(words, command->params, NULL, &args, error) && command->run(&args, error);
    args_free(&args);
    return done;
}

static bool dispatch(char **words, struct error *error)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, words[0]) == 0)
            return run_command(*command, words + 1, error);
    const struct operation *operation = catalog_find(words[0]);
    if (operation && !asks_for_help(words))
        return operate(operation, words + 1, error);

    if (operation)
        operate_print_help(operation);
    else if (strcmp(words[0], "--version") == 0)
        puts("mandeld " MANDELD_VERSION);
    else if (asks_for_help(words) || strcmp(words[0], "help") == 0)
        print_usage(stdout);
    else
        return fail(error, STATUS_INVALID, "unknown command '%.64s'; see mandeld --help", words[0]);
    return true;
}

int main(int count, char **words)
{
    if (count < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    /* A closed pipe and a full quota are errors to report, not reasons to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct error error;
    if (dispatch(words + 1, &error) &&
        (fflush(stdout) == 0 || fail(&error, STATUS_SYSTEM, "cannot write the output: %m")))
        return EXIT_SUCCESS;
    log_line(LOG_ERR, "%s", error.message);
    bool bad_input = error.status == STATUS_INVALID || error.status == STATUS_TOO_LARGE ||
                     error.status == STATUS_LIMIT;
    return bad_input ? EXIT_BAD_INPUT : EXIT_FAILURE;
}
