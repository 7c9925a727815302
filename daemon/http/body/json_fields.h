/* Reads a JSON object's members as fields. Numbers keep their digits, and null is no value. An
 * array is a file of JSON text where a file is wanted, and a list with commas elsewhere. */
#pragma once

#include "http/body/fields.h"
#include "scheduler/task.h"

/* The object starts `start` bytes into the document. Call it inside task_host_enter. */
bool json_fields_read(struct fields *, struct blob *document, size_t start, struct task *,
                      struct error *);
