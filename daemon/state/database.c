#include "state/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

/* Exclusive locking spares the log a mapped index, where a full disk would be a SIGBUS. A short
 * log, rewritten in place, lets commits go on for a while after the disk has filled. */
static const char settings[] = "PRAGMA journal_mode = WAL;"
                               "PRAGMA synchronous = FULL;"
                               "PRAGMA wal_autocheckpoint = 32;"
                               "PRAGMA journal_size_limit = 262144;"
                               "PRAGMA temp_store = MEMORY;"
                               "PRAGMA foreign_keys = ON;";

#define LOG_BYTES 262144 /* journal_size_limit */
#define DAMAGED "the job database is damaged: see \"Repairs\" in the manual's jobs.md"

static bool failed(const struct database *database)
{
    return database->failure.status != STATUS_OK;
}

static void mark_damaged(struct database *database)
{
    if (!atomic_exchange(&database->damaged, true))
        log_line(LOG_ERR, "%s", DAMAGED);
}

bool database_check(const struct database *database, struct error *error)
{
    return !database->damaged || fail(error, STATUS_BUSY, DAMAGED);
}

static void check(struct database *database, int code)
{
    if (code == SQLITE_OK || code == SQLITE_DONE || failed(database))
        return;
    if (code == SQLITE_CORRUPT)
        mark_damaged(database);
    int cause = code == SQLITE_IOERR ? sqlite3_system_errno(database->connection) : 0;
    database->full = code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    error_set(&database->failure,
              database->full || code == SQLITE_NOMEM ? STATUS_BUSY : STATUS_SYSTEM,
              "cannot use the job database: %s", cause ? strerror(cause) : sqlite3_errstr(code));
}

static void run_script(struct database *database, const char *script)
{
    if (!failed(database))
        check(database, sqlite3_exec(database->connection, script, NULL, NULL, NULL));
}

static bool report(struct database *database, struct error *error)
{
    if (!failed(database))
        return true;
    *error = database->failure;
    return false;
}

void database_begin(struct database *database)
{
    database->failure.status = STATUS_OK;
    /* Many failures roll back by themselves, and a rollback can fail for want of memory. */
    if (!sqlite3_get_autocommit(database->connection))
        run_script(database, "ROLLBACK");
    run_script(database, "BEGIN");
}

bool database_commit(struct database *database, struct error *error)
{
    run_script(database, "COMMIT");
    return report(database, error);
}

static int bind(sqlite3_stmt *query, int place, const struct value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(query, place, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(query, place, value->real);
    case SQLITE_BLOB:
        return value->blob ? sqlite3_bind_blob64(query, place, value->blob->data, value->blob->size,
                                                 SQLITE_STATIC)
                           : SQLITE_OK;
    default:
        return sqlite3_bind_text(query, place, value->text, -1, SQLITE_STATIC);
    }
}

sqlite3_stmt *database_query(struct database *database, const char *sql, const struct value *values)
{
    sqlite3_stmt *query = NULL;
    if (!failed(database))
        check(database, sqlite3_prepare_v2(database->connection, sql, -1, &query, NULL));
    for (int i = 0; query && values && values[i].type; i++)
        check(database, bind(query, i + 1, &values[i]));
    return query;
}

bool database_next(struct database *database, sqlite3_stmt *query)
{
    int code = failed(database) ? SQLITE_DONE : sqlite3_step(query);
    if (code == SQLITE_ROW)
        return true;
    check(database, code);
    sqlite3_finalize(query);
    return false;
}

int64_t database_integer(struct database *database, const char *sql, const struct value *values)
{
    int64_t integer = 0;
    sqlite3_stmt *query = database_query(database, sql, values);
    while (database_next(database, query))
        integer = sqlite3_column_int64(query, 0);
    return integer;
}

void database_run(struct database *database, const char *sql, const struct value *values)
{
    database_integer(database, sql, values);
}

const char *database_text(struct database *database, sqlite3_stmt *query, int column)
{
    bool is_null = sqlite3_column_type(query, column) == SQLITE_NULL;
    const char *text = (const char *)sqlite3_column_text(query, column);
    if (!text && !is_null)
        check(database, SQLITE_NOMEM);
    return text ? text : "";
}

static bool migrate(struct database *database, const char *script, int version, struct error *error)
{
    char stamp[64];
    snprintf(stamp, sizeof stamp, "PRAGMA user_version = %d", version);
    database_begin(database);
    run_script(database, script);
    run_script(database, stamp);
    return database_commit(database, error);
}

/* Damage is no reason to refuse: what can be read is still served. */
static void look_for_damage(struct database *database)
{
    sqlite3_stmt *row = database_query(database, "PRAGMA quick_check(1)", NULL);
    while (database_next(database, row))
        if (strcmp(database_text(database, row, 0), "ok") != 0 && !failed(database))
            mark_damaged(database);
}

/* The log starts empty, so it gets its blocks ahead, where the file system allows. SQLite keeps no
 * lock on it that closing would drop. */
static void allocate_log(const struct database *database)
{
    const char *path = sqlite3_filename_wal(sqlite3_db_filename(database->connection, "main"));
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, LOG_BYTES);
        close(fd);
    }
}

static bool fail_empty(struct error *error)
{
    return fail(error, STATUS_SYSTEM,
                "jobs.db is missing or empty, yet jobs' files are there. Put jobs.db and "
                "jobs.db-wal back, or move results/, inputs/ and matrices/ away to start afresh");
}

bool database_open(struct database *database, const char *path, bool must_exist,
                   const char *const *migrations, int migration_count, struct error *error)
{
    *database = (struct database){ 0 };
    struct stat file; /* asked first, because SQLite deletes the log of an empty file */
    if (must_exist && (stat(path, &file) != 0 || file.st_size == 0))
        return fail_empty(error);
    check(database, sqlite3_open(path, &database->connection));
    run_script(database, "PRAGMA locking_mode = EXCLUSIVE");
    int version = (int)database_integer(database, "PRAGMA user_version", NULL);
    if (version < 0 || version > migration_count)
        return fail(error, STATUS_SYSTEM,
                    "the job database is of version %d, from a newer mandeld; this one reads "
                    "up to version %d",
                    version, migration_count);
    if (must_exist && version == 0 && !failed(database))
        return fail_empty(error);
    run_script(database, settings);
    bool ready = report(database, error);
    for (; ready && version < migration_count; version++)
        ready = migrate(database, migrations[version], version + 1, error);
    if (ready) {
        look_for_damage(database);
        allocate_log(database);
    }
    return ready;
}

void database_close(struct database *database)
{
    sqlite3_close(database->connection);
}
