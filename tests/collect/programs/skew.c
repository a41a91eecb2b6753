/* Preloaded, it gives each MPI rank clocks with an offset and a drift of their own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static const long offsets[] = {0, 2000000000, -30000000, 700000}, ppm[] = {0, 80, -50, 20};
    static int (*original)(clockid_t, struct timespec *);
    static int rank;
    static _Atomic long starts[2];
    if (!original) {
        rank = atoi(getenv("OMPI_COMM_WORLD_RANK")) % 4;
        original = dlsym(RTLD_NEXT, "clock_gettime");
    }
    int result = original(clock, time);
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)
        return result;
    long now = time->tv_sec * 1000000000 + time->tv_nsec;
    if (!starts[clock])
        starts[clock] = now;
    now += offsets[rank] + (now - starts[clock]) * ppm[rank] / 1000000;
    *time = (struct timespec){now / 1000000000, now % 1000000000};
    return result;
}
