#include "ops/operation.h"

#include <mpfr.h>

/* MPFR keeps constants for each thread, which may end before its next operation. */
static bool tidy_after(bool outcome)
{
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return outcome;
}

bool operation_check(const struct operation *operation, const struct call *call,
                     uint64_t *result_bytes, struct error *error)
{
    *result_bytes = 0;
    return tidy_after(params_check_names(operation->params, call->args, error) &&
                      (!operation->check || operation->check(call, result_bytes, error)));
}

bool operation_run(const struct operation *operation, const struct call *call, struct error *error)
{
    bool done = params_check_names(operation->params, call->args, error) &&
                task_check(call->task, error) && operation->run(call, error);
    task_phase(call->task, NULL);
    return tidy_after(done);
}
