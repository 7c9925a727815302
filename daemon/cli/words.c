#include "cli/words.h"

#include <string.h>
#include <unistd.h>

#include "formats/text.h"

/* A path comes first for stored:NAME, which only a daemon can find. */
static bool names_a_matrix(const char *value)
{
    return strncmp(value, "random:", strlen("random:")) == 0 ||
           (strncmp(value, "stored:", strlen("stored:")) == 0 && access(value, F_OK) != 0);
}

static bool is_array_or_number(const char *value)
{
    return (*value == '[' || text_notation(value)) && access(value, F_OK) != 0;
}

static bool add(const struct param *param, const char *value, struct args *args,
                struct error *error)
{
    if (param->type != PARAM_FILE || names_a_matrix(value) || is_array_or_number(value))
        return args_add(args, param->name, value, error);
    struct blob *file = strcmp(value, "-") == 0 ? blob_from_fd(STDIN_FILENO, "the input", error)
                                                : blob_from_path(value, error);
    if (!file)
        return fail_within(error, "%s: ", param->name);
    bool added = args_add_file(args, param->name, file, error);
    blob_release(file);
    return added;
}

/* Whether the word after --NAME is its value. */
static bool is_value(const struct param *param, const char *word)
{
    return word && strncmp(word, "--", 2) != 0 &&
           (param->type != PARAM_SWITCH || (word[0] != '-' && !strchr(word, '=')));
}

bool words_parse(char **words, const struct param *const *tables, const char *unnamed,
                 struct args *args, struct error *error)
{
    while (*words) {
        const char *word = *words++;
        if (strcmp(word, "-o") == 0)
            word = "--output";
        bool is_flag = strncmp(word, "--", 2) == 0;
        word += is_flag ? 2 : 0;
        const char *value = strchr(word, '=');
        char name[80];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
        if (value) {
            value++;
        } else if (!is_flag) {
            if (!unnamed)
                return fail(error, STATUS_INVALID, "expected NAME=VALUE, not '%.64s'", word);
            snprintf(name, sizeof name, "%s", unnamed);
            value = word;
        }
        if (!params_check_name(tables, name, error))
            return false;

        const struct param *param = params_find(tables, name);
        if (!value && is_value(param, *words))
            value = *words++;
        if (!value && param->type != PARAM_SWITCH)
            return fail(error, STATUS_INVALID, "--%s needs a value", name);
        if (!add(param, value ? value : "on", args, error))
            return false;
    }
    return true;
}
