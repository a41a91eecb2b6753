/* The ticks that time a thread's events, and the pairs that tie them to the system's clocks.
 *
 * Reading the time stamp counter costs a third of clock_gettime. It is used where the kernel itself
 * keeps time by it, having found it steady and equal on all CPUs. */
#pragma once

#include "collect/collector.h"

extern bool clock_uses_counter;

ALWAYS_INLINE uint64_t clock_ticks(void)
{
#ifdef __x86_64__
    if (likely(clock_uses_counter))
        return __builtin_ia32_rdtsc();
#endif
    return weave_collector_now();
}

void clock_choose(void);

/* Adds a pair to the journal, under the process's lock. Returns the tick at which the next is due:
 * soon at first and then ever later, so that events after a crashed process's last pair are never
 * further from it than that is from the first. */
uint64_t clock_add_pair(void);
/* Makes the next pair a first one. */
void clock_restart(void);
