/* Files, whole or by Range, and on conditions (RFC 9110, sections 13 and 14). */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "http/exchange/reply.h"
#include "http/exchange/response.h"

struct range {
    uint64_t first, end;
};

/* False for a header that is to be ignored, as a list of ranges may be. */
static bool parse_range(const char *header, uint64_t size, struct range *range)
{
    if (!header || strncasecmp(header, "bytes=", strlen("bytes=")) != 0)
        return false;
    const char *from = header + strlen("bytes="), *dash = from + strspn(from, "0123456789");
    if (*dash != '-' || dash[1 + strspn(dash + 1, "0123456789")] != '\0')
        return false;
    bool has_first = dash > from, has_last = dash[1] != '\0';
    uint64_t first = strtoull(from, NULL, 10), last = strtoull(dash + 1, NULL, 10);
    if (has_first ? has_last && last < first : !has_last)
        return false;
    *range = has_first ? (struct range){ first, has_last && last < size ? last + 1 : size }
                       : (struct range){ size - MIN(last, size), size };
    return true;
}

static bool lists_tag(const char *header, const char *tag, bool weak_will_do)
{
    const char *found = strstr(header, tag);
    return strcmp(header, "*") == 0 ||
           (found && (weak_will_do || found == header || found[-1] != '/'));
}

bool reply_file(struct request *request, int fd, const char *content_type, const char *version,
                struct error *error)
{
    struct stat file;
    if (fstat(fd, &file) != 0) {
        error_set(error, STATUS_SYSTEM, "cannot read the result: %m");
        close(fd);
        return false;
    }
    char tag[128];
    snprintf(tag, sizeof tag, "\"%s\"", version);
    const char *required = request_header(request, "If-Match");
    if (required && !lists_tag(required, tag, false)) {
        close(fd);
        return reply_problem(request, 412, "the ETag is not one of If-Match", error);
    }
    const char *known = request_header(request, "If-None-Match");
    bool unchanged = known && lists_tag(known, tag, true);
    const char *expected = request_header(request, "If-Range");
    uint64_t size = (uint64_t)file.st_size;
    struct range range = { 0, size };
    bool partial = !unchanged && !exchange_of(request)->is_head &&
                   (!expected || strcmp(expected, tag) == 0) &&
                   parse_range(request_header(request, "Range"), size, &range);
    if (partial && range.first >= range.end) {
        close(fd);
        char detail[96];
        snprintf(detail, sizeof detail, "the Range must start within the %" PRIu64 " bytes", size);
        reply_header(request, "Content-Range", "bytes */%" PRIu64, size);
        return reply_problem(request, 416, detail, error);
    }

    reply_header(request, "Accept-Ranges", "bytes");
    reply_header(request, "ETag", "%s", tag);
    if (partial)
        reply_header(request, "Content-Range", "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64,
                     range.first, range.end - 1, size);
    uint64_t length = range.end - range.first;
    struct MHD_Response *response =
        MHD_create_response_from_fd_at_offset64(length, fd, range.first);
    if (!response)
        close(fd);
    if (unchanged) /* libmicrohttpd gives the length, and no body */
        return reply_response(request, 304, NULL, response, 0, error);
    return reply_response(request, partial ? 206 : 200, content_type, response, length, error);
}
