/* A query string, its names, and a value of each type. What is accepted lies in its range. */
#include <math.h>

#include "params/param.h"
#include "tests/fuzz/fuzz.h"

struct values {
    uint64_t count, bytes;
    double real, seconds;
    bool flag;
    int choice;
    const char *text;
};

static const struct param table[] = {
    { "count", PARAM_COUNT, offsetof(struct values, count), "auto", 1, 1e12, .automatic = true },
    { "bytes", PARAM_BYTES, offsetof(struct values, bytes), "4G" },
    { "real", PARAM_REAL, offsetof(struct values, real), "0", -INFINITY },
    { "seconds", PARAM_SECONDS, offsetof(struct values, seconds), "1h", 0, 86400 },
    { "flag", PARAM_SWITCH, offsetof(struct values, flag), "off" },
    { "choice", PARAM_CHOICE, offsetof(struct values, choice), "auto",
      .choices = PARAM_CHOICES("auto", "on", "off") },
    { "text", PARAM_TEXT, offsetof(struct values, text), "" },
    { 0 },
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct args args = { 0 };
    struct values values;
    struct error error = { 0 };
    if (args_add_query(&args, (const char *)data, size, &error) &&
        params_check_names(PARAM_TABLES(table), &args, &error) &&
        params_parse(table, &args, &values, &error)) {
        assert(values.count <= 1e12 && isfinite(values.real));
        assert(values.seconds >= 0 && values.seconds <= 86400);
        assert(values.choice >= 0 && values.choice < 3 && strlen(values.text) <= size);
    } else {
        assert_refusal(&error);
    }
    args_free(&args);
    return 0;
}
