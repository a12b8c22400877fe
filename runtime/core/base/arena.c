/* An arena is a list of pooled chunks. */
#include "arena.h"

#include "bits.h"

enum {
    CHUNK_BYTES = 64 * 1024
};

typedef struct ent_arena_chunk {
    struct ent_arena_chunk *next;
    size_t size;
    ENT_ALIGN8 uint8_t bytes[];
} ent_arena_chunk;

bool ent_arena_add_chunk(ent_arena *arena, size_t size)
{
    size = ent_round8(size) + sizeof(ent_arena_chunk);
    size = size > CHUNK_BYTES ? size : CHUNK_BYTES;
    ent_arena_chunk *chunk = ent_heap_take(arena->heap, size);
    if (!chunk)
        return false;
    chunk->next = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
    arena->at = chunk->bytes;
    arena->end = (uint8_t *)chunk + size;
    arena->bytes += size;
    return true;
}

void *ent_arena_alloc(ent_arena *arena, size_t size)
{
    if (!ent_arena_reserve(arena, size))
        return NULL;
    void *memory = memset(arena->at, 0, size);
    arena->at += ent_round8(size);
    return memory;
}

void ent_arena_clear(ent_arena *arena)
{
    for (ent_arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        ent_heap_give(arena->heap, chunk, chunk->size);
    }
    *arena = (ent_arena){.heap = arena->heap};
}
