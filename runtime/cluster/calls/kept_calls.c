/* The base's copies of the calls to its cell. A copy's envelope has its number, and is not marked
 * as kept, so the copy is a call that can be made anew. */
#include "kept_calls.h"

#include "cluster/entity/cluster_entity.h"

enum {
    MOST_STRIKES = 3
};

typedef struct kept_call {
    ent_queued_call call;
    ENT_ALIGN8 uint64_t number; /* zero once it is settled */
    uint16_t holder;            /* a target that the cell has yet to come to; or zero */
} kept_call;

ENT_CHECK_CALL_ENTRY(kept_call);

static uint8_t *arguments_in(void *entry)
{
    return (uint8_t *)entry + ENT_CALL_ENTRY_BYTES;
}

static ent_envelope number_envelope(ent_cluster *cluster, ent_envelope envelope)
{
    uint64_t serial = ++cluster->serial & (ent_process_address(1) - 1);
    if (!(envelope.flags & ENT_ENVELOPE_SAVED))
        envelope.number = ent_process_address(cluster->process) | serial;
    envelope.flags |= ENT_ENVELOPE_KEPT;
    return envelope;
}

/* ---- At the base ---- */

bool ent_kept_calls_have_room(const ent_cluster *cluster)
{
    return cluster->kept_bytes < cluster->def.max_queued_bytes;
}

static bool keep(ent_cluster *cluster, ent_cluster_entity *tracked, kept_call added,
                 const uint8_t *arguments)
{
    ent_envelope envelope = ent_envelope_of(&added.call, arguments);
    kept_call *kept = ent_call_queue_push(&tracked->cell.kept, &cluster->heap, &added, arguments);
    if (!kept)
        return false;
    envelope.flags &= (uint8_t)~(ENT_ENVELOPE_KEPT | ENT_ENVELOPE_AWAY_FROM_BASE);
    ent_envelope_put(envelope, &kept->call, arguments_in(kept));
    cluster->kept_bytes += ent_call_bytes(&kept->call);
    return true;
}

void ent_kept_calls_put(ent_cluster *cluster, ent_cluster_entity *tracked,
                        const ent_pending_call *pending, const uint8_t *arguments)
{
    const ent_queued_call *call = &pending->call;
    ent_growing_writer *out = &cluster->out;
    ent_envelope envelope = ent_envelope_of(call, arguments);
    bool is_new = call->flags & ENT_CALL_HAS_ENVELOPE && !(envelope.flags & ENT_ENVELOPE_KEPT);
    if (is_new) {
        envelope = number_envelope(cluster, envelope);
        if (!keep(cluster, tracked, (kept_call){*call, .number = envelope.number}, arguments)) {
            ent_cluster_drop_body_call(cluster, pending, arguments, ENT_ERR_MEMORY);
            return;
        }
    }
    ent_cluster_put_call(out, call, pending->owner_epoch, arguments);
    if (is_new && !out->status)
        ent_envelope_put(envelope, call, out->bytes.items + out->bytes.count - call->size);
}

static kept_call *find(const ent_cluster_entity *tracked, uint64_t number)
{
    kept_call *at = tracked && number ? ent_call_queue_next(&tracked->cell.kept, nullptr) : nullptr;
    while (at && at->number != number)
        at = ent_call_queue_next(&tracked->cell.kept, at);
    return at;
}

static void drop_settled(ent_cluster *cluster, ent_call_queue *kept)
{
    for (const kept_call *first; (first = ent_call_queue_next(kept, nullptr)) && !first->number;) {
        cluster->kept_bytes -= ent_call_bytes(&first->call);
        ent_call_queue_pop(kept);
    }
    if (!kept->count && kept->bytes.capacity > ENT_MAX_PACKET_BYTES / 64)
        ent_call_queue_fini(kept, &cluster->heap);
}

/* Making one anew may keep another, so it is taken from a queue of its own. */
static void repeat(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t holder,
                   uint64_t only_number)
{
    ent_held_calls again = {};
    for (kept_call *at = nullptr; (at = ent_call_queue_next(&tracked->cell.kept, at));) {
        if (!at->number || at->holder != holder || (only_number && at->number != only_number))
            continue;
        at->number = 0;
        ent_held_calls_keep(cluster, &again, &(ent_pending_call){.call = at->call},
                            arguments_in(at));
    }
    drop_settled(cluster, &tracked->cell.kept);
    ent_held_calls_release(cluster, &again);
}

void ent_kept_calls_repeat(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t holder)
{
    repeat(cluster, tracked, holder, 0);
}

void ent_kept_calls_strike(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    for (kept_call *at = nullptr; (at = ent_call_queue_next(&tracked->cell.kept, at));) {
        if (!at->number || at->holder)
            continue;
        ent_envelope envelope = ent_envelope_of(&at->call, arguments_in(at));
        if (envelope.flags / ENT_ENVELOPE_STRIKE + 1 < MOST_STRIKES) {
            envelope.flags += ENT_ENVELOPE_STRIKE;
            ent_envelope_put(envelope, &at->call, arguments_in(at));
            continue;
        }
        at->number = 0;
        cluster->stats.dropped_calls += !ent_call_is_returned(&at->call);
        ent_call_abandon(cluster->world, &at->call, arguments_in(at), ENT_ERR_LIMIT);
    }
    drop_settled(cluster, &tracked->cell.kept);
}

void ent_kept_calls_take_back(ent_cluster *cluster, const ent_message *message, uint64_t number)
{
    ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, message->id);
    if (tracked && number)
        repeat(cluster, tracked, message->from, number);
}

/* Without the memory to move one, it keeps its place. */
void ent_kept_calls_follow(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process)
{
    ent_call_queue *kept = &tracked->cell.kept;
    for (size_t offset = 0, end = ent_call_queue_bytes(kept); offset < end;) {
        kept_call *at = ent_call_queue_at(kept, offset);
        size_t size = ent_call_bytes(&at->call);
        if (at->number && at->holder == process) {
            at->holder = 0;
            if (ent_call_queue_repeat(kept, &cluster->heap, offset)) {
                ((kept_call *)ent_call_queue_at(kept, offset))->number = 0;
                cluster->kept_bytes += size;
            }
        }
        offset += size;
    }
    drop_settled(cluster, kept);
}

void ent_kept_calls_forget(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_call_queue *kept = &tracked->cell.kept;
    for (kept_call *at = nullptr; (at = ent_call_queue_next(kept, at));) {
        if (at->number)
            ent_cluster_drop_body_call(cluster, &(ent_pending_call){.call = at->call},
                                       arguments_in(at), ENT_ERR_NOT_FOUND);
    }
    cluster->kept_bytes -= ent_call_queue_bytes(kept);
    ent_call_queue_fini(kept, &cluster->heap);
}

/* For an entity that has gone, it is kept only to be sent back. */
void ent_cluster_on_keep(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity gone = {}, *tracked = ent_cluster_entity_live(cluster, message->id);
    kept_call added = {};
    const uint8_t *arguments = ent_cluster_read_call(cluster, message, &added.call, &(uint32_t){});
    if (!arguments || !ent_read_end(&message->in))
        return;
    tracked = tracked && ent_cluster_is_home(cluster, tracked) ? tracked : &gone;
    added.number = ent_envelope_of(&added.call, arguments).number;
    bool has_cell = tracked->cell.process == message->from && !tracked->cell.is_offered;
    added.holder = has_cell ? 0 : message->from;
    if (ent_require(&message->in, added.number, ENT_ERR_MALFORMED))
        ent_require(&message->in, keep(cluster, tracked, added, arguments), ENT_ERR_MEMORY);
    ent_kept_calls_forget(cluster, &gone);
}

static void settle_here(ent_cluster *cluster, ent_cluster_entity *tracked, uint64_t number)
{
    kept_call *kept = find(tracked, number);
    if (!kept)
        return;
    ent_call_settle(cluster->world, &kept->call, arguments_in(kept));
    kept->number = 0;
    drop_settled(cluster, &tracked->cell.kept);
}

void ent_cluster_on_ran(ent_cluster *cluster, ent_message *message)
{
    if (ent_read_end(&message->in))
        settle_here(cluster, ent_cluster_entity_find(cluster, message->id), message->epoch);
}

/* ---- At the cell ---- */

void ent_kept_calls_settle(ent_cluster_hooks *hooks, ent_id id, uint64_t number)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, id);
    if (tracked && !ent_cluster_is_home(cluster, tracked))
        ent_cluster_tell(cluster, tracked->home, ENT_CLUSTER_RAN, id, number);
    else
        settle_here(cluster, tracked, number);
}

/* One whose sender would be lost with this process, and is not saved, may be lost too. */
static bool is_at_stake(const ent_cluster *cluster, const ent_pending_call *pending)
{
    const ent_queued_call *call = &pending->call;
    uint8_t flags = ent_envelope_of(call, ent_call_arguments(call)).flags;
    return call->flags & ENT_CALL_HAS_ENVELOPE && !(flags & ENT_ENVELOPE_KEPT) &&
           (call->flags & ENT_CALL_RETURNED) != ENT_CALL_RETURNED &&
           (flags & ENT_ENVELOPE_AWAY_FROM_BASE || ent_call_is_returned(call) ||
            cluster->world->store);
}

void ent_kept_calls_report(ent_cluster *cluster, const ent_cluster_entity *tracked,
                           ent_pending_call *pending)
{
    const ent_queued_call *call = &pending->call;
    if (!tracked || !tracked->home || ent_cluster_is_home(cluster, tracked) ||
        !is_at_stake(cluster, pending))
        return;
    ent_envelope_put(number_envelope(cluster, ent_envelope_of(call, arguments_in(pending))), call,
                     arguments_in(pending));
    ent_cluster_put_call(ent_cluster_begin(cluster, ENT_CLUSTER_KEEP, call->id, 0), call, 0,
                         arguments_in(pending));
    ent_cluster_send(cluster, tracked->home);
}

void ent_kept_calls_report_all(ent_cluster *cluster)
{
    const ent_world_calls *calls = &cluster->world->calls;
    uint32_t size = (uint32_t)ent_call_queue_bytes(&calls->queue);
    uint32_t at = cluster->reported_bytes - calls->popped_bytes;
    for (at = at <= size ? at : 0; at < size;) {
        ent_pending_call *pending = ent_call_queue_at(&calls->queue, at);
        at += (uint32_t)ent_call_bytes(&pending->call);
        if (!pending->is_taken && is_at_stake(cluster, pending))
            ent_kept_calls_report(cluster, ent_cluster_entity_live(cluster, pending->call.id),
                                  pending);
    }
    cluster->reported_bytes = calls->popped_bytes + size;
}
