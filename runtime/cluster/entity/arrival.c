/* The target's part in a migration. It holds the offered cell read-only until the base, which has
 * the source's commit, gives it a new epoch. */
#include "cell.h"
#include "cluster/view/remote_witness.h"
#include "cluster_entity.h"

static ent_migration read_migration(ent_reader *in)
{
    ent_migration migration = {};
    migration.is_creation = ent_read_at_most(in, 1);
    migration.is_teleport = ent_read_at_most(in, 1);
    migration.has_position = ent_read_at_most(in, 1);
    migration.space = ent_read_at_most(in, UINT32_MAX);
    migration.position.x = ent_read_float(in);
    migration.position.y = ent_read_float(in);
    migration.position.z = ent_read_float(in);
    return migration;
}

static void add_haunt(ent_cluster *cluster, ent_reader *in, ent_cluster_entity *tracked,
                      uint16_t process)
{
    ent_haunts_remove(tracked, process);
    if (!in->status && process != cluster->process &&
        ent_require(in,
                    ent_cluster_link_to(cluster, process) &&
                        ENT_RESERVE_MORE(&cluster->heap, &tracked->haunts, 1),
                    ENT_ERR_MEMORY))
        tracked->haunts.items[tracked->haunts.count++] = process;
}

static void read_timers(ent_cluster *cluster, ent_reader *in, ent_cluster_entity *tracked)
{
    uint32_t count = ent_read_count(in, UINT32_MAX);
    tracked->timers.count = 0;
    ent_require(in, ENT_RESERVE(&cluster->heap, &tracked->timers, count), ENT_ERR_MEMORY);
    while (count-- && !in->status) {
        ent_timer *timer = &tracked->timers.items[tracked->timers.count++];
        timer->tag = ent_read_at_most(in, UINT32_MAX);
        timer->ticks = ent_read_at_most(in, UINT32_MAX);
        timer->period_ticks = ent_read_at_most(in, UINT32_MAX);
        timer->data = ent_read_varint(in);
    }
}

static void read_cell(ent_cluster *cluster, ent_message *message, ent_cluster_entity *tracked)
{
    ent_reader *in = &message->in;
    for (uint32_t count = ent_read_count(in, UINT16_MAX); count; count--)
        add_haunt(cluster, in, tracked, ent_read_process(in));
    if (!tracked->migration.is_teleport && !tracked->migration.is_creation)
        add_haunt(cluster, in, tracked, message->from);
    tracked->feed.extra_haunt = (uint16_t)ent_read_at_most(in, UINT16_MAX);
    ent_owner_calls_read(cluster, message, tracked);
    read_timers(cluster, in, tracked);
    if (ent_cluster_read_fields(in, tracked->entity, ENT_SUBSET_CELL))
        ent_broadcast_read_log(cluster, message, tracked);
}

/* A ghost that this source does not feed may lack some of the entity's calls. */
static void end_other_ghost(ent_cluster *cluster, const ent_message *message)
{
    ent_cluster_entity *ghost = ent_cluster_entity_live(cluster, message->id);
    if (!ghost || ghost->epoch >= message->epoch || ghost->role != ENT_ROLE_GHOST)
        return;
    ent_ghost_end(cluster, ghost);
    ent_cluster_entity_tidy(cluster, ghost);
}

void ent_cluster_on_offer(ent_cluster *cluster, ent_message *message)
{
    ent_migration_id attempt = ent_migration_read_id(&message->in);
    if (!ent_require(&message->in, attempt.source == message->from, ENT_ERR_MALFORMED))
        return;
    end_other_ghost(cluster, message);
    ent_cluster_entity *tracked = ent_ghost_read_identity(cluster, message, true);
    if (!tracked) {
        ent_migration_cancel(cluster, message->from, message->id, attempt);
        return;
    }
    tracked->epoch = message->epoch;
    tracked->is_arriving = true;
    tracked->migration = read_migration(&message->in);
    tracked->migration.id = attempt;
    /* Longer than the source waits, so that a slow commit still finds it. A base always answers. */
    tracked->migration.deadline =
        tracked->migration.is_creation
            ? UINT64_MAX
            : ent_cluster_now(cluster) + 2 * (uint64_t)cluster->def.timeout_ticks;
    if (!ent_cluster_is_home(cluster, tracked))
        tracked->entity->state = ENT_STATE_MIGRATING;
    ent_require(&message->in, !tracked->migration.is_creation || tracked->home == message->from,
                ENT_ERR_MALFORMED);
    ent_cluster_entity_watch(cluster, tracked);
    read_cell(cluster, message, tracked);
    if (message->in.status)
        return; /* losing the link drops it */
    ent_migration_tell(cluster, tracked->home, ENT_CLUSTER_READY, message->id, message->epoch,
                       attempt);
}

void ent_arrival_drop(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    if (!tracked->is_arriving)
        return;
    tracked->is_arriving = false;
    tracked->haunts.count = tracked->feed.extra_haunt = 0;
    if (!ent_cluster_is_home(cluster, tracked)) {
        tracked->entity->state = ENT_STATE_ACTIVE;
        ent_cluster_keep_ghosted_fields(tracked);
    }
    ent_held_calls_release(cluster, &tracked->held);
}

/* ---- Taking over ---- */

static void become_real(ent_cluster *cluster, ent_message *message, ent_cluster_entity *tracked)
{
    ent_owner_place owner = ent_owner_place_read(&message->in);
    ent_entity *entity = tracked->entity;
    const ent_migration *migration = &tracked->migration;
    if (tracked->role == ENT_ROLE_GHOST)
        ent_cluster_run_hook(cluster, ENT_ON_GHOST_DESTROY, entity, ENT_OK);
    ent_world_route_all(cluster->world);
    tracked->is_arriving = false;
    tracked->epoch = message->epoch;
    tracked->sent_space = ENT_NO_SPACE;
    ent_mark_entity(entity); /* so that the base hears of its space */
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_REAL);
    if (entity->state == ENT_STATE_MIGRATING)
        entity->state = ENT_STATE_ACTIVE;
    if (migration->has_position || migration->space != ent_entity_space(entity))
        ent_entity_place(entity, migration->space,
                         migration->has_position ? &migration->position : nullptr);
    for (uint32_t i = 0; i < tracked->timers.count; i++) {
        ent_status status = ent_timer_start(entity, tracked->timers.items[i]);
        ent_require(&message->in, !status, status == ENT_ERR_MEMORY ? status : ENT_ERR_MALFORMED);
    }
    ent_feed_set_owner(tracked, owner);
    ent_feed_start(cluster, tracked);
    cluster->stats.arrivals += !migration->is_creation;
}

/* A base that was destroyed while its cell was on the way home stays Destroying. */
static void run_hooks(ent_cluster *cluster, ent_entity *entity, const ent_migration *migration)
{
    if (migration->is_creation) {
        entity->state = ENT_STATE_CREATING;
        cluster->world->creating_count++;
        ent_entity_activate(entity);
        return;
    }
    if (!migration->is_teleport) {
        ent_cluster_run_hook(cluster, ENT_ON_ARRIVE, entity, ENT_OK);
        return;
    }
    if (entity->state == ENT_STATE_ACTIVE)
        entity->state = ENT_STATE_TELEPORTING;
    entity->flags |= ENT_ENTITY_IN_TRANSITION;
    ent_cluster_run_hook(cluster, ENT_ON_ARRIVE, entity, ENT_OK);
    ent_run_hooks(entity, ENT_ON_ENTER_SPACE, nullptr);
    ent_entity_end_transition(entity);
}

void ent_cluster_on_activate(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, message->id);
    ent_migration_id attempt = ent_migration_read_id(&message->in);
    if (!ent_migration_is_current(tracked, attempt) || !tracked->is_arriving ||
        tracked->home != message->from) {
        ent_cell_refuse(cluster, message);
        return;
    }
    ent_entity *entity = tracked->entity;
    if (!ent_cluster_read_fields(&message->in, entity, ENT_SUBSET_FOR_CELL))
        return;
    become_real(cluster, message, tracked);
    ent_remote_witness_read(cluster, message, tracked);
    ent_cluster_accept_calls(cluster, message, true);
    ent_held_calls_release(cluster, &tracked->held);
    if (tracked->cell.is_recalled || entity->state == ENT_STATE_DESTROYING)
        ent_placement_recall(cluster, tracked);
    run_hooks(cluster, entity, &tracked->migration);
}
