/* Parsed events on their way to the reader. One batch is delivered while the next is parsed. */
#pragma once

#include "chrome/parser.h"

/* A part of the batch's `texts`, which move as they grow. */
struct piece {
    uint32_t offset, size;
};

struct parsed_argument {
    struct piece name, text;
    enum json_type type;
};

/* Its arguments are those between the event before and `argument_end`. */
struct parsed_event {
    struct piece members[MEMBER_COUNT];
    uint32_t argument_end;
    bool metadata;   /* It is no event, and its arguments are metadata. */
    uint64_t offset; /* Of its end in the file. */
};

/* The pointers to non-const are stb_ds arrays. */
struct batch {
    const struct chrome_reader *reader;
    char *texts;
    struct parsed_argument *arguments;
    struct parsed_event *events;
};

ALWAYS_INLINE struct piece batch_keep(struct batch *batch, struct chars text)
{
    struct piece piece = {(uint32_t)arrlenu(batch->texts), (uint32_t)text.size};
    chars_append(&batch->texts, text);
    return piece;
}

/* Continues the JSON text that `texts` ends with by a value, a key or an opening bracket. */
void batch_spell(struct batch *batch, struct chars text, bool quoted);

/* Empties `from` into `to`. */
void batch_move(struct batch *to, struct batch *from);

/* Hands the events of the batch `context` to its reader. */
struct weave_error *batch_deliver(void *context);
void batch_free(struct batch *batch);
