/* A program with an instrumented malloc of its own, which calls a function under its lock. */
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char arena[1 << 28];
static size_t used = 16;

static void *carve(size_t size)
{
    char *memory = arena + used;
    memcpy(memory - 16, &size, sizeof size);
    used += (size + 31) / 16 * 16;
    return memory;
}

void *malloc(size_t size)
{
    pthread_mutex_lock(&lock);
    void *memory = carve(size);
    pthread_mutex_unlock(&lock);
    return memory;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = old ? ((size_t *)old)[-2] : 0;
    return memcpy(malloc(size), old ? old : "", old_size < size ? old_size : size);
}

void free(void *memory)
{
}

int main(void)
{
    return !malloc(1);
}
