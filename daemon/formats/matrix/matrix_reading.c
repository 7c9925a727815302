#include "formats/matrix/matrix_reading.h"

#define CHOICE(...) PARAM_CHOICE, .choices = PARAM_CHOICES("auto", __VA_ARGS__)

/* The name, the field, the default, the help and the type. */
#define EACH_PARAM(X)                                                                              \
    X("columns", columns, NULL, "By name, or by number from 0: x,y or 1-16 or 1-", PARAM_TEXT)     \
    X("header", header, "auto", "Names first; or with units too", CHOICE("on", "off", "units"))    \
    X("skip", skip, "auto", "Lines above the header or first row", PARAM_COUNT, .automatic = true) \
    X("comments", comments, "auto", "Whether # starts a comment", CHOICE("on", "off"))             \
    X("empty-rows", empty_rows, "auto", "What a row with no value is", CHOICE("skip", "nan"))      \
    X("separator", separator, "auto", "Between cells: one character, or tab", PARAM_TEXT)          \
    X("decimal", decimal, "auto", "The mark; the other may group thousands", CHOICE(".", ","))     \
    X("quote", quote, NULL, "Around cells: one character, or off; \" unless given", PARAM_TEXT)    \
    X("missing", missing, "NA,N/A,#N/A,<NA>,null", "The words that mean NaN", PARAM_TEXT)          \
    X("encoding", encoding, "utf-8", "Of a table, as iconv names it, such as cp1252", PARAM_TEXT)

#define FIELD(field) .offset = offsetof(struct matrix_reading, field)
#define ROW(name, field, value, text, ...) { name, __VA_ARGS__, FIELD(field), value, .help = text },
#define ROW_A(name, field, value, text, ...) ROW("a." name, field, NULL, "For a alone", __VA_ARGS__)
#define ROW_B(name, field, value, text, ...) ROW("b." name, field, NULL, "For b alone", __VA_ARGS__)

const struct param matrix_reading_params[] = { EACH_PARAM(ROW){ 0 } };
const struct param matrix_a_reading_params[] = { EACH_PARAM(ROW_A){ 0 } };
const struct param matrix_b_reading_params[] = { EACH_PARAM(ROW_B){ 0 } };

bool matrix_reading_parse(struct matrix_reading *reading, const char *input,
                          const struct args *args, struct error *error)
{
    const struct param *own = *input == 'a' ? matrix_a_reading_params : matrix_b_reading_params;
    if (!params_parse(matrix_reading_params, args, reading, error) ||
        !params_parse(own, args, reading, error))
        return false;
    const struct arg *skip = args_find(args, *input == 'a' ? "a.skip" : "b.skip");
    skip = skip ? skip : args_find(args, "skip");
    reading->has_skip = skip && !param_is_auto(skip->text);
    if ((reading->has_units = reading->header == HEADER_WITH_UNITS))
        reading->header = SETTING_ON;
    reading->prefix = !args_find(args, "b") ? "" : *input == 'a' ? "a." : "b.";
    return true;
}
