/* Writes small JSON documents through YAJL. A failure is remembered and reported by json_finish.
 * `key` is the member's name inside an object, and NULL elsewhere. */
#pragma once

#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>

#include "base/blob.h"

struct json {
    yajl_gen generator;
    bool failed;
};

struct json json_start(void);
struct blob *json_finish(struct json *, struct error *);

void json_object(struct json *, const char *key);
void json_object_end(struct json *);
void json_array(struct json *, const char *key);
void json_array_end(struct json *);

/* NULL is written as null. Text that is not UTF-8 has '?' for its bytes beyond ASCII. */
void json_string(struct json *, const char *key, const char *text);
void json_integer(struct json *, const char *key, int64_t);
void json_real(struct json *, const char *key, double); /* 15 digits; null unless finite */
void json_time(struct json *, const char *key, double unix_time); /* in UTC; null for 0 */
void json_bool(struct json *, const char *key, bool);
void json_raw(struct json *, const char *key, const char *json_text);

/* For readers: whether the parser may go on. Explains bad syntax; a callback that stopped it has
 * set the error itself. */
bool json_check(yajl_handle, yajl_status, struct error *);
