/* The short texts of a request that we take apart: its target, Range, Host, Origin, a token and a
 * job's id. */
#include "http/dispatch/guard.h"
#include "http/dispatch/target.h"
#include "http/exchange/reply_file.c" // NOLINT(bugprone-suspicious-include): parse_range is private
#include "state/job.h"
#include "tests/fuzz/fuzz.h"

#define TOKEN "secret"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_string(data, size);
    static const uint64_t file_sizes[] = { 0, 1, 1000, INT64_MAX };
    for (size_t i = 0; i < COUNT_OF(file_sizes); i++) {
        struct range range;
        assert(!parse_range(text, file_sizes[i], &range) || range.end <= file_sizes[i]);
    }

    static struct token token = { PTHREAD_MUTEX_INITIALIZER, TOKEN };
    assert(token_shows_in(&token, text) == (strstr(text, TOKEN) != NULL));
    char host[16];
    assert(target_path_start(text) <= strlen(text));
    assert(target_host(text, host, sizeof host) == (target_path_start(text) > 0));

    struct site site = { .token = &token,
                         .allowed_hosts = "a.test",
                         .cors_origins = "http://b.test" };
    assert(!guard_token(&site, text) || strstr(text, " " TOKEN));
    assert(!guard_host(&site, text) || strcasestr(text, "a.test") ||
           strcasestr(text, "localhost") || strpbrk(text, "0123456789:"));
    assert(!guard_origin(&site, text, NULL, "a.test") || strcasestr(text, ".test"));
    assert(job_number_of(text) >= 0);
    free(text);
    return 0;
}
