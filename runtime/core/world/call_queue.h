/* A call whose arguments have been encoded, and the queues in which such letters wait. */
#ifndef ENT_CALL_QUEUE_H
#define ENT_CALL_QUEUE_H

#include <entdef/call.h>

#include "value/value_codec.h"

/* ent_queued_call.flags */
enum {
    ENT_CALL_TO_ALL = 1,
    ENT_CALL_FROM_CLIENT = 2,
    ENT_CALL_DROPPABLE = 4, /* its method is @unreliable */
    /* The rest are for a letter that waits to be put in a packet. */
    ENT_CALL_UNRELIABLE_LANE = 8, /* it goes on the unreliable lane */
    ENT_CALL_READY = 16,          /* only the budget and the letters before it hold it back */
    ENT_CALL_KNOWN = 32,          /* the client has its entity */
    ENT_CALL_ORPHAN = 64,         /* its entity has been destroyed */
    ENT_CALL_SENT = 128,
    ENT_CALL_DONE = 256 /* it waits only to be removed */
};

/* In a queue, `size` bytes of arguments follow it. */
typedef struct ent_queued_call {
    ENT_ALIGN8 ent_id id;
    uint32_t size;
    uint16_t type, method; /* indices; or aliases, between a witness and a replica */
    uint16_t flags;
    /* The rest are for a letter to a client; but until it is posted, `owner` is the owner_epoch of
     * the one client that it is for or from, or zero if that is not known. */
    uint16_t alias; /* the entity's, whose leaving this holds back; or ENT_NO_ALIAS */
    uint32_t slot;  /* in a world's own queue, where to look first for the entity */
    union {
        uint32_t number; /* until it is posted: its world's `call_count`; zero if from elsewhere */
        uint32_t tick;   /* in a witness: when it was made or orphaned */
    };
    union {
        uint32_t owner;      /* in its tick: its witness's serial; or for all, a cluster's number */
        uint32_t sent_bytes; /* in a witness */
    };
} ent_queued_call;

/* First in, first out. A push may move every letter. */
typedef struct ent_call_queue {
    ent_buffer bytes;
    uint32_t head;
    uint32_t count;
    uint32_t peak_bytes; /* since the last trim */
} ent_call_queue;

/* What a letter takes in a queue, and counts against its limit. */
static inline size_t ent_call_bytes(const ent_queued_call *letter)
{
    return sizeof *letter + ent_round8(letter->size);
}

static inline const uint8_t *ent_call_arguments(const ent_queued_call *letter)
{
    return (const uint8_t *)(letter + 1);
}

static inline size_t ent_call_queue_bytes(const ent_call_queue *queue)
{
    return queue->bytes.count - queue->head;
}

/* The letter after `previous`, or the first when that is NULL; NULL at the end. */
static inline ent_queued_call *ent_call_queue_next(const ent_call_queue *queue,
                                                   const ent_queued_call *previous)
{
    size_t at = queue->head;
    if (previous)
        at = (size_t)((const uint8_t *)previous - queue->bytes.items) + ent_call_bytes(previous);
    return at < queue->bytes.count ? (ent_queued_call *)(void *)(queue->bytes.items + at) : NULL;
}

/* Whether the letter fits beside `held` bytes: ENT_OK, ENT_ERR_FULL, or if never ENT_ERR_LIMIT. */
ent_status ent_call_fits(const ent_queued_call *letter, size_t held, size_t most);

/* Adds a copy. NULL when out of memory. */
ent_queued_call *ent_call_queue_push(ent_call_queue *queue, ent_heap *heap,
                                     const ent_queued_call *letter, const uint8_t *arguments);
void ent_call_queue_pop(ent_call_queue *queue);
/* Pops the letters at the front that are ENT_CALL_DONE. */
void ent_call_queue_pop_done(ent_call_queue *queue);
void ent_call_queue_trim(ent_call_queue *queue, ent_heap *heap);
void ent_call_queue_fini(ent_call_queue *queue, ent_heap *heap);

/* Checks the caller's values, and replaces what `bytes` holds with them, as ent_arguments_encode
 * does. */
ent_status ent_arguments_write(ent_heap *heap, const ent_method *method, const void *const *values,
                               ent_buffer *bytes);
/* Builds a method's checked arguments. Whatever it returns, `built` must then be given to
 * ent_temporary_fini. */
ent_status ent_arguments_decode(ent_temporary *built, ent_heap *heap, const ent_method *method,
                                ent_reader in);
/* Decodes them only to see that they are sound. */
ent_status ent_arguments_check(ent_heap *heap, const ent_method *method, ent_reader in);
/* Replaces what `bytes` holds. ENT_ERR_LIMIT for more than ENT_MAX_VALUE_BYTES. */
ent_status ent_arguments_encode(const ent_temporary *built, ent_heap *heap, ent_buffer *bytes);

/* The struct of a method's arguments; an empty one if it has none. */
const ent_type *ent_arguments_type(const ent_method *method);

#endif
