/* The implementation of stb_ds, on our allocator. It is built without sanitizers: its hash shifts
 * into the sign bit, and tables draw their seeds from one unguarded word, to no ill effect. */
#include <stdlib.h>

void *reallocate(void *memory, size_t size);

#define STBDS_REALLOC(context, memory, size) reallocate(memory, size)
#define STBDS_FREE(context, memory) free(memory)
#define STB_DS_IMPLEMENTATION
#include <stb_ds.h>
