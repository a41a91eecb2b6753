#include "collect/hsa/device.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner; /* The process whose runtime is up, or 0. A forked child has no devices. */

bool device_lock(void)
{
    return pthread_mutex_lock(&lock) == 0;
}

void device_unlock(const bool *locked)
{
    pthread_mutex_unlock(&lock);
}

/* For a program that exits without hsa_shut_down, before the runtime's destructors. */
static void drain_at_exit(void)
{
    if (owner != getpid())
        return;
    LOCK_DEVICE;
    tracks_drain();
}

void device_start(void)
{
    static bool started_before;
    LOCK_DEVICE;
    owner = getpid();
    if (!started_before)
        atexit(drain_at_exit);
    started_before = true;
    device_clock_start();
    agents_start();
    tracks_start();
    kernels_start();
    queues_start();
    copies_start();
}

void device_stop(void)
{
    if (owner != getpid())
        return;
    LOCK_DEVICE;
    owner = 0;
    tracks_stop();
}
