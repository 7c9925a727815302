#include "deep/deep.h"

bool deep_prepare(struct deep *deep, struct task *task, const struct view *view,
                  const struct formula *formula, struct error *error)
{
    (void)deep, (void)task, (void)view, (void)formula;
    return fail(error, STATUS_LIMIT, "span is too small for f64");
}

void deep_release(struct deep *deep)
{
    for (int i = 0; i < REFERENCE_TABLES; i++)
        blob_release(deep->tables[i]);
}
