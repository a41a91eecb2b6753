/* What the HSA samples share: a GPU with the kernels of kernels.cl loaded. */
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

struct gpu {
    hsa_agent_t agent, host;
    hsa_amd_memory_pool_t pool, host_pool;
    hsa_executable_t executable;
    struct arguments *arguments; /* A block for each launch. */
    unsigned launches;
};

enum { MAX_LAUNCHES = 16384 };

/* Ends the program if the call fails. */
#define CHECK(call) check_status(call, #call)
void check_status(hsa_status_t status, const char *call);

/* Initializes the runtime and takes its first GPU. */
void gpu_open(struct gpu *gpu, const char *code_object);
void gpu_close(struct gpu *gpu);

hsa_queue_t *gpu_queue(const struct gpu *gpu);

/* A packet that runs a kernel for so long, once the packets before it are done. */
hsa_kernel_dispatch_packet_t gpu_kernel(struct gpu *gpu, const char *name, uint64_t microseconds,
                                        hsa_signal_t completion);

void submit(hsa_queue_t *queue, hsa_kernel_dispatch_packet_t packet);
void await(hsa_signal_t signal);
