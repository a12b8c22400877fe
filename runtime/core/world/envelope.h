/* What a server's reliable call to a base or a cell carries when it may leave its world, for a
 * cluster or a store: the way back to its sender, and who answers for it meanwhile. */
#ifndef ENT_ENVELOPE_H
#define ENT_ENVELOPE_H

#include "calls/call_queue.h"

/* ent_envelope.flags */
enum {
    ENT_ENVELOPE_FOR_CELL = 1, /* the sender's side */
    /* It is still in the process that made it, for a sender whose base is in another. */
    ENT_ENVELOPE_AWAY_FROM_BASE = 2,
    ENT_ENVELOPE_KEPT = 4,  /* the addressee's base has a copy, until it hears that this has run */
    ENT_ENVELOPE_SAVED = 8, /* and so has that base's store */
    ENT_ENVELOPE_STRIKE =
        16 /* the bits from here count the cells that were lost while they had it */
};

enum {
    ENT_ENVELOPE_BYTES = 18
};

typedef struct ent_envelope {
    /* The sender; or, once the call is addressed to that, the entity that it was for. A call with
     * no sender has its process's ent_process_address. */
    ent_id party;
    uint64_t number; /* of a copy */
    uint8_t flags;
    uint8_t why; /* the ent_status with which it came back */
} ent_envelope;

static inline bool ent_call_is_returned(const ent_queued_call *call)
{
    return call->flags & ENT_CALL_RETURNED;
}

/* All zero for a call that has none. */
ent_envelope ent_envelope_of(const ent_queued_call *call, const uint8_t *arguments);
/* Writes over the one that the call has. */
void ent_envelope_put(ent_envelope envelope, const ent_queued_call *call, uint8_t *arguments);

/* Whether it is a server's call to a @persistent method that no store has had. */
bool ent_call_needs_saving(const ent_world *world, const ent_queued_call *call,
                           const uint8_t *arguments);
/* Tells whoever has a copy that the call is about to run. */
void ent_call_settle(ent_world *world, const ent_queued_call *call, const uint8_t *arguments);
/* For a call that goes no further. It is left to whoever has a copy, or else is sent back. */
void ent_call_return(ent_world *world, const ent_queued_call *call, const uint8_t *arguments,
                     ent_status why);
/* Gives the hooks a call that has come back, with its built arguments. `sender` may be NULL. */
void ent_call_hand_back(ent_world *world, ent_entity *sender, const ent_queued_call *call,
                        ent_envelope envelope, const void *built);

#endif
