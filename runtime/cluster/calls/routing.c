/* Calls to a body that is not here. They go to the entity's base, and from there to its cell.
 *
 * While a cell is on its way, the source, the base and the target each hold the calls that reach
 * them. They run in that order, which is the order in which any one process made them. */
#include "cluster/entity/cluster_entity.h"
#include "cluster/view/client_proxy.h"
#include "locator.h"

enum {
    /* Each client has this much less room than the servers, and its own, so none crowds out
     * another. */
    CLIENT_ROOM_DIVISOR = 16,
    CARRIED_FLAGS = ENT_CALL_TO_ALL | ENT_CALL_FROM_CLIENT | ENT_CALL_DROPPABLE
};

static const ent_method *method_of(const ent_cluster *cluster, const ent_queued_call *call)
{
    return ent_call_method(cluster->world->def.schema, call);
}

/* ---- In a message ---- */

void ent_cluster_put_call(ent_growing_writer *out, const ent_queued_call *call, uint32_t number,
                          const uint8_t *arguments)
{
    ent_append_varint(out, call->type);
    ent_append_varint(out, call->method);
    ent_append_varint(out, call->flags & CARRIED_FLAGS);
    ent_append_varint(out, number);
    ent_append_sized(out, arguments, call->size);
}

const uint8_t *ent_cluster_read_unchecked_call(ent_reader *in, ent_id id, ent_queued_call *call,
                                               uint32_t *number)
{
    *call = (ent_queued_call){.id = id};
    call->type = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    call->method = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    call->flags = ent_read_at_most(in, CARRIED_FLAGS) & CARRIED_FLAGS;
    *number = ent_read_at_most(in, UINT32_MAX);
    call->size = ent_read_count(in, ENT_MAX_VALUE_BYTES) & ENT_CALL_SIZE_MASK;
    return in->status ? NULL : ent_read_bytes(in, call->size);
}

const uint8_t *ent_cluster_read_call(ent_cluster *cluster, ent_message *message,
                                     ent_queued_call *call, uint32_t *number)
{
    ent_reader *in = &message->in;
    const uint8_t *arguments = ent_cluster_read_unchecked_call(in, message->id, call, number);
    const ent_method *method = method_of(cluster, call);
    if (!ent_require(in, method != NULL, ENT_ERR_MALFORMED) || !method)
        return NULL;
    uint32_t allowed = (method->side == ENT_SIDE_CLIENT ? ENT_CALL_TO_ALL : 0u) |
                       (method->flags & ENT_METHOD_EXPOSED ? ENT_CALL_FROM_CLIENT : 0u);
    size_t trailer_size = ent_call_trailer_bytes(call, method);
    if (!ent_require(in, call->size >= trailer_size, ENT_ERR_MALFORMED))
        return NULL;
    ent_reader values = ent_reader_of(arguments, call->size - trailer_size);
    values.max_value_bytes = in->max_value_bytes;
    bool is_from_client = call->flags & ENT_CALL_FROM_CLIENT;
    ent_status status =
        call->flags & ~allowed
            ? ENT_ERR_MALFORMED
            : ent_arguments_check(&cluster->world->values, method, values, is_from_client);
    return ent_require(in, !status, status) ? arguments : NULL;
}

/* ---- Dropping ---- */

void ent_cluster_drop_call(ent_cluster *cluster, const ent_pending_call *pending, ent_status why)
{
    const ent_queued_call *call = &pending->call;
    cluster->stats.dropped_calls += why != ENT_OK;
    if (why == ENT_ERR_MEMORY)
        cluster->drop_status = why;
    if (!why || why == ENT_ERR_NOT_FOUND || !ent_call_is_reliable(cluster->world, call))
        return;
    /* The one client that the call is for or from, if it still owns the entity. A viewer is a
     * stranger, whose calls must harm neither the owner nor the tick. */
    if (ent_call_has_caller(call, method_of(cluster, call)))
        return;
    const ent_entity *entity = ent_world_find(cluster->world, call->id);
    ent_witness *owner = ent_entity_witness(entity);
    if (owner && !(call->flags & ENT_CALL_TO_ALL) &&
        pending->owner_epoch == ent_handoff_owner_epoch(entity))
        ent_handoff_fail(owner, why == ENT_ERR_MEMORY ? why : ENT_ERR_LIMIT);
    else if (!cluster->drop_status)
        cluster->drop_status = ENT_ERR_LIMIT;
}

void ent_cluster_drop_body_call(ent_cluster *cluster, const ent_pending_call *pending,
                                const uint8_t *arguments, ent_status why)
{
    if (why)
        ent_call_abandon(cluster->world, &pending->call, arguments,
                         why == ENT_ERR_LIMIT ? ENT_ERR_FULL : why);
    ent_cluster_drop_call(cluster, pending, why);
}

/* ---- Holding ---- */

/* Unreliable calls, and viewers', leave half the room to those that may not be dropped. */
static bool has_room(const ent_cluster *cluster, const ent_held_calls *held,
                     const ent_queued_call *call)
{
    size_t room = ent_cluster_call_room(cluster);
    const ent_method *method = method_of(cluster, call);
    if (method->flags & ENT_METHOD_UNRELIABLE || ent_call_has_caller(call, method))
        room /= 2;
    return call->flags & ENT_CALL_FROM_CLIENT ? held->client_bytes < room / CLIENT_ROOM_DIVISOR
                                              : cluster->held_bytes < room;
}

void ent_held_calls_add(ent_cluster *cluster, ent_held_calls *held, const ent_pending_call *pending,
                        const uint8_t *arguments)
{
    if (!has_room(cluster, held, &pending->call))
        ent_cluster_drop_body_call(cluster, pending, arguments, ENT_ERR_LIMIT);
    else if (!ent_call_queue_push(&held->calls, &cluster->heap, pending, arguments))
        ent_cluster_drop_body_call(cluster, pending, arguments, ENT_ERR_MEMORY);
    else if (pending->call.flags & ENT_CALL_FROM_CLIENT)
        held->client_bytes += (uint32_t)ent_call_bytes(&pending->call);
    else
        cluster->held_bytes += ent_call_bytes(&pending->call);
}

/* The caller frees the queue. */
static ent_call_queue take_held(ent_cluster *cluster, ent_held_calls *held)
{
    ent_call_queue calls = held->calls;
    ENT_ASSERT(cluster->held_bytes + held->client_bytes >= ent_call_queue_bytes(&calls));
    cluster->held_bytes -= ent_call_queue_bytes(&calls) - held->client_bytes;
    *held = (ent_held_calls){0};
    return calls;
}

void ent_held_calls_forget(ent_cluster *cluster, ent_held_calls *held)
{
    ent_call_queue calls = take_held(cluster, held);
    for (const ent_pending_call *at = NULL; (at = ent_call_queue_next(&calls, at));)
        ent_call_abandon(cluster->world, &at->call, ent_call_arguments(&at->call),
                         ENT_ERR_NOT_FOUND);
    ent_call_queue_fini(&calls, &cluster->heap);
}

void ent_held_calls_put(ent_cluster *cluster, ent_held_calls *held)
{
    for (const ent_pending_call *at = NULL; (at = ent_call_queue_next(&held->calls, at));)
        ent_cluster_put_call(&cluster->out, &at->call, at->owner_epoch,
                             ent_call_arguments(&at->call));
    ent_call_queue calls = take_held(cluster, held);
    ent_call_queue_fini(&calls, &cluster->heap);
}

/* ---- Sending ---- */

static void send_to_base(ent_cluster *cluster, uint16_t home, ent_addressing how,
                         const ent_pending_call *pending, const uint8_t *arguments)
{
    bool is_elsewhere = home && home != cluster->process;
    if (!is_elsewhere || !ent_cluster_link_to(cluster, home)) {
        ent_cluster_drop_body_call(cluster, pending, arguments,
                                   is_elsewhere ? ENT_ERR_MEMORY : ENT_ERR_NOT_FOUND);
        return;
    }
    ent_cluster_put_call(ent_cluster_begin(cluster, ENT_CLUSTER_CALL, pending->call.id, how),
                         &pending->call, pending->owner_epoch, arguments);
    ent_cluster_send(cluster, home);
}

/* A call follows what was written before it. A flush compares every dirty container, so one serves
 * all the calls that had been made by then. */
static void flush_for(ent_cluster *cluster, ent_cluster_entity *tracked,
                      const ent_pending_call *pending)
{
    uint64_t count = cluster->world->calls.count;
    if ((uint32_t)count - pending->number < count - tracked->flushed_call_count)
        ent_cluster_flush(cluster, tracked);
}

/* The call finds the base's fields and the client's view already there. */
static void send_to_cell(ent_cluster *cluster, ent_cluster_entity *tracked,
                         const ent_pending_call *pending, const uint8_t *arguments)
{
    ent_placement *cell = &tracked->cell;
    if (!cell->process || cell->process == cluster->process || cell->open_questions ||
        cell->is_offered || cell->is_recalled) {
        ent_held_calls_add(cluster, &cell->held, pending, arguments);
        return;
    }
    flush_for(cluster, tracked, pending);
    ent_client_proxy_follow(cluster, ent_entity_witness(tracked->entity));
    ent_cluster_put_call(
        ent_cluster_begin(cluster, ENT_CLUSTER_CELL_CALL, pending->call.id, cell->epoch),
        &pending->call, pending->owner_epoch, arguments);
    ent_cluster_send(cluster, cell->process);
}

uint16_t ent_cluster_guess_home(ent_cluster *cluster, ent_id id)
{
    const ent_cluster_def *def = &cluster->def;
    if (ent_locator_is_needed(cluster, id))
        return ent_locator_base_of(cluster, id);
    return def->find_base ? def->find_base(def->context, id) : ent_id_maker(id);
}

static void send_to_stranger(ent_cluster *cluster, const ent_pending_call *pending,
                             const uint8_t *arguments)
{
    uint16_t home = ent_cluster_guess_home(cluster, pending->call.id);
    bool is_located = ent_locator_is_needed(cluster, pending->call.id);
    if (is_located && !home)
        ent_locator_take(cluster, pending, arguments);
    else
        send_to_base(cluster, home,
                     is_located || cluster->def.find_base ? ENT_ADDRESS_KNOWN : ENT_ADDRESS_GUESSED,
                     pending, arguments);
}

void ent_cluster_route(ent_cluster_hooks *hooks, const ent_pending_call *pending,
                       const uint8_t *arguments)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, pending->call.id);
    bool is_for_cell = method_of(cluster, &pending->call)->side != ENT_SIDE_BASE;
    if (ent_locator_is_searching(cluster, pending->call.id)) {
        ent_locator_take(cluster, pending, arguments);
    } else if (!tracked) {
        send_to_stranger(cluster, pending, arguments);
    } else if (is_for_cell && (tracked->role == ENT_ROLE_LEAVING || tracked->is_arriving)) {
        ent_held_calls_add(cluster, &tracked->held, pending, arguments);
    } else if (is_for_cell && ent_cluster_is_home(cluster, tracked)) {
        send_to_cell(cluster, tracked, pending, arguments);
    } else {
        flush_for(cluster, tracked, pending);
        send_to_base(cluster, tracked->home, ENT_ADDRESS_KNOWN, pending, arguments);
    }
}

/* ---- Accepting ---- */

static void accept(ent_cluster *cluster, ent_pending_call pending, const uint8_t *arguments)
{
    const ent_entity *entity = ent_world_find(cluster->world, pending.call.id);
    ent_status status = entity ? ent_address_owner(entity, &pending) : ENT_ERR_NOT_FOUND;
    if (!status && !ent_has_body(entity, (ent_side)method_of(cluster, &pending.call)->side))
        ent_cluster_route(&cluster->hooks, &pending, arguments);
    else if (!status)
        status = ent_world_accept_call(cluster->world, pending, arguments);
    ent_cluster_drop_body_call(cluster, &pending, arguments, status);
}

void ent_held_calls_release(ent_cluster *cluster, ent_held_calls *held)
{
    ent_call_queue released = take_held(cluster, held);
    for (const ent_pending_call *at = NULL; (at = ent_call_queue_next(&released, at));)
        accept(cluster, *at, ent_call_arguments(&at->call));
    ent_call_queue_fini(&released, &cluster->heap);
}

void ent_held_calls_send(ent_cluster *cluster, ent_held_calls *held, uint16_t home, uint32_t count)
{
    ent_call_queue calls = take_held(cluster, held);
    uint32_t index = 0;
    for (const ent_pending_call *at = NULL; (at = ent_call_queue_next(&calls, at)); index++) {
        if (ent_world_find(cluster->world, at->call.id))
            accept(cluster, *at, ent_call_arguments(&at->call));
        else if (index < count)
            send_to_base(cluster, home, ENT_ADDRESS_KNOWN, at, ent_call_arguments(&at->call));
        else
            ent_cluster_route(&cluster->hooks, at, ent_call_arguments(&at->call));
    }
    ent_call_queue_fini(&calls, &cluster->heap);
}

void ent_cluster_accept_calls(ent_cluster *cluster, ent_message *message)
{
    while (ent_reader_left(&message->in)) {
        ent_pending_call pending = {0};
        const uint8_t *arguments =
            ent_cluster_read_call(cluster, message, &pending.call, &pending.owner_epoch);
        if (arguments)
            accept(cluster, pending, arguments);
    }
}

static void refuse_calls(ent_cluster *cluster, ent_message *message, bool passes_on)
{
    while (ent_reader_left(&message->in)) {
        ent_pending_call pending = {0};
        const uint8_t *arguments =
            ent_cluster_read_call(cluster, message, &pending.call, &pending.owner_epoch);
        if (arguments && passes_on)
            ent_cluster_route(&cluster->hooks, &pending, arguments);
        else if (arguments)
            ent_cluster_drop_body_call(cluster, &pending, arguments, ENT_ERR_NOT_FOUND);
    }
}

void ent_cluster_on_call(ent_cluster *cluster, ent_message *message)
{
    const ent_entity *entity = ent_world_find(cluster->world, message->id);
    if (entity && ent_has_body(entity, ENT_SIDE_BASE))
        ent_cluster_accept_calls(cluster, message);
    else
        refuse_calls(cluster, message,
                     message->epoch == ENT_ADDRESS_GUESSED &&
                         ent_locator_is_needed(cluster, message->id));
}

void ent_cluster_on_cell_call(ent_cluster *cluster, ent_message *message)
{
    if (ent_cluster_entity_for_base(cluster, message))
        ent_cluster_accept_calls(cluster, message);
    else
        refuse_calls(cluster, message, false);
}
