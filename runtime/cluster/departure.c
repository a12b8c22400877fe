/* The source's part in a migration. It freezes the cell and offers it; until the base says that the
 * target is ready it may take the cell back, and once it has committed it may not. */
#include "tie.h"

void ent_put_ticket(ent_scribe *out, ent_ticket ticket)
{
    ent_put_number(out, ticket.number);
    ent_put_number(out, ticket.source);
}

ent_ticket ent_read_ticket(ent_reader *in)
{
    uint64_t number = ent_read_varint(in);
    return (ent_ticket){number, ent_read_process(in)};
}

bool ent_has_ticket(const ent_resident *resident, ent_ticket ticket)
{
    return resident &&
           (resident->is_arriving || resident->role == ENT_ROLE_LEAVING ||
            resident->cell.is_offered) &&
           resident->journey.ticket.number == ticket.number &&
           resident->journey.ticket.source == ticket.source;
}

void ent_cancel(ent_cluster *cluster, uint16_t process, ent_id id, ent_ticket ticket)
{
    ent_put_ticket(ent_begin(cluster, ENT_NOTE_CANCEL, id, 0), ticket);
    ent_send(cluster, process);
}

/* ---- Setting out ---- */

/* Leaves `resident` NULL when the target is this process. */
static ent_status check_start(ent_entity *entity, uint16_t process, ent_resident **resident)
{
    ent_status status = ent_resident_prepare(entity, ENT_SIDE_CELL, process, resident);
    if (status)
        return status;
    const ent_resident *known = ent_resident_peek(entity);
    bool is_ending = known && (known->is_recalled || known->cell.is_recalled);
    bool is_free = entity->state == ENT_STATE_ACTIVE && !(entity->flags & ENT_ENTITY_IN_TRANSITION);
    return is_free && !is_ending ? ENT_OK : ENT_ERR_STATE;
}

/* The offer goes at the end of the tick, behind the cell's last changes. */
static void start(ent_resident *resident, ent_journey journey)
{
    ent_entity *entity = resident->entity;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    journey.ticket = (ent_ticket){++cluster->serial, cluster->process};
    journey.deadline = ent_cluster_now(cluster) + cluster->def.timeout_ticks;
    resident->journey = journey;
    ent_resident_set_role(cluster, resident, ENT_ROLE_LEAVING);
    ent_resident_watch(cluster, resident);
    entity->state = ENT_STATE_MIGRATING;
    ent_timers_pause(entity);
    ent_mark_entity(entity);
}

ent_status ent_entity_migrate(ent_entity *entity, uint16_t process)
{
    ent_resident *resident;
    ent_status status = check_start(entity, process, &resident);
    if (!status && resident)
        start(resident, (ent_journey){.target = process, .space = ent_entity_space(entity)});
    return status;
}

ent_status ent_entity_teleport_across(ent_entity *entity, uint16_t process, uint32_t space,
                                      const ent_vec3 *position)
{
    ent_resident *resident;
    ent_status status = check_start(entity, process, &resident);
    if (status || (status = ent_entity_check_place(entity, position)))
        return status;
    if (!resident)
        return ent_entity_teleport(entity, space, position);
    start(resident, (ent_journey){.target = process,
                                  .is_teleport = true,
                                  .has_position = position != NULL,
                                  .space = space,
                                  .position = position ? *position : (ent_vec3){0}});
    return ENT_OK;
}

static void put_journey(ent_scribe *out, const ent_journey *journey)
{
    ent_put_number(out, journey->is_creation);
    ent_put_number(out, journey->is_teleport);
    ent_put_number(out, journey->has_position);
    ent_put_number(out, journey->space);
    ent_put_float(out, journey->position.x);
    ent_put_float(out, journey->position.y);
    ent_put_float(out, journey->position.z);
}

static void put_timers(ent_cluster *cluster, ent_resident *resident)
{
    ent_scribe *out = &cluster->out;
    size_t count = resident->journey.is_creation ? 0 : ent_entity_timers(resident->entity, NULL, 0);
    if (!ENT_RESERVE(&cluster->heap, &resident->timers, count)) {
        out->status = ENT_ERR_MEMORY;
        return;
    }
    ent_entity_timers(resident->entity, resident->timers.items, count);
    ent_put_number(out, count);
    for (size_t i = 0; i < count; i++) {
        const ent_timer *timer = &resident->timers.items[i];
        ent_put_number(out, timer->tag);
        ent_put_number(out, timer->ticks);
        ent_put_number(out, timer->period_ticks);
        ent_put_number(out, timer->data);
    }
}

void ent_send_offer(ent_cluster *cluster, ent_resident *resident)
{
    ent_journey *journey = &resident->journey;
    uint32_t haunt_count = journey->is_teleport ? 0 : resident->haunts.count;
    ent_scribe *out = ent_begin(cluster, ENT_NOTE_OFFER, resident->id, resident->epoch);
    ent_put_ticket(out, journey->ticket);
    ent_put_identity(cluster, resident);
    put_journey(out, journey);
    ent_put_number(out, haunt_count);
    for (uint32_t i = 0; i < haunt_count; i++)
        ent_put_number(out, resident->haunts.items[i]);
    put_timers(cluster, resident);
    ent_put_fields(out, resident->entity, ENT_SUBSET_CELL);
    ent_put_log(cluster, resident);
    ent_send(cluster, journey->target);
    journey->is_offered = true;
}

/* ---- Staying ---- */

void ent_departure_give_up(ent_cluster *cluster, ent_resident *resident, ent_status why)
{
    ent_entity *entity = resident->entity;
    const ent_journey *journey = &resident->journey;
    if (resident->role != ENT_ROLE_LEAVING)
        return;
    if (journey->is_offered)
        ent_cancel(cluster, journey->target, resident->id, journey->ticket);
    ent_world_route_all(cluster->world);
    ent_resident_set_role(cluster, resident, ENT_ROLE_REAL);
    entity->state = ENT_STATE_ACTIVE;
    ent_timers_resume(entity);
    ent_release_calls(cluster, &resident->held);
    if (why)
        ent_run_outcome(cluster, cluster->def.on_stay, entity, why);
}

ent_status ent_entity_cancel_migration(ent_entity *entity)
{
    ent_resident *resident = ent_resident_peek(entity);
    if (!resident || resident->role != ENT_ROLE_LEAVING || entity->world->is_ticking)
        return ENT_ERR_STATE;
    ent_departure_give_up((ent_cluster *)entity->world->cluster, resident, ENT_OK);
    return ENT_OK;
}

void ent_on_cancel(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_live(cluster, message->id);
    ent_ticket ticket = ent_read_ticket(&message->in);
    if (!ent_read_end(&message->in) || !ent_has_ticket(resident, ticket))
        return;
    if (resident->cell.is_offered) {
        ent_placement_end(cluster, resident, ENT_ERR_PEER, 0);
    } else if (resident->is_arriving) {
        ent_arrival_drop(cluster, resident);
        ent_resident_tidy(cluster, resident);
    } else {
        ent_departure_give_up(cluster, resident, ENT_ERR_PEER);
    }
}

/* ---- Committing ---- */

/* All that the cell said to its base, to others and to its client goes before the commit. */
static void commit(ent_cluster *cluster, ent_resident *resident)
{
    const ent_journey *journey = &resident->journey;
    ent_stand_in_drain(resident);
    if (journey->is_teleport)
        ent_end_haunts(cluster, resident);
    else
        ent_pass_haunts(cluster, resident);
    ent_scribe *out = ent_begin(cluster, ENT_NOTE_COMMIT, resident->id, resident->epoch);
    ent_put_ticket(out, journey->ticket);
    ent_put_number(out, journey->target);
    ent_stand_in_leave(cluster, resident);
    ent_put_held(cluster, &resident->held);
    ent_send(cluster, resident->home);
}

static void depart(ent_cluster *cluster, ent_resident *resident)
{
    ent_entity *entity = resident->entity;
    bool is_teleport = resident->journey.is_teleport;
    resident->source = resident->journey.target;
    resident->cell.space = resident->journey.space;
    ent_timers_stop(entity);
    ent_resident_set_role(cluster, resident, ENT_ROLE_GHOST);
    if (is_teleport)
        ent_run_hooks(entity, ENT_ON_LEAVE_SPACE, NULL);
    ent_run_hook(cluster, cluster->def.on_depart, entity);
    entity->state = ENT_STATE_ACTIVE;
    if (is_teleport) {
        ent_resident_set_role(cluster, resident, ENT_ROLE_NONE);
        ent_resident_tidy(cluster, resident);
        return;
    }
    if (!ent_is_home(cluster, resident))
        ent_keep_ghosted_fields(entity);
    ent_ghost_await_source(cluster, resident);
    ent_run_hook(cluster, cluster->def.on_ghost_create, entity);
}

void ent_on_prepared(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_base(cluster, message);
    ent_ticket ticket = ent_read_ticket(&message->in);
    if (!ent_read_end(&message->in))
        return;
    if (ent_has_ticket(resident, ticket) && resident->journey.is_offered) {
        commit(cluster, resident);
        depart(cluster, resident);
        return;
    }
    ent_put_ticket(ent_begin(cluster, ENT_NOTE_STAY, message->id, message->epoch), ticket);
    ent_send(cluster, message->from);
}
