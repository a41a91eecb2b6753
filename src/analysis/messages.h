/* Pairs sends with receives by MPI's ordering rule: on one communicator, between two processes and
 * with one tag, the nth send that was posted meets the nth receive that was posted. The threads of
 * a process post in the order of their timestamps. Cancelled requests take no part.
 *
 *     scoped_matcher struct matcher *matcher = matcher_new(trace, options, false);
 *     for (struct message message; matcher_next(matcher, &message);)
 *         ...
 *     TRY(matcher_error(matcher));
 *
 * The files are read in threads, a piece at a time and roughly in time order, with one file open
 * per thread. Memory holds the messages of which one end has been read, and those that a process
 * posted after a request that is still open. The order of the result does not depend on the number
 * of threads; the unmatched ends come last. */
#pragma once

#include "store/trace.h"

/* Times are the trace's ticks. Events count from 1 on each location. */
struct message_end {
    /* The MpiSend, MpiIsend, MpiRecv or MpiIrecv. For an end that is missing, `number` is 0, and
     * `location` is the one that the other end names, or UNDEFINED. */
    uint64_t location, number, time;
    /* The MpiIsendComplete or MpiIrecvRequest. Without one, the same as `time`. */
    uint64_t request_time;
    uint64_t bytes;
};

struct message {
    struct message_end send, receive;
    uint64_t comm, tag;
};

static inline bool message_is_matched(const struct message *message)
{
    return message->send.number && message->receive.number;
}

/* An event, by its number on its location. */
struct moment {
    uint64_t location, number, time;
};

static inline struct moment moment_of_end(const struct message_end *end)
{
    return (struct moment){end->location, end->number, end->time};
}

struct collective;

/* What else the matcher can tell on its way, from within matcher_next and one call at a time. */
struct match_listener {
    void *context;
    void (*on_collective)(void *context, const struct collective *collective);
    /* Optional: the start of a request or a collective without its end, or the reverse. */
    void (*on_loose_end)(void *context, enum event_kind kind, struct moment moment);
};

struct matcher;

/* With `past_damage`, whatever cannot be read of an event file is passed over in silence. */
struct matcher *matcher_new(const struct trace *trace, const struct weave_options *options,
                            bool past_damage);
void matcher_free(struct matcher **pointer);
#define scoped_matcher scoped(matcher_free)

/* Before the first matcher_next. Borrows the listener. */
void matcher_listen(struct matcher *matcher, const struct match_listener *listener);

/* Before the first message: reads only as far as it takes to pair the ends before the tick `until`,
 * and leaves out the messages of the processes whose locations are `ignored`, which it borrows. */
void matcher_limit(struct matcher *matcher, uint64_t until, const bool *ignored);

/* Returns false at the end, and after an error. */
bool matcher_next(struct matcher *matcher, struct message *message);
struct weave_error *matcher_error(struct matcher *matcher);
