/* Everything at once, for the sanitizers: threads come and go, define the same and different
 * things, take samples in signal handlers and fill chunks, and some are still at it when the
 * process exits. The collector is linked in, so that it is instrumented too. */
#include <otf2-weave/collect.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/time.h>

#include "collect/collector.h"

enum { WORKERS = 4, WAVES = 2, ROUNDS = 12000, REGIONS = 1500 };

static _Atomic int lingering;

static void take_sample(int number)
{
    struct definition context = {
        DEF_CALLING_CONTEXT,
        .calling_context = {.source_code_location = UNDEFINED, .parent = UNDEFINED}};
    context.calling_context.region = weave_collector_region_at(take_sample);
    struct definition timer = {
        DEF_INTERRUPT_GENERATOR,
        .interrupt_generator = {.name = weave_collector_string("timer"), .period = 1}};
    weave_collector_write_sample(
        &(struct event){.kind = EVENT_CALLING_CONTEXT_SAMPLE,
                        .calling_context_sample = {weave_collector_define(&context), 1,
                                                   weave_collector_define(&timer)}});
}

static void work_a_round(int round)
{
    char name[32];
    snprintf(name, sizeof name, "region %d", round % REGIONS);
    struct weave_region region = weave_region_define(name, __FILE__, __LINE__);
    weave_collector_enter_function(work_a_round);
    weave_enter(region);
    weave_metric_record(weave_metric_define("round", NULL, WEAVE_METRIC_TOTAL), round);
    weave_text_parameter_record(weave_text_parameter_define("name"), name);
    weave_leave(region);
    weave_collector_leave_function(work_a_round);
}

static void *work(void *unused)
{
    struct location *queue =
        weave_collector_location("queue", OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, PROCESS_GROUP);
    struct event kernel = {.time = weave_collector_now(), .kind = EVENT_ENTER};
    kernel.enter.region = weave_collector_region("kernel", OTF2_REGION_ROLE_FUNCTION, 0);
    weave_collector_write_to(queue, &kernel);
    for (int round = 0; round < ROUNDS; round++)
        work_a_round(round);
    weave_mark("done");
    return NULL;
}

static void *linger(void *unused)
{
    struct weave_region region = weave_region_define("linger", NULL, 0);
    for (weave_enter(region), lingering++;; weave_leave(region))
        weave_enter(region);
    return NULL;
}

int main(void)
{
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = take_sample, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    pthread_t threads[WORKERS];
    for (int wave = 0; wave < WAVES; wave++) {
        for (int i = 0; i < WORKERS; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < WORKERS; i++)
            pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < 2; i++) {
        pthread_create(&threads[i], NULL, linger, NULL);
        pthread_detach(threads[i]);
    }
    while (lingering < 2)
        sched_yield();
    return 0;
}
