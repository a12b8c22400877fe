/* Bytes that last for one tick. The tick in which a crowd comes into view makes far more of them
 * than those after it, so they lie in parts, and no tick gives back more than a few. */
#ifndef ENT_SPOOL_H
#define ENT_SPOOL_H

#include "bits.h"
#include "heap.h"

enum {
    ENT_SPOOL_PART_BYTES = 256 << 10 /* a part that has passed this is full */
};

typedef struct ent_spool_part {
    ent_buffer bytes;
    struct ent_spool_part *next;
} ent_spool_part;

/* It never moves. The parts after `open` are empty. */
typedef struct ent_spool {
    ent_spool_part first, *open;
    ent_heap *heap;
    uint32_t spare_count; /* of the empty parts */
    uint32_t due_count;   /* of those, how many are to be given back */
    /* Since it last looked for what has gone unused. */
    uint32_t unused_count, peak_bytes;
} ent_spool;

void ent_spool_init(ent_spool *spool, ent_heap *heap);
void ent_spool_fini(ent_spool *spool);
/* Without memory, the full part stays open. */
void ent_spool_open_next(ent_spool *spool);
/* Once in each tick. */
void ent_spool_clear(ent_spool *spool, uint64_t tick);

/* Where to append what must stay together. */
static inline ent_buffer *ent_spool_buffer(ent_spool *spool)
{
    if (ENT_UNLIKELY(spool->open->bytes.count > ENT_SPOOL_PART_BYTES))
        ent_spool_open_next(spool);
    return &spool->open->bytes;
}

/* A buffer that has room for `size` bytes more, or NULL. */
static inline ent_buffer *ent_spool_reserve(ent_spool *spool, size_t size)
{
    ent_buffer *bytes = ent_spool_buffer(spool);
    return ENT_RESERVE_MORE(spool->heap, bytes, size) ? bytes : NULL;
}

/* Takes room that has been reserved. Items of one type are aligned for it. */
static inline void *ent_spool_take(ent_buffer *bytes, size_t size)
{
    bytes->count += (uint32_t)size;
    return bytes->items + bytes->count - size;
}

#endif
