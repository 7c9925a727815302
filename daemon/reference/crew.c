#include "reference/crew.h"

#include <sched.h>

#include "base/thread_pool.h"

#define CORES_A_CREW 8
#define SPINS_BEFORE_YIELDING 4096

enum { IDLE, OFFERED, TAKEN, DISMISSED };

static atomic_int crews;

static void linger(unsigned *spins)
{
    if (++*spins > SPINS_BEFORE_YIELDING)
        sched_yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* Whoever gets here first does the job, so a helper that has lost its core holds up nobody. */
static void try_job(struct hand *hand)
{
    if (!atomic_compare_exchange_strong(&hand->state, &(int){ OFFERED }, TAKEN))
        return;
    hand->work(hand->context, hand->index);
    atomic_store_explicit(&hand->state, IDLE, memory_order_release);
}

static void *hand_main(void *argument)
{
    struct hand *hand = argument;
    unsigned spins = 0;
    for (int state; (state = hand->state) != DISMISSED; linger(&spins)) {
        if (state == OFFERED) {
            try_job(hand);
            spins = 0;
        }
    }
    return NULL;
}

static void hire(struct crew *crew)
{
    crew->asked = true;
    crew->holds_cores = crews++ < (usable_cores() + CORES_A_CREW / 2) / CORES_A_CREW;
    if (!crew->holds_cores)
        crews--;
    for (; crew->holds_cores && crew->hired < CREW_HELPERS; crew->hired++) {
        struct hand *hand = &crew->hands[crew->hired];
        if (pthread_create(&hand->thread, NULL, hand_main, hand) != 0)
            break;
    }
}

void crew_for(struct crew *crew, size_t count, void (*work)(void *context, size_t index),
              void *context)
{
    if (!crew->asked)
        hire(crew);
    for (size_t index = 1; index < count; index++) {
        struct hand *hand = &crew->hands[index - 1];
        hand->work = work;
        hand->context = context;
        hand->index = index;
        atomic_store_explicit(&hand->state, OFFERED, memory_order_release);
    }
    work(context, 0);
    for (struct hand *hand = crew->hands; hand < crew->hands + count - 1; hand++) {
        try_job(hand);
        for (unsigned spins = 0; hand->state != IDLE;)
            linger(&spins);
    }
}

void crew_dismiss(struct crew *crew)
{
    for (int i = 0; i < crew->hired; i++) {
        crew->hands[i].state = DISMISSED;
        pthread_join(crew->hands[i].thread, NULL);
    }
    if (crew->holds_cores)
        crews--;
    *crew = (struct crew){ 0 };
}
