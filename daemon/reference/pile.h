/* An array that grows in a blob, under max-memory. */
#pragma once

#include "base/blob.h"

#define PILE_PURPOSE "the reference orbit"

struct pile {
    struct blob *blob;
    size_t count;
};

static inline bool pile_start(struct pile *pile, struct error *error)
{
    *pile = (struct pile){ blob_new(0, PILE_PURPOSE, error), 0 };
    return pile->blob;
}

/* Room for one more item, or NULL. Earlier items may move. */
static inline void *pile_add(struct pile *pile, size_t item_size, struct error *error)
{
    size_t filled = pile->count * item_size;
    if (filled + item_size > pile->blob->size &&
        !blob_resize(pile->blob, filled + filled / 4 + 256 * item_size, PILE_PURPOSE, error))
        return NULL;
    pile->count++;
    return (char *)pile->blob->data + filled;
}

/* Gives back the spare room, but for one item's, so that a device never copies nothing. */
static inline bool pile_trim(struct pile *pile, size_t item_size, struct error *error)
{
    return blob_resize(pile->blob, MAX(pile->count, 1) * item_size, PILE_PURPOSE, error);
}
