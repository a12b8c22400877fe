/* Keeps the residents, and sees to it that an entity is writable just where its role says. */
#include "tie.h"

ent_resident *ent_resident_find(const ent_cluster *cluster, ent_id id)
{
    uint32_t number = ent_table_get(&cluster->resident_by_id, id);
    return number ? cluster->residents.items[number - 1] : NULL;
}

ent_resident *ent_resident_live(const ent_cluster *cluster, ent_id id)
{
    ent_resident *resident = ent_resident_find(cluster, id);
    return resident && ent_entity_is_alive(resident->entity) ? resident : NULL;
}

ent_resident *ent_resident_peek(const ent_entity *entity)
{
    const ent_cluster *cluster = entity ? (const ent_cluster *)entity->world->cluster : NULL;
    ent_resident *resident = cluster ? ent_resident_find(cluster, entity->id) : NULL;
    return resident && resident->entity == entity ? resident : NULL;
}

ent_resident *ent_resident_for_base(const ent_cluster *cluster, const ent_message *message)
{
    ent_resident *resident = ent_resident_live(cluster, message->id);
    bool is_current = resident && ent_has_cell(resident) && resident->home == message->from &&
                      resident->epoch == message->epoch;
    return is_current ? resident : NULL;
}

ent_resident *ent_resident_for_cell(const ent_cluster *cluster, const ent_message *message)
{
    ent_resident *resident = ent_resident_live(cluster, message->id);
    bool is_current = resident && ent_is_home(cluster, resident) &&
                      resident->cell.process == message->from &&
                      resident->cell.epoch == message->epoch;
    return is_current ? resident : NULL;
}

ent_resident *ent_resident_for_source(const ent_cluster *cluster, const ent_message *message)
{
    ent_resident *resident = ent_resident_live(cluster, message->id);
    bool is_current = resident && resident->role == ENT_ROLE_GHOST &&
                      resident->source == message->from && resident->epoch == message->epoch;
    return is_current ? resident : NULL;
}

/* The list of those watched may still name some that have gone, so it needs that much more room. */
static ent_resident *add(ent_cluster *cluster, ent_entity *entity, uint16_t home)
{
    ent_heap *heap = &cluster->heap;
    ent_resident *former = ent_resident_find(cluster, entity->id);
    if (former)
        ent_resident_finish(cluster, former);
    size_t total = (size_t)cluster->residents.count + 1;
    if (!ENT_RESERVE(heap, &cluster->residents, total) ||
        !ENT_RESERVE_MORE(heap, &cluster->watched, total) ||
        !ent_table_reserve(&cluster->resident_by_id, heap, total) || !ent_link_to(cluster, home))
        return NULL;
    ent_resident *resident = ent_heap_take(heap, sizeof *resident);
    if (!resident)
        return NULL;
    *resident = (ent_resident){entity->id, entity, cluster->residents.count, .home = home};
    cluster->residents.items[cluster->residents.count++] = resident;
    ent_table_put(&cluster->resident_by_id, entity->id, cluster->residents.count);
    return resident;
}

ent_resident *ent_resident_of(ent_cluster *cluster, ent_entity *entity)
{
    ent_resident *resident = ent_resident_peek(entity);
    if (resident || !(resident = add(cluster, entity, cluster->process)))
        return resident;
    resident->role = ENT_ROLE_REAL;
    resident->life = resident->epoch = resident->cell.epoch = ++cluster->serial;
    resident->cell.process = cluster->process;
    return resident;
}

ent_status ent_resident_prepare(ent_entity *entity, ent_side side, uint16_t process,
                                ent_resident **resident)
{
    *resident = NULL;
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
    *resident = ent_link_to(cluster, process) ? ent_resident_of(cluster, entity) : NULL;
    return *resident ? ENT_OK : ENT_ERR_MEMORY;
}

ent_resident *ent_resident_admit(ent_cluster *cluster, const ent_entity_type *type, ent_id id,
                                 uint16_t home)
{
    ent_entity *entity = ent_entity_draft(cluster->world, type, id);
    ent_resident *resident = entity ? add(cluster, entity, home) : NULL;
    if (!resident)
        return NULL;
    ent_entity_admit(entity);
    entity->flags |= ENT_ENTITY_BASE_AWAY;
    ent_resident_set_role(cluster, resident, ENT_ROLE_NONE);
    return resident;
}

void ent_resident_set_role(ent_cluster *cluster, ent_resident *resident, ent_role role)
{
    ent_entity *entity = resident->entity;
    if (ent_has_cell(resident) != (role >= ENT_ROLE_REAL))
        ent_forget_flushes(resident);
    if (resident->role == ENT_ROLE_REAL)
        cluster->world->routed_bytes = 0;
    resident->role = (uint8_t)role;
    resident->ghost_deadline = 0;
    entity->flags &= (uint8_t)~ENT_ENTITY_CELL_AWAY;
    if (role != ENT_ROLE_REAL)
        entity->flags |= ENT_ENTITY_CELL_AWAY;
    if (role == ENT_ROLE_NONE)
        ent_entity_put_in_space(entity, ENT_NO_SPACE);
}

void ent_resident_watch(ent_cluster *cluster, ent_resident *resident)
{
    if (!resident->is_watched)
        cluster->watched.items[cluster->watched.count++] = resident->id;
    resident->is_watched = true;
}

void ent_resident_tidy(ent_cluster *cluster, ent_resident *resident)
{
    if (resident->role != ENT_ROLE_NONE || resident->is_arriving || ent_is_home(cluster, resident))
        return;
    ent_entity_retire(resident->entity);
    ent_resident_free(cluster, resident);
}

void ent_resident_finish(ent_cluster *cluster, ent_resident *resident)
{
    bool is_home = ent_is_home(cluster, resident);
    /* Its last calls to its base need the resident to find it. */
    if (!is_home)
        ent_world_route_all(cluster->world);
    if (ent_has_cell(resident)) {
        ent_flush(cluster, resident);
        ent_end_haunts(cluster, resident);
    }
    if (!is_home)
        ent_cell_report_end(cluster, resident);
    else if (resident->cell.process != cluster->process)
        ent_tell(cluster, resident->cell.process, ENT_NOTE_RECALL, resident->id,
                 resident->cell.epoch);
    ent_resident_free(cluster, resident);
}

void ent_resident_free(ent_cluster *cluster, ent_resident *resident)
{
    ent_heap *heap = &cluster->heap;
    ent_resident *last = cluster->residents.items[--cluster->residents.count];
    ent_table_remove(&cluster->resident_by_id, resident->id);
    if (last != resident) {
        last->index = resident->index;
        cluster->residents.items[last->index] = last;
        ent_table_put(&cluster->resident_by_id, last->id, last->index + 1);
    }
    cluster->stats.dropped_calls += resident->held.calls.count + resident->cell.held.calls.count;
    ent_forget_flushes(resident);
    ent_forget_held(cluster, &resident->held);
    ent_forget_held(cluster, &resident->cell.held);
    ENT_RELEASE(heap, &resident->haunts);
    ENT_RELEASE(heap, &resident->former_haunts);
    ENT_RELEASE(heap, &resident->timers);
    ent_heap_give(heap, resident, sizeof *resident);
}

bool ent_entity_is_ghost(const ent_entity *entity)
{
    if (!entity || ent_has_body(entity, ENT_SIDE_CELL))
        return false;
    const ent_resident *resident = ent_resident_peek(entity);
    return resident && resident->role == ENT_ROLE_GHOST;
}

uint16_t ent_entity_process(const ent_entity *entity, ent_side side)
{
    if (!ent_entity_is_alive(entity))
        return 0;
    const ent_resident *resident = ent_resident_peek(entity);
    uint16_t here = entity->world->def.process;
    if (!resident || (side != ENT_SIDE_BASE && ent_has_cell(resident)))
        return here;
    if (side == ENT_SIDE_BASE)
        return resident->home;
    if (resident->home == here)
        return resident->cell.process;
    return resident->is_arriving ? resident->journey.ticket.source : resident->source;
}
