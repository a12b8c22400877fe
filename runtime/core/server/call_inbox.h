/* Calls from clients. Each witness has its own inbox, so no client can crowd out another. */
#ifndef ENT_CALL_INBOX_H
#define ENT_CALL_INBOX_H

#include "protocol/call_wire.h"
#include "world/call.h"
#include <entdef/witness.h>

typedef struct ent_call_inbox {
    ent_call_queue queue; /* of ent_pending_call */
    ent_call_receiver receiver;
    uint64_t delivered_tick; /* so many of its calls have been delivered, if this is the tick */
    uint32_t delivered_count;
    uint32_t caller_place; /* in ent_sync.callers, from one; or zero */
} ent_call_inbox;

ent_status ent_inbox_receive(ent_witness *witness, uint32_t kind, ent_reader *in);
/* Adds a call that has been checked. Without memory, the witness stops. */
void ent_inbox_push(ent_witness *witness, const ent_pending_call *pending,
                    const uint8_t *arguments);
/* For the world's call transport, whose context is the ent_sync. */
ent_status ent_inbox_deliver_all(void *context);
/* Hands the world the reliable calls that still wait for that entity, or with NULL for any,
 * whatever the rate. It runs no handler. */
void ent_inbox_release(ent_witness *witness, const ent_entity *entity);
/* For a witness that is stopped or destroyed, and still has its entities and its view. It releases
 * them too. */
void ent_inbox_forget(ent_witness *witness);

#endif
