#include "reference/helpers.h"

#include <sched.h>

#define SPINS_BEFORE_YIELDING 4096

enum { IDLE, OFFERED, TAKEN, STOPPED };

static void spin(unsigned *spins)
{
    if (++*spins > SPINS_BEFORE_YIELDING)
        sched_yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* Whoever gets here first does the work, so a helper that has lost its core holds up nobody. */
static void try_work(struct helpers *helpers, size_t index)
{
    struct helper *helper = &helpers->each[index];
    if (helper->state != OFFERED ||
        !atomic_compare_exchange_strong(&helper->state, &(int){ OFFERED }, TAKEN))
        return;
    helper->work(helper->context, index + 1);
    atomic_store_explicit(&helper->state, IDLE, memory_order_release);
}

static void help(void *context, size_t index)
{
    struct helpers *helpers = context;
    unsigned spins = 0;
    for (int state; (state = helpers->each[index].state) != STOPPED; spin(&spins)) {
        if (state == OFFERED) {
            try_work(helpers, index);
            spins = 0;
        }
    }
}

bool helpers_start(struct helpers *helpers, struct task *task, bool forced)
{
    *helpers = (struct helpers){ .loop = { HELPERS, help, helpers },
                                 .task = task,
                                 .cores = task_borrow_cores(task, HELPERS) };
    if (helpers->cores < HELPERS && !forced) {
        task_return_cores(task, helpers->cores);
        return false;
    }
    thread_pool_begin(task_threads(task), &helpers->loop);
    return true;
}

void helpers_stop(struct helpers *helpers)
{
    for (size_t index = 0; index < HELPERS; index++)
        helpers->each[index].state = STOPPED;
    thread_pool_finish(task_threads(helpers->task), &helpers->loop);
    task_return_cores(helpers->task, helpers->cores);
}

void helpers_share(struct helpers *helpers, void (*work)(void *context, size_t index),
                   void *context)
{
    if (!helpers) {
        for (size_t index = 0; index <= HELPERS; index++)
            work(context, index);
        return;
    }
    for (struct helper *helper = helpers->each; helper < helpers->each + HELPERS; helper++) {
        helper->work = work;
        helper->context = context;
        atomic_store_explicit(&helper->state, OFFERED, memory_order_release);
    }
    work(context, 0);
    for (size_t index = 0; index < HELPERS; index++) {
        try_work(helpers, index);
        for (unsigned spins = 0; helpers->each[index].state != IDLE;)
            spin(&spins);
    }
}
