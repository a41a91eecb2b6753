/* Copies data to the GPU, runs kernels on two queues at once, and releases all that it created.
 *
 *     cc two_queues.c gpu.c -lhsa-runtime64 -o two_queues && ./two_queues kernels.hsaco
 */
#include <stdio.h>

#include "gpu.h"

enum { DATA_SIZE = 1 << 20 };

static void upload(const struct gpu *gpu, void *device_data, hsa_signal_t done)
{
    void *data;
    CHECK(hsa_amd_memory_pool_allocate(gpu->host_pool, DATA_SIZE, 0, &data));
    CHECK(hsa_amd_agents_allow_access(1, &gpu->agent, NULL, data));
    CHECK(hsa_amd_memory_async_copy(device_data, gpu->agent, data, gpu->host, DATA_SIZE, 0, NULL,
                                    done));
    await(done);
    CHECK(hsa_amd_memory_pool_free(data));
}

int main(int count, char **arguments)
{
    struct gpu gpu;
    gpu_open(&gpu, count > 1 ? arguments[1] : "kernels.hsaco");
    hsa_queue_t *first = gpu_queue(&gpu), *second = gpu_queue(&gpu);
    hsa_signal_t done, none = {0};
    CHECK(hsa_signal_create(1, 0, NULL, &done));
    void *data;
    CHECK(hsa_amd_memory_pool_allocate(gpu.pool, DATA_SIZE, 0, &data));
    upload(&gpu, data, done);

    hsa_signal_store_relaxed(done, 2);
    submit(first, gpu_kernel(&gpu, "solve", 200000, done));
    submit(second, gpu_kernel(&gpu, "assemble", 1000, none));
    submit(second, gpu_kernel(&gpu, "assemble", 2000, none));
    submit(second, gpu_kernel(&gpu, "reduce", 3000, done));
    await(done);
    puts("4 kernels done");

    CHECK(hsa_amd_memory_pool_free(data));
    CHECK(hsa_signal_destroy(done));
    CHECK(hsa_queue_destroy(first));
    CHECK(hsa_queue_destroy(second));
    gpu_close(&gpu);
    return 0;
}
