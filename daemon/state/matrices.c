#include "state/matrices.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "state/space.h"

#define MAX_MATRICES 10000      /* each takes one of the process's 65,530 mappings */
#define COMMIT_BYTES (32 * KIB) /* about what a small change adds to the database's log */

struct matrix_entry {
    struct matrix_record record; /* its name is empty once it is replaced or deleted */
    struct stored_matrix matrix; /* but for `npy` and `spelling` */
    uint64_t bytes;              /* as counted in max-disk */
    double named_at;             /* by job_clock */
    struct blob *file;           /* from stored_wrap, once it has been used */
    TAILQ_ENTRY(matrix_entry) link;
};

/* ---- The list ---- */

static struct matrix_entry *named(struct state *state, const char *name)
{
    struct matrix_entry *entry;
    TAILQ_FOREACH (entry, &state->matrices, link)
        if (strcmp(entry->record.name, name) == 0)
            break;
    return entry;
}

static struct matrix_entry *find(struct state *state, const char *name, struct error *error)
{
    if (!matrices_check_name(name, error))
        return NULL;
    struct matrix_entry *entry = named(state, name);
    if (!entry)
        error_set(error, STATUS_NOT_FOUND, "there is no stored matrix '%s' on %s", name,
                  state->node);
    return entry;
}

static void insert(struct state *state, struct matrix_entry *entry)
{
    struct matrix_entry *next;
    TAILQ_FOREACH (next, &state->matrices, link)
        if (strcmp(next->record.name, entry->record.name) >= 0)
            break;
    if (next)
        TAILQ_INSERT_BEFORE(next, entry, link);
    else
        TAILQ_INSERT_TAIL(&state->matrices, entry, link);
    state->matrix_bytes += entry->bytes;
    state->last_matrix_number = MAX(state->last_matrix_number, entry->matrix.number);
}

static void free_entry(struct matrix_entry *entry)
{
    blob_release(entry->file);
    free(entry);
}

/* The row lasts as long as anything uses the matrix. */
static bool select_names(const struct stored_matrix *matrix, void *to, struct error *error)
{
    struct state *state = matrix->owner;
    struct database *database = &state->store.database;
    bool found = false;
    database_begin(database);
    sqlite3_stmt *row =
        database_query(database, "SELECT column_names FROM matrices WHERE number = ?",
                       SQL_VALUES(SQL_INTEGER(matrix->number)));
    while (database_next(database, row)) {
        const void *names = sqlite3_column_blob(row, 0);
        if ((found = names && (size_t)sqlite3_column_bytes(row, 0) == matrix->names_bytes))
            memcpy(to, names, matrix->names_bytes);
    }
    return database_commit(database, error) &&
           (found || fail(error, STATUS_SYSTEM, "cannot read the columns' names"));
}

/* Takes the lock itself. */
static bool read_names(const struct stored_matrix *matrix, void *to, struct error *error)
{
    struct state *state = matrix->owner;
    pthread_mutex_lock(&state->lock);
    bool read = select_names(matrix, to, error);
    pthread_mutex_unlock(&state->lock);
    return read;
}

static bool load_entry(struct state *state, sqlite3_stmt *row, struct error *error)
{
    struct database *database = &state->store.database;
    struct matrix_entry *entry = allocate(sizeof *entry, error);
    if (!entry)
        return false;
    *entry = (struct matrix_entry){
        .matrix = { sqlite3_column_int64(row, 0), sqlite3_column_int(row, 7),
                    sqlite3_column_int64(row, 11), read_names, state },
        .record = { .dimensions = sqlite3_column_int(row, 3),
                    .shape = { sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5) },
                    .f64 = sqlite3_column_int(row, 6),
                    .file_bytes = sqlite3_column_int64(row, 8),
                    .created = sqlite3_column_double(row, 10) },
        .bytes = sqlite3_column_int64(row, 9),
        .named_at = sqlite3_column_double(row, 10),
    };
    snprintf(entry->record.id, sizeof entry->record.id, "%s", database_text(database, row, 1));
    snprintf(entry->record.name, sizeof entry->record.name, "%s", database_text(database, row, 2));
    insert(state, entry);
    return true;
}

bool matrices_open(struct state *state, struct error *error)
{
    struct database *database = &state->store.database;
    bool loaded = true;
    memory_set_evictor(CACHE_OF_MATRICES, stored_evict, NULL);
    TAILQ_INIT(&state->matrices);
    database_begin(database);
    sqlite3_stmt *row = database_query(
        database,
        "SELECT number, id, name, dimensions, rows, columns, f64, is_integer, file_bytes, bytes,"
        " created, length(column_names) FROM matrices ORDER BY name DESC",
        NULL);
    while (database_next(database, row))
        loaded = loaded && load_entry(state, row, error);
    return database_commit(database, error) && loaded;
}

void matrices_close(struct state *state)
{
    for (struct matrix_entry *entry = TAILQ_FIRST(&state->matrices), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        free_entry(entry);
    }
}

bool matrices_have_file(struct state *state, const char *id)
{
    struct matrix_entry *entry;
    TAILQ_FOREACH (entry, &state->matrices, link)
        if (strcmp(entry->record.id, id) == 0)
            break;
    return entry;
}

void matrices_each(struct state *state, matrix_visitor *visit, void *context)
{
    size_t room = MATRIX_SHOWN_NAMES_BYTES;
    struct matrix_entry *entry;
    pthread_mutex_lock(&state->lock);
    TAILQ_FOREACH (entry, &state->matrices, link) {
        if (!*entry->record.name)
            continue;
        struct error left_out; /* the list must work while the disk does not */
        size_t size = entry->matrix.names_bytes;
        struct blob *names = size && size <= room ? blob_new(size, "names", &left_out) : NULL;
        room -= names ? size : 0;
        visit(context, &entry->record,
              names && select_names(&entry->matrix, names->data, &left_out) ? names : NULL);
        blob_release(names);
    }
    pthread_mutex_unlock(&state->lock);
}

uint64_t matrices_bytes_as_of(struct state *state, double time)
{
    uint64_t bytes = 0;
    struct matrix_entry *entry;
    pthread_mutex_lock(&state->matrices_lock);
    TAILQ_FOREACH (entry, &state->matrices, link)
        if (*entry->record.name && entry->named_at <= time)
            bytes += entry->bytes;
    pthread_mutex_unlock(&state->matrices_lock);
    return bytes;
}

/* ---- Using them ---- */

bool matrices_check_name(const char *name, struct error *error)
{
    size_t length = 0;
    while (isalnum((uint8_t)name[length]) ||
           (name[length] && strchr(length ? "_-." : "_", name[length])))
        length++;
    return (length > 0 && length <= MATRIX_NAME_MAX && !name[length]) ||
           fail(error, STATUS_INVALID,
                "a matrix's name must be 1 to %d letters, digits, '_', '-' and '.', "
                "and start with neither of the last two; not '%.64s'",
                MATRIX_NAME_MAX, name);
}

static int open_file(struct state *state, const struct matrix_record *record, struct error *error)
{
    return folder_open_file(&state->folder, FOLDER_MATRICES, record->id, record->file_bytes, error);
}

int matrices_open_file(struct state *state, const char *name, struct matrix_record *record,
                       struct error *error)
{
    pthread_mutex_lock(&state->matrices_lock);
    const struct matrix_entry *entry = find(state, name, error);
    if (entry)
        *record = entry->record;
    int fd = entry ? open_file(state, record, error) : -1;
    pthread_mutex_unlock(&state->matrices_lock);
    return fd;
}

/* Maps its file at the first use. With matrices_lock held. */
static bool add_to_args(struct state *state, struct matrix_entry *entry, const char *input,
                        struct args *args, struct error *error)
{
    int fd = entry->file ? -1 : open_file(state, &entry->record, error);
    if (fd >= 0) {
        struct stored_matrix matrix = entry->matrix;
        snprintf(matrix.spelling, sizeof matrix.spelling, STORED_PREFIX "%s", entry->record.name);
        if ((matrix.npy = blob_from_fd(fd, "the stored matrix", error)))
            entry->file = stored_wrap(&matrix, error);
        blob_release(matrix.npy);
        close(fd);
    }
    return entry->file && args_add_file(args, input, entry->file, error);
}

static bool resolve(struct state *state, struct args *args, const char *input, struct error *error)
{
    const struct arg *arg = args_find(args, input);
    const char *name = arg ? stored_name_in(arg) : NULL;
    if (!name)
        return true;
    pthread_mutex_lock(&state->matrices_lock);
    struct matrix_entry *entry = find(state, name, error);
    args_remove(args, input);
    bool resolved = entry && add_to_args(state, entry, input, args, error);
    pthread_mutex_unlock(&state->matrices_lock);
    return resolved || fail_within(error, "%s: ", input);
}

bool matrices_resolve(struct state *state, struct args *args, struct error *error)
{
    return resolve(state, args, "a", error) && resolve(state, args, "b", error);
}

static bool add_numbered(struct state *state, int64_t number, const char *input, struct args *args,
                         struct error *error)
{
    struct matrix_entry *entry;
    pthread_mutex_lock(&state->matrices_lock);
    TAILQ_FOREACH (entry, &state->matrices, link)
        if (entry->matrix.number == number)
            break;
    bool added =
        entry ? add_to_args(state, entry, input, args, error)
              : fail(error, STATUS_SYSTEM, "the input %s is missing from the state folder", input);
    pthread_mutex_unlock(&state->matrices_lock);
    return added;
}

bool matrices_add_to_args(struct state *state, const struct job *job, struct args *args,
                          struct error *error)
{
    struct database *database = &state->store.database;
    bool added = true;
    database_begin(database);
    sqlite3_stmt *row = database_query(database,
                                       "SELECT matrix, name, from_json FROM args JOIN jobs ON job "
                                       "= number WHERE job = ? AND matrix NOT NULL",
                                       SQL_VALUES(SQL_INTEGER(job->number)));
    while (database_next(database, row)) {
        added = added && add_numbered(state, sqlite3_column_int64(row, 0),
                                      database_text(database, row, 1), args, error);
        args->from_json = sqlite3_column_int(row, 2);
    }
    return database_commit(database, error) && added;
}

/* ---- Changing them ---- */

static bool is_in_use(const struct matrix_entry *entry)
{
    return entry->file && blob_is_shared(entry->file);
}

static bool is_unused_by_jobs(struct database *database, const struct matrix_entry *entry)
{
    return database_integer(database, "SELECT NOT EXISTS (SELECT 1 FROM args WHERE matrix = ?)",
                            SQL_VALUES(SQL_INTEGER(entry->matrix.number)));
}

static void remove_file(struct state *state, struct matrix_entry *entry)
{
    blob_release(entry->file); /* a mapped file would keep its blocks */
    entry->file = NULL;
    folder_remove(&state->folder, FOLDER_MATRICES, entry->record.id);
}

/* Nothing can start to use a matrix that has no name, so one that is unused stays so. */
static bool remove_if_unused(struct state *state, struct matrix_entry *entry)
{
    if (is_in_use(entry))
        return false;
    struct database *database = &state->store.database;
    struct error tried_again_later;
    database_begin(database);
    bool is_unused = is_unused_by_jobs(database, entry);
    if (is_unused) {
        remove_file(state, entry);
        database_run(database, "DELETE FROM matrices WHERE number = ?",
                     SQL_VALUES(SQL_INTEGER(entry->matrix.number)));
    }
    return database_commit(database, &tried_again_later) && is_unused;
}

void matrices_collect(struct state *state)
{
    for (struct matrix_entry *entry = TAILQ_FIRST(&state->matrices), *next;
         entry && !*entry->record.name; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (!remove_if_unused(state, entry))
            continue;
        pthread_mutex_lock(&state->matrices_lock);
        TAILQ_REMOVE(&state->matrices, entry, link);
        pthread_mutex_unlock(&state->matrices_lock);
        state->matrix_bytes -= entry->bytes;
        free_entry(entry);
        pthread_cond_broadcast(&state->changed);
    }
}

/* The row comes before the file, with no name yet, so that a crash leaves a file that is known to
 * be unused. */
static bool insert_row(struct database *database, const struct matrix_entry *entry,
                       const struct blob *names, struct error *error)
{
    const struct matrix_record *record = &entry->record;
    database_begin(database);
    database_run(database, "INSERT INTO matrices VALUES (?, ?, NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_INTEGER(entry->matrix.number), SQL_TEXT(record->id),
                            SQL_INTEGER(record->dimensions), SQL_INTEGER(record->shape[0]),
                            SQL_INTEGER(record->shape[1]), SQL_INTEGER(record->f64),
                            SQL_INTEGER(entry->matrix.integers), SQL_INTEGER(record->file_bytes),
                            SQL_INTEGER(entry->bytes), SQL_REAL(record->created), SQL_BLOB(names)));
    return database_commit(database, error);
}

/* In one step, `old` loses its name and `new` gets its own. Either may be NULL. */
static bool replace(struct state *state, struct matrix_entry *old, struct matrix_entry *new,
                    struct error *error)
{
    struct database *database = &state->store.database;
    database_begin(database);
    if (old)
        database_run(database, "UPDATE matrices SET name = NULL WHERE number = ?",
                     SQL_VALUES(SQL_INTEGER(old->matrix.number)));
    if (new)
        database_run(database, "UPDATE matrices SET name = ? WHERE number = ?",
                     SQL_VALUES(SQL_TEXT(new->record.name), SQL_INTEGER(new->matrix.number)));
    if (!database_commit(database, error))
        return false;

    pthread_mutex_lock(&state->matrices_lock);
    if (old) {
        *old->record.name = '\0';
        TAILQ_REMOVE(&state->matrices, old, link);
        TAILQ_INSERT_HEAD(&state->matrices, old, link);
    }
    if (new) {
        new->named_at = job_clock();
        insert(state, new);
    }
    pthread_mutex_unlock(&state->matrices_lock);
    matrices_collect(state);
    return true;
}

/* On a full disk, changing the record takes room that only the file can give. */
static bool remove_file_first(struct state *state, struct matrix_entry *entry)
{
    struct database *database = &state->store.database;
    struct error error;
    database_begin(database);
    bool removes = is_unused_by_jobs(database, entry) && entry->record.file_bytes >= COMMIT_BYTES;
    if (!database_commit(database, &error))
        return false;
    pthread_mutex_lock(&state->matrices_lock);
    if ((removes = removes && !is_in_use(entry)))
        remove_file(state, entry);
    pthread_mutex_unlock(&state->matrices_lock);
    return removes;
}

bool matrices_delete(struct state *state, const char *name, struct error *error)
{
    pthread_mutex_lock(&state->lock);
    struct matrix_entry *entry = find(state, name, error);
    bool deleted = entry && (replace(state, entry, NULL, error) ||
                             (state->store.database.full && remove_file_first(state, entry) &&
                              replace(state, entry, NULL, error)));
    pthread_mutex_unlock(&state->lock);
    return deleted;
}

/* Reserves room for the matrix, and gives it its number, id and row. */
static bool admit(struct state *state, struct matrix_entry *entry, const struct blob *names,
                  struct arrival *arrival, struct task *task, struct error *error)
{
    matrices_collect(state);
    uint64_t others = 0, named_bytes = 0;
    struct matrix_entry *each;
    TAILQ_FOREACH (each, &state->matrices, link) {
        others += strcmp(each->record.name, entry->record.name) != 0;
        named_bytes += *each->record.name ? each->bytes : 0;
    }
    if (others >= MAX_MATRICES)
        return fail(error, STATUS_LIMIT, "at most %d matrices can be stored; delete one",
                    MAX_MATRICES);
    if (named_bytes + entry->bytes > state->max_disk)
        return fail(error, STATUS_LIMIT,
                    "the matrix needs %.1f MiB of disk, and max-disk is %.1f MiB, of which stored "
                    "matrices take %.1f, "
                    "any that it would replace included",
                    (double)entry->bytes / MIB, (double)state->max_disk / MIB,
                    (double)named_bytes / MIB);
    entry->matrix.number = ++state->last_matrix_number;
    job_make_id(entry->record.id, state->node, entry->matrix.number);
    return space_admit(state, arrival, task, entry->bytes, NO_RESULT, error) &&
           space_use(state, &arrival->claim, entry->bytes - entry->record.file_bytes, error) &&
           insert_row(&state->store.database, entry, names, error);
}

/* For one that has a row, and could not be saved. */
static void abandon(struct state *state, struct matrix_entry *entry)
{
    *entry->record.name = '\0';
    pthread_mutex_lock(&state->matrices_lock);
    insert(state, entry);
    pthread_mutex_unlock(&state->matrices_lock);
    matrices_collect(state);
}

/* Takes the entry over. */
static bool save(struct state *state, struct matrix_entry *entry, const struct blob *header,
                 const struct operand *operand, struct task *task, struct matrix_record *record,
                 bool *replaced, struct error *error)
{
    struct arrival arrival = { 0 };
    pthread_mutex_lock(&state->lock);
    bool admitted = admit(state, entry, operand->names, &arrival, task, error);
    pthread_mutex_unlock(&state->lock);
    *record = entry->record;
    bool saved = admitted && folder_save_matrix(&state->folder, record->id, header, operand->values,
                                                &arrival.saving, error);

    pthread_mutex_lock(&state->lock);
    struct matrix_entry *old = named(state, record->name);
    *replaced = old;
    saved = saved && replace(state, old, entry, error);
    space_end_arrival(state, &arrival);
    if (!admitted)
        free_entry(entry);
    else if (!saved)
        abandon(state, entry);
    pthread_cond_broadcast(&state->changed);
    pthread_mutex_unlock(&state->lock);
    return saved;
}

bool matrices_put(struct state *state, const char *name, const struct operand *operand,
                  struct task *task, struct matrix_record *record, bool *replaced,
                  struct error *error)
{
    if (!matrices_check_name(name, error) || !database_check(&state->store.database, error))
        return false;
    struct result_array array = {
        .f64 = operand->f64, operand->dimensions, operand->rows, operand->columns
    };
    struct blob *header = result_header(&array, error);
    struct matrix_entry *entry = header ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        blob_release(header);
        return fail_no_memory(error);
    }
    uint64_t file_bytes = header->size + operand->values->size;
    enum integers integers = operand->is_integer  ? INTEGERS_ALL
                             : operand->needs_f64 ? INTEGERS_BEYOND_F32
                                                  : INTEGERS_NOT_ALL;
    size_t names_bytes = operand->names ? operand->names->size : 0;
    *entry = (struct matrix_entry){
        .record = { .dimensions = operand->dimensions,
                    { operand->rows, operand->columns },
                    operand->f64,
                    file_bytes,
                    job_clock() },
        .matrix = { .integers = integers, names_bytes, read_names, state },
        .bytes = RECORD_BYTES + file_bytes + names_bytes,
    };
    snprintf(entry->record.name, sizeof entry->record.name, "%s", name);
    bool saved = save(state, entry, header, operand, task, record, replaced, error);
    blob_release(header);
    return saved;
}
