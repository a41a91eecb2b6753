/* Memory and files for code that runs in somebody else's process, perhaps in a signal handler.
 *
 * Nothing here calls malloc or keeps a descriptor, which the program might close or replace. A
 * failure is NULL or false, with errno set. */
#pragma once

#include <signal.h>

#include "base/memory.h"

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Zeroed. */
void *map_memory(size_t size);
/* Creates or extends a file, and maps it. Its blocks are reserved, so that a full disk shows here
 * and not as a SIGBUS. */
void *map_file(const char *path, size_t size);
bool write_file_at(const char *path, const void *data, size_t size, uint64_t offset);

/* While a shield is up, the thread takes no signal and no cancellation. Lowering it restores errno.
 * Shields nest. */
struct shield {
    sigset_t signals;
    int cancel_state, error_number;
};

struct shield shield_raise(void);
void shield_lower(struct shield *shield);
#define SHIELD scoped(shield_lower) __attribute__((unused)) struct shield shield_ = shield_raise()
bool is_shielded(void);

/* By a look at the stack, which takes some microseconds. */
bool in_signal_handler(void);

/* The two halves of a memory barrier between threads that pass the light one very often, and one
 * that passes the heavy one once. */
#define light_barrier() atomic_signal_fence(memory_order_seq_cst)
void heavy_barrier_prepare(void);
void heavy_barrier(void);
