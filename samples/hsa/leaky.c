/* Makes each mistake that 'check' finds in the lifetimes of HSA objects.
 *
 *     cc leaky.c gpu.c -lhsa-runtime64 -o leaky && ./leaky kernels.hsaco
 */
#include "gpu.h"

int main(int count, char **arguments)
{
    struct gpu gpu;
    gpu_open(&gpu, count > 1 ? arguments[1] : "kernels.hsaco");

    /* Never released. */
    void *memory;
    hsa_signal_t signal;
    CHECK(hsa_amd_memory_pool_allocate(gpu.host_pool, 12288, 0, &memory));
    CHECK(hsa_signal_create(0, 0, NULL, &signal));
    gpu_queue(&gpu);

    /* Released twice. */
    CHECK(hsa_amd_memory_pool_allocate(gpu.host_pool, 4096, 0, &memory));
    CHECK(hsa_amd_memory_pool_free(memory));
    hsa_amd_memory_pool_free(memory);

    /* Never created. */
    hsa_amd_memory_pool_free(&gpu);

    /* Once more than it is shut down. */
    CHECK(hsa_init());
    gpu_close(&gpu);
    return 0;
}
