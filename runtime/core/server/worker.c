/* The memory of one worker. */
#include "sync.h"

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
    ent_spool_init(&worker->viewer.gained, heap);
    ent_spool_init(&worker->viewer.lost, heap);
    ent_spool_init(&worker->sender.packets, heap);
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
    ent_spool_fini(&worker->sender.packets);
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
