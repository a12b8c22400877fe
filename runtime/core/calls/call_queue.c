/* A queue is one buffer, which is consumed from `head` on. */
#include "call_queue.h"

void *ent_call_queue_push(ent_call_queue *queue, ent_heap *heap, const void *entry,
                          const uint8_t *arguments)
{
    const ent_queued_call *call = entry;
    size_t size = call->size, total = ent_call_bytes(call);
    ent_buffer_close_gap(&queue->bytes, &queue->head);
    if (!ENT_RESERVE_MORE(heap, &queue->bytes, total))
        return NULL;
    uint8_t *copy = queue->bytes.items + queue->bytes.count;
    queue->bytes.count += (uint32_t)total;
    queue->count++;
    if (queue->bytes.count > queue->peak_bytes)
        queue->peak_bytes = queue->bytes.count;
    memcpy(copy, entry, ENT_CALL_ENTRY_BYTES);
    if (size)
        memcpy(copy + ENT_CALL_ENTRY_BYTES, arguments, size);
    return copy;
}

bool ent_call_queue_repeat(ent_call_queue *queue, ent_heap *heap, size_t offset)
{
    ent_buffer_close_gap(&queue->bytes, &queue->head);
    if (!ENT_RESERVE_MORE(heap, &queue->bytes, ent_call_bytes(ent_call_queue_at(queue, offset))))
        return false;
    const ent_queued_call *call = ent_call_queue_at(queue, offset);
    return ent_call_queue_push(queue, heap, call, ent_call_arguments(call)) != NULL;
}

void ent_call_queue_pop(ent_call_queue *queue)
{
    queue->head += (uint32_t)ent_call_bytes(ent_call_queue_at(queue, 0));
    ENT_ASSERT((queue->count == 1) == (queue->head == queue->bytes.count));
    if (--queue->count == 0)
        queue->head = queue->bytes.count = 0;
}

void ent_call_queue_trim(ent_call_queue *queue, ent_heap *heap)
{
    ENT_SHRINK(heap, &queue->bytes, queue->peak_bytes);
    queue->peak_bytes = queue->bytes.count;
}

void ent_call_queue_fini(ent_call_queue *queue, ent_heap *heap)
{
    ENT_RELEASE(heap, &queue->bytes);
    *queue = (ent_call_queue){0};
}
