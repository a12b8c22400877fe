/* Memory that is handed out in pieces, never moves, and is given back all at once. */
#ifndef ENT_ARENA_H
#define ENT_ARENA_H

#include "heap.h"

typedef struct ent_arena {
    ent_heap *heap;
    struct ent_arena_chunk *chunks;
    uint8_t *at, *end; /* the unused part of the newest chunk */
    size_t bytes;      /* in all chunks */
} ent_arena;

bool ent_arena_add_chunk(ent_arena *arena, size_t size);

/* Makes `size` bytes usable at `self->at`, which is aligned to 8, without taking them. */
static inline bool ent_arena_reserve(ent_arena *self, size_t size)
{
    return (self->at && size <= (size_t)(self->end - self->at)) || ent_arena_add_chunk(self, size);
}

/* Cleared memory, or NULL. */
void *ent_arena_alloc(ent_arena *arena, size_t size);
/* Returns every chunk to the heap's pool. The arena can be used again. */
void ent_arena_clear(ent_arena *arena);

#endif
