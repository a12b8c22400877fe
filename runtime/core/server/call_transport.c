/* Takes a call to clients only if there is room for it, in the outbox and at its owner. */
#include "call_transport.h"

#include "ownership.h"

static ent_status promise(const ent_witness *owner, const ent_queued_call *call, size_t *promised)
{
    const ent_outgoing_calls *calls = &owner->calls;
    size_t earlier = calls->promised_tick == owner->sync->table.tick ? calls->promised_bytes : 0;
    size_t most = owner->def.max_outgoing_call_bytes;
    *promised = earlier + ent_call_bytes(call);
    return ent_call_fits(call, ent_calls_held_bytes(calls) + earlier,
                         call->flags & ENT_CALL_DROPPABLE ? most / 2 : most);
}

static ent_status send(void *context, ent_entity *entity, ent_queued_call call,
                       ent_broadcast_id broadcast, const uint8_t *arguments)
{
    ent_sync *sync = context;
    ent_outbox_call added = {call, entity->slot, broadcast};
    ent_witness *owner = NULL;
    size_t promised = 0;
    ent_status status = ENT_OK;
    if (!(call.flags & ENT_CALL_TO_ALL)) {
        owner = ent_entity_witness(entity);
        status = owner && !owner->status ? promise(owner, &call, &promised) : ENT_ERR_NOT_FOUND;
    }
    if (!status)
        status = ent_call_fits(&call, ent_call_queue_bytes(&sync->calls.queue),
                               sync->table.world->def.max_call_bytes);
    if (status)
        return status;
    if (!ent_call_outbox_push(&sync->calls, &sync->heap, &added, owner ? owner->calls.serial : 0,
                              arguments))
        return ENT_ERR_MEMORY;
    if (owner) {
        owner->calls.promised_tick = sync->table.tick;
        owner->calls.promised_bytes = promised;
        ent_witness_wake(owner);
    }
    return ENT_OK;
}

static void release(const ent_entity *entity)
{
    ent_witness *owner = ent_entity_witness(entity);
    if (owner)
        ent_inbox_release(owner, entity);
}

void ent_call_transport_attach(ent_sync *sync)
{
    sync->table.world->call_transport = (ent_call_transport){send,
                                                             ent_inbox_deliver_all,
                                                             release,
                                                             ent_entity_witness,
                                                             ent_owner_epoch,
                                                             ent_witness_take_answer,
                                                             sync};
}
