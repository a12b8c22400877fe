/* The base's side of its cell: making it, hearing from it, letting it move and taking it back. */
#include "cluster/calls/kept_calls.h"
#include "cluster/flow.h"
#include "cluster/view/client_proxy.h"
#include "cluster_entity.h"

static void begin_epoch(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process)
{
    tracked->cell.process = process;
    tracked->cell.epoch = ++cluster->serial;
    tracked->cell.open_questions = 0;
    tracked->cell.is_offered = false;
}

ent_status ent_entity_create_cell(ent_entity *entity, uint16_t process)
{
    ent_cluster_entity *tracked;
    ent_status status = ent_cluster_entity_prepare(entity, ENT_SIDE_BASE, process, &tracked);
    if (status)
        return status;
    if (!ent_has_body(entity, ENT_SIDE_CELL) || entity->state == ENT_STATE_TELEPORTING ||
        (tracked && tracked->cell.is_recalled))
        return ENT_ERR_STATE;
    if (!tracked)
        return ENT_OK;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    tracked->cell.space = ent_entity_space(entity);
    ent_haunts_end(cluster, tracked);
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_NONE);
    begin_epoch(cluster, tracked, process);
    tracked->cell.is_offered = true;
    tracked->epoch = tracked->cell.epoch;
    ent_broadcast_begin_life(tracked, tracked->epoch);
    tracked->migration = (ent_migration){{++cluster->serial, cluster->process},
                                         process,
                                         .is_creation = true,
                                         .space = tracked->cell.space};
    ent_flow_offer(cluster, tracked);
    return ENT_OK;
}

void ent_cluster_on_cell_state(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_cell(cluster, message);
    uint32_t space = ent_read_at_most(&message->in, UINT32_MAX);
    bool has_ghost = ent_cluster_entity_for_source(cluster, message) != nullptr;
    ent_subset subset = has_ghost ? ENT_SUBSET_FOR_GHOSTED_BASE : ENT_SUBSET_FOR_BASE;
    if (!tracked || !ent_cluster_read_fields(&message->in, tracked->entity, subset) ||
        !ent_read_end(&message->in) || tracked->cell.space == space)
        return;
    tracked->cell.space = space;
    ent_mark_entity(tracked->entity); /* for a store */
}

uint32_t ent_placement_space(const ent_entity *entity)
{
    const ent_cluster *cluster = (const ent_cluster *)entity->world->cluster;
    const ent_cluster_entity *tracked = entity->flags & ENT_ENTITY_CELL_AWAY
                                            ? ent_cluster_entity_find(cluster, entity->id)
                                            : nullptr;
    return tracked && !ent_cluster_has_cell(tracked) ? tracked->cell.space
                                                     : ent_entity_space(entity);
}

/* ---- Its end ---- */

void ent_placement_recall(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_placement *cell = &tracked->cell;
    cell->is_recalled = true;
    /* One that is just leaving or entering this process is recalled again once it has arrived. */
    if (ent_cluster_has_cell(tracked))
        ent_placement_end(cluster, tracked, ENT_OK, 0);
    else if (cell->process != cluster->process)
        ent_cluster_tell(cluster, cell->process, ENT_CLUSTER_RECALL, tracked->id, cell->epoch);
}

ent_status ent_entity_destroy_cell(ent_entity *entity)
{
    if (!entity)
        return ENT_ERR_STATE;
    ent_cluster_entity *tracked;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    ent_status status =
        ent_cluster_entity_prepare(entity, ENT_SIDE_BASE, entity->world->def.process, &tracked);
    if (status || !cluster)
        return status ? status : ENT_ERR_ARGUMENT;
    if (!(tracked = ent_cluster_entity_of(cluster, entity)))
        return ENT_ERR_MEMORY;
    if (tracked->cell.is_recalled)
        return ENT_ERR_STATE;
    /* The calls that were made before this still reach the cell. */
    ent_world_route_all(entity->world);
    ent_placement_recall(cluster, tracked);
    return ENT_OK;
}

void ent_placement_end(ent_cluster *cluster, ent_cluster_entity *tracked, ent_status why,
                       uint64_t tick)
{
    ent_placement *cell = &tracked->cell;
    if (!ent_cluster_has_cell(tracked))
        cell->process = 0;
    cell->is_offered = false;
    cell->is_gone = true;
    cell->why_gone = why;
    cell->gone_tick = tick;
    ent_cluster_entity_watch(cluster, tracked);
}

/* It waits for the tick, in which the calls that the cell made before it went have run. */
void ent_cluster_on_gone(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_cell(cluster, message);
    if (!tracked)
        return;
    ent_ending ending = (ent_ending)ent_read_at_most(&message->in, ENT_ENDING_REFUSED);
    ent_client_proxy_read_handoff(cluster, message);
    ent_owner_calls_read(cluster, message, tracked);
    if (!ent_read_end(&message->in))
        return;
    ent_placement_end(cluster, tracked, ending == ENT_ENDING_REFUSED ? ENT_ERR_PEER : ENT_OK, 0);
    if (ending == ENT_ENDING_DESTROYED)
        ent_entity_destroy(tracked->entity);
}

static void make_whole(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_placement *cell = &tracked->cell;
    ent_arrival_drop(cluster, tracked);
    ent_ghost_end(cluster, tracked);
    ent_world_route_all(cluster->world);
    if (ent_cluster_has_cell(tracked))
        ent_haunts_end(cluster, tracked);
    else
        ent_entity_put_in_space(tracked->entity, cell->space);
    begin_epoch(cluster, tracked, cluster->process);
    tracked->epoch = cell->epoch;
    ent_broadcast_begin_life(tracked, tracked->epoch);
    cell->is_recalled = cell->is_gone = false;
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_REAL);
    ent_feed_set_owner(tracked, ent_owned_list_place(tracked));
    ent_feed_start(cluster, tracked);
    ent_client_proxy_renew(ent_entity_witness(tracked->entity));
    ent_kept_calls_repeat(cluster, tracked, 0);
    ent_held_calls_release(cluster, &cell->held);
}

void ent_placement_restore(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_entity *entity = tracked->entity;
    make_whole(cluster, tracked);
    if (entity->state == ENT_STATE_DESTROYING)
        ent_entity_end_transition(entity);
    else
        ent_cluster_run_hook(cluster, ENT_ON_CELL_GONE, entity, tracked->cell.why_gone);
}

/* ---- Its migrations ---- */

/* `unhandled` has the calls that the source gave back. */
static void activate(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t target,
                     ent_migration_id attempt, ent_reader unhandled)
{
    ent_cluster_forget_flushes(cluster, tracked);
    begin_epoch(cluster, tracked, target);
    ent_witness *owner = ent_entity_witness(tracked->entity);
    bool is_main = owner && ent_witness_owned(owner) == tracked->entity;
    ent_client_proxy *proxy = is_main ? ent_client_proxy_move(cluster, owner) : nullptr;
    if (!is_main)
        ent_client_proxy_follow(cluster, owner);

    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_ACTIVATE, tracked->id, tracked->cell.epoch);
    ent_migration_put_id(out, attempt);
    ent_cluster_put_fields(out, tracked->entity, ENT_SUBSET_FOR_CELL);
    ent_owner_place_put(out, ent_owned_list_place(tracked));
    ent_client_proxy_put_view(out, proxy);
    for (ent_pending_call each = {}; ent_reader_left(&unhandled);) {
        const uint8_t *arguments =
            ent_cluster_read_unchecked_call(&unhandled, tracked->id, &each.call, &each.owner_epoch);
        ent_kept_calls_put(cluster, tracked, &each, arguments);
    }
    ent_held_calls_put(cluster, &tracked->cell.held, tracked);
    ent_kept_calls_follow(cluster, tracked, target);
    ent_cluster_send(cluster, target);
    if (tracked->cell.is_recalled && target != cluster->process)
        ent_placement_recall(cluster, tracked);
}

void ent_cluster_on_ready(ent_cluster *cluster, ent_message *message)
{
    ent_migration_id attempt = ent_migration_read_id(&message->in);
    ent_cluster_entity *tracked = ent_cluster_entity_for_cell(cluster, message);
    if (!ent_read_end(&message->in))
        return;
    if (tracked && tracked->cell.is_offered && ent_migration_is_current(tracked, attempt)) {
        activate(cluster, tracked, message->from, attempt, message->in);
        return;
    }
    ent_message as_source = {attempt.source, message->id, message->epoch, message->in};
    tracked = ent_cluster_entity_for_cell(cluster, &as_source);
    if (!tracked || tracked->cell.is_recalled) {
        ent_migration_cancel(cluster, message->from, message->id, attempt);
        return;
    }
    tracked->cell.open_questions++;
    ent_migration_tell(cluster, attempt.source, ENT_CLUSTER_PREPARED, message->id, message->epoch,
                       attempt);
}

void ent_cluster_on_stay(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_cell(cluster, message);
    ent_migration_read_id(&message->in);
    if (tracked && ent_read_end(&message->in) &&
        ent_require(&message->in, tracked->cell.open_questions > 0, ENT_ERR_MALFORMED) &&
        --tracked->cell.open_questions == 0)
        ent_held_calls_release(cluster, &tracked->cell.held);
}

static bool are_calls(ent_cluster *cluster, ent_message *message)
{
    ent_queued_call call;
    for (uint32_t number; ent_reader_left(&message->in);)
        ent_cluster_read_call(cluster, message, &call, &number);
    return !message->in.status;
}

void ent_cluster_on_commit(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_cell(cluster, message);
    ent_migration_id attempt = ent_migration_read_id(&message->in);
    uint16_t target = ent_read_process(&message->in);
    if (!tracked) {
        ent_migration_cancel(cluster, target, message->id, attempt);
        return;
    }
    ent_client_proxy_read_handoff(cluster, message);
    ent_reader unhandled = message->in;
    if (are_calls(cluster, message) &&
        ent_require(&message->in, ent_cluster_link_to(cluster, target) != nullptr, ENT_ERR_MEMORY))
        activate(cluster, tracked, target, attempt, unhandled);
}
