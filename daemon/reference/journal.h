/* A slow orbit's file in cache-dir. It is a key, which is all that the points depend on, and then a
 * record for about each second of work: the new points, and the state from which to go on. Each has
 * a checksum, so a file that was cut short or damaged is good up to there. The folder only saves
 * time, so no trouble with it fails a request. */
#pragma once

#include "reference/archive.h"

/* Describes an orbit's state, and its points from the index `first` on. */
typedef void journal_transfer(struct archive *, void *orbit, uint32_t first);

struct journal {
    struct blob *key; /* NULL if nothing is kept */
    journal_transfer *transfer;
    void *orbit;

    uint32_t points;              /* that the file has been given or has given, with Z₀ */
    uint64_t end;                 /* the offset after those, or 0 if they are only Z₀ */
    double seconds, kept_seconds; /* of work: in all, and when the last record was written */
    double since;                 /* when `seconds` was last brought up to date */
};

/* `describe` writes the key. */
bool journal_init(struct journal *, void (*describe)(struct archive *, const void *spec),
                  const void *spec, journal_transfer *, void *orbit, struct error *);
void journal_free(struct journal *);            /* accepts one that is all zero */
uint64_t journal_bytes(const struct journal *); /* in memory */

/* Reads the next record, if there is one that carries on from an orbit of so many points to no more
 * than `most`. The orbit's own count then changes. If this fails, it is only fit to be freed. */
bool journal_read(struct journal *, uint32_t points, uint64_t most, struct error *);

/* Work begins. Then `journal_is_due` says when it is time for a record. */
void journal_start(struct journal *);
bool journal_is_due(struct journal *);

/* Writes a record, if the orbit has taken a second in all. A task that is in a hurry writes only a
 * small one. */
void journal_write(struct journal *, uint32_t points, bool is_in_a_hurry);
