#pragma once

#include "cli/command.h"

extern const struct command serve_command, check_config_command;
