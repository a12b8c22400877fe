/* A list always goes whole, and a cell hears only of a change in its own owner or view. */
#include "client_proxy.h"
#include "cluster/entity/cluster_entity.h"
#include "reload/added.h"

/* ---- At the base ---- */

static ent_owner_place place_of(const ent_entity *entity)
{
    const ent_owned_list *list = ent_client_proxy_owned(ent_entity_witness(entity));
    if (!list || !list->has_several)
        return (ent_owner_place){};
    ent_owner_place place = list->place;
    place.epoch = ent_handoff_owner_epoch(entity);
    return place;
}

ent_owner_place ent_owned_list_place(ent_cluster_entity *tracked)
{
    return tracked->cell.owner = place_of(tracked->entity);
}

static void send_place(ent_cluster *cluster, ent_cluster_entity *tracked, ent_owner_place place)
{
    tracked->cell.owner = place;
    ent_owner_place_put(
        ent_cluster_begin(cluster, ENT_CLUSTER_OWNER, tracked->id, tracked->cell.epoch), place);
    ent_cluster_send(cluster, tracked->cell.process);
}

/* The last owner must not get the base's changes, nor the next the values before them. So they
 * reach the cell while it feeds neither. */
static void flush_between_owners(ent_cluster *cluster, ent_cluster_entity *tracked,
                                 ent_owner_place next)
{
    if (!next.epoch || next.epoch == tracked->cell.owner.epoch ||
        !(tracked->entity->is_changed || tracked->debts))
        return;
    next.process = 0;
    send_place(cluster, tracked, next);
    ent_cluster_flush(cluster, tracked);
}

void ent_owned_list_tell(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_owner_place place = place_of(tracked->entity);
    if (ent_owner_places_match(place, tracked->cell.owner))
        return;
    if (ent_cluster_has_cell(tracked)) {
        tracked->cell.owner = place;
        ent_feed_set_owner(tracked, place);
        ent_feed_follow(cluster, tracked);
    } else {
        flush_between_owners(cluster, tracked, place);
        send_place(cluster, tracked, place);
    }
    if (place.process == cluster->process)
        ent_feed_settle(cluster, tracked);
}

static void tell_former(ent_owned_list *list, ent_cluster *cluster)
{
    for (uint32_t i = 0; i < list->told.count; i++) {
        ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, list->told.items[i]);
        if (tracked && ent_cluster_is_home(cluster, tracked))
            ent_owned_list_tell(cluster, tracked);
    }
    list->told.count = 0;
}

/* One that is whole, and has its view beside it, has nothing to do with the cluster. */
static bool tell_present(ent_owned_list *list, ent_cluster *cluster, ent_entity *owned)
{
    bool is_view_here = list->place.process == cluster->process;
    ent_cluster_entity *tracked =
        is_view_here ? ent_cluster_entity_peek(owned) : ent_cluster_entity_of(cluster, owned);
    if (!ENT_RESERVE_MORE(&cluster->heap, &list->told, 1))
        return false;
    list->told.items[list->told.count++] = owned->id;
    if (tracked)
        ent_owned_list_tell(cluster, tracked);
    return tracked || is_view_here;
}

bool ent_owned_list_count(ent_owned_list *list, const ent_witness *witness)
{
    if (!list->has_several && list->version != ent_handoff_owned_version(witness))
        list->has_several = ent_witness_list_owned(witness, nullptr, 0) > 1;
    return list->has_several;
}

bool ent_owned_list_follow(ent_owned_list *list, const ent_view_link *link, ent_owner_place place)
{
    ent_witness *witness = link->witness;
    uint32_t version = ent_handoff_owned_version(witness);
    if (version == list->version && ent_owner_places_match(place, list->place) && !list->is_stale)
        return false;
    list->version = version;
    list->place = place;
    list->is_stale = false;
    if (!list->has_several)
        return false;
    tell_former(list, link->cluster);
    ent_entity *owned;
    for (uint32_t cursor = 0; (owned = ent_handoff_next_owned(witness, &cursor));) {
        if (!tell_present(list, link->cluster, owned))
            ent_handoff_fail(witness, ENT_ERR_MEMORY);
    }
    return true;
}

void ent_owned_list_end(ent_owned_list *list, ent_cluster *cluster)
{
    list->has_several = false;
    tell_former(list, cluster);
}

void ent_owned_list_put(ent_growing_writer *out, const ent_owned_list *list,
                        const ent_witness *witness)
{
    const ent_entity *owned;
    ent_append_varint(out, list->has_several);
    if (!list->has_several)
        return;
    ent_append_varint(out, list->place.view);
    ent_append_varint(out, list->place.lineage);
    for (uint32_t cursor = 0; (owned = ent_handoff_next_owned(witness, &cursor));) {
        ent_append_varint(out, owned->id);
        ent_append_entity_type(out, owned);
        ent_append_varint(out, ent_handoff_owner_epoch(owned));
    }
    ent_append_varint(out, 0);
}

/* ---- At a remote witness ---- */

static void adopt(ent_reader *in, const ent_view_link *link, ent_id id)
{
    ent_cluster *cluster = link->cluster;
    const ent_entity_type *type = ent_read_entity_type(in, cluster->world);
    uint32_t epoch = ent_read_at_most(in, UINT32_MAX);
    if (!ent_require(in, id != UINT64_MAX && type && epoch, ENT_ERR_MALFORMED))
        return;
    ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, id);
    /* If the view's own cell has just been destroyed, the view is about to end with it. */
    if (id != link->id && !ent_world_find(cluster->world, id)) {
        tracked = ent_cluster_entity_admit(cluster, type, id, link->process);
        ent_require(in, tracked != nullptr, ENT_ERR_MEMORY);
    }
    if (!tracked || tracked->home != link->process || tracked->entity->type != type)
        return;
    ent_entity *entity = tracked->entity;
    bool is_known =
        ent_entity_witness(entity) == link->witness && ent_handoff_owner_epoch(entity) == epoch;
    tracked->feed.is_pinned =
        is_known || ent_require(in, ent_handoff_own(link->witness, entity, epoch), ENT_ERR_MEMORY);
    if (!is_known)
        ent_handoff_await(entity, !ent_feed_view(tracked));
}

/* A ghost that is still fed is left to its cell, whose last values and calls may be on their way.
 * Returns whether the witness has lost it. */
static bool let_go(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    if (tracked->role == ENT_ROLE_NONE && !tracked->is_arriving) {
        ent_cluster_entity_tidy(cluster, tracked);
        return false;
    }
    if (tracked->role == ENT_ROLE_GHOST && ent_feed_view(tracked))
        return false;
    ent_handoff_disown(tracked->entity);
    return true;
}

/* What this leaves with no role goes in the next tick. */
void ent_owned_list_unpin(const ent_view_link *link)
{
    const ent_entity *owned;
    for (uint32_t cursor = 0; (owned = ent_handoff_next_owned(link->witness, &cursor));) {
        ent_cluster_entity *tracked = ent_cluster_entity_peek(owned);
        if (!tracked)
            continue;
        tracked->feed.is_pinned = false;
        ent_cluster_entity_watch(link->cluster, tracked);
    }
}

bool ent_owned_list_read(ent_reader *in, ent_view_link *link)
{
    if (!ent_read_at_most(in, 1))
        return false;
    link->view_count = ent_read_varint(in);
    link->lineage = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    ent_owned_list_unpin(link);
    for (ent_id id; (id = ent_read_varint(in));)
        adopt(in, link, id);
    const ent_entity *owned;
    for (uint32_t cursor = 0; (owned = ent_handoff_next_owned(link->witness, &cursor));) {
        ent_cluster_entity *tracked = ent_cluster_entity_peek(owned);
        if (tracked && !tracked->feed.is_pinned && let_go(link->cluster, tracked))
            cursor--;
    }
    return true;
}

void ent_owned_list_deliver(const ent_view_link *link)
{
    const ent_entity *owned;
    for (uint32_t cursor = 0; (owned = ent_handoff_next_owned(link->witness, &cursor));) {
        ent_cluster_entity *tracked = ent_cluster_entity_peek(owned);
        if (tracked)
            ent_owner_calls_deliver(link->cluster, tracked);
    }
}
