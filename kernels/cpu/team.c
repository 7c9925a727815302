#include "kernels/cpu/team.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

struct team {
    pthread_mutex_t lock;
    pthread_cond_t opened, emptied;
    int size, vacancies, working;
    bool stopping;

    void (*work)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    pthread_t members[];
};

int team_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

static void work_off(struct team *team)
{
    for (size_t index; (index = team->next++) < team->count;)
        team->work(team->context, index);
}

static void *member_main(void *argument)
{
    struct team *team = argument;
    pthread_mutex_lock(&team->lock);
    while (!team->stopping) {
        if (team->vacancies == 0) {
            pthread_cond_wait(&team->opened, &team->lock);
            continue;
        }
        team->vacancies--;
        team->working++;
        pthread_mutex_unlock(&team->lock);
        work_off(team);
        pthread_mutex_lock(&team->lock);
        if (--team->working == 0)
            pthread_cond_signal(&team->emptied);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

void team_for(struct team *team, size_t count, void (*work)(void *context, size_t index),
              void *context)
{
    pthread_mutex_lock(&team->lock);
    team->work = work;
    team->context = context;
    team->count = count;
    team->next = 0;
    for (size_t i = 1; i < count && i < (size_t)team->size; i++) {
        team->vacancies++;
        pthread_cond_signal(&team->opened);
    }
    pthread_mutex_unlock(&team->lock);

    work_off(team);

    pthread_mutex_lock(&team->lock);
    team->vacancies = 0; /* members that are slow to wake are not waited for */
    while (team->working)
        pthread_cond_wait(&team->emptied, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

struct team *team_start(int size)
{
    struct team *team = malloc(sizeof *team + size * sizeof *team->members);
    if (!team)
        return NULL;
    *team = (struct team){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                           PTHREAD_COND_INITIALIZER, .size = 1 };
    for (; team->size < size; team->size++) {
        if (pthread_create(&team->members[team->size], NULL, member_main, team) != 0) {
            team_stop(team);
            return NULL;
        }
    }
    return team;
}

void team_stop(struct team *team)
{
    pthread_mutex_lock(&team->lock);
    team->stopping = true;
    pthread_cond_broadcast(&team->opened);
    pthread_mutex_unlock(&team->lock);
    for (int i = 1; i < team->size; i++)
        pthread_join(team->members[i], NULL);
    free(team);
}

int team_size(const struct team *team)
{
    return team->size;
}
