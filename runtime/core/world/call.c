/* Calls within a world: taking them, and delivering each to a handler, to clients or a cluster. */
#include "call.h"

#include "lifecycle.h"

uint32_t ent_layout_find_method(const ent_layout *layout, const char *name, ent_side side)
{
    for (uint32_t i = 0; i < layout->method_count; i++) {
        if (layout->methods[i].side == side && strcmp(layout->methods[i].name, name) == 0)
            return i;
    }
    return ENT_NO_METHOD;
}

const ent_method *ent_call_method(const ent_schema *schema, const ent_queued_call *letter)
{
    if (letter->type >= schema->type_count)
        return NULL;
    const ent_layout *layout = schema->types[letter->type]->layout;
    return letter->method < layout->method_count ? &layout->methods[letter->method] : NULL;
}

/* The live entity that a letter names. A letter that was posted here knows where that was. */
static ent_entity *entity_of(const ent_world *world, const ent_queued_call *letter)
{
    ent_entity *entity =
        letter->slot < world->slots.count ? world->slots.items[letter->slot].entity : NULL;
    if (entity && entity->id == letter->id && entity->state != ENT_STATE_DESTROYED)
        return entity;
    return ent_world_find(world, letter->id);
}

/* These two take that entity, which may be NULL. */
static bool has_body_for(const ent_entity *entity, const ent_method *method)
{
    return entity && ent_has_body(entity, (ent_side)method->side);
}

static bool is_other_type(const ent_entity *entity, const ent_queued_call *letter)
{
    return entity && entity->type->index != letter->type &&
           !ent_entity_type_is(entity->type, entity->world->def.schema->types[letter->type]);
}

static ent_status check_address(const ent_world *world, const ent_entity *entity,
                                const ent_method *method, const ent_queued_call *letter)
{
    if (world->is_ticking)
        return ENT_ERR_STATE;
    if (!method || !letter->id || is_other_type(entity, letter) ||
        (!world->cluster && !has_body_for(entity, method)))
        return ENT_ERR_NOT_FOUND;
    bool is_for_client = method->side == ENT_SIDE_CLIENT;
    if (is_for_client ? world->is_replica : letter->flags & ENT_CALL_TO_ALL)
        return ENT_ERR_ARGUMENT;
    return ENT_OK;
}

static uint32_t owner_epoch_of(const ent_entity *entity)
{
    const ent_call_transport *transport = &entity->world->call_transport;
    return transport->owner_epoch_of ? transport->owner_epoch_of(entity) : 0;
}

ent_status ent_address_owner(const ent_entity *entity, ent_queued_call *letter)
{
    if (!entity || letter->owner || letter->flags & ENT_CALL_TO_ALL ||
        ent_call_method(entity->world->def.schema, letter)->side != ENT_SIDE_CLIENT)
        return ENT_OK;
    letter->owner = owner_epoch_of(entity);
    return letter->owner || !ent_has_body(entity, ENT_SIDE_BASE) ? ENT_OK : ENT_ERR_NOT_FOUND;
}

/* Whether the entity has passed to another client than the one that the letter is for or from. */
static bool has_new_owner(const ent_entity *entity, const ent_queued_call *letter)
{
    uint32_t owner_epoch = letter->owner ? owner_epoch_of(entity) : 0;
    return owner_epoch && owner_epoch != letter->owner;
}

ent_status ent_send_out(ent_entity *entity, ent_queued_call letter, const uint8_t *arguments)
{
    const ent_call_transport *transport = &entity->world->call_transport;
    const ent_method *method = &entity->type->layout->methods[letter.method];
    if (!transport->send)
        return letter.flags & ENT_CALL_TO_ALL ? ENT_OK : ENT_ERR_NOT_FOUND;
    letter.type = entity->type->alias;
    letter.method = method->alias;
    letter.flags |= method->flags & ENT_METHOD_UNRELIABLE ? ENT_CALL_DROPPABLE : 0;
    return transport->send(transport->context, entity, letter, arguments);
}

static ent_status send_out(ent_entity *entity, ent_queued_call letter, const uint8_t *arguments)
{
    ent_cluster_hooks *cluster = entity->world->cluster;
    if (cluster && letter.flags & ENT_CALL_TO_ALL)
        return cluster->broadcast(cluster, entity, letter, arguments);
    return has_new_owner(entity, &letter) ? ENT_ERR_NOT_FOUND
                                          : ent_send_out(entity, letter, arguments);
}

ENT_INLINE ent_status post(ent_world *world, ent_entity *entity, const ent_method *method,
                           const ent_queued_call *letter, const uint8_t *arguments,
                           size_t most_bytes)
{
    bool is_here = has_body_for(entity, method);
    if (is_here && (world->is_replica || method->side == ENT_SIDE_CLIENT))
        return send_out(entity, *letter, arguments);
    ent_status status = ent_call_fits(letter, ent_call_queue_bytes(&world->letters), most_bytes);
    if (status)
        return status;
    ent_queued_call *posted =
        ent_call_queue_push(&world->letters, &world->values, letter, arguments);
    if (!posted)
        return ENT_ERR_MEMORY;
    if (is_here)
        posted->slot = entity->slot;
    return ENT_OK;
}

/* `entity` is the live one with that id, or NULL. */
static ent_status make_call(ent_world *world, ent_entity *entity, const ent_entity_type *type,
                            ent_id id, uint32_t index, ent_reach reach,
                            const void *const *arguments)
{
    const ent_method *method =
        index < type->layout->method_count ? &type->layout->methods[index] : NULL;
    ent_queued_call letter = {.id = id,
                              .type = type->index,
                              .method = (uint16_t)index,
                              .flags = reach == ENT_REACH_ALL ? ENT_CALL_TO_ALL : 0};
    ent_status status = check_address(world, entity, method, &letter);
    if (status)
        return status;
    letter.number = (uint32_t)++world->call_count;
    status = ent_arguments_write(&world->values, method, arguments, &world->encoded);
    letter.size = world->encoded.count;
    if (!status && world->cluster)
        status = ent_address_owner(entity, &letter);
    return status ? status
                  : post(world, entity, method, &letter, world->encoded.items,
                         world->def.max_call_bytes);
}

ent_status ent_world_call(ent_world *world, const ent_entity_type *type, ent_id id, uint32_t method,
                          ent_reach reach, const void *const *arguments)
{
    if (!ent_world_has_type(world, type))
        return ENT_ERR_ARGUMENT;
    return make_call(world, ent_world_find(world, id), type, id, method, reach, arguments);
}

ent_status ent_entity_call(const ent_entity *entity, uint32_t method, ent_reach reach,
                           const void *const *arguments)
{
    if (!entity)
        return ENT_ERR_NOT_FOUND;
    if (entity->state == ENT_STATE_DESTROYED)
        return ent_world_call(entity->world, entity->type, entity->id, method, reach, arguments);
    return make_call(entity->world, (ent_entity *)entity, entity->type, entity->id, method, reach,
                     arguments);
}

ent_status ent_world_accept_call(ent_world *world, ent_queued_call letter, const uint8_t *arguments)
{
    ent_entity *entity = ent_world_find(world, letter.id);
    world->has_relayed_calls |= (letter.flags & ENT_CALL_FROM_CLIENT) != 0;
    if (is_other_type(entity, &letter))
        return ENT_OK;
    return post(world, entity, ent_call_method(world->def.schema, &letter), &letter, arguments,
                SIZE_MAX);
}

/* Leaves a letter that it has routed without an id, so that its delivery skips it. */
static void route_if_away(ent_world *world, ent_queued_call *letter)
{
    if (letter->id &&
        !has_body_for(entity_of(world, letter), ent_call_method(world->def.schema, letter))) {
        world->cluster->route(world->cluster, *letter, ent_call_arguments(letter));
        letter->id = 0;
    }
}

void ent_world_route_all(ent_world *world)
{
    const ent_call_queue *letters = &world->letters;
    while (world->routed_bytes < ent_call_queue_bytes(letters)) {
        ent_queued_call *letter =
            (void *)(letters->bytes.items + letters->head + world->routed_bytes);
        world->routed_bytes += (uint32_t)ent_call_bytes(letter);
        route_if_away(world, letter);
    }
}

static void pop(ent_world *world, ent_call_queue *queue)
{
    if (queue == &world->letters && world->routed_bytes)
        world->routed_bytes -= (uint32_t)ent_call_bytes(ent_call_queue_next(queue, NULL));
    ent_call_queue_pop(queue);
}

static ent_status handle_first(ent_call_queue *queue, ent_call *call)
{
    ent_heap *heap = &call->entity->world->values;
    const ent_queued_call *letter = ent_call_queue_next(queue, NULL);
    ent_reader in = ent_reader_of(ent_call_arguments(letter), letter->size);
    in.max_value_bytes = UINT32_MAX; /* they were checked on their way in */
    ent_temporary built;
    ent_status status = ent_arguments_decode(&built, heap, call->method, in);
    if (status != ENT_ERR_MEMORY)
        pop(call->entity->world, queue);
    call->arguments = call->method->arguments ? built.value : NULL;
    if (!status)
        ent_run_handlers(call);
    ent_temporary_fini(&built, heap);
    return status;
}

static void prefetch_addressee(const ent_world *world, const ent_queued_call *letter)
{
    if (letter && letter->slot < world->slots.count && world->slots.items[letter->slot].entity)
        ENT_PREFETCH(world->slots.items[letter->slot].entity);
}

ent_status ent_deliver_first(ent_world *world, ent_call_queue *queue, ent_witness *witness)
{
    ent_queued_call *letter = ent_call_queue_next(queue, NULL);
    if (witness)
        letter->number = (uint32_t)++world->call_count;
    if (world->cluster)
        route_if_away(world, letter);
    const ent_method *method = ent_call_method(world->def.schema, letter);
    ent_entity *entity = entity_of(world, letter);
    prefetch_addressee(world, ent_call_queue_next(queue, letter));
    if (has_body_for(entity, method) && !is_other_type(entity, letter) &&
        (witness || !has_new_owner(entity, letter))) {
        if (!witness && letter->flags & ENT_CALL_FROM_CLIENT && world->call_transport.witness_of)
            witness = world->call_transport.witness_of(entity);
        ent_call call = {.entity = entity,
                         .method = &entity->type->layout->methods[letter->method],
                         .witness = witness,
                         .index = letter->method,
                         .is_from_client = (letter->flags & ENT_CALL_FROM_CLIENT) != 0};
        if (method->side != ENT_SIDE_CLIENT)
            return handle_first(queue, &call);
        if (send_out(entity, *letter, ent_call_arguments(letter)) == ENT_ERR_MEMORY)
            return ENT_ERR_MEMORY;
    }
    pop(world, queue);
    return ENT_OK;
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
    for (uint32_t count = world->letters.count; count && !status; count--)
        status = ent_deliver_first(world, &world->letters, NULL);
    world->has_relayed_calls &= status != ENT_OK;
    return status;
}

ent_status ent_world_deliver(ent_world *world)
{
    if (world->is_ticking || world->callback_depth)
        return ENT_ERR_STATE;
    ent_world_activate_all(world);
    /* A client's calls that a cluster held are older than those still in its inbox. */
    bool are_clients_last = world->has_relayed_calls;
    ent_status status = are_clients_last ? deliver_own(world) : deliver_clients(world);
    if (!status)
        status = are_clients_last ? deliver_clients(world) : deliver_own(world);
    ent_world_activate_all(world);
    return status;
}
