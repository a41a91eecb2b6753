/* HSA programs for the tests: scenarios CODE_OBJECT NAME. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

#define REQUIRE(condition)                                                                         \
    check_status((condition) ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR, #condition)

static struct gpu gpu;
static const hsa_signal_t none;

static hsa_signal_t new_signal(hsa_signal_value_t value)
{
    hsa_signal_t signal;
    CHECK(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

static void *new_memory(size_t size)
{
    void *memory;
    CHECK(hsa_amd_memory_pool_allocate(gpu.host_pool, size, 0, &memory));
    return memory;
}

static void *churn(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        hsa_signal_t signal = new_signal(i);
        hsa_signal_add_relaxed(signal, 5);
        REQUIRE(hsa_signal_cas_scacq_screl(signal, i + 5, -7) == i + 5);
        REQUIRE(hsa_signal_load_relaxed(signal) == -7);
        CHECK(hsa_signal_destroy(signal));
    }
    return NULL;
}

/* All that looks like a mistake and is none. */
static void clean(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);

    void *memory = &gpu;
    REQUIRE(hsa_amd_memory_pool_allocate(gpu.host_pool, 0, 0, &memory) != HSA_STATUS_SUCCESS);
    REQUIRE(hsa_queue_create(gpu.host, 64, 0, NULL, NULL, 0, 0, &(hsa_queue_t *){NULL}) != 0);
    CHECK(hsa_memory_free(NULL));
    CHECK(hsa_memory_free(new_memory(4096)));
    for (int i = 0; i < 2; i++)
        CHECK(hsa_amd_memory_lock(&gpu, sizeof gpu, NULL, 0, &memory));
    for (int i = 0; i < 2; i++)
        CHECK(hsa_amd_memory_unlock(&gpu));
    CHECK(hsa_init());
    CHECK(hsa_shut_down());
}

static void leak_each_kind(void)
{
    static char buffer[100];
    void *memory;
    hsa_signal_t signal;
    /* The leak is the second with its handle, and not the first. */
    CHECK(hsa_signal_destroy(new_signal(0)));
    CHECK(hsa_amd_signal_create(0, 0, NULL, 0, &signal));
    CHECK(hsa_signal_group_create(1, &signal, 1, &gpu.host, &(hsa_signal_group_t){0}));
    gpu_queue(&gpu);
    new_memory(8192);
    CHECK(hsa_memory_register(buffer, 50));
    CHECK(hsa_amd_memory_lock(buffer, sizeof buffer, NULL, 0, &memory));
    CHECK(hsa_code_object_reader_create_from_memory(buffer, 10, &(hsa_code_object_reader_t){0}));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    &(hsa_executable_t){0}));
    hsa_ext_sampler_descriptor_t sampler = {0};
    CHECK(hsa_ext_sampler_create(gpu.agent, &sampler, &(hsa_ext_sampler_t){0}));
}

static void run_kernel(const char *name)
{
    hsa_queue_t *queue = gpu_queue(&gpu);
    hsa_signal_t done = new_signal(1);
    submit(queue, gpu_kernel(&gpu, name, 1000, done));
    await(done);
    CHECK(hsa_signal_destroy(done));
    CHECK(hsa_queue_destroy(queue));
}

static const char *code_object;

static void restart(void)
{
    run_kernel("solve");
    gpu_close(&gpu);
    gpu_open(&gpu, code_object);
    run_kernel("reduce");
}

static void shut_down_too_often(void)
{
    gpu_close(&gpu);
    REQUIRE(hsa_shut_down() == HSA_STATUS_ERROR_NOT_INITIALIZED);
    exit(0);
}

static void print_microseconds(const char *name, uint64_t start, uint64_t end)
{
    uint64_t frequency;
    CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency));
    printf("%s %.0f\n", name, (double)(end - start) * 1e6 / (double)frequency);
}

/* A program that takes times itself, and relies on the order of its signals. */
static void own_times(void)
{
    hsa_queue_t *queue = gpu_queue(&gpu);
    hsa_signal_t kernel = new_signal(1), barrier = new_signal(1), copy = new_signal(1);
    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, true));
    submit(queue, gpu_kernel(&gpu, "solve", 3000, kernel));
    submit(queue, (hsa_kernel_dispatch_packet_t){HSA_PACKET_TYPE_BARRIER_AND |
                                                     1 << HSA_PACKET_HEADER_BARRIER,
                                                 .completion_signal = barrier});
    await(barrier);
    REQUIRE(hsa_signal_load_relaxed(kernel) == 0);
    hsa_amd_profiling_dispatch_time_t ran;
    CHECK(hsa_amd_profiling_get_dispatch_time(gpu.agent, kernel, &ran));
    print_microseconds("kernel", ran.start, ran.end);

    char *memory = new_memory(8192);
    CHECK(hsa_amd_profiling_async_copy_enable(true));
    CHECK(
        hsa_amd_memory_async_copy(memory, gpu.host, memory + 4096, gpu.agent, 4096, 0, NULL, copy));
    await(copy);
    hsa_amd_profiling_async_copy_time_t copied;
    CHECK(hsa_amd_profiling_get_async_copy_time(copy, &copied));
    print_microseconds("copy", copied.start, copied.end);

    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, false));
    hsa_signal_store_relaxed(kernel, 1);
    submit(queue, gpu_kernel(&gpu, "reduce", 2000, kernel));
    await(kernel);
    exit(0);
}

/* The copy that is submitted first waits for the second. */
static void chained_copies(void)
{
    char *memory = new_memory(4096);
    memcpy(memory, "data", 5);
    hsa_signal_t first = new_signal(1), second = new_signal(1);
    REQUIRE(hsa_amd_memory_async_copy(NULL, gpu.host, memory, gpu.host, 5, 0, NULL, first) != 0);
    CHECK(hsa_amd_memory_async_copy(memory + 200, gpu.host, memory + 100, gpu.host, 5, 1, &first,
                                    second));
    CHECK(hsa_amd_memory_async_copy(memory + 100, gpu.host, memory, gpu.host, 50, 0, NULL, first));
    await(second);
    puts(memory + 200);
    CHECK(hsa_signal_destroy(first));
    CHECK(hsa_signal_destroy(second));
    CHECK(hsa_amd_memory_pool_free(memory));
}

/* Many times what the queue holds, and then exit without releasing anything. */
static void flood(void)
{
    enum { COUNT = 2000 };
    hsa_queue_t *queue = gpu_queue(&gpu);
    hsa_signal_t done = new_signal(COUNT / 2);
    for (int i = 0; i < COUNT; i++)
        submit(queue, gpu_kernel(&gpu, "assemble", 1, i % 2 ? done : none));
    await(done);
    exit(0);
}

/* Fills the queue behind a barrier that this thread opens only afterwards. */
static void gated(void)
{
    hsa_queue_t *queue = gpu_queue(&gpu);
    hsa_signal_t gate = new_signal(1), done = new_signal(queue->size - 1);
    union {
        hsa_barrier_and_packet_t barrier;
        hsa_kernel_dispatch_packet_t packet;
    } first = {{HSA_PACKET_TYPE_BARRIER_AND, .dep_signal = {gate}}};
    submit(queue, first.packet);
    for (uint32_t i = 1; i < queue->size; i++)
        submit(queue, gpu_kernel(&gpu, "assemble", 1, done));
    hsa_signal_store_screlease(gate, 0);
    await(done);
}

/* Two kernels at once in one queue, and one that is still running at the end. */
static void overlap_in_queue(void)
{
    hsa_queue_t *queue = gpu_queue(&gpu);
    hsa_signal_t done = new_signal(1);
    submit(queue, gpu_kernel(&gpu, "solve", 200000, none));
    hsa_kernel_dispatch_packet_t eager = gpu_kernel(&gpu, "reduce", 1000, done);
    eager.header &= ~(1 << HSA_PACKET_HEADER_BARRIER);
    submit(queue, eager);
    await(done);
    submit(queue, gpu_kernel(&gpu, "assemble", 5000000, none));
    exit(0);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
#define SCENARIO(name) {#name, name}
        SCENARIO(clean),
        SCENARIO(leak_each_kind),
        SCENARIO(restart),
        SCENARIO(shut_down_too_often),
        SCENARIO(own_times),
        SCENARIO(chained_copies),
        SCENARIO(flood),
        SCENARIO(gated),
        SCENARIO(overlap_in_queue),
    };
    gpu_open(&gpu, code_object = arguments[1]);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(arguments[2], scenarios[i].name) == 0)
            scenarios[i].run();
    gpu_close(&gpu);
    return 0;
}
