/* A poster or a movie that several machines make, a part each: `split` says what each should ask
 * for, and `join` makes of their files the one that a single machine would have written. */
#pragma once

#include "cli/command.h"

extern const struct command split_command, join_command;
