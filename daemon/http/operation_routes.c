/* Operations whose result is the reply. */
#include "http/result.h"

const struct route operation_routes[] = {
    { METHOD_GET | METHOD_POST, "/v1/{op}", .handle = reply_result, .pace = PACE_QUEUED },
    { 0 },
};
