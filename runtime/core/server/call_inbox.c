/* Checks the calls that a client makes, and delivers them at its rate. */
#include "witness.h"

enum {
    /* Decoded arguments may take this many times the size of the inbox. */
    MEMORY_FACTOR = 16
};

/* The entity that the call is for, if the client owns it. */
static ent_entity *owned_target(const ent_witness *witness, const ent_queued_call *call)
{
    ent_entity *owned = ent_witness_owned(witness);
    return owned && owned->id == call->id ? owned : NULL;
}

static const ent_method *exposed_method(const ent_entity_type *type, const ent_queued_call *call)
{
    const ent_layout *layout = type->layout;
    for (uint32_t i = 0; type->alias == call->type && i < layout->method_count; i++) {
        const ent_method *method = &layout->methods[i];
        if (method->flags & ENT_METHOD_EXPOSED && method->alias == call->method)
            return method;
    }
    return NULL;
}

/* A call to another entity may have set out while the client still owned it, so it is no fault. */
static ent_status check(void *context, const ent_queued_call *call, ent_reader arguments)
{
    const ent_entity *entity = owned_target(context, call);
    if (!entity)
        return ENT_OK;
    const ent_method *method = exposed_method(entity->type, call);
    if (!method ||
        (call->flags & ENT_CALL_UNRELIABLE_LANE && !(method->flags & ENT_METHOD_UNRELIABLE)))
        return ENT_ERR_MALFORMED;
    return ent_arguments_check(&entity->world->values, method, arguments, true);
}

static bool enlist(ent_witness *witness)
{
    ent_sync *sync = witness->sync;
    if (witness->inbox.caller_place)
        return true;
    if (!ENT_RESERVE_MORE(&sync->heap, &sync->callers, 1))
        return false;
    sync->callers.items[sync->callers.count++] = witness;
    witness->inbox.caller_place = sync->callers.count;
    return true;
}

static ent_status take(void *context, const ent_queued_call *received, ent_reader arguments)
{
    ent_witness *witness = context;
    ent_call_queue *inbox = &witness->inbox.queue;
    const ent_entity *entity = owned_target(witness, received);
    const ent_method *method = entity ? exposed_method(entity->type, received) : NULL;
    if (!method)
        return ENT_ERR_STALE;
    ent_pending_call pending = {*received, .owner_epoch = witness->owner_epoch};
    pending.call.type = entity->type->index;
    pending.call.method = (uint16_t)(method - entity->type->layout->methods);
    pending.call.flags = ENT_CALL_FROM_CLIENT;
    bool is_full = ent_call_fits(received, ent_call_queue_bytes(inbox),
                                 witness->def.max_incoming_call_bytes) != ENT_OK;
    if (method->flags & ENT_METHOD_UNRELIABLE &&
        (is_full || inbox->count >= witness->def.calls_per_tick))
        return ENT_ERR_STALE;
    if (is_full) {
        ent_call_queue_fini(inbox, &witness->heap); /* none of a flood runs */
        ent_witness_fail(witness, ENT_ERR_LIMIT);
    } else if (!enlist(witness) ||
               !ent_call_queue_push(inbox, &witness->heap, &pending, arguments.at)) {
        ent_witness_fail(witness, ENT_ERR_MEMORY);
    }
    return witness->status;
}

ent_status ent_inbox_receive(ent_witness *witness, uint32_t kind, ent_reader *in)
{
    uint32_t most = witness->def.max_incoming_call_bytes;
    if (witness->phase != ENT_PHASE_PLAYING ||
        (kind == ENT_MESSAGE_NUMBERED_CALLS && !witness->def.unreliable))
        return ENT_ERR_MALFORMED;
    if (most < ENT_MAX_VALUE_BYTES / MEMORY_FACTOR)
        in->max_value_bytes = most * MEMORY_FACTOR;
    ent_call_sink sink = {check, take, witness, &witness->heap, most};
    ent_status status = ent_receive_calls(&witness->inbox.receiver, &sink, kind, in);
    /* The reliable lane does not say it again. */
    if (kind != ENT_MESSAGE_NUMBERED_CALLS && (status == ENT_ERR_MEMORY || status == ENT_ERR_LIMIT))
        ent_witness_fail(witness, status);
    return status;
}

/* Counts one more call against the rate, if it allows one. */
static bool is_within_rate(ent_witness *witness)
{
    ent_call_inbox *inbox = &witness->inbox;
    uint64_t tick = witness->sync->table.world->tick_count;
    if (inbox->delivered_tick != tick)
        inbox->delivered_count = 0;
    inbox->delivered_tick = tick;
    if (inbox->delivered_count == witness->def.calls_per_tick)
        return false;
    inbox->delivered_count++;
    return true;
}

/* A handler may destroy the witness, so it is looked up afresh for each call. */
static ent_status deliver_inbox(ent_sync *sync, uint32_t index)
{
    ent_status status = ENT_OK;
    for (ent_witness *witness; !status && (witness = sync->callers.items[index]);) {
        ent_call_queue *inbox = &witness->inbox.queue;
        if (!inbox->count || witness->status || !is_within_rate(witness))
            break;
        if (owned_target(witness, ent_call_queue_next(inbox, NULL)))
            status = ent_deliver_first(sync->table.world, inbox, witness);
        else
            ent_call_queue_pop(inbox);
    }
    return status;
}

ent_status ent_inbox_deliver_all(void *context)
{
    ent_sync *sync = context;
    ent_status status = ENT_OK;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sync->callers.count && !status; i++)
        status = deliver_inbox(sync, i);
    for (uint32_t i = 0; i < sync->callers.count; i++) {
        ent_witness *witness = sync->callers.items[i];
        if (witness && witness->inbox.queue.count)
            sync->callers.items[kept++] = witness;
        if (witness)
            witness->inbox.caller_place = witness->inbox.queue.count ? kept : 0;
    }
    sync->callers.count = kept;
    return status;
}

void ent_inbox_release(ent_witness *witness)
{
    ent_world *world = witness->sync->table.world;
    ent_call_queue *inbox = &witness->inbox.queue;
    for (const ent_pending_call *first; (first = ent_call_queue_next(inbox, NULL));
         ent_call_queue_pop(inbox)) {
        if (!owned_target(witness, &first->call) ||
            ent_call_method(world->def.schema, &first->call)->flags & ENT_METHOD_UNRELIABLE)
            continue;
        ent_pending_call pending = *first;
        pending.number = (uint32_t)++world->calls.count;
        if (ent_world_accept_call(world, pending, ent_call_arguments(&first->call)) ==
            ENT_ERR_MEMORY)
            world->calls.lost_status = ENT_ERR_MEMORY;
    }
}

void ent_inbox_forget(ent_witness *witness)
{
    ent_call_inbox *inbox = &witness->inbox;
    ent_inbox_release(witness);
    if (inbox->caller_place)
        witness->sync->callers.items[inbox->caller_place - 1] = NULL;
    inbox->caller_place = 0;
    ent_call_queue_fini(&inbox->queue, &witness->heap);
    ENT_RELEASE(&witness->heap, &inbox->receiver.fragments);
}
