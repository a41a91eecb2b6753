/* Preloaded, this gives PAPI a counter that works on any machine: sde:::Test::steps, which goes up
 * by 7 each time that it is read. */
#include <sde_lib.h>

static long long next_step(void *unused)
{
    static long long steps;
    return steps += 7;
}

__attribute__((constructor)) static void offer_counter(void)
{
    papi_sde_register_counter_cb(papi_sde_init("Test"), "steps", PAPI_SDE_RO | PAPI_SDE_DELTA,
                                 PAPI_SDE_long_long, next_step, NULL);
}
