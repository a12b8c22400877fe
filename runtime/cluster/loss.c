/* What happens when a process falls silent, or an answer does not come.
 *
 * A cell that has not heard from its base for a timeout ends itself. A base waits a second timeout
 * before it takes a silent cell's place, so that the two do not write at once. */
#include "loss.h"
#include "cluster/calls/answers.h"
#include "cluster/calls/kept_calls.h"
#include "cluster/calls/locator.h"
#include "cluster/calls/posting.h"
#include "cluster/entity/cell.h"
#include "cluster/entity/cluster_entity.h"
#include "cluster/view/remote_witness.h"
#include "flow.h"

static void lose_cell(ent_cluster *cluster, ent_cluster_entity *tracked, ent_status why,
                      bool has_let_go)
{
    if (!ent_cluster_has_cell(tracked)) {
        ent_kept_calls_strike(cluster, tracked);
        ent_placement_end(cluster, tracked, why,
                          has_let_go ? 0 : ent_cluster_now(cluster) + cluster->def.timeout_ticks);
        return;
    }
    /* Only a message from this process to itself was lost. */
    tracked->cell.open_questions = 0;
    ent_held_calls_release(cluster, &tracked->cell.held);
}

static void on_peer_lost(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process,
                         ent_status why, bool has_let_go)
{
    bool is_home = ent_cluster_is_home(cluster, tracked),
         lost_base = !is_home && tracked->home == process;
    ent_haunts_remove(tracked, process);
    ent_debts_cancel(cluster, tracked, process);
    if (!ent_entity_is_alive(tracked->entity)) {
        tracked->home = lost_base ? 0 : tracked->home;
        return;
    }
    if (is_home && tracked->cell.process == process)
        lose_cell(cluster, tracked, why, has_let_go);
    if (is_home)
        ent_kept_calls_repeat(cluster, tracked, process);
    if (ent_cluster_has_cell(tracked)) {
        ent_migration *migration = &tracked->migration;
        if (lost_base) {
            ent_cell_abandon(cluster, tracked);
            return;
        }
        if (tracked->feed.fed.process == process)
            tracked->feed.fed = (ent_owner_place){};
        ent_feed_follow(cluster, tracked);
        if (migration->target == process) {
            migration->is_offered = false;
            ent_departure_give_up(cluster, tracked, why);
        }
        return;
    }
    if (lost_base || tracked->migration.id.source == process)
        ent_arrival_drop(cluster, tracked);
    if (lost_base) /* without which no target takes over */
        ent_ghost_stop_waiting(cluster, tracked);
    if (tracked->source == process)
        ent_ghost_end(cluster, tracked);
    ent_cluster_entity_tidy(cluster, tracked);
}

/* Hooks may remove cluster entities, which moves the last one down. Meeting that one again is
 * harmless. */
void ent_cluster_lose_link(ent_cluster *cluster, ent_link *link, ent_status why, bool has_let_go)
{
    uint16_t process = link->process;
    ent_flow_gather_calls(cluster);
    ent_posting_lose(cluster, link);
    ent_link_reset(link, &cluster->heap, ++cluster->serial);
    cluster->last_writer = cluster->last_writer == process ? 0 : cluster->last_writer;
    ent_answers_lose(cluster, process);
    ent_locator_lose(cluster, process);
    ent_view_links_lose(cluster, process);
    for (uint32_t i = cluster->entities.count; i--;) {
        if (i < cluster->entities.count)
            on_peer_lost(cluster, cluster->entities.items[i], process, why, has_let_go);
    }
    ent_origin outer = ent_world_enter_callback(cluster->world, (ent_origin){});
    if (cluster->def.on_link_lost && process != cluster->process)
        cluster->def.on_link_lost(cluster->def.context, process, why);
    ent_world_leave_callback(cluster->world, outer);
}

void ent_cluster_check_links(ent_cluster *cluster)
{
    for (uint32_t i = 1; i < cluster->links.count; i++) {
        ent_link *link = cluster->links.items[i];
        bool is_silent = link->is_wanted && ent_cluster_now(cluster) - link->answered_tick >
                                                cluster->def.timeout_ticks;
        if (link->failure || is_silent)
            ent_cluster_lose_link(cluster, link, link->failure ? link->failure : ENT_ERR_TIMEOUT,
                                  false);
    }
}

static bool has_deadline(const ent_cluster_entity *tracked)
{
    return tracked->is_recalled || tracked->cell.is_gone || tracked->is_arriving ||
           tracked->role == ENT_ROLE_LEAVING || tracked->ghost_deadline ||
           tracked->feed.calls.queue.count;
}

static void on_deadline(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    uint64_t now = ent_cluster_now(cluster);
    ent_owner_calls_trim(cluster, &tracked->feed.calls);
    if (tracked->is_recalled && tracked->feed.is_pinned && !tracked->has_lingered) {
        /* A view that has just gained it needs a tick, or it would drop the calls that wait. */
        tracked->has_lingered = true;
    } else if (tracked->is_recalled) {
        tracked->has_yielded = true;
        ent_entity_destroy(tracked->entity);
    } else if (tracked->cell.is_gone && now >= tracked->cell.gone_tick) {
        ent_placement_restore(cluster, tracked);
    } else if (tracked->role == ENT_ROLE_LEAVING) {
        if (now >= tracked->migration.deadline)
            ent_departure_give_up(cluster, tracked, ENT_ERR_TIMEOUT);
    } else {
        if (now >= tracked->migration.deadline)
            ent_arrival_drop(cluster, tracked);
        if (tracked->ghost_deadline && now >= tracked->ghost_deadline)
            ent_ghost_end(cluster, tracked);
        ent_cluster_entity_tidy(cluster, tracked);
    }
}

void ent_cluster_check_deadlines(ent_cluster *cluster)
{
    for (uint32_t i = 0, count = cluster->watched.count; i < count; i++) {
        ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, cluster->watched.items[i]);
        if (tracked)
            on_deadline(cluster, tracked);
    }
    /* An id is listed twice if its cluster entity has been replaced. */
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cluster->watched.count; i++) {
        ent_cluster_entity *tracked = ent_cluster_entity_find(cluster, cluster->watched.items[i]);
        if (!tracked || !tracked->is_watched)
            continue;
        tracked->is_watched = false;
        if (has_deadline(tracked))
            cluster->watched.items[kept++] = tracked->id;
    }
    cluster->watched.count = kept;
    for (uint32_t i = 0; i < kept; i++)
        ent_cluster_entity_find(cluster, cluster->watched.items[i])->is_watched = true;
}
