#include "parts/request.h"

#include "movie/movie.h"

const struct limits parts_limits = {
    .max_pixels = UINT64_MAX,
    .max_digits = INT32_MAX,
    .max_iterations = UINT64_MAX,
    .max_result = UINT64_MAX,
};

bool parts_movie_number(const char *name, const struct args *args, double *value,
                        struct error *error)
{
    struct param table[] = { *params_find(movie_operation.params, name), { 0 } };
    table->offset = 0;
    return params_parse(table, args, value, error);
}
