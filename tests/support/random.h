/* Seeded random numbers, the same everywhere. */
#pragma once

#include <stdint.h>
#include <xxhash.h>

static inline uint64_t random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return XXH64(state, sizeof *state, 0);
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return limit ? random_next(state) % limit : 0;
}
