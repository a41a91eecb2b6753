#include "gpu.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct arguments {
    _Alignas(128) uint64_t microseconds;
};

void check_status(hsa_status_t status, const char *call)
{
    if (status != HSA_STATUS_SUCCESS) {
        fprintf(stderr, "%s: status %#x\n", call, status);
        exit(EXIT_FAILURE);
    }
}

static hsa_status_t take_agent(hsa_agent_t agent, void *context)
{
    struct gpu *gpu = context;
    hsa_device_type_t type;
    CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    hsa_agent_t *wanted = type == HSA_DEVICE_TYPE_GPU ? &gpu->agent : &gpu->host;
    if (!wanted->handle)
        *wanted = agent;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t take_pool(hsa_amd_memory_pool_t pool, void *context)
{
    hsa_amd_memory_pool_t *wanted = context;
    uint32_t flags = 0;
    hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (!wanted->handle || flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
        *wanted = pool;
    return HSA_STATUS_SUCCESS;
}

static void load_kernels(struct gpu *gpu, const char *code_object)
{
    int file = open(code_object, O_RDONLY);
    hsa_code_object_reader_t reader;
    CHECK(hsa_code_object_reader_create_from_file(file, &reader));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    &gpu->executable));
    CHECK(hsa_executable_load_agent_code_object(gpu->executable, gpu->agent, reader, NULL, NULL));
    CHECK(hsa_executable_freeze(gpu->executable, NULL));
    CHECK(hsa_code_object_reader_destroy(reader));
    close(file);
}

void gpu_open(struct gpu *gpu, const char *code_object)
{
    *gpu = (struct gpu){0};
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(take_agent, gpu));
    CHECK(hsa_amd_agent_iterate_memory_pools(gpu->agent, take_pool, &gpu->pool));
    CHECK(hsa_amd_agent_iterate_memory_pools(gpu->host, take_pool, &gpu->host_pool));
    CHECK(hsa_amd_memory_pool_allocate(gpu->host_pool, MAX_LAUNCHES * sizeof *gpu->arguments, 0,
                                       (void **)&gpu->arguments));
    CHECK(hsa_amd_agents_allow_access(1, &gpu->agent, NULL, gpu->arguments));
    load_kernels(gpu, code_object);
}

void gpu_close(struct gpu *gpu)
{
    CHECK(hsa_executable_destroy(gpu->executable));
    CHECK(hsa_amd_memory_pool_free(gpu->arguments));
    CHECK(hsa_shut_down());
}

hsa_queue_t *gpu_queue(const struct gpu *gpu)
{
    hsa_queue_t *queue;
    CHECK(hsa_queue_create(gpu->agent, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX,
                           &queue));
    return queue;
}

hsa_kernel_dispatch_packet_t gpu_kernel(struct gpu *gpu, const char *name, uint64_t microseconds,
                                        hsa_signal_t completion)
{
    struct arguments *arguments = &gpu->arguments[gpu->launches++ % MAX_LAUNCHES];
    arguments->microseconds = microseconds;
    hsa_kernel_dispatch_packet_t packet = {
        .header = HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER |
                  HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                  HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE,
        .setup = 1,
        .workgroup_size_x = 1,
        .workgroup_size_y = 1,
        .workgroup_size_z = 1,
        .grid_size_x = 1,
        .grid_size_y = 1,
        .grid_size_z = 1,
        .kernarg_address = arguments,
        .completion_signal = completion,
    };
    char descriptor[64];
    snprintf(descriptor, sizeof descriptor, "%s.kd", name);
    hsa_executable_symbol_t symbol;
    CHECK(hsa_executable_get_symbol_by_name(gpu->executable, descriptor, &gpu->agent, &symbol));
    CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                         &packet.kernel_object));
    return packet;
}

void submit(hsa_queue_t *queue, hsa_kernel_dispatch_packet_t packet)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size)
        usleep(100);

    /* The header hands the packet over, so it comes last. */
    hsa_kernel_dispatch_packet_t *ring = queue->base_address, *slot = &ring[index % queue->size];
    uint16_t header = packet.header;
    packet.header = HSA_PACKET_TYPE_INVALID;
    *slot = packet;
    __atomic_store_n(&slot->header, header, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

void await(hsa_signal_t signal)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) != 0)
        ;
}
