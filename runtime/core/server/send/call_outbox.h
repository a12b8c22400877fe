/* One tick's calls to clients, and which of them each witness gets.
 *
 * A call to clients waits in the world's call outbox until the tick, which encodes it once and
 * flags its entity. A witness whose scan finds such flags copies those calls straight into its
 * packets. A call that cannot go yet waits in the witness's own queue until the client has its
 * entity. Either way it holds the entity's leaving back until the client has had the call. */
#ifndef ENT_CALL_OUTBOX_H
#define ENT_CALL_OUTBOX_H

#include "protocol/call_wire.h"
#include "server/entity/sync_table.h"

struct ent_sender;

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
    ent_u32_array latest; /* by slot: the number, from one, of its last call */
} ent_call_outbox;

/* A worker's means of putting one witness's share of them in order. */
typedef struct ent_call_sorter {
    ENT_ARRAY(uint64_t) bits;    /* one for each call, and then one for each word of those */
    ENT_ARRAY(uint16_t) aliases; /* by call */
    ent_u32_array calls;         /* the result */
} ent_call_sorter;

static inline const ent_outbox_call *ent_call_outbox_at(const ent_call_outbox *outbox,
                                                        uint32_t number)
{
    return ent_call_queue_at(&outbox->queue, outbox->entries.items[number].place);
}

/* `owner_serial` is zero for a call to all. False when out of memory. */
bool ent_call_outbox_push(ent_call_outbox *outbox, ent_heap *heap, const ent_outbox_call *added,
                          uint32_t owner_serial, const uint8_t *arguments);
/* Sets or clears ENT_HOT_CALLS for the entities that have calls. */
void ent_call_outbox_flag(const ent_call_outbox *outbox, const ent_sync_table *table, bool is_set);
/* At the end of a tick, and of the world. */
void ent_call_outbox_clear(ent_call_outbox *outbox, ent_heap *heap, bool is_trimming);
void ent_call_outbox_fini(ent_call_outbox *outbox, ent_heap *heap);
/* Leaves in the sender's sorter the calls for the witness, in order. False when out of memory. */
bool ent_call_outbox_find(struct ent_sender *sender);
void ent_call_sorter_fini(ent_call_sorter *sorter, ent_heap *heap);

#endif
