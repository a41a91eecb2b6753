/* Keeps the device's queue from overflowing, for runtimes before ROCm 6.1.
 *
 * An intercept queue takes the program's packets as fast as they come. When the queue behind it is
 * full, it holds one write over for later; but after a second in the same go, those runtimes abort,
 * hang or change the order. That queue's read index is hidden from us, so we learn its progress
 * from markers of our own. */
#include <unistd.h>

#include "base/quantity.h"
#include "collect/hsa/device.h"

enum {
    MARKERS_PER_QUEUE = 8,
    SPARE_SLOTS = 4, /* For the runtime's own packet, and a read index that lags. */
    POLL_MICROSECONDS = 50,
    PATIENCE = NANOSECONDS_PER_SECOND,
};

void throttle_start(struct throttle *throttle, hsa_queue_t *queue)
{
    *throttle = (struct throttle){queue};
    if (runtime_needs_throttle)
        runtime.hsa_signal_create(0, 0, NULL, &throttle->progress);
}

void throttle_stop(struct throttle *throttle)
{
    if (throttle->progress.handle)
        runtime.hsa_signal_destroy(throttle->progress);
}

static uint64_t marker_distance(const struct throttle *throttle)
{
    return MAX(throttle->queue->size / MARKERS_PER_QUEUE, MAX_PACKETS_AT_ONCE);
}

static bool has_room(const struct throttle *throttle)
{
    uint64_t markers_passed = -(uint64_t)runtime.hsa_signal_load_scacquire(throttle->progress);
    return throttle->written - markers_passed * marker_distance(throttle) + SPARE_SLOTS <=
           throttle->queue->size;
}

/* The device may be waiting for what this very thread does next. So in the end, the last packet of
 * a go is left to the runtime. The rest then come on the thread that also completes copies. */
static void wait_for_room(const struct throttle *throttle, uint64_t index)
{
    for (uint64_t start = weave_collector_now(); !has_room(throttle); usleep(POLL_MICROSECONDS)) {
        if (weave_collector_now() - start > PATIENCE &&
            runtime.hsa_queue_load_write_index_scacquire(throttle->queue) == index + 1)
            return;
        LOCK_DEVICE;
        tracks_poll();
    }
}

/* Those runtimes also hang if a write does not fit before all but one slot have once been used. So
 * that first round ends exactly, with packets that do nothing. */
static uint64_t padding(uint64_t written, uint64_t size)
{
    return written < size && size - 1 - written <= MAX_PADDING ? size - 1 - written : 0;
}

void throttle_write(struct throttle *throttle, union packet *packets, uint64_t count,
                    uint64_t index, packet_writer *write)
{
    if (throttle->progress.handle) {
        if (throttle->written + count >= (throttle->markers + 1) * marker_distance(throttle)) {
            packets[count++].barrier = (hsa_barrier_and_packet_t){
                HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = throttle->progress};
            throttle->markers++;
        }
        for (uint64_t i = padding(throttle->written + count, throttle->queue->size); i > 0; i--)
            packets[count++].barrier = (hsa_barrier_and_packet_t){HSA_PACKET_TYPE_BARRIER_AND};
        throttle->written += count;
        wait_for_room(throttle, index);
    }
    write(packets, count);
}
