/* The server's end of calls to clients and from them.
 *
 * A call to clients waits in the world's post until the tick, when each witness takes a copy of
 * those for what it sees. The copy waits until the client has the entity, and holds the entity's
 * leaving back until the client has had the call. */
#ifndef ENT_CALLS_H
#define ENT_CALLS_H

#include "call_wire.h"

struct ent_sync;
struct ent_build;

typedef struct ent_post {
    ent_queue letters;                /* this tick's, to clients */
    ent_u32_array latest;             /* by slot: the place, plus 1, of its last letter */
    ENT_ARRAY(ent_witness *) callers; /* those with an inbox to deliver; NULL where one has gone */
    uint32_t last_serial, last_tenure;
} ent_post;

typedef struct ent_witness_calls {
    ent_queue outgoing, incoming;
    ent_u32_array holds; /* by alias: the letters that must arrive before it leaves */
    ent_call_receiver receiver;
    uint64_t promised_tick; /* the post holds `promised_bytes` for it, if this is the tick */
    size_t promised_bytes;
    uint64_t delivered_tick; /* and likewise, so many of its calls have been delivered */
    uint32_t delivered_count;
    uint32_t unheard_count;  /* sent, and not yet acknowledged */
    uint32_t reserved_bytes; /* of this tick's budget */
    uint32_t serial;         /* tells it from a later witness at the same address */
    uint32_t tenure;         /* new whenever it gains an entity, and zero while it owns none */
    uint32_t caller_place;   /* in ent_post.callers, from one; or zero */
    uint16_t number;
} ent_witness_calls;

static inline bool ent_calls_hold(const ent_witness_calls *calls, uint16_t alias)
{
    return alias < calls->holds.count && calls->holds.items[alias];
}

/* call_outbox.c */

/* For the world's outlet, whose context is the ent_sync. */
ent_status ent_post_add(void *context, ent_entity *entity, ent_letter letter,
                        const uint8_t *arguments);
/* At the end of a tick, and of the world. */
void ent_post_clear(struct ent_sync *sync);
void ent_post_fini(struct ent_sync *sync);
/* Queues a letter that names its entity's slot, and its type and method by alias. */
void ent_calls_take(ent_witness *witness, const ent_letter *posted, const uint8_t *arguments,
                    uint64_t tick);
/* Before the state is built: takes the witness's letters, and sets some of the budget aside. */
void ent_calls_collect(struct ent_build *build);
/* After it. */
void ent_calls_send(struct ent_build *build);
ent_status ent_calls_read_heard(ent_witness *witness, ent_reader *in);

/* Forgets the calls to the client, those in the post too. */
void ent_calls_forget_outgoing(ent_witness *witness);

/* call_inbox.c */

ent_status ent_calls_receive(ent_witness *witness, uint32_t kind, ent_reader *in);
/* For the world's outlet, whose context is the ent_sync. */
ent_status ent_calls_deliver(void *context);
/* Forgets the calls from the client of a witness that is stopped or destroyed. */
void ent_calls_forget_incoming(ent_witness *witness);

#endif
