/* Times what runs on the devices: kernels, which queues.c sees, and copies.
 *
 * The runtime leaves an operation's times in its completion signal, which the program may reuse at
 * once or not give at all. So each operation runs with a signal of ours. When that is done, the
 * operation is written to its track: a location, and more where operations overlap. */
#pragma once

#include "collect/hsa/calls.h"

/* Guards all state of the device's timing, until the end of the scope. */
#define LOCK_DEVICE scoped(device_unlock) __attribute__((unused)) bool locked_ = device_lock()
bool device_lock(void);
void device_unlock(const bool *locked);

/* Both take the lock. The first also puts our part of some calls into `inner`. */
void device_start(void);
void device_stop(void);

/* Each of these does so for the calls of its own file. The rest is for the holder of the lock. */
void kernels_start(void);
void queues_start(void);
void copies_start(void);
void tracks_start(void);

/* agents.c */

enum { DIRECTION_COUNT = 4 };

struct agent {
    hsa_agent_t handle;
    bool is_gpu;
    unsigned index; /* Among the agents of its type. */
    bool selected;  /* By the plan's gpu filter. */
    uint64_t group; /* Its location group, or UNDEFINED before agent_group. */
    unsigned queue_count;
    struct track *copies[DIRECTION_COUNT];
};

void agents_start(void);
/* NULL if there is no such agent. Valid until the next agents_start. */
struct agent *agent_find(hsa_agent_t handle);
uint64_t agent_group(struct agent *agent);
hsa_agent_t host_agent(void);

/* device_clock.c */

/* From the runtime's system clock to the collector's. */
void device_clock_start(void);
uint64_t device_clock_convert(uint64_t ticks);

/* kernels.c */

/* Counts a dispatch. Returns its kernel's region, or UNDEFINED if the filters leave it out. */
uint64_t kernel_dispatched(uint64_t kernel_object, const struct agent *agent, uint64_t *number);

/* throttle.c, which takes the lock when it needs it */

/* A packet becomes at most itself, a barrier and a marker, and may be padded. */
enum { MAX_PADDING = 2, MAX_PACKETS_AT_ONCE = 3 + MAX_PADDING };

union packet {
    hsa_kernel_dispatch_packet_t kernel;
    hsa_barrier_and_packet_t barrier;
};

struct throttle {
    hsa_queue_t *queue;
    hsa_signal_t progress; /* Goes down by one at each marker. None if there is no need. */
    uint64_t written, markers;
};

extern bool runtime_needs_throttle;

void throttle_start(struct throttle *throttle, hsa_queue_t *queue);
void throttle_stop(struct throttle *throttle);
/* Writes what the program's packet `index` has become. `packets` has room for the most. */
void throttle_write(struct throttle *throttle, union packet *packets, uint64_t count,
                    uint64_t index, packet_writer *write);

/* tracks.c */

enum { MAX_OPERATION_ATTRIBUTES = 3 };

struct operation {
    uint64_t region;
    struct attribute attributes[MAX_OPERATION_ATTRIBUTES];
    uint32_t attribute_count;
    hsa_signal_t original; /* The program's completion signal, or none. */

    /* Set by operation_new. */
    hsa_signal_t signal;
    struct track *track;
    uint64_t submitted;
    bool watched;
    struct operation *next;
};

/* A track of kernels expects them to finish in order, and leaves it to the queue to complete their
 * original signals. A track of copies does neither. It lasts as long as the process. */
struct track *track_new(struct agent *agent, const char *name, bool of_kernels);
/* Writes what has finished, and gives up the rest. */
void track_close(struct track *track);

/* A copy of `model` with a signal, or NULL if the runtime has none left. */
struct operation *operation_new(struct track *track, const struct operation *model);
/* One of these follows: the operation is on its way, or the runtime has refused it. */
void operation_follow(struct operation *operation);
void operation_free(struct operation *operation);

/* The signal is about to get times that do not come from an operation of ours. */
void forget_times(hsa_signal_t original);

/* These concern all tracks. The first writes what has finished; the second also tells of the rest;
 * and the last closes them, and lets go of all signals. */
void tracks_poll(void);
void tracks_drain(void);
void tracks_stop(void);
