/* The state folder's files. Each job or matrix has at most one in each subfolder, named by its id.
 * A file counts only while the database says so, so it is flushed before its record and removed
 * after it. Any thread may call these functions. A full disk is STATUS_BUSY. */
#pragma once

#include "ops/checkpoint.h"
#include "params/args.h"

enum subfolder {
    FOLDER_INPUTS,
    FOLDER_PARTIAL,
    FOLDER_CHECKPOINTS,
    FOLDER_RESULTS,
    FOLDER_MATRICES,
    SUBFOLDERS
};

struct folder {
    int top, lock, running;
    int subfolders[SUBFOLDERS];
};

/* Makes what is missing, and takes the lock. Close the folder even if opening fails. */
bool folder_open(struct folder *, const char *path, struct error *);
void folder_close(struct folder *);

/* Whether there are inputs, results or matrices, which only the database can account for. */
bool folder_holds_work(const struct folder *);

/* The number of each runner's job, or 0. The note outlasts the process, but is not flushed. */
void folder_note_running(const struct folder *, int runner, int64_t number);
int64_t folder_read_running(const struct folder *, int runner);

struct disk_space {
    uint64_t size, free; /* both UINT64_MAX if the file system does not tell */
};

struct disk_space folder_disk_space(const struct folder *);

/* Is asked before each slice of a long file is written. */
struct saving {
    bool (*let_grow)(struct saving *, uint64_t bytes, struct error *);
};

/* A job's files follow one another in one, each taking this much so that the next is aligned. A
 * stored matrix takes none. */
uint64_t folder_input_room(const struct blob *file);
bool folder_save_inputs(const struct folder *, const char *id, const struct args *, struct saving *,
                        struct error *);

/* *inputs is NULL if the job has none. */
bool folder_map_inputs(const struct folder *, const char *id, struct blob **inputs, struct error *);

/* A result is written in partial/, then flushed and moved to the results. Of what is there already,
 * `kept_bytes` stay. */
int folder_create_result(const struct folder *, const char *id, uint64_t least_bytes,
                         uint64_t kept_bytes, struct error *);
bool folder_write_result(int fd, const struct blob *, uint64_t offset, struct error *);
bool folder_publish_result(const struct folder *, const char *id, int fd, struct error *);

/* For a partial result that can resume; see checkpoint.h. */
bool folder_open_checkpoint(const struct folder *, const char *id, struct checkpoint *,
                            struct mark *, struct error *);
bool folder_mark_result(struct checkpoint *, int fd, uint64_t bytes, uint64_t next, struct error *);
bool folder_has_checkpoint(const struct folder *, const char *id);

/* Removes a partial result and its checkpoint. */
void folder_remove_partial(const struct folder *, const char *id);

/* A matrix too goes by way of partial/. */
bool folder_save_matrix(const struct folder *, const char *id, const struct blob *header,
                        const struct blob *values, struct saving *, struct error *);

/* A result or a matrix. Refuses a file that has not the size on record. */
int folder_open_file(const struct folder *, enum subfolder, const char *id, uint64_t bytes,
                     struct error *);

void folder_remove(const struct folder *, enum subfolder, const char *id);

/* Calls `visit` for each file that is named like a job. */
void folder_each(const struct folder *, enum subfolder,
                 void (*visit)(void *, enum subfolder, const char *id), void *context);

/* Moves a file out of the jobs' reach, to ID.orphan beside the database. */
void folder_keep_orphan(const struct folder *, enum subfolder, const char *id);
