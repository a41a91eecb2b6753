/* Makes COUNT cheap HSA calls, and prints the nanoseconds that each took: hsa_call_loop COUNT
 * [status]. Without "status" the call has a handle, and with it a status too. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "gpu.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int count, char **arguments)
{
    long calls = strtol(arguments[1], NULL, 10);
    hsa_signal_t signal;
    CHECK(hsa_init());
    CHECK(hsa_amd_signal_create(0, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &signal));
    volatile hsa_signal_value_t *value;
    double start = now();
    for (long i = 0; i < calls; i++) {
        if (count > 2)
            hsa_amd_signal_value_pointer(signal, &value);
        else
            hsa_signal_load_relaxed(signal);
    }
    printf("%f\n", (now() - start) / (double)calls);
    CHECK(hsa_signal_destroy(signal));
    CHECK(hsa_shut_down());
    return 0;
}
