/* The counters that `record` asks for, and one thread's hold on them. The probe and the collector
 * take the same steps, so that what the first can have, the second can. */
#pragma once

#include "collect/counters/papi_counters.h"

struct papi_counter {
    const char *name;
    struct papi_description description;
};

/* The lists are stb_ds arrays. */
struct request {
    struct perf_event *counted, *sampled;
    struct papi_counter *through_papi;
    char **counter_names, **sample_names; /* Which the others borrow. */
};

/* From the environment, to be kept until the process ends. An error names the counter. */
struct weave_error *request_read(struct request *request);

struct meters {
    int counted[MAX_COUNTERS], sampled[MAX_SAMPLED]; /* Descriptors. */
    size_t counted_count, sampled_count;
    struct papi_counters papi;
};

/* Which of the PAPI counters a thread reads. */
enum papi_share {
    SHARE_ALL,    /* The first thread also has those of devices and of the node. */
    SHARE_THREAD, /* Those that count for each thread. */
    SHARE_NONE,   /* PAPI does not work in a forked child. */
};

static inline bool share_includes(enum papi_share share, const struct papi_counter *counter)
{
    return share == SHARE_ALL || (share == SHARE_THREAD && counter->description.per_thread);
}

/* Starts counting for the calling thread. The sampled events are yet to be enabled. */
struct weave_error *meters_open(struct meters *meters, const struct request *request,
                                enum papi_share share);
void meters_close(struct meters *meters);
