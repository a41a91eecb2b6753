/* A hash table of words that threads and signal handlers read without a lock, while one thread at a
 * time writes. A zeroed table is empty. No key is 0, and the value 0 means that there is none. */
#pragma once

#include <stdatomic.h>

#include "base/memory.h"

struct table_slot {
    _Atomic uint64_t key, value;
};

/* A table that grows leaves its old slots to the readers. Together they are fewer than the new. */
struct table_slots {
    size_t mask, used;
    struct table_slot at[];
};

struct table {
    struct table_slots *_Atomic slots;
};

/* The key's slot, or the empty one where it belongs. `*found` is the key that was seen there. */
ALWAYS_INLINE struct table_slot *table_probe(struct table_slots *slots, uint64_t key,
                                             uint64_t *found)
{
    for (size_t i = key * 0x9e3779b97f4a7c15 >> 32;; i++) {
        struct table_slot *slot = &slots->at[i & slots->mask];
        *found = atomic_load_explicit(&slot->key, memory_order_acquire);
        if (likely(*found == key) || *found == 0)
            return slot;
    }
}

ALWAYS_INLINE uint64_t table_get(struct table *table, uint64_t key)
{
    struct table_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    if (unlikely(!slots))
        return 0;
    uint64_t found;
    struct table_slot *slot = table_probe(slots, key, &found);
    return likely(found) ? atomic_load_explicit(&slot->value, memory_order_acquire) : 0;
}

/* Does nothing if memory has run out. */
void table_put(struct table *table, uint64_t key, uint64_t value);

/* Steps through the slots that have a value: start with NULL, and stop at NULL. */
struct table_slot *table_next(struct table_slots *slots, struct table_slot *slot);
