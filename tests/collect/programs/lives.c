/* The ways in which an instrumented process lives and ends. The argument chooses one. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char *program;
static jmp_buf jump;
static sigjmp_buf timeout;
static volatile sig_atomic_t ticks;

static void leaf(void)
{
}

static void in_child(void)
{
}

static void once(void)
{
    errno = EDOM;
    leaf();
    if (errno != EDOM)
        abort();
}

static void forks(void)
{
    for (int i = 0; i < 2; i++) {
        leaf();
        if (fork() == 0) {
            in_child();
            leaf();
            (i ? _exit : exit)(256); /* That is 0: only the low byte counts. */
        }
        wait(NULL);
    }
    if (vfork() == 0)
        _exit(3);
    if (system("true") != 0)
        abort();
}

static void execs(void)
{
    execl("/nonexistent", "nonexistent", NULL);
    leaf();
    execlp(program, program, "once", NULL);
}

static void crashes(void)
{
    execl("/nonexistent", "nonexistent", NULL);
    leaf();
    *(volatile int *)NULL = 0;
}

static void exits(void)
{
    atexit(leaf);
    exit(42);
}

static void dive(int depth)
{
    if (depth == 0)
        longjmp(jump, 1);
    dive(depth - 1);
}

static void jumps(void)
{
    if (!setjmp(jump))
        dive(9999);
}

static void *spin(void *unused)
{
    for (;;)
        leaf();
}

static void *quit(void *unused)
{
    pthread_exit(NULL);
}

static void abandons(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, spin, NULL);
    pthread_create(&thread, NULL, quit, NULL);
    pthread_join(thread, NULL);
    usleep(20000);
}

static void in_handler(void)
{
}

static void count_tick(int number)
{
    in_handler();
    ticks++;
}

static void jump_out(int number)
{
    ticks++;
    siglongjmp(timeout, 1);
}

static void tick(void handler(int), long microseconds, long interval)
{
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, microseconds}}, NULL);
}

static void handles(void)
{
    tick(count_tick, 100, 100);
    while (ticks < 200) {
        leaf();
        free(malloc(5000));
    }
    tick(SIG_IGN, 0, 0);
    printf("%d\n", ticks);
}

static void times_out(void)
{
    sigsetjmp(timeout, 1);
    if (ticks < 30) {
        tick(jump_out, 200, 0);
        spin(NULL);
    }
    once();
}

static void daemonizes(void)
{
    closefrom(0);
    if (chdir("/") != 0)
        abort();
    for (int i = 0; i < 50000; i++)
        leaf();
}

static void sleeps(void)
{
    for (int i = 0; i < 3; i++) {
        struct timespec before, after;
        clock_gettime(CLOCK_REALTIME, &before);
        leaf();
        clock_gettime(CLOCK_REALTIME, &after);
        printf("%ld%09ld %ld%09ld\n", before.tv_sec, before.tv_nsec, after.tv_sec, after.tv_nsec);
        fflush(stdout);
        usleep(150000);
    }
    raise(SIGKILL);
}

static void waits(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    pause();
}

int main(int count, char **arguments)
{
    program = arguments[0];
#define WAY(name) strcmp(arguments[1], #name) == 0 ? name:
    (WAY(forks) WAY(execs) WAY(crashes) WAY(exits) WAY(jumps) WAY(abandons) WAY(handles)
         WAY(times_out) WAY(daemonizes) WAY(sleeps) WAY(waits) once)();
}
