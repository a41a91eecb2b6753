/* Takes page faults under stacks of 20 frames, and prints the nanoseconds that each took:
 * sample_loop ROUNDS [varied]. With "varied", no two samples in a row share their inner frames. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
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
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int count, char **arguments)
{
    long rounds = strtol(arguments[1], NULL, 10);
    size_t page = (size_t)getpagesize(), size = PAGES * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    double start = now();
    for (long round = 0; round < rounds; round++) {
        for (size_t i = 0; i < PAGES; i++)
            (count > 2 && i % 2 ? descend_otherwise : descend)(memory + i * page, LEVELS);
        madvise(memory, size, MADV_DONTNEED);
    }
    printf("%f\n", (now() - start) / (double)(rounds * PAGES));
    return 0;
}
