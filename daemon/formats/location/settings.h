/* The two syntaxes of location files, read as a series of keys and values. */
#pragma once

#include "formats/setting_text.h"

/* Both strings last only for the call. Its error is given the line's number. */
typedef bool setting_fn(void *context, const char *key, const char *value, struct error *);

/* `Key: value` lines, where a value may have quotes and a comment. Other lines are passed over. */
bool settings_read_lines(struct text, setting_fn *, void *context, struct error *);

bool settings_are_toml(struct text);

/* TOML, without checks on types or repeats. A key is its whole dotted path, and comes once for
 * each element of an array. Where a table starts, its key comes with the value NULL. Strings lose
 * their quotes and continuations; other escapes stay. */
bool settings_read_toml(struct text, setting_fn *, void *context, struct error *);
