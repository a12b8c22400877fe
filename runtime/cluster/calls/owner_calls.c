/* The cell and the view may both move while a call is on its way. So the cell numbers its calls and
 * keeps them for a while, and sends them all again whenever it starts a feed. The view remembers
 * the last that it has had. */
#include "cluster/entity/cluster_entity.h"
#include "cluster/view/client_proxy.h"

enum {
    ROOM_DIVISOR = 16 /* each entity has this part of the room for held calls */
};

typedef struct owner_call {
    ent_queued_call call;
    uint32_t number; /* a call to all has its broadcast's. An unreliable call may have none */
    uint32_t owner_epoch;
    uint32_t tick;
    uint16_t life;    /* its low bits */
    uint16_t lineage; /* a view of another cannot tell whether it has had the call */
} owner_call;

ENT_CHECK_CALL_ENTRY(owner_call);

static uint32_t age_of(const ent_cluster *cluster, const owner_call *kept)
{
    return (uint32_t)ent_cluster_now(cluster) - kept->tick;
}

/* ---- Keeping ---- */

static bool holds_cells_calls(const ent_cluster_entity *tracked)
{
    return ent_cluster_has_cell(tracked) || tracked->is_arriving || tracked->cell.is_gone;
}

static bool keep(ent_cluster *cluster, ent_cluster_entity *tracked, const owner_call *added,
                 const uint8_t *arguments)
{
    ent_call_queue *queue = &tracked->feed.calls.queue;
    ent_cluster_entity_watch(cluster, tracked);
    return ent_call_queue_push(queue, &cluster->heap, added, arguments) != nullptr;
}

static void forget(ent_owner_calls *calls)
{
    while (calls->queue.count)
        ent_call_queue_pop(&calls->queue);
}

void ent_owner_calls_keep_for(ent_owner_calls *calls, uint32_t owner_epoch)
{
    if (calls->owner_epoch == owner_epoch)
        return;
    forget(calls);
    calls->owner_epoch = owner_epoch;
    calls->number = 0;
}

void ent_owner_calls_trim(ent_cluster *cluster, ent_owner_calls *calls)
{
    for (const owner_call *first; (first = ent_call_queue_next(&calls->queue, nullptr)) &&
                                  age_of(cluster, first) > cluster->def.timeout_ticks;)
        ent_call_queue_pop(&calls->queue);
    if (!calls->queue.count)
        ent_call_queue_fini(&calls->queue, &cluster->heap);
}

/* ---- At the view ---- */

/* False if the view has had it. */
static bool note_delivery(ent_view_link *link, const owner_call *given)
{
    bool is_to_all = given->call.flags & ENT_CALL_TO_ALL;
    uint64_t key = ent_delivery_key(given->call.id, given->life);
    ent_delivery delivery = {is_to_all ? key : ~key - ((uint64_t)given->owner_epoch << 20),
                             given->number, (uint32_t)ent_cluster_now(link->cluster),
                             .is_for_owner = true};
    uint32_t last = ent_view_link_note(link, delivery, given->number - 1);
    return ent_broadcast_is_after(given->number, last);
}

static void deliver(ent_view_link *link, ent_entity *entity, const owner_call *given,
                    const uint8_t *arguments)
{
    if (given->lineage != link->lineage || given->owner_epoch != ent_handoff_owner_epoch(entity))
        return;
    if (given->number && !note_delivery(link, given))
        return;
    ent_pending_call pending = {given->call, .owner_epoch = given->owner_epoch};
    pending.call.flags = 0;
    ent_cluster_drop_call(link->cluster, &pending,
                          ent_send_out(entity, pending.call, (ent_broadcast_id){}, arguments));
}

void ent_owner_calls_deliver(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_owner_calls *calls = &tracked->feed.calls;
    ent_view_link *link = ent_feed_view(tracked);
    for (const owner_call *at = nullptr; link && (at = ent_call_queue_next(&calls->queue, at));)
        deliver(link, tracked->entity, at, ent_call_arguments(&at->call));
    if (link && !holds_cells_calls(tracked))
        forget(calls);
    ent_owner_calls_trim(cluster, calls);
}

/* ---- Between processes ---- */

static void put_call(ent_cluster *cluster, const owner_call *call, const uint8_t *arguments)
{
    ent_growing_writer *out = &cluster->out;
    ent_append_varint(out, age_of(cluster, call));
    ent_append_varint(out, call->lineage);
    ent_append_varint(out, call->owner_epoch);
    ent_append_varint(out, call->life);
    ent_cluster_put_call(out, &call->call, call->number, arguments);
}

static const uint8_t *read_call(ent_cluster *cluster, ent_message *message,
                                const ent_entity *entity, owner_call *call)
{
    const ent_schema *schema = cluster->world->def.schema;
    call->tick = (uint32_t)ent_cluster_now(cluster) - ent_read_at_most(&message->in, INT32_MAX);
    call->lineage = (uint16_t)ent_read_at_most(&message->in, UINT16_MAX);
    call->owner_epoch = ent_read_at_most(&message->in, UINT32_MAX);
    call->life = (uint16_t)ent_read_at_most(&message->in, UINT16_MAX);
    const uint8_t *arguments = ent_cluster_read_call(cluster, message, &call->call, &call->number);
    if (!arguments ||
        !ent_require(&message->in, ent_call_method(schema, &call->call)->side == ENT_SIDE_CLIENT,
                     ENT_ERR_MALFORMED))
        return nullptr;
    return ent_entity_type_is(entity->type, schema->types[call->call.type]) ? arguments : nullptr;
}

static void send(ent_cluster *cluster, const ent_cluster_entity *tracked, const owner_call *call,
                 const uint8_t *arguments)
{
    ent_cluster_begin(cluster, ENT_CLUSTER_OWNER_CALL, tracked->id, tracked->epoch);
    put_call(cluster, call, arguments);
    ent_cluster_send(cluster, ent_feed_process(cluster, tracked));
}

void ent_cluster_on_owner_call(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_source(cluster, message);
    owner_call call;
    const uint8_t *arguments =
        tracked ? read_call(cluster, message, tracked->entity, &call) : nullptr;
    if (!arguments || !ent_read_end(&message->in))
        return;
    ent_view_link *link = ent_feed_view(tracked);
    if (link)
        deliver(link, tracked->entity, &call, arguments);
    else if (ent_call_is_reliable(cluster->world, &call.call) && !holds_cells_calls(tracked))
        ent_require(&message->in, keep(cluster, tracked, &call, arguments), ENT_ERR_MEMORY);
}

void ent_owner_calls_put(ent_cluster *cluster, const ent_owner_calls *calls)
{
    ent_growing_writer *out = &cluster->out;
    ent_append_varint(out, calls->owner_epoch);
    ent_append_varint(out, calls->number);
    ent_append_varint(out, calls->queue.count);
    for (const owner_call *at = nullptr; (at = ent_call_queue_next(&calls->queue, at));)
        put_call(cluster, at, ent_call_arguments(&at->call));
}

void ent_owner_calls_read(ent_cluster *cluster, ent_message *message, ent_cluster_entity *tracked)
{
    ent_reader *in = &message->in;
    ent_owner_calls *calls = &tracked->feed.calls;
    forget(calls);
    calls->owner_epoch = ent_read_at_most(in, UINT32_MAX);
    calls->number = ent_read_at_most(in, UINT32_MAX);
    for (uint32_t count = ent_read_count(in, UINT32_MAX); count && !in->status; count--) {
        owner_call call;
        const uint8_t *arguments = read_call(cluster, message, tracked->entity, &call);
        if (arguments)
            ent_require(in, keep(cluster, tracked, &call, arguments), ENT_ERR_MEMORY);
    }
}

/* ---- At the cell ---- */

static bool has_room(const ent_cluster *cluster, const ent_cluster_entity *tracked, size_t share)
{
    return ent_call_queue_bytes(&tracked->feed.calls.queue) <
           ent_cluster_call_room(cluster) / ROOM_DIVISOR / share;
}

static bool pass_on(ent_cluster *cluster, ent_cluster_entity *tracked, ent_queued_call call,
                    uint32_t number, const uint8_t *arguments)
{
    const ent_owner_place *owner = &tracked->feed.owner;
    owner_call added = {call,
                        number,
                        owner->epoch,
                        (uint32_t)ent_cluster_now(cluster),
                        (uint16_t)tracked->life,
                        owner->lineage};
    if (ent_call_is_reliable(cluster->world, &call) && !keep(cluster, tracked, &added, arguments))
        return false;
    if (ent_feed_process(cluster, tracked)) {
        ent_cluster_flush(cluster, tracked);
        send(cluster, tracked, &added, arguments);
    }
    return true;
}

void ent_owner_calls_copy(ent_cluster *cluster, ent_cluster_entity *tracked, ent_queued_call call,
                          uint32_t number, const uint8_t *arguments)
{
    /* A view that has yet to open is not owed it, and a later one must not make up for that. */
    const ent_view_link *link = ent_feed_view(tracked);
    if (link && !ent_handoff_is_playing(link->witness))
        return;
    /* Without a copy it still goes to the ghosts, so it leaves half the room to the others. */
    if (tracked->feed.owner.epoch && ent_call_is_reliable(cluster->world, &call) &&
        has_room(cluster, tracked, 2) && !pass_on(cluster, tracked, call, number, arguments))
        cluster->drop_status = ENT_ERR_MEMORY;
}

uint32_t ent_cluster_owner_epoch(const ent_entity *entity)
{
    const ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (!tracked || !ent_cluster_has_cell(tracked) || ent_has_body(entity, ENT_SIDE_BASE))
        return 0;
    return tracked->feed.owner.epoch;
}

ent_status ent_cluster_send_to_clients(ent_cluster_hooks *hooks, ent_entity *entity,
                                       const ent_pending_call *pending, const uint8_t *arguments)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_client_proxy_follow_owner(cluster, entity);
    if (pending->call.flags & ENT_CALL_TO_ALL)
        return ent_broadcast_send(cluster, entity, pending->call, arguments);
    ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (!tracked || !tracked->feed.owner.epoch || ent_feed_view(tracked))
        return ent_send_out(entity, pending->call, (ent_broadcast_id){}, arguments);
    uint32_t *last = &tracked->feed.calls.number,
             counts = ent_call_is_reliable(cluster->world, &pending->call);
    if (counts && !has_room(cluster, tracked, 1))
        return ENT_ERR_FULL;
    if (!pass_on(cluster, tracked, pending->call, counts ? *last + 1 : 0, arguments))
        return ENT_ERR_MEMORY;
    *last += counts;
    return ENT_OK;
}
