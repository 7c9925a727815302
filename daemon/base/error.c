#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_set(struct error *error, enum status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
}

void error_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%s", cause.message);
}

void *no_memory(struct error *error)
{
    return fail_null(error, STATUS_BUSY, "out of memory");
}

void *allocate(size_t size, struct error *error)
{
    void *memory = calloc(1, size);
    return memory ? memory : no_memory(error);
}
