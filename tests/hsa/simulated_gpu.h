/* The packet processor of a simulated GPU: a thread for each queue, which executes no code.
 *
 * A kernel with one work-item takes as many microseconds as its first argument says. Any other is a
 * copy of the runtime's, and takes COPY_MICROSECONDS. The timestamps say exactly that, however late
 * the thread wakes. */
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum { NANOSECONDS_PER_GPU_TICK = 40, COPY_MICROSECONDS = 500 };

struct processor {
    uint64_t doorbell;
    amd_queue_t *queue;
    hsa_kernel_dispatch_packet_t *ring;
    uint64_t last_start; /* Of the last packet, or 0 if the queue has been idle since. */
    atomic_bool stopping;
    pthread_t thread;
};

struct processor *processor_start(uint64_t *read_index, void *ring);
void processor_stop(struct processor *processor);

/* Wakes the threads that wait for a signal. */
void interrupt_host(void);

static inline uint64_t system_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline struct timespec timespec_at(uint64_t time)
{
    return (struct timespec){(time_t)(time / 1000000000), (long)(time % 1000000000)};
}

static inline void *pointer_from(uint64_t handle)
{
    return (void *)handle; // NOLINT(performance-no-int-to-ptr)
}
