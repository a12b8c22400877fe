/* A call whose arguments have been encoded, and the queues in which such calls wait. */
#ifndef ENT_CALL_QUEUE_H
#define ENT_CALL_QUEUE_H

#include <entdef/call.h>

#include "base/heap.h"
#include "base/invariant.h"
#include "base/words.h"

/* ent_queued_call.flags */
enum {
    ENT_CALL_TO_ALL = 1,
    ENT_CALL_FROM_CLIENT = 2,
    ENT_CALL_DROPPABLE = 4, /* its method is @unreliable */
    ENT_CALL_UNRELIABLE_LANE = 8,
    ENT_CALL_HAS_ENVELOPE = 16,
    /* It is on its way back to that body of its sender; with both, to whichever world has it. */
    ENT_CALL_BACK_TO_BASE = 32,
    ENT_CALL_BACK_TO_CELL = 64,
    ENT_CALL_RETURNED = ENT_CALL_BACK_TO_BASE | ENT_CALL_BACK_TO_CELL
};

enum {
    ENT_CALL_SIZE_MASK = (1 << 25) - 1,
    ENT_CALL_ENTRY_BYTES = 32
};

/* `type` and `method` are indices in the schema of whoever reads them. A client's are the server's
 * aliases. */
typedef struct ent_queued_call {
    ENT_ALIGN8 ent_id id;
    uint16_t type, method;
    uint32_t size : 25; /* of its arguments */
    uint32_t flags : 7;
} ent_queued_call;

ENT_STATIC_ASSERT(ENT_MAX_VALUE_BYTES <= ENT_CALL_SIZE_MASK);

/* The body that makes a call. */
typedef struct ent_origin {
    ent_id id; /* or zero */
    ent_side side;
} ent_origin;

/* Names a call to all who see an entity, the same in every process. Zero outside a cluster. */
typedef struct ent_broadcast_id {
    uint32_t number;
    uint16_t life; /* the low bits of the epoch in which the entity's cell was created */
} ent_broadcast_id;

/* First in, first out. Each queue has its own struct for an entry, which starts with `call` and
 * passes ENT_CHECK_CALL_ENTRY. The arguments follow it. A push may move every entry. */
typedef struct ent_call_queue {
    ent_buffer bytes;
    uint32_t head;
    uint32_t count;
    uint32_t peak_bytes; /* since the last trim */
} ent_call_queue;

#define ENT_CHECK_CALL_ENTRY(type) \
    ENT_STATIC_ASSERT(sizeof(type) == ENT_CALL_ENTRY_BYTES && offsetof(type, call) == 0)

/* What a call takes in a queue, and counts against its limit. */
static inline size_t ent_call_bytes(const ent_queued_call *call)
{
    return ENT_CALL_ENTRY_BYTES + ent_round8(call->size);
}

/* For a call that is in a queue. */
static inline const uint8_t *ent_call_arguments(const ent_queued_call *call)
{
    return (const uint8_t *)call + ENT_CALL_ENTRY_BYTES;
}

/* Whether the call fits beside `held` bytes: ENT_OK, ENT_ERR_FULL, or if never ENT_ERR_LIMIT. */
static inline ent_status ent_call_fits(const ent_queued_call *call, size_t held, size_t most)
{
    size_t size = ent_call_bytes(call);
    if (size > most)
        return ENT_ERR_LIMIT;
    return held > most - size ? ENT_ERR_FULL : ENT_OK;
}

static inline size_t ent_call_queue_bytes(const ent_call_queue *queue)
{
    return queue->bytes.count - queue->head;
}

/* The entry that starts so many bytes after the first. */
static inline void *ent_call_queue_at(const ent_call_queue *queue, size_t offset)
{
    ENT_ASSERT(offset < ent_call_queue_bytes(queue));
    return queue->bytes.items + queue->head + offset;
}

/* The entry after `previous`, or the first when that is NULL; NULL at the end. */
static inline void *ent_call_queue_next(const ent_call_queue *queue, const void *previous)
{
    size_t at = queue->head;
    if (previous)
        at = (size_t)((const uint8_t *)previous - queue->bytes.items) + ent_call_bytes(previous);
    return at < queue->bytes.count ? queue->bytes.items + at : NULL;
}

/* Adds a copy, and returns it. NULL when out of memory. */
void *ent_call_queue_push(ent_call_queue *queue, ent_heap *heap, const void *entry,
                          const uint8_t *arguments);
/* Adds a copy of the entry at that offset. False when out of memory. */
bool ent_call_queue_repeat(ent_call_queue *queue, ent_heap *heap, size_t offset);
void ent_call_queue_pop(ent_call_queue *queue);
void ent_call_queue_trim(ent_call_queue *queue, ent_heap *heap);
void ent_call_queue_fini(ent_call_queue *queue, ent_heap *heap);

#endif
