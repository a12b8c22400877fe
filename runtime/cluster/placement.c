/* The base's side of its cell: making it, hearing from it, letting it move and taking it back. */
#include "tie.h"

static void begin_epoch(ent_cluster *cluster, ent_resident *resident, uint16_t process)
{
    resident->cell.process = process;
    resident->cell.epoch = ++cluster->serial;
    resident->cell.open_questions = 0;
    resident->cell.is_offered = false;
}

ent_status ent_entity_create_cell(ent_entity *entity, uint16_t process)
{
    ent_resident *resident;
    ent_status status = ent_resident_prepare(entity, ENT_SIDE_BASE, process, &resident);
    if (status)
        return status;
    if (!ent_has_body(entity, ENT_SIDE_CELL) || entity->state == ENT_STATE_TELEPORTING ||
        (resident && resident->cell.is_recalled))
        return ENT_ERR_STATE;
    if (!resident)
        return ENT_OK;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    resident->cell.space = ent_entity_space(entity);
    ent_end_haunts(cluster, resident);
    ent_resident_set_role(cluster, resident, ENT_ROLE_NONE);
    begin_epoch(cluster, resident, process);
    resident->cell.is_offered = true;
    resident->epoch = resident->cell.epoch;
    ent_resident_begin_life(resident, resident->epoch);
    resident->journey = (ent_journey){{++cluster->serial, cluster->process},
                                      process,
                                      .is_creation = true,
                                      .space = resident->cell.space};
    ent_send_offer(cluster, resident);
    return ENT_OK;
}

void ent_on_cell_state(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_cell(cluster, message);
    uint32_t space = ent_read_at_most(&message->in, UINT32_MAX);
    bool has_ghost = ent_resident_for_source(cluster, message) != NULL;
    ent_subset subset = has_ghost ? ENT_SUBSET_FOR_GHOSTED_BASE : ENT_SUBSET_FOR_BASE;
    if (resident && ent_read_fields(&message->in, resident->entity, subset) &&
        ent_read_end(&message->in))
        resident->cell.space = space;
}

/* ---- Its end ---- */

void ent_placement_recall(ent_cluster *cluster, ent_resident *resident)
{
    ent_placement *cell = &resident->cell;
    cell->is_recalled = true;
    /* One that is just leaving or entering this process is recalled again once it has arrived. */
    if (ent_has_cell(resident))
        ent_placement_end(cluster, resident, ENT_OK, 0);
    else if (cell->process != cluster->process)
        ent_tell(cluster, cell->process, ENT_NOTE_RECALL, resident->id, cell->epoch);
}

ent_status ent_entity_destroy_cell(ent_entity *entity)
{
    if (!entity)
        return ENT_ERR_STATE;
    ent_resident *resident;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    ent_status status =
        ent_resident_prepare(entity, ENT_SIDE_BASE, entity->world->def.process, &resident);
    if (status || !cluster)
        return status ? status : ENT_ERR_ARGUMENT;
    if (!(resident = ent_resident_of(cluster, entity)))
        return ENT_ERR_MEMORY;
    if (resident->cell.is_recalled)
        return ENT_ERR_STATE;
    /* The calls that were made before this still reach the cell. */
    ent_world_route_all(entity->world);
    ent_placement_recall(cluster, resident);
    return ENT_OK;
}

void ent_placement_end(ent_cluster *cluster, ent_resident *resident, ent_status why, uint64_t tick)
{
    ent_placement *cell = &resident->cell;
    if (!ent_has_cell(resident))
        cell->process = 0;
    cell->is_offered = false;
    cell->is_gone = true;
    cell->why_gone = why;
    cell->gone_tick = tick;
    ent_resident_watch(cluster, resident);
}

/* It waits for the tick, in which the calls that the cell made before it went have run. */
void ent_on_gone(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_cell(cluster, message);
    if (!resident)
        return;
    ent_ending ending = (ent_ending)ent_read_at_most(&message->in, ENT_ENDING_REFUSED);
    ent_gate_take_back(cluster, message);
    if (!ent_read_end(&message->in))
        return;
    resident->cell.was_destroyed = ending == ENT_ENDING_DESTROYED;
    ent_placement_end(cluster, resident, ending == ENT_ENDING_REFUSED ? ENT_ERR_PEER : ENT_OK, 0);
}

static void make_whole(ent_cluster *cluster, ent_resident *resident)
{
    ent_placement *cell = &resident->cell;
    ent_arrival_drop(cluster, resident);
    ent_ghost_end(cluster, resident);
    ent_world_route_all(cluster->world);
    if (ent_has_cell(resident))
        ent_end_haunts(cluster, resident);
    else
        ent_entity_put_in_space(resident->entity, cell->space);
    begin_epoch(cluster, resident, cluster->process);
    resident->epoch = cell->epoch;
    ent_resident_begin_life(resident, resident->epoch);
    cell->is_recalled = cell->is_gone = cell->was_destroyed = false;
    ent_resident_set_role(cluster, resident, ENT_ROLE_REAL);
    ent_release_calls(cluster, &cell->held);
}

void ent_placement_restore(ent_cluster *cluster, ent_resident *resident)
{
    ent_entity *entity = resident->entity;
    bool was_destroyed = resident->cell.was_destroyed;
    make_whole(cluster, resident);
    if (entity->state == ENT_STATE_DESTROYING)
        ent_entity_end_transition(entity);
    else if (was_destroyed)
        ent_entity_destroy(entity);
    else
        ent_run_outcome(cluster, cluster->def.on_cell_gone, entity, resident->cell.why_gone);
}

/* ---- Its migrations ---- */

/* `unhandled` has the calls that the source gave back. */
static void activate(ent_cluster *cluster, ent_resident *resident, uint16_t target,
                     ent_ticket ticket, ent_reader unhandled)
{
    ent_forget_flushes(resident);
    begin_epoch(cluster, resident, target);
    ent_tie *gate = ent_gate_move(cluster, ent_entity_witness(resident->entity));

    ent_scribe *out = ent_begin(cluster, ENT_NOTE_ACTIVATE, resident->id, resident->cell.epoch);
    ent_put_ticket(out, ticket);
    ent_put_fields(out, resident->entity, ENT_SUBSET_FOR_CELL);
    ent_put_view(out, gate);
    ent_put_raw(out, unhandled.at, ent_reader_left(&unhandled));
    ent_put_held(cluster, &resident->cell.held);
    ent_send(cluster, target);
    if (resident->cell.is_recalled && target != cluster->process)
        ent_placement_recall(cluster, resident);
}

void ent_on_ready(ent_cluster *cluster, ent_message *message)
{
    ent_ticket ticket = ent_read_ticket(&message->in);
    ent_resident *resident = ent_resident_for_cell(cluster, message);
    if (!ent_read_end(&message->in))
        return;
    if (resident && resident->cell.is_offered && ent_has_ticket(resident, ticket)) {
        activate(cluster, resident, message->from, ticket, message->in);
        return;
    }
    ent_message as_source = {ticket.source, message->id, message->epoch, message->in};
    resident = ent_resident_for_cell(cluster, &as_source);
    if (!resident || resident->cell.is_recalled) {
        ent_cancel(cluster, message->from, message->id, ticket);
        return;
    }
    resident->cell.open_questions++;
    ent_put_ticket(ent_begin(cluster, ENT_NOTE_PREPARED, message->id, message->epoch), ticket);
    ent_send(cluster, ticket.source);
}

void ent_on_stay(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_cell(cluster, message);
    ent_read_ticket(&message->in);
    if (resident && ent_read_end(&message->in) &&
        ent_require(&message->in, resident->cell.open_questions > 0, ENT_ERR_MALFORMED) &&
        --resident->cell.open_questions == 0)
        ent_release_calls(cluster, &resident->cell.held);
}

static bool are_calls(ent_cluster *cluster, ent_message *message)
{
    for (ent_queued_call letter; ent_reader_left(&message->in);)
        ent_read_call(cluster, message, &letter);
    return !message->in.status;
}

void ent_on_commit(ent_cluster *cluster, ent_message *message)
{
    ent_resident *resident = ent_resident_for_cell(cluster, message);
    ent_ticket ticket = ent_read_ticket(&message->in);
    uint16_t target = ent_read_process(&message->in);
    if (!resident) {
        ent_cancel(cluster, target, message->id, ticket);
        return;
    }
    ent_gate_take_back(cluster, message);
    ent_reader unhandled = message->in;
    if (are_calls(cluster, message) &&
        ent_require(&message->in, ent_link_to(cluster, target) != NULL, ENT_ERR_MEMORY))
        activate(cluster, resident, target, ticket, unhandled);
}
