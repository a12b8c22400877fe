/* Checks the calls that a client makes, and delivers them at its rate. */
#include "ownership.h"

enum {
    /* Decoded arguments may take this many times the size of the inbox. */
    MEMORY_FACTOR = 16
};

/* Mostly it is the one that the client looks from. */
static ent_entity *find_target(const ent_witness *witness, const ent_queued_call *call)
{
    ent_entity *owned = ent_witness_owned(witness);
    return owned && owned->id == call->id ? owned
                                          : ent_world_find(witness->sync->table.world, call->id);
}

/* Whether only a view that this witness does not have yet can say if the client sees the entity.
 * `entity` and `method` may be NULL, here and below. */
static bool needs_view(const ent_witness *witness, const ent_entity *entity,
                       const ent_method *method)
{
    return (witness->is_view_away || witness->view.is_new) && method &&
           method->flags & ENT_METHOD_VIEWERS && ent_entity_witness(entity) != witness;
}

static bool may_call(const ent_witness *witness, const ent_entity *entity, const ent_method *method)
{
    return entity && method &&
           (ent_entity_witness(entity) == witness ||
            (method->flags & ENT_METHOD_VIEWERS &&
             ent_witness_level(witness, entity) != ENT_LEVEL_UNSEEN));
}

typedef enum standing {
    MAY_RUN,
    MUST_WAIT,
    IS_REFUSED,
    IS_DONE /* it has gone to the process that has the view, or to the world */
} standing;

/* For a call in the inbox. */
static standing judge(const ent_witness *witness, const ent_pending_call *pending,
                      const uint8_t *arguments)
{
    const ent_method *method =
        ent_call_method(witness->sync->table.world->def.schema, &pending->call);
    const ent_entity *entity = find_target(witness, &pending->call);
    ent_relay *relay = witness->relay;
    if (pending->is_taken)
        return IS_DONE;
    if (!needs_view(witness, entity, method))
        return may_call(witness, entity, method) ? MAY_RUN : IS_REFUSED;
    return witness->is_view_away && (!relay || relay->pass_call(relay, pending, arguments))
               ? IS_DONE
               : MUST_WAIT;
}

static const ent_entity_type *type_with_alias(const ent_witness *witness, uint32_t alias)
{
    const ent_schema *schema = witness->sync->table.world->def.schema;
    for (uint32_t i = alias; i < schema->type_count; i++) {
        if (schema->types[i]->alias == alias)
            return schema->types[i];
    }
    return NULL;
}

/* The type that a client's call names. Only another process may have its entity. */
static const ent_entity_type *type_of(const ent_witness *witness, const ent_entity *entity,
                                      const ent_queued_call *call)
{
    if (entity)
        return entity->type->alias == call->type ? entity->type : NULL;
    return witness->is_view_away && call->id ? type_with_alias(witness, call->type) : NULL;
}

static const ent_method *exposed_method(const ent_entity_type *type, const ent_queued_call *call)
{
    for (uint32_t i = 0; type && i < type->layout->method_count; i++) {
        const ent_method *method = &type->layout->methods[i];
        if (method->flags & ENT_METHOD_EXPOSED && method->alias == call->method)
            return method;
    }
    return NULL;
}

/* A call may have set out while the client still owned or saw its entity, so that is no fault. */
static ent_status check(void *context, const ent_queued_call *call, ent_reader arguments)
{
    const ent_witness *witness = context;
    const ent_entity *entity = find_target(witness, call);
    const ent_method *method = exposed_method(type_of(witness, entity, call), call);
    if (!may_call(witness, entity, method) && !needs_view(witness, entity, method))
        return ent_entity_witness(entity) == witness ? ENT_ERR_MALFORMED : ENT_OK;
    if (call->flags & ENT_CALL_UNRELIABLE_LANE && !(method->flags & ENT_METHOD_UNRELIABLE))
        return ENT_ERR_MALFORMED;
    if (call->size < ent_wire_trailer_bytes(method))
        return ENT_ERR_TRUNCATED;
    arguments.end -= ent_wire_trailer_bytes(method);
    return ent_arguments_check(&witness->sync->table.world->values, method, arguments, true);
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

void ent_inbox_push(ent_witness *witness, const ent_pending_call *pending, const uint8_t *arguments)
{
    if (!enlist(witness) ||
        !ent_call_queue_push(&witness->inbox.queue, &witness->heap, pending, arguments))
        ent_witness_fail(witness, ENT_ERR_MEMORY);
}

/* The number that the client wants the call's reply to have, or zero. */
static uint32_t reply_number(const ent_method *method, ent_reader arguments)
{
    bool has_one = method && method->reply && ent_reader_left(&arguments) >= 4;
    return has_one ? (uint32_t)ent_load_le(arguments.end - 4, 4) : 0;
}

/* Returns the call's arguments with the trailer of world/call.h; or NULL if it goes no
 * further. */
static const uint8_t *add_trailer(ent_witness *witness, ent_pending_call *pending,
                                  const ent_method *method, ent_reader arguments)
{
    ent_growing_writer *out = &witness->sync->table.world->calls.encoded;
    const ent_entity *caller = ent_witness_owned(witness);
    uint32_t asked = reply_number(method, arguments);
    uint64_t ticket = asked ? ent_witness_ask(witness, &pending->call, asked) : 0;
    size_t size = pending->call.size - ent_wire_trailer_bytes(method);
    if (asked && !ticket)
        return NULL;
    out->status = ENT_OK;
    out->bytes.count = 0;
    ent_append_bytes(out, arguments.at, size);
    /* A viewer's calls are not counted among the owner's. */
    if (method->flags & ENT_METHOD_NUMBERED) {
        bool is_owner = ent_entity_witness(find_target(witness, &pending->call)) == witness;
        ent_append_uint(out, is_owner ? ent_load_le(arguments.at + size, 4) : 0, 4);
    }
    if (method->reply)
        ent_append_uint(out, ticket, 8);
    if (method->flags & ENT_METHOD_VIEWERS) {
        ent_append_uint(out, caller ? caller->id : 0, 8);
        pending->owner_epoch = ent_owner_epoch(caller);
    }
    pending->call.size = out->bytes.count & ENT_CALL_SIZE_MASK;
    return !out->status || ent_witness_fail(witness, out->status) ? out->bytes.items : NULL;
}

static ent_status refuse(ent_witness *witness, const ent_queued_call *call, ent_reader arguments)
{
    uint32_t number =
        reply_number(exposed_method(type_with_alias(witness, call->type), call), arguments);
    if (number)
        ent_witness_reply(witness,
                          (ent_waiting_reply){.number = number, .status = ENT_ERR_NOT_FOUND}, NULL);
    return ENT_ERR_STALE;
}

static ent_status take(void *context, const ent_queued_call *received, ent_reader arguments)
{
    ent_witness *witness = context;
    ent_call_queue *inbox = &witness->inbox.queue;
    const ent_entity *entity = find_target(witness, received);
    const ent_entity_type *type = type_of(witness, entity, received);
    const ent_method *method = exposed_method(type, received);
    if (!may_call(witness, entity, method) && !needs_view(witness, entity, method))
        return refuse(witness, received, arguments);
    ent_pending_call pending = {*received, .owner_epoch = ent_owner_epoch(entity)};
    pending.call.type = type->index;
    pending.call.method = (uint16_t)(method - type->layout->methods);
    pending.call.flags = ENT_CALL_FROM_CLIENT;
    const uint8_t *bytes = arguments.at;
    if (ent_call_trailer_bytes(&pending.call, method) &&
        !(bytes = add_trailer(witness, &pending, method, arguments)))
        return witness->status;
    bool is_full = ent_call_fits(&pending.call, ent_call_queue_bytes(inbox),
                                 witness->def.max_incoming_call_bytes) != ENT_OK;
    if (method->flags & ENT_METHOD_UNRELIABLE &&
        (is_full || inbox->count >= witness->def.calls_per_tick))
        return ENT_ERR_STALE;
    if (is_full) {
        ent_call_queue_fini(inbox, &witness->heap); /* none of a flood runs */
        ent_witness_fail(witness, ENT_ERR_LIMIT);
    } else {
        ent_inbox_push(witness, &pending, bytes);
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
        const ent_pending_call *first = ent_call_queue_next(inbox, NULL);
        if (!first || witness->status || (!first->is_taken && !is_within_rate(witness)))
            break;
        standing now = judge(witness, first, ent_call_arguments(&first->call));
        if (now == MUST_WAIT)
            break;
        if (now == IS_REFUSED)
            ent_call_abandon(sync->table.world, &first->call, ent_call_arguments(&first->call),
                             ENT_ERR_NOT_FOUND);
        if (now == MAY_RUN)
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

void ent_inbox_release(ent_witness *witness, const ent_entity *entity)
{
    ent_world *world = witness->sync->table.world;
    ent_call_queue *inbox = &witness->inbox.queue;
    for (ent_pending_call *at = NULL; (at = ent_call_queue_next(inbox, at));) {
        if (entity && at->call.id != entity->id)
            continue;
        ent_pending_call pending = *at;
        at->is_taken = true;
        standing now = judge(witness, &pending, ent_call_arguments(&at->call));
        if (now == IS_REFUSED || now == MUST_WAIT)
            ent_call_abandon(world, &at->call, ent_call_arguments(&at->call), ENT_ERR_NOT_FOUND);
        if (now != MAY_RUN || !ent_call_is_reliable(world, &at->call))
            continue;
        pending.number = (uint32_t)++world->calls.count;
        ent_status status = ent_world_accept_call(world, pending, ent_call_arguments(&at->call));
        if (status)
            ent_call_abandon(world, &at->call, ent_call_arguments(&at->call), status);
        if (status == ENT_ERR_MEMORY)
            world->calls.lost_status = status;
    }
    for (const ent_pending_call *first;
         (first = ent_call_queue_next(inbox, NULL)) && first->is_taken;)
        ent_call_queue_pop(inbox);
}

void ent_inbox_forget(ent_witness *witness)
{
    ent_call_inbox *inbox = &witness->inbox;
    ent_inbox_release(witness, NULL);
    if (inbox->caller_place)
        witness->sync->callers.items[inbox->caller_place - 1] = NULL;
    inbox->caller_place = 0;
    ent_call_queue_fini(&inbox->queue, &witness->heap);
    ENT_RELEASE(&witness->heap, &inbox->receiver.fragments);
}
