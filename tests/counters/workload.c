/* Programs to count and sample: workload NAME. `measured` is the only instrumented function. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

enum { THREADS = 4, PAGES = 10000 };

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

static size_t page;

OPAQUE static void touch(volatile char *memory, size_t pages)
{
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
}

OPAQUE static void measured(char *memory, size_t pages)
{
    __cyg_profile_func_enter(measured, NULL);
    touch(memory, pages);
    __cyg_profile_func_exit(measured, NULL);
}

/* Exactly PAGES faults in `touch`. The first call takes those of the code. */
static void *faults(void *unused)
{
    char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    measured(memory, 0);
    measured(memory, PAGES);
    munmap(memory, PAGES * page);
    return NULL;
}

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

OPAQUE static void spin(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (volatile int i = 0; i < 100000; i++)
            ;
}

OPAQUE static void descend(int levels, double seconds)
{
    if (levels > 1)
        descend(levels - 1, seconds);
    else
        spin(seconds);
}

/* Keeps the locks of the loader and of malloc busy, with each other's memory. */
static void *load_and_allocate(void *unused)
{
    static void *shared;
    for (double end = cpu_seconds() + 0.25; cpu_seconds() < end;) {
        void *library = dlopen("libresolv.so.2", RTLD_NOW);
        for (size_t size = 8; size < 1 << 20; size *= 2)
            free(__atomic_exchange_n(&shared, calloc(1, size), __ATOMIC_ACQ_REL));
        dlclose(library);
    }
    return faults(NULL);
}

static void block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static void in_threads(void *(*run)(void *))
{
    pthread_t threads[THREADS];
    block_signals();
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void fork_and_fault(void)
{
    if (fork() > 0)
        wait(NULL);
    faults(NULL);
}

/* The program's own descriptors take the numbers that were free. */
static void close_and_read(void)
{
    int ends[2];
    char text[16] = "";
    closefrom(3);
    if (pipe(ends) != 0 || write(ends[1], "still mine", 10) != 10)
        abort();
    faults(NULL);
    if (read(ends[0], text, sizeof text) > 0)
        puts(text);
}

static volatile sig_atomic_t urgent_signals;

static void count_urgent(int number)
{
    urgent_signals++;
}

static void handle_and_fault(void)
{
    sigaction(SIGURG, &(struct sigaction){.sa_handler = count_urgent}, NULL);
    faults(NULL);
    raise(SIGURG);
    printf("%d\n", urgent_signals);
}

int main(int count, char **arguments)
{
    page = (size_t)getpagesize();
#define IS(name) (strcmp(arguments[1], name) == 0)
    if (IS("blocked"))
        block_signals();
    if (IS("faults") || IS("blocked"))
        faults(NULL);
    if (IS("threads"))
        in_threads(load_and_allocate);
    if (IS("handler"))
        handle_and_fault();
    if (IS("fork"))
        fork_and_fault();
    if (IS("close"))
        close_and_read();
    if (IS("spin")) {
        descend(20, 0.3);
        spin(0.1);
    }
    if (IS("deep"))
        descend(5000, 0.05);
    return 0;
}
