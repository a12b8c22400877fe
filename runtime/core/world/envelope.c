/* Reads and writes envelopes, and ends a call that has one. */
#include "envelope.h"

#include "entity.h"

ent_envelope ent_envelope_of(const ent_queued_call *call, const uint8_t *arguments)
{
    if (!(call->flags & ENT_CALL_HAS_ENVELOPE))
        return (ent_envelope){0};
    const uint8_t *at = arguments + call->size - ENT_ENVELOPE_BYTES;
    return (ent_envelope){ent_load_le(at, 8), ent_load_le(at + 8, 8), at[16], at[17]};
}

void ent_envelope_put(ent_envelope envelope, const ent_queued_call *call, uint8_t *arguments)
{
    ENT_ASSERT(call->flags & ENT_CALL_HAS_ENVELOPE && call->size >= ENT_ENVELOPE_BYTES);
    uint8_t *at = arguments + call->size - ENT_ENVELOPE_BYTES;
    ent_store_le(at, envelope.party, 8);
    ent_store_le(at + 8, envelope.number, 8);
    at[16] = envelope.flags;
    at[17] = envelope.why;
}

void ent_world_set_sender(ent_world *world, const ent_entity *entity, ent_side side)
{
    world->calls.sender = (ent_origin){entity ? entity->id : 0, side};
}

bool ent_call_needs_saving(const ent_world *world, const ent_queued_call *call,
                           const uint8_t *arguments)
{
    return call->flags & ENT_CALL_HAS_ENVELOPE && !ent_call_is_returned(call) &&
           ent_call_method(world->def.schema, call)->flags & ENT_METHOD_PERSISTENT &&
           !(ent_envelope_of(call, arguments).flags & (ENT_ENVELOPE_SAVED | ENT_ENVELOPE_KEPT));
}

void ent_call_settle(ent_world *world, const ent_queued_call *call, const uint8_t *arguments)
{
    ent_envelope envelope = ent_envelope_of(call, arguments);
    if (envelope.flags & ENT_ENVELOPE_KEPT && world->cluster)
        world->cluster->settle(world->cluster, call->id, envelope.number);
    else if (envelope.flags & ENT_ENVELOPE_SAVED && world->store)
        world->store->settle_call(world->store, envelope.number, ENT_OK);
}

/* The main queue may be being walked, so it waits in another. */
static void turn_round(ent_world *world, ent_queued_call call, const uint8_t *arguments,
                       ent_envelope envelope)
{
    uint8_t *copy = ent_call_queue_push(&world->calls.returned, &world->values,
                                        &(ent_pending_call){.call = call}, arguments);
    if (copy)
        ent_envelope_put(envelope, &call, copy + ENT_CALL_ENTRY_BYTES);
    else
        world->calls.lost_status = ENT_ERR_MEMORY;
}

void ent_call_return(ent_world *world, const ent_queued_call *call, const uint8_t *arguments,
                     ent_status why)
{
    ent_envelope envelope = ent_envelope_of(call, arguments);
    ent_queued_call back = *call;
    if (!(call->flags & ENT_CALL_HAS_ENVELOPE) || envelope.flags & ENT_ENVELOPE_KEPT)
        return;
    if (envelope.flags & ENT_ENVELOPE_SAVED) {
        if (world->store)
            world->store->settle_call(world->store, envelope.number, why);
    } else if (!ent_call_is_returned(call)) {
        back.id = envelope.party;
        back.flags |=
            envelope.flags & ENT_ENVELOPE_FOR_CELL ? ENT_CALL_BACK_TO_CELL : ENT_CALL_BACK_TO_BASE;
        turn_round(world, back, arguments, (ent_envelope){call->id, .why = (uint8_t)why});
    } else {
        back.flags |= ENT_CALL_RETURNED;
        envelope.flags %= ENT_ENVELOPE_STRIKE;
        envelope.why = why == ENT_ERR_PEER ? (uint8_t)why : envelope.why;
        turn_round(world, back, arguments, envelope);
    }
}

void ent_call_hand_back(ent_world *world, ent_entity *sender, const ent_queued_call *call,
                        ent_envelope envelope, const void *built)
{
    const ent_method *method = ent_call_method(world->def.schema, call);
    ent_returned_call returned = {sender,
                                  ent_id_is_process_address(call->id) ? 0 : call->id,
                                  envelope.party,
                                  world->def.schema->types[call->type],
                                  method,
                                  method->arguments ? built : NULL,
                                  (ent_status)envelope.why};
    bool is_heard = ent_run_return_hooks(world, &returned, ent_call_side(call, method));
    if (!is_heard && returned.why == ENT_ERR_FULL && !world->calls.lost_status)
        world->calls.lost_status = ENT_ERR_LIMIT;
}
