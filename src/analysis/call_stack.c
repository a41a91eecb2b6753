#include "analysis/call_stack.h"

struct call_stack call_stack_new(const struct definitions *set)
{
    return (struct call_stack){
        .set = set,
        .open_calls = allocate_array(uint32_t, definitions_count(set, SPACE_REGION) + 1),
    };
}

void call_stack_free(struct call_stack *stack)
{
    free(stack->frames);
    free(stack->open_calls);
    free(stack->levels);
    arrfree(stack->beginning);
    *stack = (struct call_stack){0};
}

static const struct frame *innermost_kept(const struct call_stack *stack)
{
    return stack->kept ? &stack->frames[stack->kept - 1] : NULL;
}

static void end_sampled_calls(struct call_stack *stack, uint32_t beyond_level)
{
    for (const struct frame *frame;
         (frame = innermost_kept(stack)) && frame->sampled && frame->level > beyond_level;)
        stack->kept--;
}

/* Ends the innermost call that is still kept. Returns whether a leave was due for it. */
static bool cut_call(struct call_stack *stack)
{
    struct frame *frame = &stack->frames[--stack->kept];
    return frame->cut = !frame->sampled;
}

static void leave(struct call_stack *stack, uint64_t region)
{
    end_sampled_calls(stack, 0);
    uint32_t open_calls = stack->open_calls[region + 1];
    for (size_t i = stack->kept; i < stack->depth; i++)
        open_calls -= stack->frames[i].region == region;
    if (open_calls == 0) {
        stack->faults.stray_leaves++;
        return;
    }
    stack->faults.early_leaves += innermost_kept(stack)->region != region;
    while (innermost_kept(stack)->region != region)
        cut_call(stack);
    stack->kept--;
}

static const struct definition *context_of(const struct call_stack *stack, uint64_t context)
{
    return definitions_get(stack->set, SPACE_CALLING_CONTEXT, context);
}

static uint32_t level_of(struct call_stack *stack, uint64_t context)
{
    if (!stack->levels) {
        const struct definition *contexts = stack->set->lists[SPACE_CALLING_CONTEXT];
        stack->levels = allocate_array(uint32_t, arrlenu(contexts) + 1);
        for_each (each, contexts)
            stack->levels[each->id + 1] = stack->levels[each->calling_context.parent + 1] + 1;
    }
    return stack->levels[context + 1];
}

/* A call that moves on to another source line gets another context with the same parent. */
static bool continues(const struct call_stack *stack, const struct frame *frame,
                      const struct definition *node, uint32_t level, bool reported_new)
{
    if (frame->level != level || frame->region != node->calling_context.region)
        return false;
    return !frame->sampled ||
           (!reported_new && context_of(stack, frame->context)->calling_context.parent ==
                                 node->calling_context.parent);
}

/* Makes the innermost calls those of a context's path. OTF2's unwind distance is one more than the
 * number of calls that are new even if they look like the ones before. */
static void move_to(struct call_stack *stack, uint64_t context, uint64_t unwind_distance,
                    bool entered, uint64_t number)
{
    uint32_t level = level_of(stack, context);
    for (const struct definition *node; (node = context_of(stack, context)); level--) {
        end_sampled_calls(stack, level);
        size_t climbed = arrlenu(stack->beginning);
        bool sampled = !entered || climbed > 0;
        if (sampled && stack->kept &&
            continues(stack, innermost_kept(stack), node, level, climbed + 1 < unwind_distance))
            return;
        struct frame frame = {node->calling_context.region,
                              context,
                              number,
                              stack->time,
                              .level = level,
                              .sampled = sampled};
        arrput(stack->beginning, frame);
        context = node->calling_context.parent;
    }
    end_sampled_calls(stack, 0);
}

static struct weave_error *make_room(struct call_stack *stack, uint64_t number)
{
    size_t depth = stack->kept + arrlenu(stack->beginning);
    if (likely(depth <= stack->capacity))
        return NULL;
    if (depth > MAX_CALL_DEPTH)
        return error_new(WEAVE_LIMIT, "event %" PRIu64 ": calls nest more than %d deep", number,
                         MAX_CALL_DEPTH);
    stack->capacity = MIN(2 * depth + 32, MAX_CALL_DEPTH);
    stack->frames = reallocate(stack->frames, stack->capacity * sizeof *stack->frames);
    return NULL;
}

struct weave_error *call_stack_feed(struct call_stack *stack, const struct event *event,
                                    uint64_t number)
{
    stack->time = event->time;
    stack->kept = stack->depth;
    uint64_t subject = event->values[0];
    switch (event->kind) {
    case EVENT_ENTER:
        arrput(stack->beginning, ((struct frame){subject, UNDEFINED, number, event->time}));
        break;
    case EVENT_LEAVE:
        leave(stack, subject);
        break;
    case EVENT_CALLING_CONTEXT_ENTER:
        if (subject == UNDEFINED)
            arrput(stack->beginning, ((struct frame){UNDEFINED, UNDEFINED, number, event->time}));
        else
            move_to(stack, subject, event->calling_context_enter.unwind_distance, true, number);
        break;
    case EVENT_CALLING_CONTEXT_SAMPLE:
        move_to(stack, subject, event->calling_context_sample.unwind_distance, false, number);
        break;
    case EVENT_CALLING_CONTEXT_LEAVE:
        leave(stack, subject == UNDEFINED ? UNDEFINED
                                          : context_of(stack, subject)->calling_context.region);
        break;
    default:
        return NULL;
    }
    return make_room(stack, number);
}

void call_stack_finish(struct call_stack *stack)
{
    for (stack->kept = stack->depth; stack->kept;)
        stack->faults.never_left += cut_call(stack);
}
