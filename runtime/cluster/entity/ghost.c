/* Ghosts: where a cell has them, and what their processes do with what it sends.
 *
 * After a migration a ghost hears from two processes, in no fixed order. The new source starts with
 * every ghosted field, and from then on the old epoch is ignored. */
#include "cell.h"
#include "cluster/flow.h"
#include "cluster/view/owned_list.h"
#include "cluster_entity.h"
#include "reload/added.h"

/* ---- At the cell ---- */

static bool has(const uint16_t *processes, size_t count, uint16_t process)
{
    while (count && processes[count - 1] != process)
        count--;
    return count > 0;
}

bool ent_haunts_have(const ent_cluster_entity *tracked, uint16_t process)
{
    return has(tracked->haunts.items, tracked->haunts.count, process);
}

void ent_haunts_send(ent_cluster *cluster, const ent_cluster_entity *tracked, uint16_t but)
{
    for (uint32_t i = 0; i < tracked->haunts.count; i++) {
        if (tracked->haunts.items[i] != but)
            ent_cluster_send(cluster, tracked->haunts.items[i]);
    }
}

void ent_ghost_put_identity(ent_cluster *cluster, const ent_cluster_entity *tracked,
                            bool log_follows)
{
    ent_growing_writer *out = &cluster->out;
    bool has_forgotten = ent_cluster_now(cluster) < tracked->broadcasts.forgotten_until;
    ent_append_entity_type(out, tracked->entity);
    ent_append_varint(out, tracked->home);
    ent_append_varint(out, tracked->life);
    ent_append_varint(out, tracked->broadcasts.number);
    ent_append_varint(out, has_forgotten ? tracked->broadcasts.forgotten : 0);
    ent_append_varint(out, log_follows);
}

void ent_ghost_put(ent_cluster *cluster, ent_cluster_entity *tracked, bool log_follows)
{
    ent_cluster_remember_flushes(tracked);
    ent_growing_writer *out =
        ent_cluster_begin(cluster, ENT_CLUSTER_GHOST, tracked->id, tracked->epoch);
    tracked->sent_space = ent_entity_space(tracked->entity);
    ent_ghost_put_identity(cluster, tracked, log_follows);
    ent_append_varint(out, tracked->sent_space);
    ent_append_varint(out, (tracked->entity->is_changed & ENT_CHANGED_TELEPORT) != 0);
    ent_cluster_put_fields(out, tracked->entity, ENT_SUBSET_GHOSTS);
}

void ent_haunts_announce(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    if (!tracked->haunts.count)
        return;
    ent_cluster_flush(cluster, tracked);
    ent_ghost_put(cluster, tracked, true);
    uint16_t fed = ent_feed_process(cluster, tracked);
    ent_haunts_send(cluster, tracked, fed);
    if (fed) {
        ent_feed_put(cluster, tracked);
        ent_cluster_send(cluster, fed);
    }
    ent_broadcast_resend_log(cluster, tracked);
}

static void tell_all(ent_cluster *cluster, const ent_cluster_entity *tracked,
                     const ent_processes *processes, ent_message_kind kind)
{
    for (uint32_t i = 0; i < processes->count; i++)
        ent_cluster_tell(cluster, processes->items[i], kind, tracked->id, tracked->epoch);
}

void ent_haunts_end(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    tell_all(cluster, tracked, &tracked->haunts, ENT_CLUSTER_GHOST_END);
    tracked->haunts.count = tracked->feed.extra_haunt = 0;
    tracked->feed.fed = (ent_owner_place){};
}

void ent_haunts_pass(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    ent_processes spare = tracked->former_haunts;
    tell_all(cluster, tracked, &tracked->haunts, ENT_CLUSTER_GHOST_PASSED);
    tracked->former_haunts = tracked->haunts;
    tracked->haunts = spare;
    tracked->haunts.count = 0;
}

void ent_haunts_remove(ent_cluster_entity *tracked, uint16_t process)
{
    for (uint32_t i = tracked->haunts.count; i--;) {
        if (tracked->haunts.items[i] == process)
            tracked->haunts.items[i] = tracked->haunts.items[--tracked->haunts.count];
    }
}

void ent_haunts_drop(ent_cluster *cluster, ent_cluster_entity *tracked, uint16_t process)
{
    if (ent_haunts_have(tracked, process) && !ent_debts_cancel_ghost(tracked, process))
        ent_cluster_tell(cluster, process, ENT_CLUSTER_GHOST_END, tracked->id, tracked->epoch);
    ent_haunts_remove(tracked, process);
}

/* The one that is fed stays, whether or not the game lists it. */
static void replace_haunts(ent_cluster *cluster, ent_cluster_entity *tracked,
                           const uint16_t *processes, size_t count)
{
    if (tracked->cell.owner.epoch)
        ent_owned_list_tell(cluster, tracked);
    uint16_t fed = ent_feed_process(cluster, tracked);
    tracked->feed.extra_haunt = has(processes, count, fed) ? 0 : fed;
    for (uint32_t i = tracked->haunts.count; i--;) {
        uint16_t process = tracked->haunts.items[i];
        if (process != fed && !has(processes, count, process))
            ent_haunts_drop(cluster, tracked, process);
    }
    for (size_t i = 0; i < count; i++) {
        if (processes[i] == cluster->process || ent_haunts_have(tracked, processes[i]))
            continue;
        if (ent_flow_has_room(cluster, processes[i]) ||
            !ent_debts_add_ghost(cluster, tracked, processes[i])) {
            ent_cluster_flush(cluster, tracked);
            ent_ghost_put(cluster, tracked, false);
            ent_cluster_send(cluster, processes[i]);
        }
        ENT_ASSERT(tracked->haunts.count < tracked->haunts.capacity);
        tracked->haunts.items[tracked->haunts.count++] = processes[i];
    }
}

ent_status ent_entity_set_ghosts(ent_entity *entity, const uint16_t *processes, size_t count)
{
    if (!entity)
        return ENT_ERR_STATE;
    ent_cluster_entity *tracked;
    ent_status status =
        ent_cluster_entity_prepare(entity, ENT_SIDE_CELL, entity->world->def.process, &tracked);
    for (size_t i = 0; i < count && !status; i++)
        status = ent_cluster_entity_prepare(entity, ENT_SIDE_CELL, processes[i], &tracked);
    if (status || !(tracked = ent_cluster_entity_peek(entity)))
        return status;
    ent_cluster *cluster = (ent_cluster *)entity->world->cluster;
    if (!tracked->home)
        return ENT_ERR_STATE;
    if (!ENT_RESERVE(&cluster->heap, &tracked->haunts, count + 1))
        return ENT_ERR_MEMORY;
    replace_haunts(cluster, tracked, processes, count);
    return ENT_OK;
}

/* ---- At the ghost ---- */

void ent_ghost_end(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    if (tracked->role != ENT_ROLE_GHOST)
        return;
    ent_cluster_run_hook(cluster, ENT_ON_GHOST_DESTROY, tracked->entity, ENT_OK);
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_NONE);
}

void ent_ghost_await_source(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    tracked->ghost_deadline = ent_cluster_now(cluster) + cluster->def.timeout_ticks;
    ent_cluster_entity_watch(cluster, tracked);
}

/* A ghost that has heard from another source since then ignores this one. */
void ent_ghost_stop_waiting(ent_cluster *cluster, ent_cluster_entity *tracked)
{
    if (!tracked->ghost_deadline)
        return;
    tell_all(cluster, tracked, &tracked->former_haunts, ENT_CLUSTER_GHOST_END);
    ent_ghost_end(cluster, tracked);
}

/* Clears away what an earlier epoch left that cannot serve this one. Returns what remains. */
static ent_cluster_entity *outdate(ent_cluster *cluster, ent_cluster_entity *tracked,
                                   bool is_same_entity)
{
    ent_id id = tracked->id;
    if (ent_cluster_has_cell(tracked)) {
        ent_cell_abandon(cluster, tracked);
        return nullptr;
    }
    ent_arrival_drop(cluster, tracked);
    if (is_same_entity)
        return tracked;
    tracked->feed.is_pinned = false;
    ent_ghost_end(cluster, tracked);
    ent_cluster_entity_tidy(cluster, tracked);
    return ent_cluster_entity_live(cluster, id);
}

static ent_cluster_entity *find_holder(ent_cluster *cluster, ent_message *message,
                                       const ent_entity_type *type, uint16_t home)
{
    ent_cluster_entity *tracked = ent_cluster_entity_live(cluster, message->id);
    if (home == cluster->process) {
        tracked = ent_cluster_entity_for_cell(cluster, message);
        return tracked && tracked->entity->type == type ? outdate(cluster, tracked, true) : nullptr;
    }
    if (tracked) {
        bool is_past = tracked->home == home && message->epoch < tracked->epoch;
        bool is_deposed = tracked->home == home && message->epoch > tracked->epoch;
        if (is_past || ent_cluster_is_home(cluster, tracked) ||
            (ent_cluster_has_cell(tracked) && !is_deposed))
            return nullptr;
        tracked = outdate(cluster, tracked, tracked->home == home && tracked->entity->type == type);
    }
    if (tracked || ent_world_find(cluster->world, message->id))
        return tracked;
    tracked = ent_cluster_entity_admit(cluster, type, message->id, home);
    ent_require(&message->in, tracked != nullptr, ENT_ERR_MEMORY);
    return tracked;
}

ent_cluster_entity *ent_ghost_read_identity(ent_cluster *cluster, ent_message *message,
                                            bool is_offer)
{
    ent_reader *in = &message->in;
    const ent_entity_type *type = ent_read_entity_type(in, cluster->world);
    uint16_t home = ent_read_process(in);
    uint64_t life = ent_read_varint(in);
    uint32_t call_number = ent_read_at_most(in, UINT32_MAX);
    uint32_t forgotten = ent_read_at_most(in, UINT32_MAX);
    bool log_follows = ent_read_at_most(in, 1);
    if (in->status)
        return nullptr;
    ent_cluster_entity *tracked = find_holder(cluster, message, type, home);
    if (!tracked)
        return nullptr;
    /* A ghost that has followed this life knows best which calls it has had. */
    if (tracked->role != ENT_ROLE_GHOST || tracked->life != life) {
        ent_broadcast_begin_life(tracked, life);
        tracked->broadcasts.number = call_number;
    } else if (!log_follows) {
        tracked->broadcasts.number = call_number; /* any that it has missed will not come */
    } else if (forgotten && ent_broadcast_is_after(forgotten, tracked->broadcasts.number)) {
        cluster->drop_status = cluster->drop_status ? cluster->drop_status : ENT_ERR_LIMIT;
    }
    if (is_offer)
        ent_broadcast_note_forgotten(cluster, tracked, forgotten);
    return tracked;
}

static bool read_state(ent_message *message, ent_entity *entity)
{
    uint32_t space = ent_read_at_most(&message->in, UINT32_MAX);
    bool has_teleported = ent_read_at_most(&message->in, 1);
    if (!ent_cluster_read_fields(&message->in, entity, ENT_SUBSET_GHOSTS))
        return false;
    if (space != ent_entity_space(entity) || has_teleported)
        ent_entity_put_in_space(entity, space);
    if (has_teleported)
        entity->is_changed |= ENT_CHANGED_TELEPORT;
    return true;
}

void ent_cluster_on_ghost(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_ghost_read_identity(cluster, message, false);
    if (!tracked)
        return;
    ent_owner_place fed = {};
    if (read_state(message, tracked->entity))
        fed = ent_feed_read(cluster, message, tracked);
    if (!ent_read_end(&message->in)) {
        ent_cluster_entity_tidy(cluster, tracked);
        return;
    }
    bool is_new = tracked->role != ENT_ROLE_GHOST;
    tracked->epoch = message->epoch;
    tracked->source = message->from;
    ent_cluster_entity_set_role(cluster, tracked, ENT_ROLE_GHOST);
    ent_feed_receive(cluster, tracked, fed);
    if (is_new)
        ent_cluster_run_hook(cluster, ENT_ON_GHOST_CREATE, tracked->entity, ENT_OK);
}

void ent_cluster_on_ghost_state(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_source(cluster, message);
    if (!tracked || !read_state(message, tracked->entity))
        return;
    if (ent_reader_left(&message->in))
        ent_cluster_read_fields(&message->in, tracked->entity,
                                ent_feed_subset(tracked, cluster->process));
    ent_read_end(&message->in);
}

void ent_cluster_on_ghost_passed(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_source(cluster, message);
    if (tracked && ent_read_end(&message->in))
        ent_ghost_await_source(cluster, tracked);
}

void ent_cluster_on_ghost_end(ent_cluster *cluster, ent_message *message)
{
    ent_cluster_entity *tracked = ent_cluster_entity_for_source(cluster, message);
    if (!tracked || !ent_read_end(&message->in))
        return;
    ent_ghost_end(cluster, tracked);
    ent_cluster_entity_tidy(cluster, tracked);
}
