#include "builder/errand.h"

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->error = errand->run(errand->context);
    return NULL;
}

void errand_start(struct errand *errand, struct weave_error *(*run)(void *context), void *context)
{
    errand->run = run;
    errand->context = context;
    errand->running =
        !errand->at_once && pthread_create(&errand->thread, NULL, run_errand, errand) == 0;
    if (!errand->running)
        run_errand(errand);
}

struct weave_error *errand_wait(struct errand *errand)
{
    if (errand->running)
        pthread_join(errand->thread, NULL);
    errand->running = false;
    return steal(errand->error);
}
