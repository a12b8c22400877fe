/* Calls within a world: taking them, and delivering each to a handler, to clients or the router. */
#include "world.h"

uint32_t ent_layout_find_method(const ent_layout *layout, const char *name, ent_side side)
{
    for (uint32_t i = 0; i < layout->method_count; i++) {
        if (layout->methods[i].side == side && strcmp(layout->methods[i].name, name) == 0)
            return i;
    }
    return ENT_NO_METHOD;
}

void ent_world_set_router(ent_world *world, ent_router router)
{
    world->router = router;
}

const ent_method *ent_letter_method(const ent_schema *schema, const ent_letter *letter)
{
    if (letter->type >= schema->type_count)
        return NULL;
    const ent_layout *layout = schema->types[letter->type]->layout;
    return letter->method < layout->method_count ? &layout->methods[letter->method] : NULL;
}

/* The entity whose body for the method is in this world, or NULL. */
static ent_entity *addressee(const ent_world *world, const ent_letter *letter,
                             const ent_method *method)
{
    ent_entity *entity = ent_world_find(world, letter->id);
    bool is_here = entity && entity->state != ENT_STATE_MIGRATING &&
                   !(entity->flags & ENT_ENTITY_SIDE_AWAY(method->side));
    return is_here ? entity : NULL;
}

static bool is_other_type(const ent_world *world, const ent_letter *letter)
{
    const ent_entity *entity = ent_world_find(world, letter->id);
    return entity && !ent_entity_type_is(entity->type, world->def.schema->types[letter->type]);
}

static ent_status check_address(const ent_world *world, const ent_letter *letter)
{
    const ent_method *method = ent_letter_method(world->def.schema, letter);
    if (world->is_ticking)
        return ENT_ERR_STATE;
    if (!method || !letter->id || is_other_type(world, letter) ||
        (!world->router.route && !addressee(world, letter, method)))
        return ENT_ERR_NOT_FOUND;
    bool is_for_client = method->side == ENT_SIDE_CLIENT;
    if ((is_for_client ? world->is_replica : letter->flags & ENT_LETTER_TO_ALL) ||
        (letter->flags & ENT_LETTER_FROM_CLIENT && !(method->flags & ENT_METHOD_EXPOSED)))
        return ENT_ERR_ARGUMENT;
    return ENT_OK;
}

static ent_status send_out(ent_entity *entity, ent_letter letter, const uint8_t *arguments)
{
    const ent_outlet *outlet = &entity->world->outlet;
    const ent_method *method = &entity->type->layout->methods[letter.method];
    if (!outlet->send)
        return letter.flags & ENT_LETTER_TO_ALL ? ENT_OK : ENT_ERR_NOT_FOUND;
    letter.type = entity->type->alias;
    letter.method = method->alias;
    letter.flags |= method->flags & ENT_METHOD_UNRELIABLE ? ENT_LETTER_DROPPABLE : 0;
    return outlet->send(outlet->context, entity, letter, arguments);
}

static ent_status post(ent_world *world, const ent_letter *letter, const uint8_t *arguments)
{
    const ent_method *method = ent_letter_method(world->def.schema, letter);
    ent_entity *entity = addressee(world, letter, method);
    if (entity && (world->is_replica || method->side == ENT_SIDE_CLIENT))
        return send_out(entity, *letter, arguments);
    ent_status status =
        ent_letter_fits(letter, ent_queue_bytes(&world->letters), world->def.max_call_bytes);
    if (!status && !ent_queue_push(&world->letters, &world->values, letter, arguments))
        return ENT_ERR_MEMORY;
    return status;
}

ent_status ent_world_call(ent_world *world, const ent_entity_type *type, ent_id id, uint32_t method,
                          ent_reach reach, const void *const *arguments)
{
    if (!ent_world_has_type(world, type))
        return ENT_ERR_ARGUMENT;
    ent_letter letter = {.id = id,
                         .type = type->index,
                         .method = method < UINT16_MAX ? (uint16_t)method : UINT16_MAX,
                         .flags = reach == ENT_REACH_ALL ? ENT_LETTER_TO_ALL : 0};
    ent_status status = check_address(world, &letter);
    if (status)
        return status;
    ent_temporary built;
    status = ent_arguments_build(&built, &world->values, &type->layout->methods[method], arguments);
    if (!status)
        status = ent_arguments_encode(&built, &world->values, &world->encoded);
    ent_temporary_fini(&built, &world->values);
    letter.size = world->encoded.count;
    return status ? status : post(world, &letter, world->encoded.items);
}

ent_status ent_entity_call(const ent_entity *entity, uint32_t method, ent_reach reach,
                           const void *const *arguments)
{
    if (!entity)
        return ENT_ERR_NOT_FOUND;
    return ent_world_call(entity->world, entity->type, entity->id, method, reach, arguments);
}

ent_status ent_world_post(ent_world *world, const ent_message *message)
{
    ent_letter letter = {.id = message->id,
                         .size = message->arguments.size,
                         .type = message->type,
                         .method = message->method,
                         .flags = (message->reach == ENT_REACH_ALL ? ENT_LETTER_TO_ALL : 0) |
                                  (message->is_from_client ? ENT_LETTER_FROM_CLIENT : 0)};
    const uint8_t *bytes = letter.size ? message->arguments.data : (const uint8_t *)"";
    ent_status status = bytes ? check_address(world, &letter) : ENT_ERR_ARGUMENT;
    if (!status)
        status = ent_arguments_check(&world->values, ent_letter_method(world->def.schema, &letter),
                                     ent_reader_of(bytes, letter.size));
    return status ? status : post(world, &letter, bytes);
}

/* The router gets a copy, since it may push to the queue or destroy its witness. */
static ent_status route_first(ent_world *world, ent_queue *queue, ent_letter letter)
{
    uint8_t *copy = ent_heap_take(&world->values, letter.size);
    if (!copy)
        return ENT_ERR_MEMORY;
    memcpy(copy, ent_letter_arguments(ent_queue_next(queue, NULL)), letter.size);
    ent_queue_pop(queue);
    ent_message message = {letter.id,
                           ent_bytes_of(copy, letter.size),
                           letter.type,
                           letter.method,
                           letter.flags & ENT_LETTER_TO_ALL ? ENT_REACH_ALL : ENT_REACH_ONE,
                           (letter.flags & ENT_LETTER_FROM_CLIENT) != 0};
    world->callback_depth++;
    world->router.route(world->router.context, &message);
    world->callback_depth--;
    ent_heap_give(&world->values, copy, letter.size);
    return ENT_OK;
}

static ent_status handle_first(ent_queue *queue, ent_call call)
{
    ent_heap *heap = &call.entity->world->values;
    const ent_letter *letter = ent_queue_next(queue, NULL);
    ent_reader in = ent_reader_of(ent_letter_arguments(letter), letter->size);
    in.max_value_bytes = UINT32_MAX; /* they were checked on their way in */
    ent_temporary built;
    ent_status status = ent_arguments_decode(&built, heap, call.method, in);
    if (status != ENT_ERR_MEMORY)
        ent_queue_pop(queue);
    call.arguments = call.method->arguments ? built.value : NULL;
    if (!status)
        ent_run_handlers(call);
    ent_temporary_fini(&built, heap);
    return status;
}

ent_status ent_deliver_first(ent_world *world, ent_queue *queue, ent_witness *witness)
{
    const ent_letter *letter = ent_queue_next(queue, NULL);
    const ent_method *method = ent_letter_method(world->def.schema, letter);
    ent_entity *entity = addressee(world, letter, method);
    if (!entity && world->router.route)
        return route_first(world, queue, *letter);
    if (entity && !is_other_type(world, letter)) {
        ent_call call = {.entity = entity,
                         .method = &entity->type->layout->methods[letter->method],
                         .witness = witness,
                         .index = letter->method,
                         .is_from_client = (letter->flags & ENT_LETTER_FROM_CLIENT) != 0};
        if (method->side != ENT_SIDE_CLIENT)
            return handle_first(queue, call);
        if (send_out(entity, *letter, ent_letter_arguments(letter)) == ENT_ERR_MEMORY)
            return ENT_ERR_MEMORY;
    }
    ent_queue_pop(queue);
    return ENT_OK;
}

ent_status ent_world_deliver(ent_world *world)
{
    if (world->is_ticking || world->callback_depth)
        return ENT_ERR_STATE;
    ent_world_activate_all(world);
    ent_status status =
        world->outlet.deliver ? world->outlet.deliver(world->outlet.context) : ENT_OK;
    for (uint32_t count = world->letters.count; count && !status; count--)
        status = ent_deliver_first(world, &world->letters, NULL);
    ent_world_activate_all(world);
    return status;
}
