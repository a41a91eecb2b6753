/* The recording of this process: its start, its archive, its lock and its end. */
#pragma once

#include "collect/collector.h"
#include "collect/system.h"

/* Guards the journal and the list of locations until the end of the scope. Signal handlers take
 * this lock, so its holder is shielded, and calls nothing that locks: least of all malloc. It
 * nests.
 */
#define LOCK_PROCESS                                                                               \
    SHIELD;                                                                                        \
    scoped(process_unlock) __attribute__((unused)) bool locked_ = process_lock()
bool process_lock(void);
void process_unlock(const bool *locked);

/* From this tick on, a thread's event has to go by way of process_attend: a clock pair is due, or
 * there are hooks, or the recording is not running. So one comparison covers them all. */
extern _Atomic uint64_t process_deadline;

/* Does what is due at that tick. Returns whether the recording goes on. */
bool process_attend(uint64_t ticks);

/* Makes the process's directory and its journal if need be. Returns the anchor's path without its
 * suffix, or NULL. Needs the lock. */
const char *process_archive(void);

/* Ends the recording because of errno, at `path` if that is not NULL. Returns false. */
bool process_fail(const char *path);

void process_count_lost_event(void);

/* Ends with NULL. */
extern const struct collector_hooks *_Atomic process_hooks[MAX_HOOKS + 1];
#define for_each_hook(hooks, member)                                                               \
    for (const struct collector_hooks *_Atomic *at_ = process_hooks, *hooks; (hooks = *at_);       \
         at_++)                                                                                    \
        if (hooks->member)
