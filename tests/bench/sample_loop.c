/* Takes page faults under stacks of 20 frames, and prints the nanoseconds that each took:
 * sample_loop ROUNDS same|varied [signals]. With "varied", no two samples in a row share their
 * inner frames. With "signals", the kernel signals each fault to a handler that does nothing. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Beside these, a stack has _start, two frames of the C library's and main. */
enum { LEVELS = 16, PAGES = 1000 };

#define DESCENT(name, value)                                                                       \
    __attribute__((noinline)) static int name(volatile char *memory, int levels)                   \
    {                                                                                              \
        volatile int result = levels > 1 ? name(memory, levels - 1) : (*memory = value);           \
        return result;                                                                             \
    }
DESCENT(descend, 1)
DESCENT(descend_otherwise, 2)

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void do_nothing(int number)
{
}

static void signal_each_fault(void)
{
    struct perf_event_attr faults = {PERF_TYPE_SOFTWARE, sizeof faults,
                                     PERF_COUNT_SW_PAGE_FAULTS_MIN, .sample_period = 1,
                                     .exclude_kernel = 1};
    int event = (int)syscall(SYS_perf_event_open, &faults, 0, -1, -1, 0);
    signal(SIGIO, do_nothing);
    if (fcntl(event, F_SETOWN, getpid()) != 0 || fcntl(event, F_SETFL, O_ASYNC) != 0)
        abort();
}

int main(int count, char **arguments)
{
    long rounds = strtol(arguments[1], NULL, 10);
    size_t page = (size_t)getpagesize(), size = PAGES * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    int varied = strcmp(arguments[2], "varied") == 0;
    if (count > 3)
        signal_each_fault();
    double start = now();
    for (long round = 0; round < rounds; round++) {
        for (size_t i = 0; i < PAGES; i++)
            (varied && i % 2 ? descend_otherwise : descend)(memory + i * page, LEVELS);
        madvise(memory, size, MADV_DONTNEED);
    }
    printf("%f\n", (now() - start) / (double)(rounds * PAGES));
    return 0;
}
