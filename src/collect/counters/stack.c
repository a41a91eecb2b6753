#include "collect/counters/stack.h"

#include <unwind.h>

struct walk {
    const void **functions; /* Innermost first. */
    size_t count;
    void *last_address;
};

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;
    int interrupted;
    uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    /* All before the first interrupted frame is the handler's. */
    if (address && (walk->count || interrupted)) {
        walk->functions[walk->count++] = (void *)_Unwind_GetRegionStart(frame);
        /* A return address may already lie in the next function. */
        walk->last_address = (void *)(address - !interrupted);
    }
    return walk->count == MAX_STACK_DEPTH ? _URC_END_OF_STACK : _URC_NO_REASON;
}
/* NOLINTEND(performance-no-int-to-ptr) */

static size_t find_functions(const void **functions)
{
    struct walk walk = {functions};
    _Unwind_Backtrace(visit_frame, &walk);
    /* A walk ends at code that has no unwind table, for which it gives the start of another's. */
    if (walk.count && !_Unwind_FindEnclosingFunction((char *)walk.last_address + 1))
        functions[walk.count - 1] = walk.last_address;
    return walk.count;
}

/* The unwinder sets itself up on its first use. */
void stack_prepare(void)
{
    scoped_free struct stack *scratch = allocate(sizeof *scratch);
    find_functions(scratch->functions);
}

uint32_t stack_update(struct stack *stack)
{
    size_t depth = find_functions(stack->functions), kept = 0;
    for (size_t level = 0; level < depth; level++) {
        uint32_t region = (uint32_t)weave_collector_region_at(stack->functions[depth - 1 - level]);
        if (kept == level && level < stack->depth && stack->regions[level] == region) {
            kept++;
            continue;
        }
        stack->regions[level] = region;
        stack->contexts[level] = (uint32_t)weave_collector_define(&(struct definition){
            DEF_CALLING_CONTEXT,
            .calling_context = {.region = region,
                                .source_code_location = UNDEFINED,
                                .parent = level ? stack->contexts[level - 1] : UNDEFINED}});
    }
    stack->depth = depth;
    return (uint32_t)(depth - kept + 1);
}
