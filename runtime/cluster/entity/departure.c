/* The source's part in a migration. It freezes the cell and offers it; until the base says that the
 * target is ready it may take the cell back, and once it has committed it may not. */
#include "cluster/view/remote_witness.h"
#include "cluster_entity.h"

void ent_migration_put_id(ent_growing_writer *out, ent_migration_id attempt)
{
    ent_append_varint(out, attempt.number);
    ent_append_varint(out, attempt.source);
}

ent_migration_id ent_migration_read_id(ent_reader *in)
{
    uint64_t number = ent_read_varint(in);
    return (ent_migration_id){number, ent_read_process(in)};
}

bool ent_migration_is_current(const ent_cluster_entity *tracked, ent_migration_id attempt)
{
    return tracked &&
           (tracked->is_arriving || tracked->role == ENT_ROLE_LEAVING ||
            tracked->cell.is_offered) &&
           tracked->migration.id.number == attempt.number &&
           tracked->migration.id.source == attempt.source;
}

void ent_migration_tell(ent_cluster *cluster, uint16_t process, ent_message_kind kind, ent_id id,
                        uint64_t epoch, ent_migration_id attempt)
{
    ent_migration_put_id(ent_cluster_begin(cluster, kind, id, epoch), attempt);
    ent_cluster_send(cluster, process);
}

void ent_migration_cancel(ent_cluster *cluster, uint16_t process, ent_id id,
                          ent_migration_id attempt)
{
    ent_migration_tell(cluster, process, ENT_CLUSTER_CANCEL, id, 0, attempt);
}

/* ---- Setting out ---- */

/* Leaves `tracked` NULL when the target is this process. */
static ent_status check_start(ent_entity *entity, uint16_t process, ent_cluster_entity **tracked)
{
    ent_status status = ent_cluster_entity_prepare(entity, ENT_SIDE_CELL, process, tracked);
    if (status)
        return status;
    const ent_cluster_entity *known = ent_cluster_entity_peek(entity);
    bool is_ending = known && (known->is_recalled || known->cell.is_recalled);
    bool is_free = entity->state == ENT_STATE_ACTIVE && !(entity->flags & ENT_ENTITY_IN_TRANSITION);
    return is_free && !is_ending ? ENT_OK : ENT_ERR_STATE;
}

/* The offer goes at the end of the tick, behind the cell's last changes. */
static void start(ent_cluster_entity *tracked, ent_migration migration)
{
    ent_entity *entity = tracked->entity;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    migration.id = (ent_migration_id){++cluster->serial, cluster->process};
    migration.deadline = ent_cluster_now(cluster) + cluster->def.timeout_ticks;
    tracked->migration = migration;
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_LEAVING);
    ent_cluster_entity_watch(cluster, tracked);
    entity->state = ENT_STATE_MIGRATING;
    ent_timers_pause(entity);
    ent_mark_entity(entity);
}

ent_status ent_entity_migrate(ent_entity *entity, uint16_t process)
{
    ent_cluster_entity *tracked;
    ent_status status = check_start(entity, process, &tracked);
    if (!status && tracked)
        start(tracked, (ent_migration){.target = process, .space = ent_entity_space(entity)});
    return status;
}

ent_status ent_entity_teleport_across(ent_entity *entity, uint16_t process, uint32_t space,
                                      const ent_vec3 *position)
{
    ent_cluster_entity *tracked;
    ent_status status = check_start(entity, process, &tracked);
    if (status || (status = ent_entity_check_place(entity, position)))
        return status;
    if (!tracked)
        return ent_entity_teleport(entity, space, position);
    start(tracked, (ent_migration){.target = process,
                                   .is_teleport = true,
                                   .has_position = position != nullptr,
                                   .space = space,
                                   .position = position ? *position : (ent_vec3){}});
    return ENT_OK;
}

static void put_migration(ent_growing_writer *out, const ent_migration *migration)
{
    ent_append_varint(out, migration->is_creation);
    ent_append_varint(out, migration->is_teleport);
    ent_append_varint(out, migration->has_position);
    ent_append_varint(out, migration->space);
    ent_append_float(out, migration->position.x);
    ent_append_float(out, migration->position.y);
    ent_append_float(out, migration->position.z);
}

static void put_timers(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_growing_writer *out = &cluster->out;
    size_t count =
        tracked->migration.is_creation ? 0 : ent_entity_timers(tracked->entity, nullptr, 0);
    if (!ENT_RESERVE(&cluster->heap, &tracked->timers, count)) {
        out->status = ENT_ERR_MEMORY;
        return;
    }
    ent_entity_timers(tracked->entity, tracked->timers.items, count);
    ent_append_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        const ent_timer *timer = &tracked->timers.items[i];
        ent_append_varint(out, timer->tag);
        ent_append_varint(out, timer->ticks);
        ent_append_varint(out, timer->period_ticks);
        ent_append_varint(out, timer->data);
    }
}

void ent_departure_offer(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_migration *migration = &tracked->migration;
    uint32_t haunt_count = migration->is_teleport ? 0 : tracked->haunts.count;
    if (!migration->is_creation)
        ent_cluster_flush(cluster, tracked);
    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_OFFER, tracked->id, tracked->epoch);
    ent_migration_put_id(out, migration->id);
    ent_ghost_put_identity(cluster, tracked, false);
    put_migration(out, migration);
    ent_append_varint(out, haunt_count);
    for (uint32_t i = 0; i < haunt_count; i++)
        ent_append_varint(out, tracked->haunts.items[i]);
    ent_append_varint(out, haunt_count ? tracked->feed.extra_haunt : 0);
    ent_owner_calls_put(cluster, &tracked->feed.calls);
    put_timers(cluster, tracked);
    ent_cluster_put_fields(out, tracked->entity, ENT_SUBSET_CELL);
    ent_broadcast_put_log(cluster, tracked);
    ent_cluster_send(cluster, migration->target);
    migration->is_offered = true;
}

/* ---- Staying ---- */

void ent_departure_give_up(ent_cluster *cluster, ent_cluster_entity *tracked, ent_status why)
{
    ent_entity *entity = tracked->entity;
    const ent_migration *migration = &tracked->migration;
    if (tracked->role != ENT_ROLE_LEAVING)
        return;
    if (migration->is_offered)
        ent_migration_cancel(cluster, migration->target, tracked->id, migration->id);
    ent_world_route_all(cluster->world);
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_REAL);
    entity->state = ENT_STATE_ACTIVE;
    ent_timers_resume(entity);
    ent_feed_follow(cluster, tracked);
    ent_held_calls_release(cluster, &tracked->held);
    if (why)
        ent_cluster_run_hook(cluster, ENT_ON_STAY, entity, why);
}

ent_status ent_entity_cancel_migration(ent_entity *entity)
{
    ent_cluster_entity *tracked = ent_cluster_entity_peek(entity);
    if (!tracked || tracked->role != ENT_ROLE_LEAVING || entity->world->is_ticking)
        return ENT_ERR_STATE;
    ent_departure_give_up((ent_cluster *)entity->world->cluster, tracked, ENT_OK);
    return ENT_OK;
}

void ent_cluster_on_cancel(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, message->id);
    ent_migration_id attempt = ent_migration_read_id(&message->in);
    if (!ent_read_end(&message->in) || !ent_migration_is_current(tracked, attempt))
        return;
    if (tracked->cell.is_offered) {
        ent_placement_end(cluster, tracked, ENT_ERR_PEER, 0);
    } else if (tracked->is_arriving) {
        ent_arrival_drop(cluster, tracked);
        ent_cluster_entity_tidy(cluster, tracked);
    } else {
        ent_departure_give_up(cluster, tracked, ENT_ERR_PEER);
    }
}

/* ---- Committing ---- */

/* All that the cell said to its base, to others and to its client goes before the commit. */
static void commit(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    const ent_migration *migration = &tracked->migration;
    ent_remote_witness_drain(tracked);
    if (migration->is_teleport)
        ent_haunts_end(cluster, tracked);
    else
        ent_haunts_pass(cluster, tracked);
    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_COMMIT, tracked->id, tracked->epoch);
    ent_migration_put_id(out, migration->id);
    ent_append_varint(out, migration->target);
    ent_remote_witness_leave(cluster, tracked);
    ent_held_calls_put(cluster, &tracked->held, nullptr);
    ent_cluster_send(cluster, tracked->home);
}

static void depart(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_entity *entity = tracked->entity;
    bool is_teleport = tracked->migration.is_teleport;
    tracked->source = tracked->migration.target;
    tracked->cell.space = ent_entity_space(entity); /* until it hears of the new place */
    ent_timers_stop(entity);
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_GHOST);
    if (is_teleport)
        ent_run_hooks(entity, ENT_ON_LEAVE_SPACE, nullptr);
    ent_cluster_run_hook(cluster, ENT_ON_DEPART, entity, ENT_OK);
    entity->state = ENT_STATE_ACTIVE;
    if (!ent_cluster_is_home(cluster, tracked) && (!is_teleport || tracked->feed.is_pinned))
        ent_cluster_keep_ghosted_fields(tracked);
    if (is_teleport) {
        ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_NONE);
        ent_cluster_entity_tidy(cluster, tracked);
        return;
    }
    ent_ghost_await_source(cluster, tracked);
    ent_cluster_run_hook(cluster, ENT_ON_GHOST_CREATE, entity, ENT_OK);
}

void ent_cluster_on_prepared(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_base(cluster, message);
    ent_migration_id attempt = ent_migration_read_id(&message->in);
    if (!ent_read_end(&message->in))
        return;
    if (ent_migration_is_current(tracked, attempt) && tracked->migration.is_offered) {
        commit(cluster, tracked);
        depart(cluster, tracked);
        return;
    }
    ent_migration_tell(cluster, message->from, ENT_CLUSTER_STAY, message->id, message->epoch,
                       attempt);
}
