/* What happens when a process falls silent, or an answer does not come.
 *
 * A cell that has not heard from its base for a timeout ends itself. A base waits a second timeout
 * before it takes a silent cell's place, so that the two do not write at once. */
#include "tie.h"

static void lose_cell(ent_cluster *cluster, ent_resident *resident, ent_status why, bool has_let_go)
{
    if (!ent_has_cell(resident)) {
        ent_placement_end(cluster, resident, why,
                          has_let_go ? 0 : ent_cluster_now(cluster) + cluster->def.timeout_ticks);
        return;
    }
    /* Only a message from this process to itself was lost. */
    resident->cell.open_questions = 0;
    ent_release_calls(cluster, &resident->cell.held);
}

static void mourn(ent_cluster *cluster, ent_resident *resident, uint16_t process, ent_status why,
                  bool has_let_go)
{
    bool is_home = ent_is_home(cluster, resident),
         lost_base = !is_home && resident->home == process;
    ent_forget_haunt(resident, process);
    if (!ent_entity_is_alive(resident->entity)) {
        resident->home = lost_base ? 0 : resident->home;
        return;
    }
    if (is_home && resident->cell.process == process)
        lose_cell(cluster, resident, why, has_let_go);
    if (ent_has_cell(resident)) {
        ent_journey *journey = &resident->journey;
        if (lost_base) {
            ent_cell_abandon(cluster, resident);
        } else if (journey->target == process) {
            journey->is_offered = false;
            ent_departure_give_up(cluster, resident, why);
        }
        return;
    }
    if (lost_base || resident->journey.ticket.source == process)
        ent_arrival_drop(cluster, resident);
    if (lost_base) /* without which no target takes over */
        ent_ghost_stop_waiting(cluster, resident);
    if (resident->source == process)
        ent_ghost_end(cluster, resident);
    ent_resident_tidy(cluster, resident);
}

/* Hooks may remove residents, which moves the last one down. Meeting that one again is harmless. */
void ent_lose_link(ent_cluster *cluster, ent_link *link, ent_status why, bool has_let_go)
{
    uint16_t process = link->process;
    ent_link_reset(link, &cluster->heap, ++cluster->serial);
    ent_ties_lose(cluster, process);
    for (uint32_t i = cluster->residents.count; i--;) {
        if (i < cluster->residents.count)
            mourn(cluster, cluster->residents.items[i], process, why, has_let_go);
    }
    cluster->world->callback_depth++;
    if (cluster->def.on_link_lost && process != cluster->process)
        cluster->def.on_link_lost(cluster->def.context, process, why);
    cluster->world->callback_depth--;
}

void ent_check_links(ent_cluster *cluster)
{
    for (uint32_t i = 1; i < cluster->links.count; i++) {
        ent_link *link = cluster->links.items[i];
        bool is_silent = link->is_wanted &&
                         ent_cluster_now(cluster) - link->heard_tick > cluster->def.timeout_ticks;
        if (link->failure || is_silent)
            ent_lose_link(cluster, link, link->failure ? link->failure : ENT_ERR_TIMEOUT, false);
    }
}

static bool has_deadline(const ent_resident *resident)
{
    return resident->is_recalled || resident->cell.is_gone || resident->is_arriving ||
           resident->role == ENT_ROLE_LEAVING || resident->ghost_deadline;
}

static void attend(ent_cluster *cluster, ent_resident *resident)
{
    uint64_t now = ent_cluster_now(cluster);
    if (resident->is_recalled) {
        resident->has_yielded = true;
        ent_entity_destroy(resident->entity);
    } else if (resident->cell.is_gone && now >= resident->cell.gone_tick) {
        ent_placement_restore(cluster, resident);
    } else if (resident->role == ENT_ROLE_LEAVING) {
        if (now >= resident->journey.deadline)
            ent_departure_give_up(cluster, resident, ENT_ERR_TIMEOUT);
    } else {
        if (now >= resident->journey.deadline)
            ent_arrival_drop(cluster, resident);
        if (resident->ghost_deadline && now >= resident->ghost_deadline)
            ent_ghost_end(cluster, resident);
        ent_resident_tidy(cluster, resident);
    }
}

void ent_check_deadlines(ent_cluster *cluster)
{
    for (uint32_t i = 0, count = cluster->watched.count; i < count; i++) {
        ent_resident *resident = ent_resident_live(cluster, cluster->watched.items[i]);
        if (resident)
            attend(cluster, resident);
    }
    /* An id is listed twice if its resident has been replaced. */
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cluster->watched.count; i++) {
        ent_resident *resident = ent_resident_find(cluster, cluster->watched.items[i]);
        if (!resident || !resident->is_watched)
            continue;
        resident->is_watched = false;
        if (has_deadline(resident))
            cluster->watched.items[kept++] = resident->id;
    }
    cluster->watched.count = kept;
    for (uint32_t i = 0; i < kept; i++)
        ent_resident_find(cluster, cluster->watched.items[i])->is_watched = true;
}
