/* A stand-in for libhsakmt, the HSA runtime's way to the kernel driver. Preloaded, it lets the real
 * runtime run on a machine without a GPU: node 0 is a CPU and node 1 a simulated gfx900. */
#pragma GCC visibility push(default)
#include <hsakmt.h>
#pragma GCC visibility pop

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "simulated_gpu.h"

#define GIB (UINT64_C(1) << 30)

/* Calls that have nothing to do here. */
#define ACCEPT(name, ...)                                                                          \
    HSAKMT_STATUS name(__VA_ARGS__)                                                                \
    {                                                                                              \
        return HSAKMT_STATUS_SUCCESS;                                                              \
    }
ACCEPT(hsaKmtOpenKFD, void)
ACCEPT(hsaKmtCloseKFD, void)
ACCEPT(hsaKmtSetTrapHandler, HSAuint32 node, void *code, HSAuint64 size, void *data, HSAuint64 room)
ACCEPT(hsaKmtSetMemoryPolicy, HSAuint32 node, HSAuint32 a, HSAuint32 b, void *at, HSAuint64 size)
ACCEPT(hsaKmtSetQueueCUMask, HSA_QUEUEID queue, HSAuint32 count, HSAuint32 *mask)
ACCEPT(hsaKmtRegisterMemoryWithFlags, void *address, HSAuint64 size, HsaMemFlags flags)
ACCEPT(hsaKmtDeregisterMemory, void *address)
ACCEPT(hsaKmtUnmapMemoryToGPU, void *address)
ACCEPT(hsaKmtGetTileConfig, HSAuint32 node, HsaGpuTileConfig *config)

HSAKMT_STATUS hsaKmtRuntimeEnable(void *debugger, bool set_up_registers)
{
    return HSAKMT_STATUS_NOT_SUPPORTED;
}

HSAKMT_STATUS hsaKmtGetXNACKMode(HSAint32 *enabled)
{
    *enabled = 0;
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetVersion(HsaVersionInfo *version)
{
    *version = (HsaVersionInfo){1, 6};
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetClockCounters(HSAuint32 node, HsaClockCounters *counters)
{
    uint64_t now = system_time();
    *counters = (HsaClockCounters){now / NANOSECONDS_PER_GPU_TICK, now, now, 1000000000};
    return HSAKMT_STATUS_SUCCESS;
}

/* Topology */

HSAKMT_STATUS hsaKmtAcquireSystemProperties(HsaSystemProperties *system)
{
    *system = (HsaSystemProperties){.NumNodes = 2};
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeProperties(HSAuint32 node, HsaNodeProperties *properties)
{
    static const HsaNodeProperties nodes[] = {
        {.NumCPUCores = 2, .NumMemoryBanks = 1, .NumCaches = 1, .NumIOLinks = 1},
        {.NumFComputeCores = 4,
         .NumMemoryBanks = 3,
         .NumIOLinks = 1,
         .Capability.ui32.DoorbellType = 2,
         .MaxWavesPerSIMD = 10,
         .WaveFrontSize = 64,
         .NumShaderBanks = 1,
         .NumArrays = 1,
         .NumCUPerArray = 1,
         .NumSIMDPerCU = 4,
         .MaxSlotsScratchCU = 32,
         .EngineId.ui32.Major = 9},
    };
    *properties = nodes[node];
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeMemoryProperties(HSAuint32 node, HSAuint32 count,
                                            HsaMemoryProperties *banks)
{
    static const HsaMemoryProperties all[] = {
        {HSA_HEAPTYPE_SYSTEM, .SizeInBytes = 4 * GIB},
        {HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC, .SizeInBytes = GIB},
        {HSA_HEAPTYPE_GPU_LDS, .SizeInBytes = 65536, .VirtualBaseAddress = UINT64_C(1) << 48},
        {HSA_HEAPTYPE_GPU_SCRATCH, .SizeInBytes = GIB, .VirtualBaseAddress = UINT64_C(2) << 48},
    };
    memcpy(banks, all + node, count * sizeof *banks);
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeCacheProperties(HSAuint32 node, HSAuint32 processor, HSAuint32 count,
                                           HsaCacheProperties *caches)
{
    for (HSAuint32 i = 0; i < count; i++)
        caches[i] = (HsaCacheProperties){
            .CacheLevel = 1, .CacheSize = 32, .CacheType.ui32 = {.Data = 1, .CPU = 1}};
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeIoLinkProperties(HSAuint32 node, HSAuint32 count,
                                            HsaIoLinkProperties *link)
{
    *link = (HsaIoLinkProperties){HSA_IOLINKTYPE_PCIEXPRESS, .NodeFrom = node, .NodeTo = 1 - node,
                                  .Weight = 20};
    return HSAKMT_STATUS_SUCCESS;
}

/* Memory */

HSAKMT_STATUS hsaKmtAllocMemory(HSAuint32 node, HSAuint64 size, HsaMemFlags flags, void **address)
{
    *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                    -1, 0);
    return *address == MAP_FAILED ? HSAKMT_STATUS_NO_MEMORY : HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtFreeMemory(void *address, HSAuint64 size)
{
    return munmap(address, size) == 0 ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_ERROR;
}

HSAKMT_STATUS hsaKmtMapMemoryToGPUNodes(void *address, HSAuint64 size, HSAuint64 *on_gpu,
                                        HsaMemMapFlags flags, HSAuint64 count, HSAuint32 *nodes)
{
    if (on_gpu)
        *on_gpu = (uintptr_t)address;
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtQueryPointerInfo(const void *pointer, HsaPointerInfo *information)
{
    *information = (HsaPointerInfo){HSA_POINTER_ALLOCATED, .CPUAddress = (void *)pointer,
                                    .GPUAddress = (uintptr_t)pointer, .SizeInBytes = 1};
    return HSAKMT_STATUS_SUCCESS;
}

/* Events. The runtime looks at its signals again after each wait, so it is enough that a waiter
 * wakes on any event, and soon even if it missed one. */

static pthread_mutex_t event_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t any_event = PTHREAD_COND_INITIALIZER;

void interrupt_host(void)
{
    pthread_cond_broadcast(&any_event);
}

HSAKMT_STATUS hsaKmtCreateEvent(HsaEventDescriptor *description, bool manual_reset, bool is_set,
                                HsaEvent **event)
{
    *event = calloc(1, sizeof **event);
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtDestroyEvent(HsaEvent *event)
{
    free(event);
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtSetEvent(HsaEvent *event)
{
    interrupt_host();
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtWaitOnEvent(HsaEvent *event, HSAuint32 milliseconds)
{
    struct timespec soon = timespec_at(system_time() + 1000000);
    pthread_mutex_lock(&event_lock);
    pthread_cond_clockwait(&any_event, &event_lock, CLOCK_MONOTONIC, &soon);
    pthread_mutex_unlock(&event_lock);
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtWaitOnMultipleEvents(HsaEvent *events[], HSAuint32 count, bool all,
                                         HSAuint32 milliseconds)
{
    return hsaKmtWaitOnEvent(NULL, milliseconds);
}

/* Queues. Without DMA queues, the runtime copies with kernels of its own. */

HSAKMT_STATUS hsaKmtCreateQueue(HSAuint32 node, HSA_QUEUE_TYPE type, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void *ring, HSAuint64 size,
                                HsaEvent *event, HsaQueueResource *resource)
{
    if (type != HSA_QUEUE_COMPUTE_AQL)
        return HSAKMT_STATUS_NOT_SUPPORTED;
    struct processor *processor = processor_start(resource->Queue_read_ptr_aql, ring);
    resource->QueueId = (uintptr_t)processor;
    resource->Queue_DoorBell_aql = &processor->doorbell;
    return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtDestroyQueue(HSA_QUEUEID queue)
{
    processor_stop(pointer_from(queue));
    return HSAKMT_STATUS_SUCCESS;
}
