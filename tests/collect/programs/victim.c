/* Two threads record until the process is killed, or for the number of rounds given. After each
 * round a thread stores its count in the file "done", where it survives. Some rounds define. */
#include <fcntl.h>
#include <otf2-weave/collect.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static long rounds;

static void *work(void *counter)
{
    struct weave_region outer = weave_region_define("outer", NULL, 0), inner = {0};
    struct weave_parameter round = weave_integer_parameter_define("round");
    weave_enter(outer);
    for (long i = 1; i <= rounds; i++) {
        if (i % 256 == 1) {
            char name[32];
            snprintf(name, sizeof name, "inner %ld", i / 256);
            inner = weave_region_define(name, NULL, 0);
        }
        weave_enter(inner);
        weave_integer_parameter_record(round, i);
        weave_leave(inner);
        *(_Atomic long *)counter = i;
    }
    weave_leave(outer);
    return NULL;
}

int main(int count, char **arguments)
{
    long *done = mmap(NULL, 2 * sizeof *done, PROT_WRITE, MAP_SHARED, open("done", O_RDWR), 0);
    rounds = atol(arguments[1]);
    pthread_t thread;
    pthread_create(&thread, NULL, work, &done[1]);
    work(&done[0]);
    return pthread_join(thread, NULL);
}
