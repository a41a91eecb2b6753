/* Sorts any number of records in bounded memory: full buffers go to a nameless file as sorted runs,
 * which are merged as they are read. Records with equal keys keep their order. */
#pragma once

#include "base/file.h"
#include "builder/errand.h"

struct sort_key {
    uint64_t group;
    int64_t time, tie;
    uint64_t turn;
};

struct sorted {
    struct sort_key key;
    uint64_t size;
    uint64_t data[];
};

/* The pointers are stb_ds arrays. */
struct sort_buffer {
    char *records;
    struct sort_entry *entries;
};

struct sorter {
    /* Set by the caller. */
    const char
        *spill_path; /* Exists only for a moment, so the sorters of one caller can share it. */
    size_t budget;   /* Of one buffer, in bytes. */
    struct errand spilling;

    /* Private. */
    struct sort_buffer filling;
    size_t next_entry;
    bool reading;
    struct weave_error *error;

    /* The errand's, while it runs. */
    struct sort_buffer full;
    char *scratch;
    struct file spill;
    uint64_t spilled;
    struct sort_run *runs; /* An stb_ds array; while reading, a heap. */
};

/* Returns room for the record's data, to be filled before the next call. */
void *sorter_add(struct sorter *sorter, struct sort_key key, size_t size);

/* The next record, valid until the next call. NULL at the end, and after an error. Nothing can be
 * added once this has been called. */
const struct sorted *sorter_next(struct sorter *sorter);

/* Hands over the first failure of the calls above. */
static inline struct weave_error *sorter_error(struct sorter *sorter)
{
    return steal(sorter->error);
}

void sorter_free(struct sorter *sorter);
