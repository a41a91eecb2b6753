/* In place of papi_counters.c, in a build without PAPI. */
#include "collect/counters/papi_counters.h"

static struct weave_error *absent(void)
{
    return error_new(WEAVE_INVALID, "it is not one of perf's events, and this otf2-weave was built "
                                    "without PAPI");
}

struct weave_error *papi_add(struct papi_counters *counters, const char *name)
{
    return absent();
}

struct weave_error *papi_start(struct papi_counters *counters)
{
    return absent();
}

bool papi_read(const struct papi_counters *counters, uint64_t *values)
{
    return false;
}

void papi_stop(struct papi_counters *counters)
{
}

struct weave_error *papi_describe(const char *name, struct papi_description *description)
{
    return absent();
}

struct weave_error *papi_encode(const char *name, struct perf_event *event)
{
    return absent();
}
