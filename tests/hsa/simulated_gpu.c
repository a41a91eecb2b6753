#include "simulated_gpu.h"

#include <hsa/amd_hsa_signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 50 };

static void pause_until(const struct processor *processor, uint64_t time)
{
    while (system_time() < time && !processor->stopping)
        usleep(POLL_MICROSECONDS);
}

static void await_dependencies(struct processor *processor, const hsa_barrier_and_packet_t *barrier)
{
    for (size_t i = 0; i < sizeof barrier->dep_signal / sizeof *barrier->dep_signal; i++) {
        const amd_signal_t *signal = pointer_from(barrier->dep_signal[i].handle);
        while (signal && __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE) && !processor->stopping)
            usleep(POLL_MICROSECONDS);
    }
}

/* Returns when the packet began. A kernel without the barrier bit begins along with the last. */
static uint64_t execute(struct processor *processor, const hsa_kernel_dispatch_packet_t *packet,
                        uint64_t *end)
{
    bool is_kernel = (uint8_t)packet->header == HSA_PACKET_TYPE_KERNEL_DISPATCH;
    if ((uint8_t)packet->header == HSA_PACKET_TYPE_BARRIER_AND)
        await_dependencies(processor, (const hsa_barrier_and_packet_t *)packet);
    uint64_t microseconds = !is_kernel                 ? 0
                            : packet->grid_size_x == 1 ? *(uint64_t *)packet->kernarg_address
                                                       : COPY_MICROSECONDS;
    bool waits = packet->header & (1 << HSA_PACKET_HEADER_BARRIER);
    if (waits || !is_kernel || !processor->last_start)
        processor->last_start = system_time();
    *end = processor->last_start + microseconds * 1000;
    pause_until(processor, *end);
    return processor->last_start;
}

static void complete(const amd_queue_t *queue, amd_signal_t *signal, uint64_t start, uint64_t end)
{
    if (queue->queue_properties & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING) {
        signal->start_ts = start / NANOSECONDS_PER_GPU_TICK;
        signal->end_ts = end / NANOSECONDS_PER_GPU_TICK;
    }
    __atomic_fetch_sub(&signal->value, 1, __ATOMIC_RELEASE);
    interrupt_host();
}

static void *process_packets(void *argument)
{
    struct processor *processor = argument;
    amd_queue_t *queue = processor->queue;
    while (!processor->stopping) {
        uint64_t index = queue->read_dispatch_id;
        hsa_kernel_dispatch_packet_t *slot = &processor->ring[index % queue->hsa_queue.size];
        if (index >= __atomic_load_n(&queue->write_dispatch_id, __ATOMIC_ACQUIRE) ||
            (uint8_t)__atomic_load_n(&slot->header, __ATOMIC_ACQUIRE) == HSA_PACKET_TYPE_INVALID) {
            processor->last_start = 0;
            usleep(POLL_MICROSECONDS);
            continue;
        }
        hsa_kernel_dispatch_packet_t packet = *slot;
        slot->header = HSA_PACKET_TYPE_INVALID;
        __atomic_store_n(&queue->read_dispatch_id, index + 1, __ATOMIC_RELEASE);
        uint64_t end, start = execute(processor, &packet, &end);
        if (packet.completion_signal.handle && !processor->stopping)
            complete(queue, pointer_from(packet.completion_signal.handle), start, end);
    }
    return NULL;
}

struct processor *processor_start(uint64_t *read_index, void *ring)
{
    struct processor *processor = calloc(1, sizeof *processor);
    processor->queue =
        (amd_queue_t *)((char *)read_index - offsetof(amd_queue_t, read_dispatch_id));
    processor->ring = ring;
    pthread_create(&processor->thread, NULL, process_packets, processor);
    return processor;
}

void processor_stop(struct processor *processor)
{
    processor->stopping = true;
    pthread_join(processor->thread, NULL);
    free(processor);
}
