/* Splits multipart/form-data into fields as it arrives, copying each byte once. libmicrohttpd's
 * own reader is slower, and loses fields when a name is unquoted or the boundary is not last. */
#pragma once

#include "http/body/fields.h"
#include "http/body/spool.h"

#define MULTIPART_MAX_BOUNDARY 70

struct multipart {
    struct fields *fields;
    struct spool *spool;

    enum { MULTIPART_PREAMBLE, MULTIPART_HEAD, MULTIPART_CONTENT, MULTIPART_ENDED } state;
    char delimiter[sizeof "\r\n--" + MULTIPART_MAX_BOUNDARY];
    size_t delimiter_size;
    size_t matched; /* bytes at the end of the last feed that may be the start of a delimiter */

    char head[4096]; /* from the delimiter to the empty line */
    size_t head_size;
    char name[128];
    bool has_filename;
};

bool multipart_start(struct multipart *, const char *content_type, struct fields *, struct spool *,
                     struct error *);
bool multipart_feed(struct multipart *, const char *data, size_t size, struct error *);
bool multipart_finish(const struct multipart *, struct error *);
