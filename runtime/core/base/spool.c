/* A spool is a list of buffers, of which the first grows and shrinks, and the rest come and go. */
#include "spool.h"

enum {
    REVIEW_TICKS = 32,
    STEP_PARTS = ENT_TRIM_STEP_BYTES / ENT_SPOOL_PART_BYTES / 2, /* each has room to spare */
    KEPT_BYTES = 16384
};

void ent_spool_init(ent_spool *spool, ent_heap *heap)
{
    *spool = (ent_spool){.open = &spool->first, .heap = heap};
}

static void release_after(ent_spool *spool, ent_spool_part *before)
{
    ent_spool_part *part = before->next;
    before->next = part->next;
    ENT_RELEASE(spool->heap, &part->bytes);
    ent_heap_free(spool->heap, part, sizeof *part);
}

void ent_spool_fini(ent_spool *spool)
{
    while (spool->first.next)
        release_after(spool, &spool->first);
    ENT_RELEASE(spool->heap, &spool->first.bytes);
}

void ent_spool_open_next(ent_spool *spool)
{
    ent_spool_part *full = spool->open;
    if (full->next)
        spool->spare_count--;
    else
        full->next = ent_heap_alloc(spool->heap, sizeof *full);
    spool->open = full->next ? full->next : full;
}

void ent_spool_clear(ent_spool *spool, uint64_t tick)
{
    ent_buffer *first = &spool->first.bytes;
    spool->due_count = ent_least(spool->due_count, spool->spare_count);
    for (uint32_t left = ent_least(spool->due_count, STEP_PARTS); left; left--) {
        release_after(spool, spool->open);
        spool->due_count--;
        spool->spare_count--;
    }
    spool->unused_count = ent_least(spool->unused_count, spool->spare_count);
    spool->peak_bytes = first->count > spool->peak_bytes ? first->count : spool->peak_bytes;
    for (ent_spool_part *part = &spool->first; part != spool->open; spool->spare_count++) {
        part = part->next;
        part->bytes.count = 0;
    }
    first->count = 0;
    spool->open = &spool->first;
    if (tick % REVIEW_TICKS)
        return;
    ENT_SHRINK(spool->heap, first, (size_t)spool->peak_bytes / 4 * 3 + KEPT_BYTES);
    spool->due_count = spool->unused_count;
    spool->unused_count = spool->spare_count;
    spool->peak_bytes = 0;
}
