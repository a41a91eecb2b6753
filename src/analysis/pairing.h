/* The half of the message matcher that knows MPI's rules and nothing of files. A process is named
 * by one of its locations. */
#pragma once

#include "analysis/messages.h"
#include "otf2/event.h"

/* A point-to-point event, with its rank resolved. */
struct operation {
    enum event_kind kind;
    uint32_t tag;
    uint64_t location, number, time;
    uint64_t peer, comm, bytes, request;
};

struct pairing {
    const uint64_t *process_of; /* By location. */
    struct message *messages;   /* The result so far: an stb_ds array, for the caller to empty. */

    /* Private. */
    struct posts *posts; /* By process: its sends, then its receives. */
    struct open_request *requests;
    struct channel *channels;
    struct waiting_end *ends;
    size_t first_free_end, location_count;
};

struct pairing pairing_new(const uint64_t *process_of, size_t location_count);
void pairing_free(struct pairing *pairing);

/* The operations of a process come in the order in which it made them. */
void pairing_add(struct pairing *pairing, const struct operation *operation);

/* After the last operation: gives up on open requests, and adds the unmatched ends. */
void pairing_finish(struct pairing *pairing);
