/* Calls within a world: taking them, and delivering each to a handler, to clients or a cluster. */
#include "call.h"

#include "lifecycle.h"

enum {
    LINK_MASK = INT32_MAX,
    NO_MORE_CALLS = 2 /* for ent_world_slot.last_call; no call has this place */
};

uint32_t ent_layout_find_method(const ent_layout *layout, const char *name, ent_side side)
{
    for (uint32_t i = 0; i < layout->method_count; i++) {
        if (layout->methods[i].side == side && strcmp(layout->methods[i].name, name) == 0)
            return i;
    }
    return ENT_NO_METHOD;
}

const ent_method *ent_call_method(const ent_schema *schema, const ent_queued_call *call)
{
    if (call->type >= schema->type_count)
        return NULL;
    const ent_layout *layout = schema->types[call->type]->layout;
    return call->method < layout->method_count ? &layout->methods[call->method] : NULL;
}

ent_call_trailer ent_call_trailer_of(const ent_queued_call *call, const ent_method *method,
                                     const uint8_t *arguments)
{
    ent_call_trailer trailer = {ent_call_trailer_bytes(call, method),
                                .caller = call->flags & ENT_CALL_FROM_CLIENT ? call->id : 0};
    if (!trailer.size)
        return trailer;
    ent_reader in = ent_reader_of(arguments + call->size - trailer.size, trailer.size);
    trailer.number = ent_call_has_number(call, method) ? (uint32_t)ent_read_uint(&in, 4) : 0;
    trailer.ticket = method->reply ? ent_read_uint(&in, 8) : 0;
    trailer.caller = ent_call_has_caller(call, method) ? ent_read_uint(&in, 8) : trailer.caller;
    return trailer;
}

void ent_call_abandon(ent_world *world, const ent_queued_call *call, const uint8_t *arguments,
                      ent_status why)
{
    const ent_method *method = ent_call_method(world->def.schema, call);
    ent_answer answer = {{call->id, call->type, call->method, .size = 0}, .status = why};
    if (ent_envelope_of(call, arguments).flags & ENT_ENVELOPE_KEPT)
        return;
    if ((answer.ticket = ent_call_trailer_of(call, method, arguments).ticket))
        ent_replies_send(world, answer, NULL);
    else
        ent_call_return(world, call, arguments, why);
}

/* The live entity that a call names. One that was made here knows where that was. */
static ent_entity *entity_of(const ent_world *world, const ent_pending_call *pending)
{
    ent_entity *entity = world->slots.items[pending->slot_hint].entity;
    if (entity && entity->id == pending->call.id && entity->state != ENT_STATE_DESTROYED)
        return entity;
    return ent_world_find(world, pending->call.id);
}

static bool is_for_world(const ent_queued_call *call)
{
    return (call->flags & ENT_CALL_RETURNED) == ENT_CALL_RETURNED;
}

/* These two take that entity, which may be NULL. */
static bool has_body_for(const ent_entity *entity, const ent_queued_call *call,
                         const ent_method *method)
{
    return entity && !is_for_world(call) && ent_has_body(entity, ent_call_side(call, method));
}

bool ent_call_is_for_other_type(const ent_queued_call *call, const ent_entity *entity)
{
    return entity && entity->type->index != call->type && !ent_call_is_returned(call) &&
           !ent_entity_type_is(entity->type, entity->world->def.schema->types[call->type]);
}

static bool may_leave(const ent_world *world, const ent_method *method)
{
    return world->cluster || (world->store && method->flags & ENT_METHOD_PERSISTENT);
}

static ent_status check_address(const ent_world *world, const ent_entity *entity,
                                const ent_method *method, const ent_queued_call *call)
{
    if (world->is_ticking)
        return ENT_ERR_STATE;
    if (!method || !call->id || ent_call_is_for_other_type(call, entity) ||
        (!has_body_for(entity, call, method) && !may_leave(world, method)))
        return ENT_ERR_NOT_FOUND;
    bool is_for_client = method->side == ENT_SIDE_CLIENT;
    if (is_for_client ? world->is_replica : call->flags & ENT_CALL_TO_ALL)
        return ENT_ERR_ARGUMENT;
    return ENT_OK;
}

static uint32_t owner_epoch_of(const ent_entity *entity)
{
    const ent_call_transport *transport = &entity->world->call_transport;
    const ent_cluster_hooks *cluster = entity->world->cluster;
    uint32_t epoch = transport->owner_epoch_of ? transport->owner_epoch_of(entity) : 0;
    return epoch || !cluster ? epoch : cluster->owner_epoch_of(entity);
}

ent_status ent_address_owner(const ent_entity *entity, ent_pending_call *pending)
{
    if (!entity || pending->owner_epoch || pending->call.flags & ENT_CALL_TO_ALL ||
        ent_call_method(entity->world->def.schema, &pending->call)->side != ENT_SIDE_CLIENT)
        return ENT_OK;
    pending->owner_epoch = owner_epoch_of(entity);
    return pending->owner_epoch || !ent_has_body(entity, ENT_SIDE_BASE) ? ENT_OK
                                                                        : ENT_ERR_NOT_FOUND;
}

/* Whether the entity has passed to another client than the one that the call is for or from. */
static bool has_new_owner(const ent_entity *entity, const ent_pending_call *pending)
{
    uint32_t owner_epoch = pending->owner_epoch ? owner_epoch_of(entity) : 0;
    return owner_epoch && owner_epoch != pending->owner_epoch;
}

ent_status ent_send_out(ent_entity *entity, ent_queued_call call, ent_broadcast_id broadcast,
                        const uint8_t *arguments)
{
    const ent_call_transport *transport = &entity->world->call_transport;
    const ent_method *method = &entity->type->layout->methods[call.method];
    if (!transport->send)
        return call.flags & ENT_CALL_TO_ALL ? ENT_OK : ENT_ERR_NOT_FOUND;
    call.type = entity->type->alias;
    call.method = method->alias;
    if (method->flags & ENT_METHOD_UNRELIABLE)
        call.flags |= ENT_CALL_DROPPABLE;
    return transport->send(transport->context, entity, call, broadcast, arguments);
}

static ent_status send_out(ent_entity *entity, const ent_pending_call *pending,
                           const uint8_t *arguments)
{
    ent_cluster_hooks *cluster = entity->world->cluster;
    if (has_new_owner(entity, pending))
        return ENT_ERR_NOT_FOUND;
    if (cluster)
        return cluster->send_out(cluster, entity, pending, arguments);
    return ent_send_out(entity, pending->call, (ent_broadcast_id){0}, arguments);
}

ENT_INLINE ent_status submit(ent_world *world, ent_entity *entity, const ent_method *method,
                             const ent_pending_call *pending, const uint8_t *arguments,
                             size_t most_bytes)
{
    ent_call_queue *queue = &world->calls.queue;
    bool is_here = has_body_for(entity, &pending->call, method);
    if (is_here && (world->is_replica || method->side == ENT_SIDE_CLIENT))
        return send_out(entity, pending, arguments);
    ent_world_slot *slot = is_here ? ent_entity_slot(entity) : NULL;
    if (slot && slot->last_call == NO_MORE_CALLS)
        return ENT_ERR_NOT_FOUND;
    ent_status status = ent_call_fits(&pending->call, ent_call_queue_bytes(queue), most_bytes);
    if (status)
        return status;
    uint32_t place = world->calls.popped_bytes + (uint32_t)ent_call_queue_bytes(queue) + 1;
    ent_pending_call *queued = ent_call_queue_push(queue, &world->values, pending, arguments);
    if (!queued)
        return ENT_ERR_MEMORY;
    queued->link_bytes = slot && slot->last_call ? (place - slot->last_call) & LINK_MASK : 0;
    if (slot) {
        queued->slot_hint = entity->slot;
        slot->last_call = place;
    }
    return ENT_OK;
}

/* Adds an envelope to the arguments, and offers the call to the cluster and then to the store. */
static ent_status post(ent_world *world, ent_entity *entity, const ent_method *method,
                       ent_pending_call *pending)
{
    ent_growing_writer *encoded = &world->calls.encoded;
    ent_origin sender = world->calls.sender;
    ent_append_bytes(encoded, (uint8_t[ENT_ENVELOPE_BYTES]){0}, ENT_ENVELOPE_BYTES);
    if (encoded->status)
        return encoded->status;
    uint8_t *arguments = encoded->bytes.items;
    pending->call.size = encoded->bytes.count & ENT_CALL_SIZE_MASK;
    pending->call.flags |= ENT_CALL_HAS_ENVELOPE;
    ent_envelope_put((ent_envelope){sender.id ? sender.id : ent_process_address(world->def.process),
                                    .flags = sender.id && sender.side != ENT_SIDE_BASE
                                                 ? ENT_ENVELOPE_FOR_CELL
                                                 : 0},
                     &pending->call, arguments);
    ent_call_taker taker = ENT_TAKER_WORLD;
    ent_status status =
        world->cluster ? world->cluster->post(world->cluster, entity, pending, arguments, &taker)
                       : ENT_OK;
    if (status || taker == ENT_TAKER_CLUSTER)
        return status;
    if ((taker == ENT_TAKER_STORE || !world->cluster) &&
        world->store->wants_call(world->store, entity))
        return world->store->save_call(world->store, pending, arguments);
    return submit(world, entity, method, pending, arguments, world->def.max_call_bytes);
}

/* `entity` is the live one with that id, or NULL. `asker` is NULL for a call that wants no reply.
 */
static ent_status make_call(ent_world *world, ent_entity *entity, const ent_entity_type *type,
                            ent_id id, uint32_t index, ent_reach reach,
                            const void *const *arguments, const ent_asker *asker)
{
    const ent_method *method =
        index < type->layout->method_count ? &type->layout->methods[index] : NULL;
    ent_queued_call call = {id, type->index, (uint16_t)index,
                            .flags = reach == ENT_REACH_ALL ? ENT_CALL_TO_ALL : 0};
    ent_status status = check_address(world, entity, method, &call);
    if (status)
        return status;
    ENT_ASSERT(method);
    if (asker && !(method->reply && asker->run))
        return ENT_ERR_ARGUMENT;
    ent_pending_call pending = {call, .number = (uint32_t)++world->calls.count};
    ent_growing_writer *encoded = &world->calls.encoded;
    uint64_t ticket = 0;
    if ((status = ent_arguments_write(encoded, method, arguments)))
        return status;
    if (asker && !(ticket = ent_asks_add(world, (ent_ask){.id = id,
                                                          .type = call.type,
                                                          .method = call.method,
                                                          .asker = *asker,
                                                          .sender = world->calls.sender})))
        return ENT_ERR_MEMORY;
    if (method->reply)
        ent_append_uint(encoded, ticket, 8);
    pending.call.size = encoded->bytes.count & ENT_CALL_SIZE_MASK;
    status =
        encoded->status || !world->cluster ? encoded->status : ent_address_owner(entity, &pending);
    if (!status && may_leave(world, method) && method->side != ENT_SIDE_CLIENT &&
        !(method->flags & ENT_METHOD_UNRELIABLE))
        status = post(world, entity, method, &pending);
    else if (!status)
        status = submit(world, entity, method, &pending, encoded->bytes.items,
                        world->def.max_call_bytes);
    if (status && ticket)
        ent_asks_remove(world, ticket);
    return status;
}

static ent_status call_by_id(ent_world *world, const ent_entity_type *type, ent_id id,
                             uint32_t method, ent_reach reach, const void *const *arguments,
                             const ent_asker *asker)
{
    if (!ent_world_has_type(world, type))
        return ENT_ERR_ARGUMENT;
    return make_call(world, ent_world_find(world, id), type, id, method, reach, arguments, asker);
}

static ent_status call_by_handle(const ent_entity *entity, uint32_t method, ent_reach reach,
                                 const void *const *arguments, const ent_asker *asker)
{
    if (!entity)
        return ENT_ERR_NOT_FOUND;
    if (entity->state == ENT_STATE_DESTROYED)
        return call_by_id(entity->world, entity->type, entity->id, method, reach, arguments, asker);
    return make_call(entity->world, (ent_entity *)entity, entity->type, entity->id, method, reach,
                     arguments, asker);
}

ent_status ent_world_call(ent_world *world, const ent_entity_type *type, ent_id id, uint32_t method,
                          ent_reach reach, const void *const *arguments)
{
    return call_by_id(world, type, id, method, reach, arguments, NULL);
}

ent_status ent_entity_call(const ent_entity *entity, uint32_t method, ent_reach reach,
                           const void *const *arguments)
{
    return call_by_handle(entity, method, reach, arguments, NULL);
}

ent_status ent_world_ask(ent_world *world, const ent_entity_type *type, ent_id id, uint32_t method,
                         const void *const *arguments, ent_asker asker)
{
    return call_by_id(world, type, id, method, ENT_REACH_ONE, arguments, &asker);
}

ent_status ent_entity_ask(const ent_entity *entity, uint32_t method, const void *const *arguments,
                          ent_asker asker)
{
    return call_by_handle(entity, method, ENT_REACH_ONE, arguments, &asker);
}

ent_status ent_world_accept_call(ent_world *world, ent_pending_call pending,
                                 const uint8_t *arguments)
{
    ent_entity *entity = ent_world_find(world, pending.call.id);
    world->calls.has_relayed |= (pending.call.flags & ENT_CALL_FROM_CLIENT) != 0;
    if (ent_call_is_for_other_type(&pending.call, entity)) {
        ent_call_abandon(world, &pending.call, arguments, ENT_ERR_NOT_FOUND);
        return ENT_OK;
    }
    return submit(world, entity, ent_call_method(world->def.schema, &pending.call), &pending,
                  arguments, SIZE_MAX);
}

static void route_if_away(ent_world *world, ent_pending_call *pending)
{
    const ent_method *method = ent_call_method(world->def.schema, &pending->call);
    if (pending->is_taken || is_for_world(&pending->call) ||
        has_body_for(entity_of(world, pending), &pending->call, method))
        return;
    world->cluster->route(world->cluster, pending, ent_call_arguments(&pending->call));
    pending->is_taken = true;
}

void ent_world_route_all(ent_world *world)
{
    ent_world_calls *calls = &world->calls;
    ENT_ASSERT(calls->routed_bytes <= ent_call_queue_bytes(&calls->queue));
    while (calls->routed_bytes < ent_call_queue_bytes(&calls->queue)) {
        ent_pending_call *pending = ent_call_queue_at(&calls->queue, calls->routed_bytes);
        calls->routed_bytes += (uint32_t)ent_call_bytes(&pending->call);
        route_if_away(world, pending);
    }
}

/* A sender that is ending has had its last calls. */
static void take_returns(ent_world *world)
{
    ent_call_queue *returned = &world->calls.returned;
    if (!returned->count)
        return;
    ent_call_queue taken = *returned;
    *returned = (ent_call_queue){0};
    for (const ent_pending_call *at = NULL; (at = ent_call_queue_next(&taken, at));) {
        ent_status status = ent_world_accept_call(world, *at, ent_call_arguments(&at->call));
        if (status == ENT_ERR_MEMORY)
            world->calls.lost_status = status;
        else if (status)
            ent_call_abandon(world, &at->call, ent_call_arguments(&at->call), status);
    }
    ent_call_queue_fini(&taken, &world->values);
}

void ent_world_route_returns(ent_world *world)
{
    ent_world_route_all(world);
    while (world->calls.returned.count) {
        take_returns(world);
        ent_world_route_all(world);
    }
}

static void pop(ent_world *world, ent_call_queue *queue)
{
    ent_world_calls *calls = &world->calls;
    if (queue == &calls->queue) {
        const ent_pending_call *first = ent_call_queue_at(queue, 0);
        ent_world_slot *slot = &world->slots.items[first->slot_hint];
        uint32_t size = (uint32_t)ent_call_bytes(&first->call);
        if (slot->last_call == calls->popped_bytes + 1)
            slot->last_call = 0;
        calls->popped_bytes += size;
        calls->routed_bytes -= calls->routed_bytes ? size : 0;
    }
    ent_call_queue_pop(queue);
}

/* `queue` is NULL for a call that is taken out of turn. It stays where it is, and is skipped. */
static void take(ent_world *world, ent_call_queue *queue, ent_pending_call *pending)
{
    if (queue)
        pop(world, queue);
    else
        pending->is_taken = true;
}

/* A call on the other lane may have passed this one, and the number does not go back. */
static void note_last_call(ent_entity *entity, uint32_t number)
{
    uint32_t bit = ent_layout_last_call_bit(entity->type->layout);
    uint32_t *last = ent_at(entity, entity->type->layout->properties[bit].at);
    if (number - *last - 1 >= INT32_MAX)
        return;
    *last = number;
    ent_mark_dirty(entity, bit);
}

/* Builds the arguments, and takes the call unless there is no memory for that. */
static ent_status unpack(ent_world *world, ent_call_queue *queue, ent_pending_call *pending,
                         uint32_t trailer_size, ent_temporary *built)
{
    const ent_queued_call *call = &pending->call;
    ent_reader in = ent_reader_of(ent_call_arguments(call), call->size - trailer_size);
    in.max_value_bytes = UINT32_MAX; /* they were checked on their way in */
    ent_status status =
        ent_arguments_decode(built, &world->values, ent_call_method(world->def.schema, call), in);
    if (status == ENT_ERR_MEMORY)
        return status;
    if (call->flags & ENT_CALL_HAS_ENVELOPE)
        ent_call_settle(world, call, ent_call_arguments(call));
    take(world, queue, pending);
    return status;
}

static ent_status hand_back(ent_world *world, ent_call_queue *queue, ent_pending_call *pending,
                            ent_entity *sender, uint32_t trailer_size)
{
    ent_queued_call call = pending->call;
    ent_envelope envelope = ent_envelope_of(&call, ent_call_arguments(&pending->call));
    ent_temporary built;
    ent_status status = unpack(world, queue, pending, trailer_size, &built);
    if (!status)
        ent_call_hand_back(world, sender, &call, envelope, built.value);
    ent_temporary_fini(&built, &world->values);
    return status;
}

static ent_status handle(ent_call_queue *queue, ent_pending_call *pending, ent_call *call,
                         ent_call_trailer trailer)
{
    ent_world *world = call->entity->world;
    ent_answer refusal = {{pending->call.id, pending->call.type, pending->call.method, .size = 0},
                          trailer.ticket,
                          ENT_ERR_NOT_FOUND};
    if (trailer.ticket && !ent_replies_take(world, &pending->call, trailer.ticket))
        return ENT_ERR_MEMORY;
    ent_temporary built;
    ent_status status = unpack(world, queue, pending, trailer.size, &built);
    call->arguments = call->method->arguments ? built.value : NULL;
    if (!status && trailer.number)
        note_last_call(call->entity, trailer.number);
    if (!status && !ent_run_handlers(call) && trailer.ticket)
        ent_replies_send(world, refusal, NULL);
    ent_temporary_fini(&built, &world->values);
    return status;
}

static void prefetch_addressee(const ent_world *world, const ent_pending_call *pending)
{
    if (pending && world->slots.items[pending->slot_hint].entity)
        ENT_PREFETCH(world->slots.items[pending->slot_hint].entity);
}

static ent_status deliver(ent_world *world, ent_call_queue *queue, ent_pending_call *pending,
                          ent_witness *witness)
{
    const ent_queued_call *first = &pending->call;
    ENT_ASSERT(pending->slot_hint < world->slots.count); /* a world never gives slots back */
    if (witness)
        pending->number = (uint32_t)++world->calls.count;
    if (world->cluster)
        route_if_away(world, pending);
    const ent_method *method = ent_call_method(world->def.schema, first);
    ent_entity *entity = entity_of(world, pending);
    ent_call_trailer trailer = ent_call_trailer_of(first, method, ent_call_arguments(first));
    /* The entity whose owner the call is for or from. */
    const ent_entity *owned =
        ent_call_has_caller(first, method) ? ent_world_find(world, trailer.caller) : entity;
    bool is_here = has_body_for(entity, first, method);
    if (!pending->is_taken && ent_call_is_returned(first) && (is_here || is_for_world(first)))
        return hand_back(world, queue, pending, is_here ? entity : NULL, trailer.size);
    if (!pending->is_taken && is_here && !ent_call_is_for_other_type(first, entity) &&
        (witness || !owned || !has_new_owner(owned, pending))) {
        bool is_from_client = first->flags & ENT_CALL_FROM_CLIENT;
        if (!witness && is_from_client && world->call_transport.witness_of)
            witness = world->call_transport.witness_of(owned);
        ent_call call = {.entity = entity,
                         .method = &entity->type->layout->methods[first->method],
                         .witness = witness,
                         .index = first->method,
                         .is_from_client = is_from_client,
                         .caller = trailer.caller,
                         .ticket = trailer.ticket};
        if (method->side != ENT_SIDE_CLIENT)
            return handle(queue, pending, &call, trailer);
        if (send_out(entity, pending, ent_call_arguments(first)) == ENT_ERR_MEMORY)
            return ENT_ERR_MEMORY;
    } else if (!pending->is_taken) {
        ent_call_abandon(world, first, ent_call_arguments(first), ENT_ERR_NOT_FOUND);
    }
    take(world, queue, pending);
    return ENT_OK;
}

ent_status ent_deliver_first(ent_world *world, ent_call_queue *queue, ent_witness *witness)
{
    ent_pending_call *first = ent_call_queue_at(queue, 0);
    prefetch_addressee(world, ent_call_queue_next(queue, first));
    return deliver(world, queue, first, witness);
}

bool ent_entity_has_calls(const ent_entity *entity)
{
    return ent_entity_slot(entity)->last_call != 0;
}

/* Turns the links from an entity's last call round, and returns the offset of its first. */
static uint32_t reverse_links(const ent_call_queue *queue, uint32_t offset)
{
    for (uint32_t forward = 0;; offset -= forward) {
        ent_pending_call *pending = ent_call_queue_at(queue, offset);
        uint32_t back = pending->link_bytes;
        pending->link_bytes = forward & LINK_MASK;
        if (!back || back > offset)
            return offset;
        forward = back;
    }
}

/* No handler may deliver, so nothing is popped meanwhile and the offsets hold. */
void ent_deliver_last_calls(ent_entity *entity)
{
    ent_world *world = entity->world;
    ent_world_calls *calls = &world->calls;
    if (world->call_transport.release)
        world->call_transport.release(entity);
    take_returns(world);
    uint32_t last = ent_entity_slot(entity)->last_call;
    ent_entity_slot(entity)->last_call = NO_MORE_CALLS;
    uint32_t offset = last ? reverse_links(&calls->queue, last - 1 - calls->popped_bytes) : 0;
    for (uint32_t step = last; step; offset += step) {
        ent_pending_call *pending = ent_call_queue_at(&calls->queue, offset);
        step = pending->link_bytes;
        if (deliver(world, NULL, pending, NULL) == ENT_ERR_MEMORY)
            calls->lost_status = ENT_ERR_MEMORY;
    }
    ent_replies_end_entity(entity);
}

static ent_status deliver_clients(ent_world *world)
{
    return world->call_transport.deliver
               ? world->call_transport.deliver(world->call_transport.context)
               : ENT_OK;
}

static ent_status deliver_own(ent_world *world)
{
    ent_status status = ENT_OK;
    take_returns(world);
    for (uint32_t count = world->calls.queue.count; count && !status; count--)
        status = ent_deliver_first(world, &world->calls.queue, NULL);
    world->calls.has_relayed &= status != ENT_OK;
    return status;
}

ent_status ent_world_deliver(ent_world *world)
{
    if (world->is_ticking || world->callback_depth)
        return ENT_ERR_STATE;
    ent_world_activate_all(world);
    /* A client's calls that a cluster held are older than those still in its inbox. */
    bool are_clients_last = world->calls.has_relayed;
    ent_status status = are_clients_last ? deliver_own(world) : deliver_clients(world);
    if (!status)
        status = are_clients_last ? deliver_clients(world) : deliver_own(world);
    if (!status)
        status = ent_replies_deliver(world);
    ent_world_activate_all(world);
    if (!status) {
        status = world->calls.lost_status;
        world->calls.lost_status = ENT_OK;
    }
    return status;
}
