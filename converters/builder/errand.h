/* A piece of work that runs beside its caller, one at a time. */
#pragma once

#include <pthread.h>

#include "base/text.h"

struct errand {
    bool at_once; /* Set by the caller: no thread is to be used. */

    /* Private. */
    bool running;
    pthread_t thread;
    struct weave_error *(*run)(void *context);
    void *context;
    struct weave_error *error;
};

/* The errand before must have been waited for. */
void errand_start(struct errand *errand, struct weave_error *(*run)(void *context), void *context);
/* Returns the outcome of the last one, if nobody has taken that yet. */
struct weave_error *errand_wait(struct errand *errand);
