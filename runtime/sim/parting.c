/* What a client may and must be told of an entity that has been destroyed. */
#include "simulation.h"

#include <math.h>

void ent_sim_note_spots(simulation *sim)
{
    for (sim_actor *actor = sim->actors; actor < sim->actors + sim->actor_count; actor++) {
        if (actor->entity)
            actor->last_spot = ent_sim_locate(actor->info, actor->entity);
    }
}

/* What counts as a jump is the runtime's affair, but a step this short is none. */
static bool may_have_jumped(const simulation *sim, const sim_actor *actor)
{
    ent_viewpoint from = actor->last_spot, to = ent_sim_locate(actor->info, actor->entity);
    double rise = isnan(to.y) ? 0 : (double)to.y - from.y;
    return from.space != to.space || hypot(hypot((double)to.x - from.x, (double)to.z - from.z),
                                           rise) > sim->scenario.grid_size / 32;
}

bool ent_sim_sees_end(const sim_client *client, const sim_actor *actor)
{
    const simulation *sim = client->sim;
    const sim_view_entry *entry = &client->entries[sim_index(sim, actor)];
    const ent_visibility *rules = &actor->info->type->visibility;
    bool may_be_barred = rules->group || rules->hidden;
    return !sim_is_cluster(sim) && entry->now.level != ENT_LEVEL_UNSEEN &&
           entry->in_view_since < sim->tick &&
           (entry->now.is_owned ||
            (entry->shown != ENT_LEVEL_UNSEEN && !may_be_barred && !may_have_jumped(sim, actor)));
}

/* Its level may change in its last tick, so only what the farthest level sees is certain. */
static void expect_last_values(sim_client *client, const sim_actor *actor, sim_copy *copy)
{
    const sim_type_info *info = actor->info;
    sim_view view = {(int8_t)(info->type->level_count - 1), sim_owns(client, actor), 0};
    for (uint32_t alias = 0; alias < info->visible_count; alias++) {
        if (ent_sim_may_see(info, view, info->visible[alias]))
            copy->values[alias].last =
                sim_hash_for(&client->sim->history[actor->history[alias]], view.is_owned);
    }
}

void ent_sim_note_end(sim_client *client, const sim_actor *actor)
{
    const simulation *sim = client->sim;
    sim_view_entry *entry = &client->entries[sim_index(sim, actor)];
    sim_copy *copy = &client->real.copies[sim_index(sim, actor)];
    if (ent_sim_sees_end(client, actor) && copy->entity &&
        copy->entered_tick >= entry->in_view_since)
        expect_last_values(client, actor, copy);
    bool is_owned = sim_owns(client, actor);
    bool may_see = entry->now.level != ENT_LEVEL_UNSEEN || actor->called_until > sim->tick;
    /* Of two that end under one id in one tick, only the second leaves its rules. */
    if (is_owned || sim_is_cluster(sim) || entry->has_just_ended) {
        entry->is_parting = true;
        entry->parting_groups = SIM_ALL_GROUPS;
    }
    entry->has_just_ended = !sim_is_cluster(sim) && may_see && entry->shown != ENT_LEVEL_UNSEEN;
    entry->parts_as_owner |= is_owned || (sim_is_cluster(sim) && entry->was_owned);
    entry->in_view_since = sim->tick + 1;
}

void ent_sim_follow_end(sim_client *client, const sim_actor *actor)
{
    sim_view_entry *entry = &client->entries[sim_index(client->sim, actor)];
    sim_standing standing = ent_sim_standing(client, &actor->last_rules);
    entry->has_just_ended = false;
    entry->is_parting |= !standing.is_barred;
    entry->parting_groups |= standing.is_barred ? 0 : standing.groups;
}

/* As in one process, an entity's calls bring it into view in the tick of its end. */
static bool may_enter_to_call(const sim_client *client, const sim_actor *actor, uint16_t process)
{
    const ent_entity *copy = ent_sim_find(client->sim, actor, process);
    if (!copy || !actor->called_until)
        return false;
    sim_rules rules = ent_sim_rules_of(actor->info, copy);
    return !ent_sim_standing(client, &rules).is_barred;
}

void ent_sim_note_copy_end(const sim_process *at, const sim_actor *actor)
{
    simulation *sim = at->sim;
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        if (!client->number)
            continue;
        uint16_t process = ent_sim_view_process(client);
        sim_view_entry *entry = &client->entries[sim_index(sim, actor)];
        if ((process && process != at->number) ||
            (entry->now.level == ENT_LEVEL_UNSEEN && !may_enter_to_call(client, actor, at->number)))
            continue;
        entry->is_parting = true;
        entry->parting_groups = SIM_ALL_GROUPS;
    }
}

void ent_sim_end_partings(sim_client *client)
{
    for (uint32_t i = 0; i < client->sim->actor_count; i++) {
        client->entries[i].is_parting = client->entries[i].parts_as_owner = false;
        client->entries[i].parting_groups = 0;
    }
}

void ent_sim_judge_leaving(const sim_receiver *receiver, const sim_actor *actor)
{
    simulation *sim = receiver->client->sim;
    const sim_copy *copy = &receiver->copies[sim_index(sim, actor)];
    for (uint32_t alias = 0; alias < actor->info->visible_count; alias++) {
        if (copy->values[alias].last && copy->values[alias].hash != copy->values[alias].last)
            ent_sim_fail(
                sim, ENT_SIM_WRONG_VALUE,
                (sim_place){receiver->client, actor, .property = actor->info->visible[alias]},
                "an entity left before its last value had arrived");
    }
}
