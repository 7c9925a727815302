#include "catalog/catalog.h"

#include <string.h>

#include "matrix/matrix.h"
#include "minibrot/minibrot.h"
#include "minibrot/point.h"
#include "movie/movie.h"
#include "render/place.h"
#include "render/render.h"

const struct operation *const catalog[] = {
    &render_operation,   &movie_operation,
    &distance_operation, &matmul_operation,
    &saxpy_operation,    &minibrot_operation,
    &point_operation,    &location_operation,
    &resolve_operation,  NULL,
};

const struct operation *catalog_find(const char *name)
{
    for (const struct operation *const *operation = catalog; *operation; operation++)
        if (strcmp((*operation)->name, name) == 0)
            return *operation;
    return NULL;
}

bool catalog_self_test(struct task *task, int device, struct error *error)
{
    return saxpy_self_test(task, device, error) && render_self_test(task, device, error);
}
