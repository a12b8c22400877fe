/* The server's end of calls to clients and from them.
 *
 * A call to clients waits in the world's call outbox until the tick, which encodes it once and
 * flags its entity. A witness whose scan finds such flags copies those calls straight into its
 * packets. A call that cannot go yet waits in the witness's own queue until the client has its
 * entity. Either way it holds the entity's leaving back until the client has had the call. */
#ifndef ENT_CALLS_H
#define ENT_CALLS_H

#include "protocol/call_wire.h"
#include "server/entity/sync_table.h"

struct ent_sync;
struct ent_build;

/* One of this tick's calls to clients. */
typedef struct ent_outbox_call {
    ent_queued_call call;
    uint32_t slot;
    ent_broadcast_id broadcast;
} ent_outbox_call;

ENT_CHECK_CALL_ENTRY(ent_outbox_call);

/* What each witness reads of one, kept small and apart. */
typedef struct ent_outbox_entry {
    uint32_t place;        /* of the call in the queue */
    uint32_t earlier;      /* the number, from one, of the last call before it for the same slot */
    uint32_t owner_serial; /* of the one witness that it is for; zero if it is for all */
    uint32_t wire_at;
    uint16_t wire_size; /* zero if it is too large to have been encoded */
    bool is_droppable;
} ent_outbox_entry;

typedef struct ent_call_outbox {
    ent_call_queue queue; /* of ent_outbox_call */
    ENT_ARRAY(ent_outbox_entry) entries;
    ent_buffer wire;
    ent_u32_array latest;             /* by slot: the number, from one, of its last call */
    ENT_ARRAY(ent_witness *) callers; /* those with an inbox to deliver; NULL where one has gone */
    uint32_t last_serial, last_owner_epoch;
} ent_call_outbox;

/* A worker's means of putting one witness's share of them in order. */
typedef struct ent_call_sorter {
    ENT_ARRAY(uint64_t) bits;    /* one for each call, and then one for each word of those */
    ENT_ARRAY(uint16_t) aliases; /* by call */
    ent_u32_array calls;         /* the result */
} ent_call_sorter;

/* The calls that one tick sent on the reliable lane, and that the client has yet to acknowledge. */
typedef struct ent_unacked_calls {
    uint32_t tick, count, bytes;
} ent_unacked_calls;

/* What keeps an alias from leaving. */
typedef struct ent_call_hold {
    uint32_t queued_count;
    uint32_t last_sent; /* the witness's `sent_count` after its last call */
} ent_call_hold;

typedef struct ent_witness_calls {
    ent_call_queue outgoing; /* of ent_outgoing_call */
    ENT_ARRAY(ent_unacked_calls) unacked;
    uint32_t sent_count, acked_count; /* these wrap */
    size_t unacked_bytes;
    ENT_ARRAY(ent_call_hold) holds; /* by alias */
    uint32_t reserved_bytes;        /* of this tick's budget */
    uint32_t serial;                /* tells it from a later witness at the same address */
    uint16_t number;
    uint64_t promised_tick; /* the call outbox holds `promised_bytes` for it, if this is the tick */
    size_t promised_bytes;
    ent_call_queue incoming; /* of ent_pending_call */
    ent_call_receiver receiver;
    uint64_t delivered_tick; /* so many of its calls have been delivered, if this is the tick */
    uint32_t delivered_count;
    uint32_t owner_epoch;  /* new whenever it gains an entity, and zero while it owns none */
    uint32_t caller_place; /* in ent_call_outbox.callers, from one; or zero */
} ent_witness_calls;

static inline bool ent_calls_hold(const ent_witness_calls *calls, uint32_t alias)
{
    if (alias >= calls->holds.count)
        return false;
    ent_call_hold hold = calls->holds.items[alias];
    return hold.queued_count ||
           hold.last_sent - calls->acked_count - 1 < calls->sent_count - calls->acked_count;
}

/* What the calls to a client count against its limit. */
static inline size_t ent_calls_held_bytes(const ent_witness_calls *calls)
{
    return ent_call_queue_bytes(&calls->outgoing) + calls->unacked_bytes;
}

static inline const ent_outbox_call *ent_call_outbox_at(const ent_call_outbox *outbox,
                                                        uint32_t number)
{
    return ent_call_queue_at(&outbox->queue, outbox->entries.items[number].place);
}

/* call_outbox.c */

/* For the world's call transport, whose context is the ent_sync. */
ent_status ent_call_outbox_add(void *context, ent_entity *entity, ent_queued_call call,
                               ent_broadcast_id broadcast, const uint8_t *arguments);
/* Sets or clears ENT_HOT_CALLS for the entities that have calls. */
void ent_call_outbox_flag(const ent_call_outbox *outbox, const ent_sync_table *table, bool is_set);
/* At the end of a tick, and of the world. */
void ent_call_outbox_clear(ent_call_outbox *outbox, ent_heap *heap, bool is_trimming);
void ent_call_outbox_fini(ent_call_outbox *outbox, ent_heap *heap);
/* Leaves in the worker's sorter the calls for the witness, in order. False when out of memory. */
bool ent_call_outbox_find(struct ent_build *build);
void ent_call_sorter_fini(ent_call_sorter *sorter, ent_heap *heap);

/* call_sender.c */

/* Queues a call for the entity in that slot. It names its type and method by alias. */
void ent_calls_take(ent_witness *witness, ent_queued_call call, uint32_t slot,
                    const uint8_t *arguments);
/* Before the state is built, once the view has been reviewed: sets some of the budget aside. */
void ent_calls_prepare(struct ent_build *build);
/* After it. */
void ent_calls_send(struct ent_build *build);
ent_status ent_calls_read_ack(ent_witness *witness, ent_reader *in);
/* Forgets the calls to the client, those in the call outbox too. */
void ent_calls_forget_outgoing(ent_witness *witness);

/* call_inbox.c */

ent_status ent_calls_receive(ent_witness *witness, uint32_t kind, ent_reader *in);
/* For the world's call transport, whose context is the ent_sync. */
ent_status ent_calls_deliver(void *context);
/* Forgets the calls from the client of a witness that is stopped or destroyed. */
void ent_calls_forget_incoming(ent_witness *witness);

#endif
