/* The runtime's system clock is not ours, and NTP may steer one of them. A time is converted from a
 * pair of readings taken soon after it, at the rate between the last two pairs. */
#include <math.h>

#include "base/quantity.h"
#include "collect/hsa/device.h"

enum { ATTEMPTS = 4, PAIRS_PER_SECOND = 10 };

static struct pair {
    uint64_t ticks, nanoseconds;
} latest;
static uint64_t frequency;
static double nanoseconds_per_tick;

/* Keeps the attempt that was least disturbed. */
static struct pair read_pair(void)
{
    struct pair best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < ATTEMPTS; i++) {
        uint64_t ticks, before = weave_collector_now();
        runtime.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks);
        uint64_t taken = weave_collector_now() - before;
        if (taken < shortest) {
            shortest = taken;
            best = (struct pair){ticks, before + taken / 2};
        }
    }
    return best;
}

void device_clock_start(void)
{
    runtime.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency);
    nanoseconds_per_tick = (double)NANOSECONDS_PER_SECOND / (double)frequency;
    latest = read_pair();
}

uint64_t device_clock_convert(uint64_t ticks)
{
    if (ticks > latest.ticks + frequency / PAIRS_PER_SECOND) {
        struct pair pair = read_pair();
        nanoseconds_per_tick =
            (double)(pair.nanoseconds - latest.nanoseconds) / (double)(pair.ticks - latest.ticks);
        latest = pair;
    }
    double since = (double)(int64_t)(ticks - latest.ticks) * nanoseconds_per_tick;
    return latest.nanoseconds + (uint64_t)llround(since);
}
