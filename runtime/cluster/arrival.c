/* The target's part in a migration. It holds the offered cell read-only until the base, which has
 * the source's commit, gives it a new epoch. */
#include "tie.h"

static ent_journey read_journey(ent_reader *in)
{
    ent_journey journey = {0};
    journey.is_creation = ent_read_at_most(in, 1);
    journey.is_teleport = ent_read_at_most(in, 1);
    journey.has_position = ent_read_at_most(in, 1);
    journey.space = ent_read_at_most(in, UINT32_MAX);
    journey.position.x = ent_read_float(in);
    journey.position.y = ent_read_float(in);
    journey.position.z = ent_read_float(in);
    return journey;
}

static void add_haunt(ent_cluster *cluster, ent_reader *in, ent_resident *resident,
                      uint16_t process)
{
    ent_forget_haunt(resident, process);
    if (!in->status && process != cluster->process &&
        ent_require(in,
                    ent_link_to(cluster, process) &&
                        ENT_RESERVE_MORE(&cluster->heap, &resident->haunts, 1),
                    ENT_ERR_MEMORY))
        resident->haunts.items[resident->haunts.count++] = process;
}

static void read_timers(ent_cluster *cluster, ent_reader *in, ent_resident *resident)
{
    uint32_t count = ent_read_count(in, UINT32_MAX);
    resident->timers.count = 0;
    ent_require(in, ENT_RESERVE(&cluster->heap, &resident->timers, count), ENT_ERR_MEMORY);
    while (count-- && !in->status) {
        ent_timer *timer = &resident->timers.items[resident->timers.count++];
        timer->tag = ent_read_at_most(in, UINT32_MAX);
        timer->ticks = ent_read_at_most(in, UINT32_MAX);
        timer->period_ticks = ent_read_at_most(in, UINT32_MAX);
        timer->data = ent_read_varint(in);
    }
}

static void read_cell(ent_cluster *cluster, ent_message *message, ent_resident *resident)
{
    ent_reader *in = &message->in;
    for (uint32_t count = ent_read_count(in, UINT16_MAX); count; count--)
        add_haunt(cluster, in, resident, ent_read_process(in));
    if (!resident->journey.is_teleport && !resident->journey.is_creation)
        add_haunt(cluster, in, resident, message->from);
    read_timers(cluster, in, resident);
    if (ent_read_fields(in, resident->entity, ENT_SUBSET_CELL))
        ent_read_log(cluster, message, resident);
}

/* A ghost that this source does not feed may lack some of the entity's calls. */
static void end_other_ghost(ent_cluster *cluster, const ent_message *message)
{
    ent_resident *ghost = ent_resident_live(cluster, message->id);
    if (!ghost || ghost->epoch >= message->epoch || ghost->role != ENT_ROLE_GHOST)
        return;
    ent_ghost_end(cluster, ghost);
    ent_resident_tidy(cluster, ghost);
}

void ent_on_offer(ent_cluster *cluster, ent_message *message)
{
    ent_ticket ticket = ent_read_ticket(&message->in);
    if (!ent_require(&message->in, ticket.source == message->from, ENT_ERR_MALFORMED))
        return;
    end_other_ghost(cluster, message);
    ent_resident *resident = ent_read_identity(cluster, message, true);
    if (!resident) {
        ent_cancel(cluster, message->from, message->id, ticket);
        return;
    }
    resident->epoch = message->epoch;
    resident->is_arriving = true;
    resident->journey = read_journey(&message->in);
    resident->journey.ticket = ticket;
    /* Longer than the source waits, so that a slow commit still finds it. */
    resident->journey.deadline =
        ent_cluster_now(cluster) + 2 * (uint64_t)cluster->def.timeout_ticks;
    if (!ent_is_home(cluster, resident))
        resident->entity->state = ENT_STATE_MIGRATING;
    ent_require(&message->in, !resident->journey.is_creation || resident->home == message->from,
                ENT_ERR_MALFORMED);
    ent_resident_watch(cluster, resident);
    read_cell(cluster, message, resident);
    if (message->in.status)
        return; /* losing the link drops it */
    ent_put_ticket(ent_begin(cluster, ENT_NOTE_READY, message->id, message->epoch), ticket);
    ent_send(cluster, resident->home);
}

void ent_arrival_drop(ent_cluster *cluster, ent_resident *resident)
{
    if (!resident->is_arriving)
        return;
    resident->is_arriving = false;
    resident->haunts.count = 0;
    if (!ent_is_home(cluster, resident)) {
        resident->entity->state = ENT_STATE_ACTIVE;
        ent_keep_ghosted_fields(resident->entity);
    }
    ent_release_calls(cluster, &resident->held);
}

/* ---- Taking over ---- */

static void become_real(ent_cluster *cluster, ent_message *message, ent_resident *resident)
{
    ent_entity *entity = resident->entity;
    const ent_journey *journey = &resident->journey;
    if (resident->role == ENT_ROLE_GHOST)
        ent_run_hook(cluster, cluster->def.on_ghost_destroy, entity);
    ent_world_route_all(cluster->world);
    resident->is_arriving = false;
    resident->epoch = message->epoch;
    resident->sent_space = ENT_NO_SPACE;
    ent_resident_set_role(cluster, resident, ENT_ROLE_REAL);
    if (entity->state == ENT_STATE_MIGRATING)
        entity->state = ENT_STATE_ACTIVE;
    if (journey->has_position || journey->space != ent_entity_space(entity))
        ent_entity_place(entity, journey->space, journey->has_position ? &journey->position : NULL);
    for (uint32_t i = 0; i < resident->timers.count; i++) {
        ent_status status = ent_timer_start(entity, resident->timers.items[i]);
        ent_require(&message->in, !status, status == ENT_ERR_MEMORY ? status : ENT_ERR_MALFORMED);
    }
    ent_announce_to_haunts(cluster, resident);
    cluster->stats.arrivals += !journey->is_creation;
}

/* A base that was destroyed while its cell was on the way home stays Destroying. */
static void run_hooks(ent_cluster *cluster, ent_entity *entity, const ent_journey *journey)
{
    if (journey->is_creation) {
        entity->state = ENT_STATE_CREATING;
        cluster->world->creating_count++;
        ent_entity_activate(entity);
        return;
    }
    if (!journey->is_teleport) {
        ent_run_hook(cluster, cluster->def.on_arrive, entity);
        return;
    }
    if (entity->state == ENT_STATE_ACTIVE)
        entity->state = ENT_STATE_TELEPORTING;
    entity->flags |= ENT_ENTITY_IN_TRANSITION;
    ent_run_hook(cluster, cluster->def.on_arrive, entity);
    ent_run_hooks(entity, ENT_ON_ENTER_SPACE, NULL);
    ent_entity_end_transition(entity);
}

void ent_on_activate(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_live(cluster, message->id);
    ent_ticket ticket = ent_read_ticket(&message->in);
    if (!ent_has_ticket(resident, ticket) || !resident->is_arriving ||
        resident->home != message->from) {
        ent_cell_refuse(cluster, message);
        return;
    }
    ent_entity *entity = resident->entity;
    if (!ent_read_fields(&message->in, entity, ENT_SUBSET_FOR_CELL))
        return;
    become_real(cluster, message, resident);
    ent_stand_in_read(cluster, message, resident);
    ent_accept_calls(cluster, message);
    ent_release_calls(cluster, &resident->held);
    if (resident->cell.is_recalled || entity->state == ENT_STATE_DESTROYING)
        ent_placement_recall(cluster, resident);
    run_hooks(cluster, entity, &resident->journey);
}
