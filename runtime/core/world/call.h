/* A world's calls: those that wait in it, and the ways in which they leave and enter it. */
#ifndef ENT_CALL_H
#define ENT_CALL_H

#include "calls/arguments.h"
#include "envelope.h"

/* A call that is yet to be delivered: in a world, in a witness's inbox, or held by a cluster. */
typedef struct ent_pending_call {
    ent_queued_call call;
    uint32_t slot_hint;   /* where to look first for the entity */
    uint32_t number;      /* in ent_world_calls.count; zero if it is from another process */
    uint32_t owner_epoch; /* of the one client that it is for or from; zero if that is not known */
    /* In a world's queue, how far it is to the next on its entity's chain; zero at the end. A chain
     * runs from the last call to the first, until the entity ends. */
    uint32_t link_bytes : 31;
    uint32_t is_taken : 1; /* it has been routed, or has run early, so its delivery skips it */
} ent_pending_call;

ENT_CHECK_CALL_ENTRY(ent_pending_call);

typedef struct ent_world_calls {
    ent_call_queue queue;
    /* How far into it all have a body here, or have been routed. Zero it when a body goes. */
    uint32_t routed_bytes;
    uint32_t
        popped_bytes; /* so far; a call's place is one more than the bytes before it, and wraps */
    ent_call_queue returned; /* those that have turned round, and have yet to join the queue */
    ent_origin sender;       /* of the calls that are made now */
    ent_status lost_status;  /* for the next delivery to return, if a call has been lost untold */
    uint64_t count;          /* made so far, or taken from clients' inboxes */
    ent_growing_writer encoded; /* the arguments of the call that is being made */
    bool has_relayed;           /* some in the queue are from clients */
} ent_world_calls;

struct ent_ask;
struct ent_answer;

/* Where calls leave a world and enter it: its witnesses, or its replica. */
typedef struct ent_call_transport {
    /* The call names its type and method by alias. */
    ent_status (*send)(void *context, ent_entity *entity, ent_queued_call call,
                       ent_broadcast_id broadcast, const uint8_t *arguments);
    ent_status (*deliver)(void *context);
    /* Hands the world the calls that the entity's owner has sent, and that still wait. */
    void (*release)(const ent_entity *entity);
    ent_witness *(*witness_of)(const ent_entity *entity);
    /* Numbers that witness's time as its owner, the same in every process. Zero with no owner. */
    uint32_t (*owner_epoch_of)(const ent_entity *entity);
    /* Takes the answer to a client's call. It removes no ask. */
    void (*reply)(const struct ent_ask *ask, const struct ent_answer *answer);
    void *context;
} ent_call_transport;

/* After its arguments a call has those of these that it needs, and its size counts them:
 *
 *   4 bytes  a client's number for it, if its method is ENT_METHOD_NUMBERED; or zero
 *   8        its ticket, if its method has a reply; or zero
 *   8        the id of its caller, for a client's call to an @exposed(viewers) method. Its
 *            `owner_epoch` is then that entity's
 *   18       its envelope */
typedef struct ent_call_trailer {
    uint32_t size; /* of them all */
    uint32_t number;
    uint64_t ticket;
    ent_id caller; /* as ent_call has it */
} ent_call_trailer;

static inline bool ent_call_has_caller(const ent_queued_call *call, const ent_method *method)
{
    return call->flags & ENT_CALL_FROM_CLIENT && method->flags & ENT_METHOD_VIEWERS;
}

static inline bool ent_call_has_number(const ent_queued_call *call, const ent_method *method)
{
    return call->flags & ENT_CALL_FROM_CLIENT && method->flags & ENT_METHOD_NUMBERED;
}

static inline uint32_t ent_call_trailer_bytes(const ent_queued_call *call, const ent_method *method)
{
    return 4u * ent_call_has_number(call, method) + (method->reply ? 8u : 0) +
           8u * ent_call_has_caller(call, method) +
           (call->flags & ENT_CALL_HAS_ENVELOPE ? ENT_ENVELOPE_BYTES : 0u);
}

/* The body that it is on its way to. */
static inline ent_side ent_call_side(const ent_queued_call *call, const ent_method *method)
{
    if (ent_call_is_returned(call))
        return call->flags & ENT_CALL_BACK_TO_BASE ? ENT_SIDE_BASE : ENT_SIDE_CELL;
    return (ent_side)method->side;
}

ent_call_trailer ent_call_trailer_of(const ent_queued_call *call, const ent_method *method,
                                     const uint8_t *arguments);
/* For a checked call that goes no further: its caller hears why, by a reply or by its return. */
void ent_call_abandon(ent_world *world, const ent_queued_call *call, const uint8_t *arguments,
                      ent_status why);

/* The method that a call names in that schema, or NULL. */
const ent_method *ent_call_method(const ent_schema *schema, const ent_queued_call *call);

/* For a call that names a method of the world's. */
static inline bool ent_call_is_reliable(const ent_world *world, const ent_queued_call *call)
{
    return !(ent_call_method(ent_world_schema(world), call)->flags & ENT_METHOD_UNRELIABLE);
}

/* `entity` is the one that it is addressed to, or NULL. */
bool ent_call_is_for_other_type(const ent_queued_call *call, const ent_entity *entity);

/* Hands a call to the transport. It names its method by index. */
ent_status ent_send_out(ent_entity *entity, ent_queued_call call, ent_broadcast_id broadcast,
                        const uint8_t *arguments);
/* Has a call to the entity's owner, unless it has one already, name the owner of this moment.
 * ENT_ERR_NOT_FOUND if the base is here, and so it is certain that there is none. */
ent_status ent_address_owner(const ent_entity *entity, ent_pending_call *pending);
/* Takes a checked call from another process, whose body is here. No limit refuses it. */
ent_status ent_world_accept_call(ent_world *world, ent_pending_call pending,
                                 const uint8_t *arguments);
/* Routes the waiting calls whose bodies are not here, without waiting for their delivery. */
void ent_world_route_all(ent_world *world);
/* The same, with those that have turned round. For when nothing is walking the queue. */
void ent_world_route_returns(ent_world *world);
/* Whether any call waits for the entity in its world. */
bool ent_entity_has_calls(const ent_entity *entity);
/* For an entity that is about to end: runs the calls that wait for it, and refuses any more. */
void ent_deliver_last_calls(ent_entity *entity);
/* Delivers the first call of a queue, which it pops before any of the game's code runs and does
 * not touch afterwards. After ENT_ERR_MEMORY the call is still there. */
ent_status ent_deliver_first(ent_world *world, ent_call_queue *queue, ent_witness *witness);

#endif
