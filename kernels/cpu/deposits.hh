/* Gathers the samples that end in one turn of a batch, and deposits them together. */
#pragma once

#include "kernels/cpu/batch.h"

namespace
{

class deposits
{
    const struct escape_args *args;
    struct escape escapes[MOST_DEPOSITS];
    uint32_t elements[MOST_DEPOSITS];
    size_t count = 0;

  public:
    explicit deposits(const struct escape_args *its_args) : args(its_args)
    {
    }

    ~deposits()
    {
        flush();
    }

    KERNEL_METHOD void add(uint32_t element, const struct escape &escape)
    {
        elements[count] = element;
        escapes[count++] = escape;
        if (count == MOST_DEPOSITS)
            flush();
    }

    KERNEL_METHOD void add_inside(uint32_t element, bool undecided)
    {
        struct escape escape = {};
        escape.undecided = undecided;
        add(element, escape);
    }

  private:
    void flush()
    {
        PER_ISA(cpu_deposit)(args, escapes, elements, count);
        count = 0;
    }
};

} // namespace
