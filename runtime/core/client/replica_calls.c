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
    ENT_RELEASE(heap, &replica->calls.replies);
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

/* A new owner goes on from the number that the entity has. */
static uint32_t last_call_of(const ent_replica *replica, const ent_entity *held)
{
    const ent_bundle_decoder *decoder = &replica->decoder;
    const ent_view_slot *slot = ent_view_slot_of(&decoder->view, held);
    const ent_update_plan *plan = &decoder->plans[held->type->index];
    if (plan->last_call == plan->fields.count || !slot->is_owned)
        return 0;
    const ent_field *field = &plan->fields.items[plan->last_call];
    uint32_t run = *(const uint32_t *)ent_at(field->is_redirected ? slot->shown : held, field->at);
    return slot->last_call && slot->last_call - run < INT32_MAX ? slot->last_call : run;
}

uint32_t ent_replica_last_call(const ent_replica *replica, const ent_entity *entity)
{
    const ent_entity *held = ent_replica_held(replica, entity);
    return held ? last_call_of(replica, held) : 0;
}

/* `call` is in the server's schema, and its arguments are in `calls.translated`. */
static ent_status enqueue_with_trailer(ent_replica *replica, const ent_entity *held,
                                       ent_queued_call call, uint64_t ticket)
{
    ent_growing_writer *out = &replica->calls.translated;
    ent_view_slot *slot = ent_view_slot_of(&replica->decoder.view, held);
    const ent_method *method = &held->type->layout->methods[call.method];
    bool is_counted = method->flags & ENT_METHOD_NUMBERED && slot->is_owned;
    uint32_t number = is_counted ? last_call_of(replica, held) % UINT32_MAX + 1 : 0;
    if (method->flags & ENT_METHOD_NUMBERED)
        ent_append_uint(out, number, 4);
    if (method->reply)
        ent_append_uint(out, (uint32_t)ticket, 4);
    call.size = out->bytes.count & ENT_CALL_SIZE_MASK;
    ent_status status = out->status ? out->status : enqueue(replica, call, out->bytes.items);
    if (!status && is_counted)
        slot->last_call = number;
    if (!status && ticket)
        ent_asks_find(replica->world, ticket)->server_method = method;
    return status;
}

ent_status ent_replica_send(void *context, ent_entity *entity, ent_queued_call call,
                            ent_broadcast_id broadcast, const uint8_t *arguments)
{
    ent_replica *replica = context;
    (void)broadcast;
    const ent_method *method = &entity->type->layout->methods[call.method];
    const ent_entity *held = ent_replica_held(replica, entity);
    ent_call_trailer trailer = ent_call_trailer_of(&call, method, arguments);
    ent_growing_writer *out = &replica->calls.translated;
    bool is_owned = ent_replica_owns(replica, entity);
    if (replica->status || !(is_owned || method->flags & ENT_METHOD_VIEWERS))
        return replica->status ? replica->status : ENT_ERR_STATE;
    call.size = (call.size - trailer.size) & ENT_CALL_SIZE_MASK;
    ent_reader written = ent_reader_of(arguments, call.size);
    written.max_value_bytes = UINT32_MAX;
    /* Writing them has checked all else. */
    ent_status status = ent_arguments_check(&replica->world->values, method, written, true);
    if (status)
        return status == ENT_ERR_MALFORMED ? ENT_ERR_RANGE : status;
    out->status = ENT_OK;
    out->bytes.count = 0;
    if (replica->foreign) {
        ent_adapted_call adapted = {
            &replica->adapter.names, entity, method,         is_owned,
            trailer.ticket != 0,     out,    replica->error, sizeof replica->error};
        status = ent_adapter_translate(&adapted, held->type, &call, arguments);
    } else {
        ent_append_bytes(out, arguments, call.size);
    }
    return status ? status : enqueue_with_trailer(replica, held, call, trailer.ticket);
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

/* ---- Replies ---- */

static ent_status read_reply(ent_replica *replica, uint32_t number, ent_status status,
                             ent_reader value)
{
    ent_world *world = replica->world;
    const ent_ask *ask = ent_asks_find(world, number);
    ent_temporary given = {0}, converted = {0};
    ent_status failure = ENT_OK;
    if (!ask)
        return ENT_ERR_MALFORMED;
    if (!status) {
        ent_method from = ent_reply_form(ask->server_method);
        ent_method to =
            ent_reply_form(&world->def.schema->types[ask->type]->layout->methods[ask->method]);
        failure = ent_arguments_decode(&given, &world->values, &from, value);
        if (!failure && replica->foreign)
            failure = ent_adapter_arguments(&replica->adapter.names, &converted, &world->values,
                                            &to, &given);
    }
    ent_asks_finish(world, number, failure ? failure : status,
                    replica->foreign ? converted.value : given.value);
    ent_temporary_fini(&given, &world->values);
    ent_temporary_fini(&converted, &world->values);
    return failure;
}

ent_status ent_replica_read_replies(ent_replica *replica, ent_reader *in)
{
    ent_buffer *bytes = &replica->calls.replies;
    size_t size = ent_reader_left(in);
    if (!size || replica->phase != ENT_REPLICA_PLAYING)
        return size ? ENT_ERR_MALFORMED : ENT_ERR_TRUNCATED;
    if (replica->is_playback)
        return ENT_OK;
    if (!ENT_RESERVE_MORE(&replica->world->values, bytes, size))
        return ENT_ERR_MEMORY;
    memcpy(bytes->items + bytes->count, in->at, size);
    ent_reader rest = ent_reader_of(bytes->items, bytes->count += (uint32_t)size);
    ent_status status = ENT_OK;
    for (ent_reader next = rest; !status; rest = next) {
        uint32_t number = ent_read_at_most(&next, UINT32_MAX);
        ent_status outcome = ent_reply_status_of(ent_read_varint(&next));
        uint32_t value_size = ent_read_at_most(&next, ENT_MAX_VALUE_BYTES);
        const uint8_t *start = ent_read_bytes(&next, value_size);
        if (next.status) {
            status = next.status == ENT_ERR_TRUNCATED ? ENT_OK : next.status;
            break;
        }
        ent_reader value = ent_reader_of(start, value_size);
        value.max_value_bytes = in->max_value_bytes;
        status = read_reply(replica, number, outcome, value);
    }
    bytes->count = status ? 0 : (uint32_t)ent_reader_left(&rest);
    memmove(bytes->items, rest.at, bytes->count);
    return status;
}
