#include "formats/matrix/table_names.h"

#include <ctype.h>

struct entry {
    const char *name; /* or NULL */
    size_t column, copies;
};

const char *names_next(const struct blob *names, const char *name)
{
    name = name ? name + strlen(name) + 1 : names->data;
    return name < text_of_blob(names).end ? name : NULL;
}

/* By FNV-1a, which leaves case aside so that a name's spellings lie in one run of entries. It
 * points into the first two thirds of the index, so that no run reaches the end. */
static struct entry *first_entry(const struct blob *index, struct text name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; name.at < name.end; name.at++)
        hash = (hash ^ (uint64_t)tolower((uint8_t)*name.at)) * UINT64_C(0x100000001b3);
    return (struct entry *)index->data + hash % (index->size / sizeof(struct entry) / 3 * 2);
}

struct blob *names_index(const struct blob *names, struct task *task, struct error *error)
{
    size_t count = 0, column = 0;
    for (const char *name = NULL; (name = names_next(names, name));)
        count++;
    struct blob *index = blob_new(3 * (count + 1) * sizeof(struct entry), "the header", error);
    if (!index)
        return NULL;
    memset(index->data, 0, index->size);
    for (const char *name = NULL; (name = names_next(names, name));) {
        struct entry *entry = first_entry(index, text_of_string(name));
        while (entry->name && strcmp(entry->name, name) != 0)
            entry++;
        *entry = (struct entry){ name, column++, entry->copies + 1 };
        if (!task_host_turn(task, error)) {
            blob_release(index);
            return NULL;
        }
    }
    return index;
}

size_t names_find(const struct blob *index, struct text name, size_t *column)
{
    size_t length = text_length(name), matches = 0;
    for (struct entry *entry = first_entry(index, name); entry->name; entry++) {
        if (strncasecmp(entry->name, name.at, length) != 0 || strlen(entry->name) != length)
            continue;
        *column = entry->column;
        if (memcmp(entry->name, name.at, length) == 0)
            return entry->copies;
        matches += entry->copies;
    }
    return matches;
}
