/* One witness's calls to its client: when each may go, and their share of the budget. */
#ifndef ENT_CALL_SENDER_H
#define ENT_CALL_SENDER_H

#include "call_outbox.h"

/* The calls that one tick sent on the reliable lane, and that the client has yet to acknowledge. */
typedef struct ent_unacked_calls {
    uint32_t tick, count, bytes;
} ent_unacked_calls;

/* What keeps an alias from leaving. */
typedef struct ent_call_hold {
    uint32_t queued_count;
    uint32_t last_sent; /* the witness's `sent_count` after its last call */
} ent_call_hold;

typedef struct ent_outgoing_calls {
    ent_call_queue queue; /* of ent_outgoing_call */
    ENT_ARRAY(ent_unacked_calls) unacked;
    uint32_t sent_count, acked_count; /* these wrap */
    size_t unacked_bytes;
    size_t waiting_bytes; /* of the queue's calls, what is yet to be sent */
    size_t excess_bytes;  /* by how much that passed the limit, at `excess_tick` */
    uint32_t excess_tick;
    ENT_ARRAY(ent_call_hold) holds; /* by alias */
    uint32_t reserved_bytes;        /* of this tick's budget */
    uint32_t serial;                /* tells it from a later witness at the same address */
    uint16_t number;
    uint64_t promised_tick; /* the call outbox holds `promised_bytes` for it, if this is the tick */
    size_t promised_bytes;
} ent_outgoing_calls;

static inline bool ent_calls_hold(const ent_outgoing_calls *calls, uint32_t alias)
{
    if (alias >= calls->holds.count)
        return false;
    ent_call_hold hold = calls->holds.items[alias];
    return hold.queued_count ||
           hold.last_sent - calls->acked_count - 1 < calls->sent_count - calls->acked_count;
}

/* What the calls to a client count against its limit. */
static inline size_t ent_calls_held_bytes(const ent_outgoing_calls *calls)
{
    return calls->waiting_bytes + calls->unacked_bytes;
}

/* Queues a call for the entity in that slot. It names its type and method by alias. */
void ent_calls_take(struct ent_sender *sender, ent_queued_call call, uint32_t slot,
                    const uint8_t *arguments);
/* Before the state is built, once the view has been reviewed: sets some of the budget aside. */
void ent_calls_prepare(struct ent_sender *sender);
/* After it. */
void ent_calls_send(struct ent_sender *sender);
/* For an entity that enters while others wait to leave. It may be one of those, come back, so it
 * must not leave either before the calls that are now on their way have arrived. */
void ent_calls_hold_successor(struct ent_sender *sender, uint32_t alias);
ent_status ent_calls_read_ack(ent_outgoing_calls *calls, ent_reader *in);
/* Forgets them all. With a new serial, it forgets those in the call outbox too. */
void ent_calls_forget(ent_outgoing_calls *calls, ent_heap *heap, uint32_t serial);

#endif
