/* The measures of a link's load, the offers that wait, and the moments to seal. */
#include "flow.h"

#include "cluster/calls/kept_calls.h"
#include "cluster/entity/cluster_entity.h"

static const ent_link *link_of(const ent_cluster *cluster, uint16_t process)
{
    uint32_t number = ent_table_get(&cluster->link_by_process, process);
    return number > 1 ? cluster->links.items[number - 1] : nullptr;
}

bool ent_flow_has_room(const ent_cluster *cluster, uint16_t process)
{
    const ent_link *link = link_of(cluster, process);
    return !link || (!link->is_behind && link->spent_bytes < cluster->def.backlog_bytes);
}

bool ent_flow_is_behind(const ent_cluster *cluster, uint16_t process)
{
    const ent_link *link = link_of(cluster, process);
    return link && link->is_behind;
}

bool ent_flow_is_full(const ent_cluster *cluster, uint16_t process)
{
    const ent_link *link = link_of(cluster, process);
    return link && ent_link_queued(link) >= cluster->def.max_queued_bytes;
}

/* ---- Offers ---- */

/* Without the memory to wait, it goes at once. */
void ent_flow_offer(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_link *link = ent_cluster_link_to(cluster, tracked->migration.target);
    if ((link->offers.count || !ent_flow_has_room(cluster, link->process)) &&
        ENT_RESERVE_MORE(&cluster->heap, &link->offers, 1))
        link->offers.items[link->offers.count++] = tracked->id;
    else
        ent_departure_offer(cluster, tracked);
}

/* They leave half the room to the views. */
static void send_offers(ent_cluster *cluster, ent_link *link)
{
    while (link->next_offer < link->offers.count &&
           link->spent_bytes <= cluster->def.backlog_bytes / 2) {
        ent_cluster_entity *tracked =
            ent_cluster_entity_live(cluster, link->offers.items[link->next_offer++]);
        if (tracked && (tracked->cell.is_offered || tracked->role == ENT_ROLE_LEAVING) &&
            !tracked->migration.is_offered && tracked->migration.target == link->process)
            ent_departure_offer(cluster, tracked);
    }
    if (link->next_offer < link->offers.count)
        return;
    ENT_RELEASE(&cluster->heap, &link->offers);
    link->next_offer = 0;
}

/* ---- The tick ---- */

/* The cell may have gone by the time of the call, so each tick asks too. */
uint16_t ent_flow_last_writer(ent_cluster *cluster)
{
    ent_id *id = &cluster->world->changes.last_saved;
    const ent_cluster_entity *tracked = *id ? ent_cluster_entity_find(cluster, *id) : nullptr;
    if (tracked)
        cluster->last_writer = tracked->home;
    *id = 0;
    return cluster->last_writer;
}

void ent_flow_begin(ent_cluster *cluster)
{
    ent_flow_last_writer(cluster);
    cluster->has_link_behind = false;
    for (uint32_t i = 1; i < cluster->links.count; i++) {
        ent_link *link = cluster->links.items[i];
        link->is_behind = link->out.sealed - link->out.acknowledged >= cluster->def.backlog_bytes;
        link->spent_bytes = 0;
        cluster->has_link_behind |= link->is_behind;
    }
    for (uint32_t i = 1; i < cluster->links.count; i++) {
        if (!cluster->links.items[i]->is_behind)
            send_offers(cluster, cluster->links.items[i]);
    }
}

static void seal_all(ent_cluster *cluster)
{
    cluster->has_unsealed = false;
    for (uint32_t i = 1; i < cluster->links.count; i++) {
        if (!cluster->links.items[i]->debtors.count)
            ent_link_seal(cluster->links.items[i]);
    }
}

/* A tick has flushed them all. */
static void flush_written(ent_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->written.count; i++) {
        ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, cluster->written.items[i]);
        if (tracked && tracked->is_written && !cluster->world->is_ticking)
            ent_cluster_flush_or_owe(cluster, tracked);
        if (tracked)
            tracked->is_written = false;
    }
    cluster->written.count = 0;
}

void ent_flow_gather_calls(ent_cluster *cluster)
{
    ent_world_route_returns(cluster->world);
    ent_kept_calls_report_all(cluster);
}

void ent_flow_end(ent_cluster *cluster)
{
    flush_written(cluster);
    for (uint32_t i = 1; i < cluster->links.count; i++) {
        if (!cluster->links.items[i]->is_behind)
            ent_debts_pay(cluster, cluster->links.items[i]);
    }
    seal_all(cluster);
    for (uint32_t i = 1; i < cluster->links.count; i++)
        cluster->links.items[i]->spent_bytes = 0;
}

/* ---- Between ticks ---- */

static bool note_if_written(ent_reviewer *reviewer, ent_entity *entity)
{
    ent_cluster *cluster = reviewer->context;
    const ent_layout *layout = entity->type->layout;
    const uint64_t *saved = ent_layout_mask(layout, ENT_AUDIENCE_SAVED);
    uint64_t any = entity->is_changed & ENT_CHANGED_SPACE;
    if (!(entity->flags & ENT_ENTITY_BASE_AWAY))
        return true;
    for (uint32_t i = 0; i < layout->mask_words; i++)
        any |= *ent_dirty_word(entity, i) & saved[i];
    ent_cluster_entity *tracked = any ? ent_cluster_entity_peek(entity) : nullptr;
    if (!tracked || !ent_cluster_has_cell(tracked) || tracked->is_written)
        return true;
    if (!ENT_RESERVE_MORE(&cluster->heap, &cluster->written, 1))
        return false;
    cluster->written.items[cluster->written.count++] = tracked->id;
    return tracked->is_written = true;
}

static bool review(ent_cluster *cluster)
{
    cluster->reviewer.look_at = note_if_written;
    cluster->reviewer.context = cluster;
    return ent_world_review(cluster->world, &cluster->reviewer);
}

/* Inside a hook, or without memory, the batches wait for the tick. */
void ent_flow_seal(ent_cluster *cluster)
{
    ent_world *world = cluster->world;
    if (!cluster->has_unsealed || world->is_ticking || world->callback_depth || !review(cluster))
        return;
    flush_written(cluster);
    ent_flow_gather_calls(cluster);
    seal_all(cluster);
}
