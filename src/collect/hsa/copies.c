/* Asynchronous copies, on a track for each agent and direction. */
#include "collect/hsa/device.h"

static uint64_t size_attribute;

/* A copy between GPUs belongs to its source. */
static struct operation *begin(hsa_agent_t to, hsa_agent_t from, uint64_t size, hsa_signal_t signal)
{
    static const char *const names[DIRECTION_COUNT] = {
        "Copy host to host", "Copy host to device", "Copy device to host", "Copy device to device"};
    LOCK_DEVICE;
    forget_times(signal);
    struct agent *target = agent_find(to), *source = agent_find(from);
    /* The runtime refuses a copy without a signal, and does not complete an empty one. */
    if (!target || !source || !signal.handle || size == 0)
        return NULL;
    struct agent *agent = source->is_gpu ? source : target;
    if (!agent->selected)
        return NULL;
    int direction = 2 * source->is_gpu + target->is_gpu;
    if (!agent->copies[direction])
        agent->copies[direction] = track_new(agent, names[direction], false);
    struct operation model = {
        weave_collector_region(names[direction], OTF2_REGION_ROLE_DATA_TRANSFER, HSA_PARADIGM),
        {{size_attribute, size, OTF2_TYPE_UINT64}},
        .attribute_count = 1,
        .original = signal};
    return operation_new(agent->copies[direction], &model);
}

static hsa_signal_t signal_for(const struct operation *copy, hsa_signal_t original)
{
    return copy ? copy->signal : original;
}

static hsa_status_t finish(struct operation *copy, hsa_status_t status)
{
    LOCK_DEVICE;
    if (copy && status == HSA_STATUS_SUCCESS)
        operation_follow(copy);
    else if (copy)
        operation_free(copy);
    return status;
}

static hsa_status_t copy_bytes(void *target, hsa_agent_t to, const void *source, hsa_agent_t from,
                               size_t size, uint32_t count, const hsa_signal_t *dependencies,
                               hsa_signal_t signal)
{
    struct operation *copy = begin(to, from, size, signal);
    return finish(copy, runtime.hsa_amd_memory_async_copy(target, to, source, from, size, count,
                                                          dependencies, signal_for(copy, signal)));
}

static hsa_status_t copy_on_engine(void *target, hsa_agent_t to, const void *source,
                                   hsa_agent_t from, size_t size, uint32_t count,
                                   const hsa_signal_t *dependencies, hsa_signal_t signal,
                                   uint32_t engine, bool force)
{
    struct operation *copy = begin(to, from, size, signal);
    return finish(copy, runtime.hsa_amd_memory_async_copy_on_engine(
                            target, to, source, from, size, count, dependencies,
                            signal_for(copy, signal), engine, force));
}

static hsa_status_t copy_rectangle(const hsa_pitched_ptr_t *target, const hsa_dim3_t *target_offset,
                                   const hsa_pitched_ptr_t *source, const hsa_dim3_t *source_offset,
                                   const hsa_dim3_t *range, hsa_agent_t gpu,
                                   hsa_amd_copy_direction_t direction, uint32_t count,
                                   const hsa_signal_t *dependencies, hsa_signal_t signal)
{
    struct operation *copy = begin(direction == hsaDeviceToHost ? host_agent() : gpu,
                                   direction == hsaHostToDevice ? host_agent() : gpu,
                                   range ? (uint64_t)range->x * range->y * range->z : 0, signal);
    return finish(copy, runtime.hsa_amd_memory_async_copy_rect(
                            target, target_offset, source, source_offset, range, gpu, direction,
                            count, dependencies, signal_for(copy, signal)));
}

static hsa_status_t keep_profiling(bool enable)
{
    return runtime.hsa_amd_profiling_async_copy_enable(true);
}

void copies_start(void)
{
    size_attribute = define_size_attribute();
    keep_profiling(true);
    inner.hsa_amd_profiling_async_copy_enable = keep_profiling;
    inner.hsa_amd_memory_async_copy = copy_bytes;
    inner.hsa_amd_memory_async_copy_on_engine = copy_on_engine;
    inner.hsa_amd_memory_async_copy_rect = copy_rectangle;
}
