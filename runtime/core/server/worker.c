/* The memory of one worker. */
#include "sync.h"

enum {
    RECYCLE_TICKS = 32,
    KEPT_BYTES = 16384
};

void ent_worker_init(ent_worker *worker, ent_sync *sync)
{
    ent_heap *heap = &worker->heap;
    ent_heap_init(heap, &sync->heap.allocator);
    worker->publisher = (ent_publisher){.heap = heap, .deltas.heap = heap};
    worker->viewer =
        (ent_viewer){.table = &sync->table, .heap = heap, .stock.allocator = heap->allocator};
    worker->sender =
        (ent_sender){.table = &sync->table,
                     .call_outbox = &sync->calls,
                     .scratch_heap = heap,
                     .catch_ups.heap = heap,
                     .sharer = {.common = &sync->values, .made.heap = heap, .scratch.heap = heap}};
}

void ent_worker_fini(ent_worker *worker)
{
    ent_heap *heap = &worker->heap;
    ent_publisher_fini(&worker->publisher);
    ent_viewer_fini(&worker->viewer);
    ent_catch_ups_fini(&worker->sender.catch_ups);
    ent_call_sorter_fini(&worker->sender.call_sorter, heap);
    ent_value_sharer_fini(&worker->sender.sharer);
    ENT_RELEASE(heap, &worker->sender.waits);
    ENT_RELEASE(heap, &worker->sender.aliases);
    ENT_RELEASE(heap, &worker->scans[0]);
    ENT_RELEASE(heap, &worker->scans[1]);
    ENT_RELEASE(heap, &worker->sender.packets);
    ENT_RELEASE(heap, &worker->sender.traffic.counters);
    ENT_RELEASE(heap, &worker->sender.keys);
    ENT_RELEASE(heap, &worker->sender.sorted);
    ENT_RELEASE(heap, &worker->drowsy);
    ent_heap_fini(heap);
}

bool ent_worker_reserve(ent_worker *worker, size_t change_count, size_t witness_count)
{
    ent_buffer *marks = &worker->viewer.marks;
    const ent_sync_table *table = worker->viewer.table;
    uint32_t slot_count = table->world->slots.count;
    if (!ENT_RESERVE(&worker->heap, &worker->sender.waits, table->most_fields) ||
        !ENT_RESERVE(&worker->heap, &worker->sender.aliases, (size_t)3 * table->most_fields) ||
        !ENT_RESERVE(&worker->heap, marks, slot_count))
        return false;
    memset(marks->items + marks->count, 0, slot_count - marks->count);
    marks->count = slot_count;
    return ent_publish_reserve(&worker->publisher, change_count) &&
           ent_catch_ups_begin(&worker->sender.catch_ups, witness_count, table->most_fields);
}

void ent_worker_trim(ent_worker *worker, bool starts)
{
    if (starts) {
        ENT_SHRINK(&worker->heap, &worker->sender.sharer.scratch.bytes,
                   worker->sender.sharer.scratch.bytes.count);
        worker->sender.sharer.scratch.bytes.count = 0;
    }
    ent_heap_trim_step(&worker->heap, starts);
}

/* Empties an array. The tick in which a crowd comes into view needs far more than those after it,
 * so now and then the array shrinks to half again the peak since the last time. */
static void recycle(ent_heap *heap, void *items, uint32_t *count, uint32_t *capacity,
                    uint32_t *peak, size_t item_size, uint64_t tick)
{
    *peak = *count > *peak ? *count : *peak;
    *count = 0;
    if (tick % RECYCLE_TICKS)
        return;
    ent_heap_shrink(heap, items, capacity, (size_t)*peak / 4 * 3 + KEPT_BYTES / item_size,
                    item_size);
    *peak = 0;
}

#define RECYCLE(worker, array, peak, tick)                                               \
    recycle(&(worker)->heap, &(array)->items, &(array)->count, &(array)->capacity, peak, \
            ENT_ITEM_SIZE(array), tick)

void ent_worker_recycle_packets(ent_worker *worker, uint64_t tick)
{
    RECYCLE(worker, &worker->sender.packets, &worker->packets_peak, tick);
}

void ent_worker_recycle_watches(ent_worker *worker, uint64_t tick)
{
    RECYCLE(worker, &worker->viewer.gained, &worker->gained_peak, tick);
    RECYCLE(worker, &worker->viewer.lost, &worker->lost_peak, tick);
}
