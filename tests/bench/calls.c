/* Makes a number of events by calling instrumented functions, on a number of threads.
 *
 * With WITH_LIBOTF2 the program records itself through libotf2's writer, in the directory that a
 * third argument names, with the least work that this takes: one thread, and one region. */
#include <pthread.h>
#include <stdlib.h>

#define UNTRACED __attribute__((no_instrument_function))

#ifdef WITH_LIBOTF2
#include <otf2/otf2.h>
#include <time.h>

static OTF2_Archive *archive;
static OTF2_EvtWriter *writer;

UNTRACED static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

UNTRACED void __cyg_profile_func_enter(void *function, void *caller)
{
    OTF2_EvtWriter_Enter(writer, NULL, now(), 1);
}

UNTRACED void __cyg_profile_func_exit(void *function, void *caller)
{
    OTF2_EvtWriter_Leave(writer, NULL, now(), 1);
}

UNTRACED static OTF2_FlushType always_flush(void *context, OTF2_FileType type,
                                            OTF2_LocationRef location, void *caller, bool final)
{
    return OTF2_FLUSH;
}

UNTRACED static void close_archive(void)
{
    OTF2_Archive_Close(archive);
}

UNTRACED __attribute__((constructor)) static void open_archive(int count, char **arguments)
{
    static const OTF2_FlushCallbacks flush = {always_flush, NULL};
    archive = OTF2_Archive_Open(arguments[3], "traces", OTF2_FILEMODE_WRITE, 1 << 20, 1 << 20,
                                OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    writer = OTF2_Archive_GetEvtWriter(archive, 0);
    atexit(close_archive);
}
#endif

static long events_per_thread;

__attribute__((noinline)) static void inner(void)
{
    __asm__ volatile("");
}

__attribute__((noinline)) static void outer(void)
{
    inner();
}

UNTRACED static void *work(void *unused)
{
    for (long i = 0; i < events_per_thread; i += 4)
        outer();
    return NULL;
}

UNTRACED int main(int count, char **arguments)
{
    int thread_count = atoi(arguments[2]);
    pthread_t *threads = calloc((size_t)thread_count, sizeof *threads);
    events_per_thread = atol(arguments[1]) / thread_count;
    for (int i = 1; i < thread_count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (int i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
}
