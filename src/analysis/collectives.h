/* Gathers collective operations by MPI's rule: the nth that each process starts on a communicator
 * is one and the same. Those that create or destroy handles take no part, since tracers differ on
 * whose communicator they are on. Like pairing.h, this knows nothing of files. */
#pragma once

#include "analysis/pairing.h"

/* One process's share. Times are the trace's ticks. */
struct participant {
    struct moment begin, end;
    uint64_t root; /* A location, or UNDEFINED. For a scan, that of rank 0. */
    OTF2_CollectiveOp operation;
    bool blocking, sent, received;
    /* No participant that takes can end before one that gives has begun. */
    bool gives, takes;
};

struct collective {
    uint64_t comm;
    uint64_t size;                    /* The processes that should take part. */
    struct participant *participants; /* An stb_ds array. */
    bool discordant; /* They disagree on the operation or the root, and none gives or takes. */
};

struct gathering {
    const struct definitions *set;
    const uint64_t *process_of; /* By location. */
    const struct match_listener *listener;

    /* Private. */
    struct moment *begun;  /* By location: its last MpiCollectiveBegin. */
    struct starts *starts; /* By process. */
    struct open_start *requests;
    struct turn *turns;
    struct open_collective *open;
};

struct gathering gathering_new(const struct definitions *set, const uint64_t *process_of,
                               const struct match_listener *listener);
void gathering_free(struct gathering *gathering);

static inline bool is_collective_event(enum event_kind kind)
{
    return kind == EVENT_MPI_COLLECTIVE_BEGIN || kind == EVENT_MPI_COLLECTIVE_END ||
           kind == EVENT_NON_BLOCKING_COLLECTIVE_REQUEST ||
           kind == EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE;
}

/* The operations of a process come in the order in which it made them. */
void gathering_add(struct gathering *gathering, const struct operation *operation);

/* After the last operation: hands over the collectives that lack participants. */
void gathering_finish(struct gathering *gathering);
