/* Keeps the cluster entities, and sees to it that an entity is writable just where its role says.
 */
#include "cluster_entity.h"
#include "cell.h"
#include "cluster/calls/kept_calls.h"

ent_cluster_entity *ent_cluster_entity_find(const ent_cluster *cluster, ent_id id)
{
    uint32_t number = ent_table_get(&cluster->entity_by_id, id);
    return number ? cluster->entities.items[number - 1] : nullptr;
}

ent_cluster_entity *ent_cluster_entity_live(const ent_cluster *cluster, ent_id id)
{
    ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, id);
    return tracked && ent_entity_is_alive(tracked->entity) ? tracked : nullptr;
}

ent_cluster_entity *ent_cluster_entity_for_base(const ent_cluster *cluster,
                                                const ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, message->id);
    bool is_current = tracked && ent_cluster_has_cell(tracked) && tracked->home == message->from &&
                      tracked->epoch == message->epoch;
    return is_current ? tracked : nullptr;
}

ent_cluster_entity *ent_cluster_entity_for_cell(const ent_cluster *cluster,
                                                const ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, message->id);
    bool is_current = tracked && ent_cluster_is_home(cluster, tracked) &&
                      tracked->cell.process == message->from &&
                      tracked->cell.epoch == message->epoch;
    return is_current ? tracked : nullptr;
}

ent_cluster_entity *ent_cluster_entity_for_source(const ent_cluster *cluster,
                                                  const ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, message->id);
    bool is_current = tracked && tracked->role == ENT_ROLE_GHOST &&
                      tracked->source == message->from && tracked->epoch == message->epoch;
    return is_current ? tracked : nullptr;
}

/* The list of those watched may still name some that have gone, so it needs that much more room. */
static ent_cluster_entity *add(ent_cluster *cluster, ent_entity *entity, uint16_t home)
{
    ent_heap *heap = &cluster->heap;
    ent_cluster_entity *former = ent_cluster_entity_find(cluster, entity->id);
    if (former)
        ent_cluster_entity_finish(cluster, former);
    size_t total = (size_t)cluster->entities.count + 1;
    if (!ENT_RESERVE(heap, &cluster->entities, total) ||
        !ENT_RESERVE(heap, &cluster->by_slot, (size_t)entity->slot + 1) ||
        !ENT_RESERVE_MORE(heap, &cluster->watched, total) ||
        !ent_table_reserve(&cluster->entity_by_id, heap, total) ||
        !ent_cluster_link_to(cluster, home))
        return nullptr;
    ent_cluster_entity *tracked = ent_heap_take(heap, sizeof *tracked);
    if (!tracked)
        return nullptr;
    *tracked = (ent_cluster_entity){entity->id, entity, cluster->entities.count, .home = home};
    while (cluster->by_slot.count <= entity->slot)
        cluster->by_slot.items[cluster->by_slot.count++] = nullptr;
    cluster->by_slot.items[entity->slot] = tracked;
    cluster->entities.items[cluster->entities.count++] = tracked;
    ent_table_put(&cluster->entity_by_id, entity->id, cluster->entities.count);
    return tracked;
}

ent_cluster_entity *ent_cluster_entity_of(ent_cluster *cluster, ent_entity *entity)
{
    ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (tracked || !(tracked = add(cluster, entity, cluster->process)))
        return tracked;
    tracked->role = ENT_ROLE_REAL;
    tracked->life = tracked->epoch = tracked->cell.epoch = ++cluster->serial;
    tracked->cell.process = cluster->process;
    return tracked;
}

ent_status ent_cluster_entity_prepare(ent_entity *entity, ent_side side, uint16_t process,
                                      ent_cluster_entity **tracked)
{
    *tracked = nullptr;
    if (!ent_entity_is_alive(entity) || entity->state == ENT_STATE_MIGRATING)
        return ENT_ERR_STATE;
    if (!ent_has_body(entity, side))
        return ENT_ERR_READ_ONLY;
    if (!ent_entity_may_act(entity) || entity->state == ENT_STATE_DESTROYING)
        return ENT_ERR_STATE;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    if (process == entity->world->def.process)
        return ENT_OK;
    if (!cluster || !process)
        return ENT_ERR_ARGUMENT;
    *tracked =
        ent_cluster_link_to(cluster, process) ? ent_cluster_entity_of(cluster, entity) : nullptr;
    return *tracked ? ENT_OK : ENT_ERR_MEMORY;
}

ent_cluster_entity *ent_cluster_entity_admit(ent_cluster *cluster, const ent_entity_type *type,
                                             ent_id id, uint16_t home)
{
    ent_entity *entity = ent_entity_draft(cluster->world, type, id);
    ent_cluster_entity *tracked = entity ? add(cluster, entity, home) : nullptr;
    if (!tracked)
        return nullptr;
    ent_entity_admit(entity);
    entity->flags |= ENT_ENTITY_BASE_AWAY;
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_NONE);
    return tracked;
}

void ent_cluster_entity_set_role(ent_cluster *cluster, ent_cluster_entity *tracked, ent_role role)
{
    ent_entity *entity = tracked->entity;
    if (ent_cluster_has_cell(tracked) != (role >= ENT_ROLE_REAL))
        ent_cluster_forget_flushes(cluster, tracked);
    if (tracked->role == ENT_ROLE_REAL)
        cluster->world->calls.routed_bytes = 0;
    if (ent_cluster_has_cell(tracked) && role < ENT_ROLE_REAL) {
        bool is_viewed = tracked->feed.owner.process == cluster->process;
        tracked->feed.fed = is_viewed ? tracked->feed.owner : (ent_owner_place){};
        tracked->feed.extra_haunt = 0;
    }
    if (role == ENT_ROLE_NONE)
        tracked->feed.fed.epoch = 0;
    tracked->role = (uint8_t)role;
    tracked->ghost_deadline = 0;
    entity->flags &= (uint8_t)~ENT_ENTITY_CELL_AWAY;
    if (role != ENT_ROLE_REAL)
        entity->flags |= ENT_ENTITY_CELL_AWAY;
    if (role != ENT_ROLE_NONE || ent_entity_space(entity) == ENT_NO_SPACE)
        return;
    tracked->last_space = ent_entity_space(entity);
    ent_entity_put_in_space(entity, ENT_NO_SPACE);
}

void ent_cluster_entity_watch(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ENT_ASSERT(tracked->is_watched || cluster->watched.count < cluster->watched.capacity);
    if (!tracked->is_watched)
        cluster->watched.items[cluster->watched.count++] = tracked->id;
    tracked->is_watched = true;
}

void ent_cluster_entity_tidy(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    if (tracked->role != ENT_ROLE_NONE || tracked->is_arriving || tracked->feed.is_pinned ||
        ent_cluster_is_home(cluster, tracked))
        return;
    /* Its last calls are for those who see where it was, even if it has only just come. */
    ent_entity_put_in_space(tracked->entity, tracked->last_space);
    ent_entity_retire(tracked->entity);
    ent_cluster_entity_free(cluster, tracked);
}

void ent_cluster_entity_finish(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    bool is_home = ent_cluster_is_home(cluster, tracked);
    /* Its last calls to its base need the cluster entity to find it. */
    if (!is_home)
        ent_world_route_all(cluster->world);
    if (ent_cluster_has_cell(tracked)) {
        ent_cluster_flush(cluster, tracked);
        ent_haunts_end(cluster, tracked);
    }
    if (!is_home)
        ent_cell_report_end(cluster, tracked);
    else if (tracked->cell.process != cluster->process)
        ent_cluster_tell(cluster, tracked->cell.process, ENT_CLUSTER_RECALL, tracked->id,
                         tracked->cell.epoch);
    ent_cluster_entity_free(cluster, tracked);
}

void ent_cluster_entity_free(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_heap *heap = &cluster->heap;
    ent_cluster_entity *last = cluster->entities.items[--cluster->entities.count];
    ent_table_remove(&cluster->entity_by_id, tracked->id);
    cluster->by_slot.items[tracked->entity->slot] = nullptr;
    if (last != tracked) {
        last->index = tracked->index;
        cluster->entities.items[last->index] = last;
        ent_table_put(&cluster->entity_by_id, last->id, last->index + 1);
    }
    ent_cluster_forget_flushes(cluster, tracked);
    ent_kept_calls_forget(cluster, tracked);
    ent_held_calls_forget(cluster, &tracked->held);
    ent_held_calls_forget(cluster, &tracked->cell.held);
    ent_call_queue_fini(&tracked->feed.calls.queue, heap);
    ENT_RELEASE(heap, &tracked->haunts);
    ENT_RELEASE(heap, &tracked->former_haunts);
    ENT_RELEASE(heap, &tracked->timers);
    ent_heap_give(heap, tracked, sizeof *tracked);
}

bool ent_entity_is_ghost(const ent_entity *entity)
{
    if (!entity || ent_has_body(entity, ENT_SIDE_CELL))
        return false;
    const ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    return tracked && tracked->role == ENT_ROLE_GHOST;
}

uint16_t ent_entity_process(const ent_entity *entity, ent_side side)
{
    if (!ent_entity_is_alive(entity))
        return 0;
    const ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    uint16_t here = entity->world->def.process;
    if (!tracked || (side != ENT_SIDE_BASE && ent_cluster_has_cell(tracked)))
        return here;
    if (side == ENT_SIDE_BASE)
        return tracked->home;
    if (tracked->home == here)
        return tracked->cell.process;
    return tracked->is_arriving ? tracked->migration.id.source : tracked->source;
}
