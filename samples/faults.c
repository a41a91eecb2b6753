/* Something to count and to sample: one function takes page faults, and another takes time.
 *
 *     cc -O1 -g faults.c -o faults
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 10000, STEPS = 100000000 };

__attribute__((noinline)) static void touch_pages(void)
{
    size_t page = (size_t)getpagesize(), size = PAGES * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += page)
        memory[offset] = 1;
    munmap(memory, size);
}

__attribute__((noinline)) static double add_up(void)
{
    double sum = 0;
    for (int i = 1; i <= STEPS; i++)
        sum += 1.0 / i;
    return sum;
}

int main(void)
{
    touch_pages();
    printf("%.3f\n", add_up());
    return 0;
}
