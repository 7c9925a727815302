/* SQLite, in transactions. The first failure makes the calls after it do nothing, and is reported
 * by database_commit. For one thread at a time. */
#pragma once

#include <sqlite3.h>
#include <stdatomic.h>
#include <stddef.h>

#include "base/blob.h"

struct database {
    sqlite3 *connection;
    struct error failure;
    bool full;           /* the failure was a full disk */
    atomic_bool damaged; /* for good, and for any thread to read */
};

/* What a statement's `?` stands for. Text and blobs are not copied, and may be NULL. */
struct value {
    int type;
    int64_t integer;
    double real;
    const char *text;
    const struct blob *blob;
};

#define SQL_INTEGER(x) ((struct value){ SQLITE_INTEGER, .integer = (int64_t)(x) })
#define SQL_REAL(x) ((struct value){ SQLITE_FLOAT, .real = (x) })
#define SQL_TEXT(x) ((struct value){ SQLITE_TEXT, .text = (x) })
#define SQL_BLOB(x) ((struct value){ SQLITE_BLOB, .blob = (x) })
#define SQL_VALUES(...) ((const struct value[]){ __VA_ARGS__, { 0 } })

/* Script n of `migrations` takes the schema from version n to n + 1. A file of a later version
 * than they reach is refused untouched, and so is a missing or empty one
 * that `must_exist`. Close the database even if opening fails. */
bool database_open(struct database *, const char *path, bool must_exist,
                   const char *const *migrations, int migration_count, struct error *);
void database_close(struct database *);

/* STATUS_BUSY once damage has been found. For any thread. */
bool database_check(const struct database *, struct error *);

/* What is committed is on disk. A full disk is STATUS_BUSY. */
void database_begin(struct database *);
bool database_commit(struct database *, struct error *);

/* `values` may be NULL. */
void database_run(struct database *, const char *sql, const struct value *values);

/* Call database_next until it returns false, which frees the query, or else sqlite3_finalize. */
sqlite3_stmt *database_query(struct database *, const char *sql, const struct value *values);
bool database_next(struct database *, sqlite3_stmt *query);

/* The first column of a query's only row. */
int64_t database_integer(struct database *, const char *sql, const struct value *values);

/* A column of the current row; "" for NULL. */
const char *database_text(struct database *, sqlite3_stmt *query, int column);
