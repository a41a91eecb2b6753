/* A thread's call stack as calling contexts, found from inside a signal handler.
 *
 * The unwinder is the compiler's, which finds code through _dl_find_object and so takes no lock.
 * One that took the loader's could wait for a dlclose that waits for the interrupted malloc. */
#pragma once

#include "collect/collector.h"

/* Of a deeper stack, the innermost frames are kept. */
enum { MAX_STACK_DEPTH = 1024 };

/* A zeroed stack is empty. */
struct stack {
    size_t depth;
    uint32_t regions[MAX_STACK_DEPTH], contexts[MAX_STACK_DEPTH]; /* Outermost first. */
    const void *functions[MAX_STACK_DEPTH];                       /* Scratch. */
};

/* Once, outside any handler. */
void stack_prepare(void);

/* Moves to the stack that the signal interrupted, and returns OTF2's unwind distance. */
uint32_t stack_update(struct stack *stack);

static inline uint64_t stack_context(const struct stack *stack)
{
    return stack->depth ? stack->contexts[stack->depth - 1] : UNDEFINED;
}
