/* Calls to a body that is not here. They go to the entity's base, and from there to its cell.
 *
 * While a cell is on its way, the source, the base and the target each hold the calls that reach
 * them. They run in that order, which is the order in which any one process made them. */
#include "cluster/entity/cluster_entity.h"
#include "cluster/flow.h"
#include "cluster/view/client_proxy.h"
#include "kept_calls.h"
#include "locator.h"
#include "posting.h"

enum {
    /* Each client has this much less room than the servers, and its own, so none crowds out
     * another. */
    CLIENT_ROOM_DIVISOR = 16,
    CARRIED_FLAGS = ENT_CALL_TO_ALL | ENT_CALL_FROM_CLIENT | ENT_CALL_DROPPABLE |
                    ENT_CALL_HAS_ENVELOPE | ENT_CALL_RETURNED
};

static const ent_method *method_of(const ent_cluster *cluster, const ent_queued_call *call)
{
    return ent_call_method(cluster->world->def.schema, call);
}

static ent_side side_of(const ent_cluster *cluster, const ent_queued_call *call)
{
    return ent_call_side(call, method_of(cluster, call));
}

static bool is_kept(const ent_queued_call *call, const uint8_t *arguments)
{
    return ent_envelope_of(call, arguments).flags & ENT_ENVELOPE_KEPT;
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
    return in->status ? nullptr : ent_read_bytes(in, call->size);
}

const uint8_t *ent_cluster_read_call(ent_cluster *cluster, ent_message *message,
                                     ent_queued_call *call, uint32_t *number)
{
    ent_reader *in = &message->in;
    const uint8_t *arguments = ent_cluster_read_unchecked_call(in, message->id, call, number);
    const ent_method *method = method_of(cluster, call);
    if (!ent_require(in, method != nullptr, ENT_ERR_MALFORMED) || !method)
        return nullptr;
    uint32_t allowed = method->side == ENT_SIDE_CLIENT ? ENT_CALL_TO_ALL
                       : call->flags & ENT_CALL_HAS_ENVELOPE
                           ? ENT_CALL_HAS_ENVELOPE | ENT_CALL_RETURNED
                           : (method->flags & ENT_METHOD_EXPOSED ? ENT_CALL_FROM_CLIENT : 0u);
    size_t trailer_size = ent_call_trailer_bytes(call, method);
    if (!ent_require(in, call->size >= trailer_size, ENT_ERR_MALFORMED))
        return nullptr;
    ent_envelope envelope = ent_envelope_of(call, arguments);
    ent_require(in,
                envelope.why <= ENT_ERR_PEER && envelope.party != UINT64_MAX &&
                    (envelope.party || !(call->flags & ENT_CALL_HAS_ENVELOPE)),
                ENT_ERR_MALFORMED);
    ent_reader values = ent_reader_of(arguments, call->size - trailer_size);
    values.max_value_bytes = in->max_value_bytes;
    bool is_from_client = call->flags & ENT_CALL_FROM_CLIENT;
    ent_status status =
        call->flags & ~allowed
            ? ENT_ERR_MALFORMED
            : ent_arguments_check(&cluster->world->values, method, values, is_from_client);
    return ent_require(in, !status, status) ? arguments : nullptr;
}

/* ---- Dropping ---- */

void ent_cluster_drop_call(ent_cluster *cluster, const ent_pending_call *pending, ent_status why)
{
    const ent_queued_call *call = &pending->call;
    cluster->stats.dropped_calls += why != ENT_OK && !ent_call_is_returned(call);
    if (why == ENT_ERR_MEMORY)
        cluster->drop_status = why;
    if (!why || why == ENT_ERR_NOT_FOUND || call->flags & ENT_CALL_HAS_ENVELOPE ||
        !ent_call_is_reliable(cluster->world, call))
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
    if (why != ENT_ERR_MEMORY && is_kept(&pending->call, arguments))
        return;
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

ent_pending_call *ent_held_calls_keep(ent_cluster *cluster, ent_held_calls *held,
                                      const ent_pending_call *pending, const uint8_t *arguments)
{
    ent_pending_call *added = ent_call_queue_push(&held->calls, &cluster->heap, pending, arguments);
    if (!added)
        ent_cluster_drop_body_call(cluster, pending, arguments, ENT_ERR_MEMORY);
    else if (pending->call.flags & ENT_CALL_FROM_CLIENT)
        held->client_bytes += (uint32_t)ent_call_bytes(&pending->call);
    else
        cluster->held_bytes += ent_call_bytes(&pending->call);
    return added;
}

/* One that is on its way back, or that a base keeps, has been given room elsewhere. */
static bool needs_room(const ent_queued_call *call, const uint8_t *arguments)
{
    return !ent_call_is_returned(call) && !is_kept(call, arguments);
}

ent_pending_call *ent_held_calls_add(ent_cluster *cluster, ent_held_calls *held,
                                     const ent_pending_call *pending, const uint8_t *arguments)
{
    if (!needs_room(&pending->call, arguments) || has_room(cluster, held, &pending->call))
        return ent_held_calls_keep(cluster, held, pending, arguments);
    ent_cluster_drop_body_call(cluster, pending, arguments, ENT_ERR_LIMIT);
    return nullptr;
}

/* The caller frees the queue. */
static ent_call_queue take_held(ent_cluster *cluster, ent_held_calls *held)
{
    ent_call_queue calls = held->calls;
    ENT_ASSERT(cluster->held_bytes + held->client_bytes >= ent_call_queue_bytes(&calls));
    cluster->held_bytes -= ent_call_queue_bytes(&calls) - held->client_bytes;
    *held = (ent_held_calls){};
    return calls;
}

void ent_held_calls_forget(ent_cluster *cluster, ent_held_calls *held)
{
    ent_call_queue calls = take_held(cluster, held);
    for (const ent_pending_call *at = nullptr; (at = ent_call_queue_next(&calls, at));)
        ent_cluster_drop_body_call(cluster, at, ent_call_arguments(&at->call), ENT_ERR_NOT_FOUND);
    ent_call_queue_fini(&calls, &cluster->heap);
}

void ent_held_calls_put(ent_cluster *cluster, ent_held_calls *held, ent_cluster_entity *keeper)
{
    ent_call_queue calls = take_held(cluster, held);
    for (const ent_pending_call *at = nullptr; (at = ent_call_queue_next(&calls, at));) {
        const uint8_t *arguments = ent_call_arguments(&at->call);
        if (keeper)
            ent_kept_calls_put(cluster, keeper, at, arguments);
        else
            ent_cluster_put_call(&cluster->out, &at->call, at->owner_epoch, arguments);
    }
    ent_call_queue_fini(&calls, &cluster->heap);
}

/* ---- Sending ---- */

/* Drops the call if it may not go over that link now. */
static bool may_send(ent_cluster *cluster, uint16_t process, const ent_pending_call *pending,
                     const uint8_t *arguments, bool has_other_room)
{
    const ent_queued_call *call = &pending->call;
    bool has_room =
        ent_call_is_reliable(cluster->world, call)
            ? !needs_room(call, arguments) ||
                  (has_other_room && !ent_flow_is_full(cluster, process))
            : !ent_flow_is_behind(cluster, process) && !ent_flow_is_full(cluster, process);
    if (!has_room)
        ent_cluster_drop_body_call(cluster, pending, arguments, ENT_ERR_LIMIT);
    return has_room;
}

void ent_cluster_send_to_base(ent_cluster *cluster, uint16_t home, ent_addressing how,
                              const ent_pending_call *pending, const uint8_t *arguments)
{
    bool is_elsewhere = home && home != cluster->process;
    if (!is_elsewhere || !ent_cluster_link_to(cluster, home)) {
        ent_cluster_drop_body_call(cluster, pending, arguments,
                                   is_elsewhere ? ENT_ERR_MEMORY : ENT_ERR_NOT_FOUND);
        return;
    }
    if (!may_send(cluster, home, pending, arguments, true))
        return;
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
    bool may_keep =
        !(pending->call.flags & ENT_CALL_HAS_ENVELOPE) || ent_kept_calls_have_room(cluster);
    if (!may_send(cluster, cell->process, pending, arguments, may_keep))
        return;
    flush_for(cluster, tracked, pending);
    ent_client_proxy_follow(cluster, ent_entity_witness(tracked->entity));
    ent_cluster_begin(cluster, ENT_CLUSTER_CELL_CALL, pending->call.id, cell->epoch);
    ent_kept_calls_put(cluster, tracked, pending, arguments);
    ent_cluster_send(cluster, cell->process);
}

uint16_t ent_cluster_guess_home(ent_cluster *cluster, ent_id id)
{
    const ent_cluster_def *def = &cluster->def;
    if (ent_locator_is_needed(cluster, id))
        return ent_locator_base_of(cluster, id);
    return def->find_base && !ent_id_is_process_address(id) ? def->find_base(def->context, id)
                                                            : ent_id_maker(id);
}

static void send_to_stranger(ent_cluster *cluster, const ent_pending_call *pending,
                             const uint8_t *arguments)
{
    uint16_t home = ent_cluster_guess_home(cluster, pending->call.id);
    if (ent_envelope_of(&pending->call, arguments).flags & ENT_ENVELOPE_SAVED) {
        ent_call_abandon(cluster->world, &pending->call, arguments, ENT_ERR_NOT_FOUND);
        return;
    }
    bool is_located = ent_locator_is_needed(cluster, pending->call.id);
    if (is_located && !home)
        ent_locator_take(cluster, pending, arguments);
    else
        ent_cluster_send_to_base(cluster, home,
                                 is_located || cluster->def.find_base ? ENT_ADDRESS_KNOWN
                                                                      : ENT_ADDRESS_GUESSED,
                                 pending, arguments);
}

void ent_cluster_route(ent_cluster_hooks *hooks, const ent_pending_call *pending,
                       const uint8_t *arguments)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, pending->call.id);
    bool is_for_cell = side_of(cluster, &pending->call) != ENT_SIDE_BASE;
    if (ent_locator_is_searching(cluster, pending->call.id)) {
        ent_locator_take(cluster, pending, arguments);
    } else if (!tracked) {
        send_to_stranger(cluster, pending, arguments);
    } else if (is_for_cell && (tracked->role == ENT_ROLE_LEAVING || tracked->is_arriving)) {
        ent_pending_call *held = ent_held_calls_add(cluster, &tracked->held, pending, arguments);
        if (held)
            ent_kept_calls_report(cluster, tracked, held);
    } else if (is_for_cell && ent_cluster_is_home(cluster, tracked)) {
        send_to_cell(cluster, tracked, pending, arguments);
    } else {
        flush_for(cluster, tracked, pending);
        ent_cluster_send_to_base(cluster, tracked->home, ENT_ADDRESS_KNOWN, pending, arguments);
    }
}

/* ---- Accepting ---- */

static void accept(ent_cluster *cluster, ent_pending_call pending, const uint8_t *arguments)
{
    const ent_entity *entity = ent_world_find(cluster->world, pending.call.id);
    ent_status status = entity && !ent_call_is_for_other_type(&pending.call, entity)
                            ? ent_address_owner(entity, &pending)
                            : ENT_ERR_NOT_FOUND;
    if (!status && !ent_has_body(entity, side_of(cluster, &pending.call)))
        ent_cluster_route(&cluster->hooks, &pending, arguments);
    else if (!status)
        status = ent_world_accept_call(cluster->world, pending, arguments);
    ent_cluster_drop_body_call(cluster, &pending, arguments, status);
}

void ent_held_calls_release(ent_cluster *cluster, ent_held_calls *held)
{
    ent_call_queue released = take_held(cluster, held);
    for (const ent_pending_call *at = nullptr; (at = ent_call_queue_next(&released, at));)
        accept(cluster, *at, ent_call_arguments(&at->call));
    ent_call_queue_fini(&released, &cluster->heap);
}

void ent_held_calls_send(ent_cluster *cluster, ent_held_calls *held, uint16_t home, uint32_t count)
{
    ent_call_queue calls = take_held(cluster, held);
    uint32_t index = 0;
    for (const ent_pending_call *at = nullptr; (at = ent_call_queue_next(&calls, at)); index++) {
        if (ent_world_find(cluster->world, at->call.id))
            accept(cluster, *at, ent_call_arguments(&at->call));
        else if (index < count)
            ent_cluster_send_to_base(cluster, home, ENT_ADDRESS_KNOWN, at,
                                     ent_call_arguments(&at->call));
        else
            ent_cluster_route(&cluster->hooks, at, ent_call_arguments(&at->call));
    }
    ent_call_queue_fini(&calls, &cluster->heap);
}

/* The envelope says that the call is away from its sender's base only in the process that made it.
 */
static const uint8_t *read_arrival(ent_cluster *cluster, ent_message *message,
                                   ent_pending_call *pending)
{
    uint8_t *arguments =
        (uint8_t *)ent_cluster_read_call(cluster, message, &pending->call, &pending->owner_epoch);
    if (!arguments || !(pending->call.flags & ENT_CALL_HAS_ENVELOPE))
        return arguments;
    ent_envelope envelope = ent_envelope_of(&pending->call, arguments);
    envelope.flags &= (uint8_t)~ENT_ENVELOPE_AWAY_FROM_BASE;
    ent_envelope_put(envelope, &pending->call, arguments); /* in the link's own buffer */
    return arguments;
}

void ent_cluster_accept_calls(ent_cluster *cluster, ent_message *message, bool is_here)
{
    while (ent_reader_left(&message->in)) {
        ent_pending_call pending = {};
        const uint8_t *arguments = read_arrival(cluster, message, &pending);
        if (arguments && is_here)
            accept(cluster, pending, arguments);
        else if (arguments)
            ent_cluster_drop_body_call(cluster, &pending, arguments, ENT_ERR_NOT_FOUND);
    }
}

/* Its earlier calls have gone to the base, even if the cell is here. */
static void relay(ent_cluster *cluster, const ent_pending_call *pending, const uint8_t *arguments)
{
    const ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, pending->call.id);
    if (tracked && !ent_locator_is_searching(cluster, tracked->id))
        ent_cluster_send_to_base(cluster, tracked->home, ENT_ADDRESS_KNOWN, pending, arguments);
    else
        ent_cluster_route(&cluster->hooks, pending, arguments);
}

void ent_cluster_on_call(ent_cluster *cluster, ent_message *message)
{
    ent_pending_call pending = {};
    const uint8_t *arguments = read_arrival(cluster, message, &pending);
    if (!arguments || !ent_read_end(&message->in) || ent_posting_save(cluster, &pending, arguments))
        return;
    const ent_entity *entity = ent_world_find(cluster->world, message->id);
    if (is_kept(&pending.call, arguments))
        ent_kept_calls_take_back(cluster, message,
                                 ent_envelope_of(&pending.call, arguments).number);
    else if (entity && ent_has_body(entity, ENT_SIDE_BASE))
        accept(cluster, pending, arguments);
    else if (message->epoch == ENT_ADDRESS_SENDERS_BASE ||
             (message->epoch == ENT_ADDRESS_GUESSED && ent_locator_is_needed(cluster, message->id)))
        relay(cluster, &pending, arguments);
    else
        ent_cluster_drop_body_call(cluster, &pending, arguments, ENT_ERR_NOT_FOUND);
}

void ent_cluster_on_cell_call(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_accept_calls(cluster, message,
                             ent_cluster_entity_for_base(cluster, message) != nullptr);
}
