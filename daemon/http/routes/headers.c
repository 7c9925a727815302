#include "http/routes/headers.h"

const struct header known_headers[] = {
    { "Mandeld-Render", "The iterations, precision and cycle that were used, and what "
                        "`stretch=auto` chose, as an RFC 8941 dictionary" },
    { "Mandeld-Probe", "`median`: the middle smooth value, if the view was probed for `auto`; an "
                       "RFC 8941 dictionary" },
    { "Mandeld-Ignored", "What a location file holds and cannot be shown, or the reverse" },
    { "Mandeld-Read",
      "For each input that is delimited text: its `rows` and `columns`, the line of its `header` "
      "or 0, and how many other lines were `skipped`; an RFC 8941 dictionary" },
    { "Server-Timing", "Milliseconds in each phase that had ended when the headers left" },
    { "Content-Disposition", "A name for the file" },
    { "Location", "The address of what was made" },
    { "ETag", "Names this version, for If-None-Match and the like" },
    { "Cache-Control", "Who may keep it, and for how long" },
    { "Accept-Ranges", "`bytes`: a Range may be asked for" },
    { "Content-Range", "Which bytes these are, and of how many" },
    { "WWW-Authenticate", "With 401: a bearer token is wanted" },
    { "Allow", "With 405: the methods that the path has" },
    { "Retry-After", "With 503: seconds to wait" },

    { "If-None-Match", "ETags that the client has; if one is current the reply is 304",
      .is_from_client = true },
    { "If-Match", "ETags of which one must be current, or the reply is 412",
      .is_from_client = true },
    { "Range", "One range, such as bytes=1000-", .is_from_client = true },
    { "If-Range", "An ETag; unless it is current, Range is ignored", .is_from_client = true },
    { 0 },
};
