/* An allocator for protobuf-c that starts again for each message, and so stays in the cache. */
#ifndef BENCH_BUMP_H
#define BENCH_BUMP_H

#include <stddef.h>

typedef struct bump {
    alignas(16) char bytes[4096];
    size_t used;
} bump;

static inline void *bump_allocate(void *context, size_t size)
{
    bump *self = context;
    if (size > sizeof self->bytes - self->used)
        return nullptr;
    void *memory = self->bytes + self->used;
    self->used += (size + 15) & ~(size_t)15;
    return memory;
}

static inline void bump_free(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

#endif
