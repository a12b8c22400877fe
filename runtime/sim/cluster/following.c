/* Follows a client's view from process to process, and bounds what its packets may hold.
 *
 * Nothing says in which tick a packet that has passed through the base was built. So the model
 * keeps the most that any tick has allowed since it last knew that nothing was on the way. */
#include "../simulation.h"

uint16_t ent_sim_view_process(const sim_client *client)
{
    if (!sim_is_cluster(client->sim))
        return SIM_BASE;
    if (client->is_view_lost)
        return 0;
    return client->main ? client->main->cell.process : SIM_BASE;
}

ent_witness *ent_sim_viewer(const sim_client *client)
{
    uint16_t process = ent_sim_view_process(client);
    if (process == SIM_BASE)
        return client->witness;
    return ent_entity_witness(ent_sim_find(client->sim, client->main, process));
}

ent_entity *ent_sim_viewed(const sim_client *client, const sim_actor *actor)
{
    if (!sim_is_cluster(client->sim))
        return actor->entity;
    uint16_t process = ent_sim_view_process(client);
    bool is_there =
        process && (process == actor->cell.process || actor->told_ghosts >> process & 1);
    return is_there ? ent_sim_find(client->sim, actor, process) : nullptr;
}

void ent_sim_lose_view(sim_client *client)
{
    if (!sim_is_cluster(client->sim))
        return;
    client->is_view_lost = client->has_old_packets = client->must_restate = true;
    for (uint32_t i = 0; i < client->sim->actor_count; i++)
        client->entries[i].may_be_hidden = true;
    client->is_unsettled = client->has_several;
}

void ent_sim_unsettle_owner(sim_actor *actor)
{
    sim_client *client = actor->owner;
    if (client && client->has_several && sim_is_cluster(client->sim))
        client->is_unsettled = actor->may_be_fed = true;
}

void ent_sim_note_calm(sim_client *client)
{
    client->is_view_lost &= !client->has_several;
    client->is_unsettled = false;
}

uint16_t ent_sim_fed_process(const sim_actor *actor)
{
    uint16_t process = actor->owner && actor->owner->main ? actor->owner->main->cell.process : 0;
    return process == actor->cell.process || !actor->cell.process ? 0 : process;
}

void ent_sim_note_hook(const sim_process *at, sim_actor *actor)
{
    simulation *sim = at->sim;
    actor->last_hook_tick = sim->tick;
    ent_sim_unsettle_owner(actor);
    sim->hooked_processes |= 1u << at->number;
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        if (!client->number)
            continue;
        uint16_t process = ent_sim_view_process(client);
        client->entries[sim_index(sim, actor)].is_doubtful |= !process || process == at->number;
    }
}

void ent_sim_note_arrival(simulation *sim, const sim_actor *actor)
{
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        for (uint32_t i = 0; client->main == actor && i < sim->actor_count; i++)
            client->entries[i].is_doubtful |= !ent_sim_viewed(client, &sim->actors[i]);
    }
}

void ent_sim_follow_tick(sim_client *client)
{
    simulation *sim = client->sim;
    ent_witness *viewer = ent_sim_viewer(client);
    /* A hook inside the tick may have changed what the view has, since it was steered. */
    bool is_known = !client->is_view_lost && !client->is_unsettled && viewer == client->steered &&
                    !(sim->hooked_processes >> ent_sim_view_process(client) & 1);
    /* A cell that has just ended has one last tick. */
    if (!viewer && client->main && client->main->last_hook_tick + 1 >= sim->tick)
        is_known &= !client->main->cell.is_destroying && !client->main->cell.is_recalled;
    if (viewer && is_known) {
        client->is_playing |= ent_witness_get_stats(viewer).in_view > 0;
        ent_sim_look(client);
    }
    for (uint32_t i = 0; i < sim->actor_count; i++) {
        sim_view_entry *entry = &client->entries[i];
        if (!is_known)
            entry->now = (sim_view){0, false, SIM_ALL_GROUPS};
        int8_t level = entry->now.level, best = entry->built.level;
        if (!entry->now.is_owned && level != ENT_LEVEL_UNSEEN &&
            (best == ENT_LEVEL_UNSEEN || level < best))
            entry->built.level = level;
        entry->built.groups |= entry->now.groups;
    }
    if (!client->has_several && (!client->main || client->main->cell.process == SIM_BASE ||
                                 ent_sim_is_heard(sim->processes)))
        client->is_view_lost = false;
}

void ent_sim_note_drained(sim_client *client, bool is_at_rest)
{
    simulation *sim = client->sim;
    bool is_all =
        is_at_rest || (!client->is_unsettled && ent_sim_viewer(client) == client->witness);
    client->has_old_packets = false;
    for (uint32_t i = 0; i < sim->actor_count; i++) {
        sim_view_entry *entry = &client->entries[i];
        if (is_all || !client->has_several)
            entry->was_owned = sim_owns(client, &sim->actors[i]);
        if (is_all)
            entry->built = (sim_view){.level = ENT_LEVEL_UNSEEN};
    }
}

sim_view ent_sim_allowed_view(sim_client *client, const sim_actor *actor, bool is_held_as_owned)
{
    const sim_view_entry *entry = &client->entries[sim_index(client->sim, actor)];
    if (!is_held_as_owned || !entry->was_owned)
        return entry->built;
    client->is_view_lost &= client->has_old_packets || client->has_several;
    return (sim_view){.is_owned = true};
}
