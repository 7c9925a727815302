#include "reference/store.h"

#include "base/chunked.h"
#include "base/memory.h"
#include "reference/engine.h"

#define PURPOSE "the reference orbit"

/* A point and, about, its share of the BLA table. */
#define BYTES_A_POINT 26

bool orbit_value_is_on_brink(const struct orbit_value *z, double bailout_squared)
{
    return fabs(orbit_value_norm(z) - bailout_squared) <= ORBIT_BRINK * bailout_squared;
}

static bool add_extended_point(struct orbit_store *store, struct floatexp value, uint32_t index,
                               struct error *error)
{
    struct blob *blob = store->extended_points;
    if (store->extended_count * sizeof(struct extended_point) == blob->size &&
        !blob_resize(blob, 2 * blob->size, PURPOSE, error))
        return false;
    struct extended_point *points = blob->data;
    points[store->extended_count++] = (struct extended_point){ value, index };
    return true;
}

static bool add_points(struct orbit_store *store, const struct orbit_values *values,
                       struct error *error)
{
    size_t count = store->count + values->count;
    if (!chunked_grow(store->points, count * sizeof(struct orbit_point), PURPOSE, error))
        return false;
    struct orbit_point *points = store->points->data;
    const struct orbit_value *value = values->points;
    for (uint32_t index = store->count; index < count; index++, value++) {
        points[index] = (struct orbit_point){ value->x, value->y };
        if (!(value->x_exponent | value->y_exponent) &&
            fabs(value->x) + fabs(value->y) >= power_of_two(TINY_EXPONENT + 2))
            continue;
        points[index] = (struct orbit_point){ ldexp(value->x, value->x_exponent),
                                              ldexp(value->y, value->y_exponent) };
        struct floatexp z = orbit_value_floatexp(value);
        if (z.exponent < TINY_EXPONENT && !add_extended_point(store, z, index, error))
            return false;
    }
    if (values->ends_on_brink && !add_extended_point(store, values->brink, count - 1, error))
        return false;
    store->count = count;
    return true;
}

/* A step's inner folds complete the row of the point that it starts from. */
static bool add_folds(struct orbit_store *store, const struct orbit_values *values,
                      struct error *error)
{
    size_t columns = store->fold_columns, count = store->count + values->count;
    if (!chunked_grow(store->folds, count * columns * sizeof *values->folds, PURPOSE, error))
        return false;
    struct orbit_value *row =
        (struct orbit_value *)store->folds->data + (store->count - 1) * columns;
    const struct orbit_value *fold = values->folds;
    for (size_t i = 0; i < values->count; i++) {
        for (uint32_t column = 1; column <= store->inner_folds[store->phase]; column++)
            row[column] = *fold++;
        row += columns;
        *row = values->points[i];
        store->phase = (store->phase + 1) % store->phases;
    }
    return true;
}

bool orbit_store_append(struct orbit_store *store, const struct orbit_values *values,
                        struct error *error)
{
    uint32_t phase = store->phase, extended_count = store->extended_count;
    if ((!store->folds || add_folds(store, values, error)) && add_points(store, values, error))
        return true;
    store->phase = phase; /* so that it can be tried again */
    store->extended_count = extended_count;
    return false;
}

struct reference_orbit orbit_store_points(const struct orbit_store *store, uint32_t length)
{
    const struct extended_point *extended = store->extended_points->data;
    uint32_t count = store->extended_count;
    while (count && extended[count - 1].index > length)
        count--;
    return (struct reference_orbit){
        store->points->data,
        extended,
        { .length = length, .extended_points = count, .fold_columns = store->fold_columns },
    };
}

void orbit_store_archive(struct orbit_store *store, struct archive *archive, uint32_t first)
{
    size_t columns = store->fold_columns, each = sizeof(struct extended_point);
    uint32_t known = orbit_store_points(store, first - 1).shape.extended_points;
    archive_value(archive, store->count);
    archive_value(archive, store->extended_count);
    archive_value(archive, store->phase);
    archive_items(archive, store->points, sizeof(struct orbit_point), first, store->count);
    if (store->folds)
        archive_items(archive, store->folds, sizeof(struct orbit_value), (first - 1) * columns + 1,
                      (store->count - 1) * columns + 1);
    struct blob *extended = store->extended_points;
    if (!archive->failed && extended->size < store->extended_count * each)
        archive->failed =
            !blob_resize(extended, store->extended_count * each, PURPOSE, &archive->error);
    archive_bytes(archive, (char *)extended->data + known * each,
                  (store->extended_count - known) * each);
}

bool orbit_store_share(const struct orbit_store *store, const struct orbit_shape *shape,
                       struct blob *tables[ORBIT_TABLES], struct error *error)
{
    size_t points = ((size_t)shape->length + 1) * sizeof(struct orbit_point);
    size_t folds = ((size_t)shape->length * shape->fold_columns + 1) * sizeof(struct orbit_value);
    size_t extended = MAX(shape->extended_points, 1); /* so that a device never copies nothing */
    return (tables[ORBIT_POINTS] ||
            (tables[ORBIT_POINTS] = blob_slice(store->points, 0, points, error))) &&
           (!store->folds || (tables[ORBIT_FOLDS] = blob_slice(store->folds, 0, folds, error))) &&
           (tables[ORBIT_EXTENDED] = blob_copy(store->extended_points->data,
                                               extended * sizeof(struct extended_point), error));
}

uint64_t orbit_store_bytes(const struct orbit_store *store)
{
    return store->points->size + store->extended_points->size +
           (store->folds ? store->folds->size : 0);
}

uint64_t orbit_store_steps_in(const struct orbit_store *store, uint64_t bytes)
{
    return MIN(bytes / (BYTES_A_POINT + store->fold_columns * sizeof(struct orbit_value)),
               UINT32_MAX / 2);
}

bool orbit_refuse(uint64_t points, bool is_beside_others, struct error *error)
{
    return fail(
        error, STATUS_LIMIT,
        "the reference orbit is longer than the %llu points that fit %s %s (%.1f MiB); "
        "lower iterations, or raise max-memory",
        (unsigned long long)points, is_beside_others ? "beside the view's others in" : "in half of",
        memory_limit_name(memory_account()), (double)memory_limit_of(memory_account()) / MIB);
}

bool orbit_store_init(struct orbit_store *store, const struct formula_program *formula,
                      uint32_t phase, const struct orbit_values *first, struct error *error)
{
    *store = (struct orbit_store){ .phase = phase, .phases = formula_phases(formula) };
    struct formula_traits traits = formula_traits_of(formula);
    store->fold_columns = traits.fold_columns;
    memcpy(store->inner_folds, traits.inner_folds, sizeof traits.inner_folds);
    size_t row = store->fold_columns * sizeof(struct orbit_value);
    store->most_steps = orbit_store_steps_in(store, memory_limit_of(memory_account()) / 2);
    size_t most = store->most_steps + 1;
    if (row) {
        if (!(store->folds = chunked_new(most * row, PURPOSE, error)) ||
            !chunked_grow(store->folds, row, PURPOSE, error))
            return false;
        *(struct orbit_value *)store->folds->data = *first->points;
    }
    return (store->points = chunked_new(most * sizeof(struct orbit_point), PURPOSE, error)) &&
           (store->extended_points = blob_new(sizeof(struct extended_point), PURPOSE, error)) &&
           add_points(store, first, error);
}

void orbit_store_free(struct orbit_store *store)
{
    blob_release(store->points);
    blob_release(store->extended_points);
    blob_release(store->folds);
}
