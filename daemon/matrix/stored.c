#include "matrix/stored.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct memo {
    const struct stored_matrix *matrix;
    struct derivation derivation;
    struct blob *blob;
    TAILQ_ENTRY(memo) link;
};

/* One list, as max-memory is the whole process's. The most recently used come first. */
static TAILQ_HEAD(memo_list, memo) memos = TAILQ_HEAD_INITIALIZER(memos);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void forget(struct memo *memo)
{
    TAILQ_REMOVE(&memos, memo, link);
    blob_release(memo->blob);
    free(memo);
}

/* A part of the file takes no memory, and one in use would give none back. */
static bool is_worth_evicting(const struct memo *memo)
{
    const struct blob *npy = memo->matrix->npy;
    return (uintptr_t)memo->blob->data - (uintptr_t)npy->data > npy->size &&
           !blob_is_shared(memo->blob);
}

bool stored_evict(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    struct memo *memo = TAILQ_LAST(&memos, memo_list);
    while (memo && !is_worth_evicting(memo))
        memo = TAILQ_PREV(memo, memo_list, link);
    bool found = memo;
    if (found)
        forget(memo);
    pthread_mutex_unlock(&lock);
    return found;
}

static struct memo *find(const struct stored_matrix *matrix, struct derivation wanted)
{
    struct memo *memo;
    TAILQ_FOREACH (memo, &memos, link)
        if (memo->matrix == matrix && memo->derivation.by == wanted.by &&
            memo->derivation.from_f64 == wanted.from_f64 &&
            memo->derivation.to_f64 == wanted.to_f64)
            break;
    return memo;
}

struct blob *stored_recall(const struct stored_matrix *matrix, struct derivation derivation)
{
    if (!matrix)
        return NULL;
    pthread_mutex_lock(&lock);
    struct memo *memo = find(matrix, derivation);
    if (memo) {
        TAILQ_REMOVE(&memos, memo, link);
        TAILQ_INSERT_HEAD(&memos, memo, link);
    }
    struct blob *blob = memo ? blob_retain(memo->blob) : NULL;
    pthread_mutex_unlock(&lock);
    return blob;
}

void stored_remember(const struct stored_matrix *matrix, struct derivation derivation,
                     struct blob *blob)
{
    if (!matrix)
        return;

    pthread_mutex_lock(&lock);
    struct memo *memo = find(matrix, derivation) ? NULL : malloc(sizeof *memo);
    if (memo) {
        *memo = (struct memo){ matrix, derivation, blob_retain(blob) };
        TAILQ_INSERT_HEAD(&memos, memo, link);
    }
    pthread_mutex_unlock(&lock);
}

bool stored_names(const struct stored_matrix *matrix, struct blob **names, struct error *error)
{
    struct derivation derivation = { .by = (void (*)(void))stored_names };
    if ((*names = stored_recall(matrix, derivation)) || !matrix->names_bytes)
        return true;
    struct blob *read = blob_new(matrix->names_bytes, "the columns' names", error);
    if (!read || !matrix->read_names(matrix, read->data, error)) {
        blob_release(read);
        return false;
    }
    stored_remember(matrix, derivation, *names = read);
    return true;
}

static void dispose(struct blob *file)
{
    struct stored_matrix *matrix = file->owner;
    pthread_mutex_lock(&lock);
    for (struct memo *memo = TAILQ_FIRST(&memos), *next; memo; memo = next) {
        next = TAILQ_NEXT(memo, link);
        if (memo->matrix == matrix)
            forget(memo);
    }
    pthread_mutex_unlock(&lock);
    blob_release(matrix->npy);
    free(matrix);
}

struct blob *stored_wrap(const struct stored_matrix *matrix, struct error *error)
{
    struct stored_matrix *copy = allocate(sizeof *copy, error);
    if (!copy)
        return NULL;
    *copy = *matrix;
    blob_retain(copy->npy);
    return blob_wrap(copy->npy->data, copy->npy->size, dispose, copy, error);
}

const struct stored_matrix *stored_of(const struct blob *file)
{
    return file && file->dispose == dispose ? file->owner : NULL;
}

const char *stored_name_in(const struct arg *arg)
{
    bool is_input = strcmp(arg->name, "a") == 0 || strcmp(arg->name, "b") == 0;
    size_t length = strlen(STORED_PREFIX);
    return is_input && arg->text && strncmp(arg->text, STORED_PREFIX, length) == 0
               ? arg->text + length
               : NULL;
}
