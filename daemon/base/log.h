/* One line a message on stderr, with journal priorities when systemd is reading. */
#pragma once

#include <syslog.h> /* LOG_ERR, LOG_WARNING, LOG_INFO, LOG_DEBUG */

#include "base/macros.h"

/* Drops messages less urgent than this. Call it before any thread starts. */
void log_set_level(int priority);

/* Control characters become '?', so that users' text cannot forge a line. */
PRINTF_LIKE(2) void log_line(int priority, const char *format, ...);
