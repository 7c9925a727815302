#include "state/store.h"

#include <stdio.h>
#include <string.h>

#include "matrix/stored.h"
#include "state/folder.h"

/* Room for coordinates of 130,000 digits, with an anchor. */
#define MAX_KEPT_BYTES (512 * KIB)

/* Once released, a script never changes: add another. */
static const char *const migrations[] = {
    "CREATE TABLE jobs (number INTEGER PRIMARY KEY, id TEXT NOT NULL, operation TEXT NOT NULL,"
    "  state INTEGER NOT NULL CHECK (state IN (0, 2, 3, 4)), strikes INTEGER, progress REAL,"
    "  created REAL NOT NULL, started REAL, ended REAL, error TEXT,"
    "  content_type TEXT, extension TEXT, result_bytes INTEGER,"
    "  from_json INTEGER, from_a_form INTEGER, bytes INTEGER NOT NULL);"
    "CREATE INDEX live_jobs ON jobs (number) WHERE state = 0;"
    "CREATE INDEX ended_jobs ON jobs (ended) WHERE state != 0;"

    "CREATE TABLE args (job INTEGER REFERENCES jobs ON DELETE CASCADE, place INTEGER,"
    "  name TEXT NOT NULL, text TEXT, file_start INTEGER, file_bytes INTEGER,"
    "  PRIMARY KEY (job, place)) WITHOUT ROWID;"
    "CREATE TABLE phases (job INTEGER REFERENCES jobs ON DELETE CASCADE, place INTEGER,"
    "  name TEXT NOT NULL, seconds REAL NOT NULL, PRIMARY KEY (job, place)) WITHOUT ROWID;"
    "CREATE TABLE headers (job INTEGER REFERENCES jobs ON DELETE CASCADE, place INTEGER,"
    "  name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (job, place)) WITHOUT ROWID;"

    "CREATE TABLE totals (state INTEGER PRIMARY KEY, jobs INTEGER, bytes INTEGER);"
    "INSERT INTO totals VALUES (0, 0, 0), (2, 0, 0), (3, 0, 0), (4, 0, 0);"
    "CREATE TRIGGER added AFTER INSERT ON jobs BEGIN"
    "  UPDATE totals SET jobs = jobs + 1, bytes = bytes + new.bytes WHERE state = new.state; END;"
    "CREATE TRIGGER changed AFTER UPDATE ON jobs BEGIN"
    "  UPDATE totals SET jobs = jobs - 1, bytes = bytes - old.bytes WHERE state = old.state;"
    "  UPDATE totals SET jobs = jobs + 1, bytes = bytes + new.bytes WHERE state = new.state; END;"
    "CREATE TRIGGER deleted AFTER DELETE ON jobs BEGIN"
    "  UPDATE totals SET jobs = jobs - 1, bytes = bytes - old.bytes WHERE state = old.state; END;",

    /* A matrix has no name while it is saved, or once it is replaced or deleted. Then it stays
     * while anything uses it. */
    "CREATE TABLE matrices (number INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT UNIQUE,"
    "  dimensions INTEGER NOT NULL, rows INTEGER NOT NULL, columns INTEGER NOT NULL,"
    "  f64 INTEGER NOT NULL, is_integer INTEGER NOT NULL, file_bytes INTEGER NOT NULL,"
    "  bytes INTEGER NOT NULL, created REAL NOT NULL, column_names BLOB);"
    "ALTER TABLE args ADD COLUMN matrix INTEGER;"
    "CREATE INDEX used_matrices ON args (matrix) WHERE matrix NOT NULL;",
};

#define SELECT_JOBS                                                                     \
    "SELECT number, id, operation, state, strikes, progress, created, started, ended, " \
    "error, content_type, extension, result_bytes FROM jobs "

#define COPY_TEXT(array, query, column) \
    snprintf(array, sizeof(array), "%s", database_text(database, query, column))

/* Commits, and publishes the totals if that succeeds. */
static bool commit_change(struct store *store, struct error *error)
{
    uint64_t jobs[JOB_STATES] = { 0 }, bytes[JOB_STATES] = { 0 };
    sqlite3_stmt *row = database_query(&store->database, "SELECT * FROM totals", NULL);
    while (database_next(&store->database, row)) {
        unsigned state = (unsigned)sqlite3_column_int(row, 0) % JOB_STATES;
        jobs[state] = (uint64_t)sqlite3_column_int64(row, 1);
        bytes[state] = (uint64_t)sqlite3_column_int64(row, 2);
    }
    if (!database_commit(&store->database, error))
        return false;
    for (int state = 0; state < JOB_STATES; state++) {
        store->jobs[state] = jobs[state];
        store->bytes[state] = bytes[state];
    }
    return true;
}

bool store_open(struct store *store, const char *path, bool must_exist, struct error *error)
{
    struct database *database = &store->database;
    if (!database_open(database, path, must_exist, migrations, COUNT_OF(migrations), error))
        return false;
    database_begin(database);
    store->last_number = database_integer(database, "SELECT max(number) FROM jobs", NULL);
    return commit_change(store, error);
}

uint64_t store_size_of(const struct args *args)
{
    uint64_t bytes = RECORD_BYTES;
    for (const struct arg *arg = args->items; arg != args->items + args->count; arg++)
        bytes += arg->file ? folder_input_room(arg->file) : strlen(arg->text);
    return bytes;
}

bool store_add(struct store *store, const struct job *job, const struct args *args,
               uint64_t result_bytes, struct error *error)
{
    struct database *database = &store->database;
    database_begin(database);
    database_run(database,
                 "INSERT INTO jobs (number, id, operation, state, created, from_json, from_a_form,"
                 " bytes, result_bytes) VALUES (?, ?, ?, 0, ?, ?, ?, ?, ?)",
                 SQL_VALUES(SQL_INTEGER(job->number), SQL_TEXT(job->id), SQL_TEXT(job->operation),
                            SQL_REAL(job->created), SQL_INTEGER(args->from_json),
                            SQL_INTEGER(args->from_a_form), SQL_INTEGER(store_size_of(args)),
                            SQL_INTEGER(result_bytes)));
    uint64_t start = 0;
    for (size_t i = 0; i < args->count; i++) {
        const struct arg *arg = &args->items[i];
        const struct stored_matrix *matrix = stored_of(arg->file);
        database_run(database, "INSERT INTO args VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0))",
                     SQL_VALUES(SQL_INTEGER(job->number), SQL_INTEGER(i), SQL_TEXT(arg->name),
                                SQL_TEXT(matrix ? matrix->spelling : arg->text), SQL_INTEGER(start),
                                SQL_INTEGER(arg->file ? arg->file->size : 0),
                                SQL_INTEGER(matrix ? matrix->number : 0)));
        start += arg->file ? folder_input_room(arg->file) : 0;
    }
    return commit_change(store, error);
}

bool store_largest_result(struct store *store, uint64_t *bytes, struct error *error)
{
    database_begin(&store->database);
    *bytes = (uint64_t)database_integer(&store->database,
                                        "SELECT max(result_bytes) FROM jobs WHERE state = 0", NULL);
    return database_commit(&store->database, error);
}

/* Args say what a result shows, so they stay unless they are large or some are files. Of a stored
 * matrix only the name stays. Gives the bytes that the record counts for from now on. */
static uint64_t retire_args(struct database *database, struct value number)
{
    int64_t kept =
        database_integer(database,
                         "SELECT max(bytes) FROM jobs WHERE number = ? AND bytes <= ? AND"
                         " NOT EXISTS (SELECT 1 FROM args WHERE job = number AND text IS NULL)",
                         SQL_VALUES(number, SQL_INTEGER(MAX_KEPT_BYTES)));
    database_run(database,
                 kept ? "UPDATE args SET matrix = NULL WHERE job = ? AND matrix NOT NULL"
                      : "DELETE FROM args WHERE job = ?",
                 SQL_VALUES(number));
    return kept ? (uint64_t)kept : RECORD_BYTES;
}

static void write_end(struct database *database, const struct job *job)
{
    const struct value number = SQL_INTEGER(job->number);
    const struct job_result *result = &job->result;
    uint64_t bytes = retire_args(database, number) + result->bytes;
    database_run(database,
                 "UPDATE jobs SET state = ?, progress = ?, started = ?, ended = ?, error = ?,"
                 " content_type = ?, extension = ?, result_bytes = ?, bytes = ? WHERE number = ?",
                 SQL_VALUES(SQL_INTEGER(job->state), SQL_REAL(job->progress),
                            SQL_REAL(job->started), SQL_REAL(job->ended), SQL_TEXT(job->error),
                            SQL_TEXT(result->content_type), SQL_TEXT(result->extension),
                            SQL_INTEGER(result->bytes), SQL_INTEGER(bytes), number));
    for (int i = 0; i < job->phase_count; i++)
        database_run(database, "INSERT INTO phases VALUES (?, ?, ?, ?)",
                     SQL_VALUES(number, SQL_INTEGER(i), SQL_TEXT(job->phases[i].name),
                                SQL_REAL(job->phases[i].seconds)));
    for (int i = 0; i < RESULT_MAX_HEADERS; i++)
        if (*result->headers[i].name)
            database_run(database, "INSERT INTO headers VALUES (?, ?, ?, ?)",
                         SQL_VALUES(number, SQL_INTEGER(i), SQL_TEXT(result->headers[i].name),
                                    SQL_TEXT(result->headers[i].value)));
}

bool store_update(struct store *store, const struct job *job, struct error *error)
{
    database_begin(&store->database);
    database_run(&store->database, "UPDATE jobs SET strikes = ? WHERE number = ?",
                 SQL_VALUES(SQL_INTEGER(job->strikes), SQL_INTEGER(job->number)));
    if (!job_is_live(job))
        write_end(&store->database, job);
    return commit_change(store, error);
}

bool store_delete(struct store *store, const struct job_ids *doomed, struct error *error)
{
    database_begin(&store->database);
    for (int i = 0; i < doomed->count; i++)
        database_run(&store->database, "DELETE FROM jobs WHERE number = ?",
                     SQL_VALUES(SQL_INTEGER(job_number_of(doomed->ids[i]))));
    return commit_change(store, error);
}

static void read_details(struct database *database, struct job *job)
{
    const struct value number = SQL_INTEGER(job->number);
    sqlite3_stmt *row = database_query(
        database, "SELECT name, seconds FROM phases WHERE job = ? ORDER BY place LIMIT ?",
        SQL_VALUES(number, SQL_INTEGER(TASK_MAX_PHASES)));
    for (; database_next(database, row); job->phase_count++) {
        COPY_TEXT(job->phases[job->phase_count].name, row, 0);
        job->phases[job->phase_count].seconds = sqlite3_column_double(row, 1);
    }
    row = database_query(database,
                         "SELECT name, value FROM headers WHERE job = ? ORDER BY place LIMIT ?",
                         SQL_VALUES(number, SQL_INTEGER(RESULT_MAX_HEADERS)));
    for (int i = 0; database_next(database, row); i++) {
        COPY_TEXT(job->result.headers[i].name, row, 0);
        COPY_TEXT(job->result.headers[i].value, row, 1);
    }
}

static void read_job(struct database *database, sqlite3_stmt *row, struct job *job)
{
    *job = (struct job){
        .number = sqlite3_column_int64(row, 0),
        .state = (unsigned)sqlite3_column_int(row, 3) % JOB_STATES,
        .strikes = sqlite3_column_int(row, 4),
        .progress = sqlite3_column_double(row, 5),
        .created = sqlite3_column_double(row, 6),
        .started = sqlite3_column_double(row, 7),
        .ended = sqlite3_column_double(row, 8),
    };
    COPY_TEXT(job->id, row, 1);
    COPY_TEXT(job->operation, row, 2);
    COPY_TEXT(job->error, row, 9);
    COPY_TEXT(job->result.content_type, row, 10);
    COPY_TEXT(job->result.extension, row, 11);
    if (!job_is_live(job)) {
        job->result.bytes = (uint64_t)sqlite3_column_int64(row, 12);
        read_details(database, job);
    }
}

/* The query must limit itself to the room in `jobs`. */
static bool read_jobs(struct database *database, const char *sql, const struct value *values,
                      struct job *jobs, size_t *count, struct error *error)
{
    database_begin(database);
    sqlite3_stmt *row = database_query(database, sql, values);
    for (*count = 0; database_next(database, row); ++*count)
        read_job(database, row, &jobs[*count]);
    return database_commit(database, error);
}

bool store_find(struct store *store, const char *id, struct job *job, struct error *error)
{
    size_t found;
    return read_jobs(&store->database, SELECT_JOBS "WHERE number = ? AND id = ?",
                     SQL_VALUES(SQL_INTEGER(job_number_of(id)), SQL_TEXT(id)), job, &found,
                     error) &&
           (found || fail(error, STATUS_NOT_FOUND,
                          "there is no job %.100s: it may have been deleted, or have expired", id));
}

bool store_list(struct store *store, int64_t before, struct job *jobs, size_t *count,
                struct error *error)
{
    return read_jobs(&store->database, SELECT_JOBS "WHERE number < ? ORDER BY number DESC LIMIT ?",
                     SQL_VALUES(SQL_INTEGER(before), SQL_INTEGER(*count)), jobs, count, error);
}

bool store_first_live(struct store *store, bool (*is_wanted)(void *, int64_t), void *context,
                      struct job *job, struct error *error)
{
    struct database *database = &store->database;
    int64_t number = 0;
    database_begin(database);
    sqlite3_stmt *row =
        database_query(database, "SELECT number FROM jobs WHERE state = 0 ORDER BY number", NULL);
    while (!number && database_next(database, row))
        if (is_wanted(context, sqlite3_column_int64(row, 0)))
            number = sqlite3_column_int64(row, 0);
    if (number)
        sqlite3_finalize(row);
    size_t found;
    return database_commit(database, error) &&
           read_jobs(database, SELECT_JOBS "WHERE number = ?", SQL_VALUES(SQL_INTEGER(number)), job,
                     &found, error) &&
           (found || fail(error, STATUS_NOT_FOUND, "no job is ready"));
}

static bool add_slice(struct args *args, const char *name, struct blob *inputs, uint64_t start,
                      uint64_t bytes, struct error *error)
{
    if (bytes && (!inputs || start > inputs->size || bytes > inputs->size - start))
        return fail(error, STATUS_SYSTEM, "the input %s is missing from the state folder", name);
    struct blob *file = bytes ? blob_slice(inputs, start, bytes, error) : blob_copy("", 0, error);
    bool added = file && args_add_file(args, name, file, error);
    blob_release(file);
    return added;
}

bool store_args(struct store *store, const struct job *job, struct blob *inputs, struct args *args,
                struct error *error)
{
    struct database *database = &store->database;
    bool read = true;
    database_begin(database);
    sqlite3_stmt *row = database_query(
        database,
        "SELECT name, text, file_start, file_bytes, from_json, from_a_form"
        " FROM args JOIN jobs ON job = number WHERE job = ? AND matrix IS NULL ORDER BY place",
        SQL_VALUES(SQL_INTEGER(job->number)));
    while (database_next(database, row)) {
        const char *name = database_text(database, row, 0);
        if (sqlite3_column_type(row, 1) != SQLITE_NULL)
            read = read && args_add(args, name, database_text(database, row, 1), error);
        else
            read = read && add_slice(args, name, inputs, (uint64_t)sqlite3_column_int64(row, 2),
                                     (uint64_t)sqlite3_column_int64(row, 3), error);
        args->from_json = sqlite3_column_int(row, 4);
        args->from_a_form = sqlite3_column_int(row, 5);
    }
    return database_commit(database, error) && read;
}

bool store_params(struct store *store, const struct job *job, struct args *args,
                  struct error *error)
{
    struct database *database = &store->database;
    bool read = true;
    database_begin(database);
    sqlite3_stmt *row = database_query(
        database,
        "SELECT name, text FROM args WHERE job = ?1 AND"
        " NOT EXISTS (SELECT 1 FROM args WHERE job = ?1 AND text IS NULL) ORDER BY place",
        SQL_VALUES(SQL_INTEGER(job->number)));
    while (database_next(database, row))
        read = read && args_add(args, database_text(database, row, 0),
                                database_text(database, row, 1), error);
    return database_commit(database, error) && read;
}

bool store_oldest(struct store *store, double ended_before, uint64_t bytes, struct job_ids *oldest,
                  struct error *error)
{
    struct database *database = &store->database;
    database_begin(database);
    sqlite3_stmt *row = database_query(
        database,
        "SELECT id, bytes FROM jobs WHERE state != 0 AND ended < ? ORDER BY ended LIMIT ?",
        SQL_VALUES(SQL_REAL(ended_before), SQL_INTEGER(STORE_BATCH)));
    oldest->count = 0;
    for (uint64_t found = 0; database_next(database, row);) {
        if (found >= bytes)
            continue;
        COPY_TEXT(oldest->ids[oldest->count], row, 0);
        oldest->count++;
        found += (uint64_t)sqlite3_column_int64(row, 1);
    }
    return database_commit(database, error);
}
