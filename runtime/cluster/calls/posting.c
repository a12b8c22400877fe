/* Chooses a new call's first step, and sends back those that a lost link had not delivered. */
#include "posting.h"

#include "cluster/entity/cluster_entity.h"
#include "cluster/flow.h"
#include "kept_calls.h"
#include "locator.h"

bool ent_posting_init(ent_cluster *cluster)
{
    const ent_schema *schema = cluster->world->def.schema;
    cluster->has_saved_fields = ent_heap_alloc(&cluster->heap, schema->type_count + 1u);
    for (uint32_t i = 0; cluster->has_saved_fields && i < schema->type_count; i++) {
        if (!ent_type_has_saved_fields(schema->types[i]))
            continue;
        for (const ent_entity_type *type = schema->types[i]; type; type = type->parent)
            cluster->has_saved_fields[type->index] = true;
    }
    return cluster->has_saved_fields != nullptr;
}

void ent_posting_fini(ent_cluster *cluster)
{
    ent_heap_free(&cluster->heap, cluster->has_saved_fields,
                  cluster->world->def.schema->type_count + 1u);
}

/* Zero if it would take a search, or has been lost. */
static uint16_t home_of(ent_cluster *cluster, const ent_entity *entity, ent_id id)
{
    const ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, id);
    return tracked  ? tracked->home
           : entity ? cluster->process
                    : ent_cluster_guess_home(cluster, id);
}

/* A database of its own is for the entities of this base alone. */
static bool saves_here(const ent_cluster *cluster, uint16_t home)
{
    const ent_store_hooks *store = cluster->world->store;
    return store && (store->bases.count || !home || home == cluster->process);
}

/* The other process that must have the sender's writes, or zero. */
static uint16_t base_of_sender(ent_cluster *cluster, ent_id sender, bool *is_lost)
{
    if (ent_id_is_process_address(sender))
        return ent_flow_last_writer(cluster);
    const ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, sender);
    if (!tracked || ent_cluster_is_home(cluster, tracked) ||
        !cluster->has_saved_fields[tracked->entity->type->index])
        return 0;
    *is_lost = !tracked->home;
    return tracked->home;
}

static bool has_room(const ent_cluster *cluster, const ent_entity *entity,
                     const ent_queued_call *call, uint16_t home)
{
    ent_side side = ent_call_side(call, ent_call_method(cluster->world->def.schema, call));
    if (entity && ent_has_body(entity, side))
        return true;
    const ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (home != cluster->process || !tracked)
        return !ent_flow_is_full(cluster, home);
    return ent_kept_calls_have_room(cluster) && !ent_flow_is_full(cluster, tracked->cell.process);
}

/* The base by way of which a call goes, or zero. `own` is its sender's. */
static uint16_t find_detour(const ent_cluster *cluster, uint16_t own, uint16_t home,
                            bool is_persistent, bool may_be_saved)
{
    if (!is_persistent)
        return may_be_saved && own != home ? own : 0;
    if (own || saves_here(cluster, home) || home == cluster->process)
        return own;
    return home ? home : ent_locator_any_base(cluster);
}

ent_status ent_cluster_post(ent_cluster_hooks *hooks, const ent_entity *entity,
                            const ent_pending_call *pending, uint8_t *arguments,
                            ent_call_taker *taker)
{
    ent_cluster *cluster = (ent_cluster *)hooks;
    const ent_queued_call *call = &pending->call;
    ent_envelope envelope = ent_envelope_of(call, arguments);
    bool is_persistent = ent_call_needs_saving(cluster->world, call, arguments), is_lost = false;
    uint16_t home = home_of(cluster, entity, call->id);
    uint16_t own = base_of_sender(cluster, envelope.party, &is_lost);
    bool may_be_saved = cluster->has_saved_fields[call->type] &&
                        (home != cluster->process || cluster->world->store);
    uint16_t detour = find_detour(cluster, own, home, is_persistent, may_be_saved);
    envelope.flags |= own ? ENT_ENVELOPE_AWAY_FROM_BASE : 0;
    ent_envelope_put(envelope, call, arguments);
    if (is_lost && (may_be_saved || is_persistent)) {
        cluster->stats.dropped_calls++; /* with its sender's writes */
        *taker = ENT_TAKER_CLUSTER;
        return ENT_OK;
    }
    if (!detour) {
        *taker = is_persistent && saves_here(cluster, home) ? ENT_TAKER_STORE : ENT_TAKER_WORLD;
        return *taker == ENT_TAKER_STORE || has_room(cluster, entity, call, home) ? ENT_OK
                                                                                  : ENT_ERR_FULL;
    }
    ent_status status = ent_call_fits(call, 0, cluster->world->def.max_call_bytes);
    if (status || ent_flow_is_full(cluster, detour))
        return status ? status : ENT_ERR_FULL;
    *taker = ENT_TAKER_CLUSTER;
    ent_world_route_all(cluster->world);
    ent_cluster_entity *sender = ent_cluster_entity_find(cluster, envelope.party);
    if (sender && sender->id == call->id)
        ent_cluster_flush(cluster, sender);
    ent_cluster_send_to_base(cluster, detour, ENT_ADDRESS_SENDERS_BASE, pending, arguments);
    return ENT_OK;
}

bool ent_posting_save(ent_cluster *cluster, const ent_pending_call *pending,
                      const uint8_t *arguments)
{
    ent_store_hooks *store = cluster->world->store;
    if (!store || !ent_call_needs_saving(cluster->world, &pending->call, arguments))
        return false;
    const ent_entity *entity = ent_world_find(cluster->world, pending->call.id);
    if (!saves_here(cluster, home_of(cluster, entity, pending->call.id)) ||
        !store->wants_call(store, entity))
        return false;
    ent_cluster_drop_body_call(cluster, pending, arguments,
                               store->save_call(store, pending, arguments));
    return true;
}

/* One whose sender's base is lost too goes with that sender's writes. */
static bool is_owed_return(const ent_cluster *cluster, ent_envelope envelope, uint16_t lost)
{
    const ent_cluster_entity *sender = ent_cluster_entity_live(cluster, envelope.party);
    return !(envelope.flags & ENT_ENVELOPE_AWAY_FROM_BASE) ||
           (sender && sender->home && sender->home != lost);
}

static void return_all(ent_cluster *cluster, uint16_t lost, ent_reader messages, ent_status why)
{
    for (ent_reader in; ent_link_next_message(&messages, &in);) {
        if (ent_read_varint(&in) != ENT_CLUSTER_CALL)
            continue;
        ent_id id = ent_read_varint(&in);
        ent_read_varint(&in);
        ent_queued_call call;
        const uint8_t *arguments = ent_cluster_read_unchecked_call(&in, id, &call, &(uint32_t){});
        const ent_method *method = ent_call_method(cluster->world->def.schema, &call);
        ent_envelope envelope = ent_envelope_of(&call, arguments);
        if (!(call.flags & ENT_CALL_HAS_ENVELOPE) || envelope.flags & ENT_ENVELOPE_KEPT)
            continue;
        cluster->stats.dropped_calls += !ent_call_is_returned(&call);
        if (is_owed_return(cluster, envelope, lost))
            ent_call_abandon(cluster->world, &call, arguments,
                             ent_call_trailer_of(&call, method, arguments).ticket ? ENT_ERR_PEER
                                                                                  : why);
    }
}

void ent_posting_lose(ent_cluster *cluster, const ent_link *link)
{
    if (link->process == cluster->process)
        return;
    return_all(cluster, link->process, ent_link_unconfirmed(link, true), ENT_ERR_PEER);
    return_all(cluster, link->process, ent_link_unconfirmed(link, false), ENT_ERR_IO);
}
