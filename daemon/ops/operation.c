#include "ops/operation.h"

bool operation_check(const struct operation *operation, const struct call *call,
                     uint64_t *result_bytes, struct error *error)
{
    *result_bytes = 0;
    return params_check_names(operation->params, call->args, error) &&
           (!operation->check || operation->check(call, result_bytes, error));
}

bool operation_run(const struct operation *operation, const struct call *call, struct error *error)
{
    bool done = params_check_names(operation->params, call->args, error) &&
                task_check(call->task, error) && operation->run(call, error);
    task_phase(call->task, NULL);
    return done;
}
