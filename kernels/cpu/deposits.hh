/* Gathers the samples that end in one turn of a batch, and deposits them together. */
#pragma once

#include "kernels/cpu/batch.h"

namespace
{

class deposits
{
    const struct escape_args *args;
    struct escapes list;

  public:
    explicit deposits(const struct escape_args *its_args) : args(its_args)
    {
        list.size = 0;
    }

    ~deposits()
    {
        flush();
    }

    KERNEL_METHOD void add(struct sample_id id, const struct escape &escape)
    {
        size_t i = list.size++;
        list.id[i] = id, list.count[i] = escape.count;
        list.x[i] = escape.x, list.y[i] = escape.y;
        list.dx[i] = escape.dx, list.dy[i] = escape.dy;
        list.undecided[i] = escape.undecided;
        if (list.size == MOST_DEPOSITS)
            flush();
    }

    KERNEL_METHOD void add_inside(struct sample_id id)
    {
        add(id, {});
    }

  private:
    void flush()
    {
        PER_ISA(cpu_deposit)(args, &list);
        list.size = 0;
    }
};

} // namespace
