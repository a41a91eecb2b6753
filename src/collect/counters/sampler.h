/* Takes a sample, with its call stack, each time that a sampled event of a thread overflows. */
#pragma once

#include "collect/collector.h"
#include "collect/counters/request.h"

/* Once, for the process. Keeps the pointer. */
void sampler_prepare(const struct request *asked);

/* For the calling thread. The meters stay open until sampler_stop, which may be called again. */
struct weave_error *sampler_start(const struct meters *meters);
void sampler_stop(void);

/* In a forked child, in place of sampler_stop. */
void sampler_forget(void);
