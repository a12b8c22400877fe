/* A client's end of calls: those that it makes, and those that it is sent. */
#include "replica.h"

ent_status ent_replica_add_handler(ent_replica *replica, const ent_handler *handler)
{
    return ent_world_add_handler(replica->world, handler);
}

void ent_replica_calls_fini(ent_replica *replica)
{
    ent_heap *heap = &replica->world->values;
    ent_call_queue_fini(&replica->calls.outgoing, heap);
    ENT_RELEASE(heap, &replica->calls.packet);
    ENT_RELEASE(heap, &replica->calls.translated.bytes);
    ENT_RELEASE(heap, &replica->calls.receiver.fragments);
}

/* ---- To the server ---- */

static uint32_t record_limit(const ent_replica *replica)
{
    return replica->def.max_packet_bytes - ENT_CALLS_OVERHEAD;
}

static ent_status enqueue(ent_replica *replica, ent_queued_call call, const uint8_t *arguments)
{
    ent_heap *heap = &replica->world->values;
    ent_replica_calls *calls = &replica->calls;
    ent_status status = ent_call_fits(&call, ent_call_queue_bytes(&calls->outgoing),
                                      replica->def.max_outgoing_call_bytes);
    if (status)
        return status;
    if (call.flags & ENT_CALL_DROPPABLE && replica->is_unreliable &&
        ent_call_record_size(&call) <= record_limit(replica))
        call.flags |= ENT_CALL_UNRELIABLE_LANE;
    ent_outgoing_call outgoing = {call, .stage = ENT_CALL_READY};
    bool has_room = ENT_RESERVE(heap, &calls->packet, replica->def.max_packet_bytes) &&
                    ent_call_queue_push(&calls->outgoing, heap, &outgoing, arguments);
    return has_room ? ENT_OK : ENT_ERR_MEMORY;
}

ent_status ent_replica_send(void *context, ent_entity *entity, ent_queued_call call,
                            ent_broadcast_id broadcast, const uint8_t *arguments)
{
    ent_replica *replica = context;
    (void)broadcast;
    const ent_method *method = &entity->type->layout->methods[call.method];
    bool is_owned = ent_replica_owns(replica, entity);
    if (replica->status || !(is_owned || method->flags & ENT_METHOD_VIEWERS))
        return replica->status ? replica->status : ENT_ERR_STATE;
    ent_reader written = ent_reader_of(arguments, call.size);
    written.max_value_bytes = UINT32_MAX;
    /* Writing them has checked all else. */
    ent_status status = ent_arguments_check(&replica->world->values, method, written, true);
    if (status)
        return status == ENT_ERR_MALFORMED ? ENT_ERR_RANGE : status;
    if (!replica->foreign)
        return enqueue(replica, call, arguments);
    ent_adapted_call adapted = {&replica->adapter.names,
                                entity,
                                method,
                                is_owned,
                                &replica->calls.translated,
                                replica->error,
                                sizeof replica->error};
    status =
        ent_adapter_translate(&adapted, ent_replica_held(replica, entity)->type, &call, arguments);
    return status ? status : enqueue(replica, call, adapted.out->bytes.items);
}

static bool pack(ent_replica *replica, ent_lane lane, ent_packet *packet)
{
    ent_replica_calls *calls = &replica->calls;
    ent_outgoing_call *first = ent_call_queue_next(&calls->outgoing, NULL);
    ent_call_packer packer = {&calls->outgoing, first, record_limit(replica),
                              .number = lane == ENT_LANE_UNRELIABLE ? &calls->number : NULL};
    ent_writer out = ent_writer_of(calls->packet.items, replica->def.max_packet_bytes);
    if (!ent_pack_calls(&packer, &out))
        return false;
    while ((first = ent_call_queue_next(&calls->outgoing, NULL)) && first->stage == ENT_CALL_SENT)
        ent_call_queue_pop(&calls->outgoing);
    *packet = (ent_packet){out.start, ent_writer_size(&out), lane};
    return true;
}

bool ent_replica_pack_calls(ent_replica *replica, ent_packet *packet)
{
    return replica->calls.outgoing.count && !replica->status &&
           (pack(replica, ENT_LANE_RELIABLE, packet) || pack(replica, ENT_LANE_UNRELIABLE, packet));
}

/* ---- From the server ---- */

static const ent_method *client_method(const ent_replica *replica, const ent_queued_call *call)
{
    const ent_schema *schema = replica->decoder.view.world->def.schema;
    const ent_method *method = ent_call_method(schema, call);
    return method && method->side == ENT_SIDE_CLIENT ? method : NULL;
}

static ent_status check(void *context, const ent_queued_call *call, ent_reader arguments)
{
    ent_replica *replica = context;
    const ent_method *method = client_method(replica, call);
    if (!method)
        return ENT_ERR_MALFORMED;
    return ent_arguments_check(&replica->world->values, method, arguments, false);
}

static void handle(ent_entity *entity, const ent_method *method, const ent_temporary *built)
{
    ent_run_handlers(&(ent_call){.entity = entity,
                                 .method = method,
                                 .arguments = method->arguments ? built->value : NULL,
                                 .index = method->alias});
}

static ent_status handle_foreign(ent_names *names, ent_entity *entity, const ent_layout *remote,
                                 const ent_method *method, const ent_temporary *given)
{
    ent_heap *heap = &entity->world->values;
    const ent_method *local = ent_match_method(names, remote, method, entity->type->layout);
    if (!local)
        return ENT_OK;
    ent_temporary converted;
    ent_status status = ent_adapter_arguments(names, &converted, heap, local, given);
    if (!status)
        handle(entity, local, &converted);
    ent_temporary_fini(&converted, heap);
    return status;
}

/* A call whose entity never arrived, or is of a type unknown here, is skipped. */
static ent_status take(void *context, const ent_queued_call *call, ent_reader arguments)
{
    ent_replica *replica = context;
    ent_heap *heap = &replica->world->values;
    const ent_method *method = client_method(replica, call);
    const ent_entity *held = ent_world_find(replica->decoder.view.world, call->id);
    ent_entity *entity = ent_world_find(replica->world, call->id);
    replica->calls.owed_acks += replica->is_unreliable && !(call->flags & ENT_CALL_UNRELIABLE_LANE);
    if (!method || !held || !entity || held->type->alias != call->type)
        return ENT_OK;
    ent_temporary built;
    ent_status status = ent_arguments_decode(&built, heap, method, arguments);
    if (!status && held != entity)
        status =
            handle_foreign(&replica->adapter.names, entity, held->type->layout, method, &built);
    else if (!status)
        handle(entity, method, &built);
    ent_temporary_fini(&built, heap);
    return status;
}

ent_status ent_replica_read_calls(ent_replica *replica, uint32_t kind, ent_reader *in)
{
    ent_call_sink sink = {check, take, replica, &replica->world->values,
                          replica->def.max_value_bytes};
    return ent_receive_calls(&replica->calls.receiver, &sink, kind, in);
}
