/* What happens in a tick of play: entities come and go and are written to, and so do clients. */
#include "calls.h"

enum {
    TRIES = 8,
    SPARE_IDS = 64
};

sim_actor *ent_sim_any_actor(simulation *sim)
{
    for (uint32_t i = 0; i < TRIES && sim->actor_count; i++) {
        sim_actor *actor = &sim->actors[ent_random_below(&sim->random, sim->actor_count)];
        if (actor->entity)
            return actor;
    }
    return nullptr;
}

/* Favours the types that clients have most to do with. */
static const sim_type_info *any_type_info(simulation *sim)
{
    const sim_type_info *best = nullptr;
    int best_score = -1;
    uint32_t tries = sim->scenario.is_crowded ? 4 * TRIES : 1 + ent_random_below(&sim->random, 4);
    while (tries--) {
        const sim_type_info *info =
            &sim->type_infos[ent_random_below(&sim->random, sim->def.schema->type_count)];
        int score =
            (info->client_type != nullptr) + info->is_seen_by_others * (info->position ? 2 : 1);
        if (score > best_score) {
            best = info;
            best_score = score;
        }
    }
    return best;
}

/* One that is not saved stays hidden only if it is back by the next tick. */
static void reset_if_in_doubt(simulation *sim, const sim_actor *actor)
{
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        sim_view_entry *entry = client->number ? &client->entries[sim_index(sim, actor)] : nullptr;
        if (!entry || !entry->may_be_hidden)
            continue;
        ent_witness_reset(client->witness, actor->entity);
        entry->may_be_hidden = false;
        entry->shown = SIM_NOT_GIVEN;
    }
}

static void bring_to_life(simulation *sim, sim_actor *actor, bool is_new)
{
    const sim_type_info *info = actor->info;
    sim_place place = {.actor = actor};
    ent_id id = sim->scenario.first_id + sim_index(sim, actor);
    ent_status status = ENT_OK;
    const ent_entity_type *type = ent_sim_type_in(sim, actor, sim->world);
    if (is_new)
        actor->entity = ent_entity_create(sim->world, type);
    else
        status = ent_entity_restore(sim->world, type, id, &actor->entity);
    if (actor->entity && sim->report->counts.reloads && !sim_is_cluster(sim))
        ent_sim_check_defaults(sim, actor);
    status =
        status ? status : ent_random_fill(&sim->random, actor->entity, sim->scenario.fill_percent);
    if (!ent_sim_expect_ok(sim, place, "an entity could not be created and filled", status))
        return;
    if (actor->entity->id != id)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_VALUE, place, "ids do not count up", id,
                           actor->entity->id);
    for (uint32_t alias = 0; alias < info->visible_count; alias++)
        ent_sim_record(sim, actor, info->visible[alias]);
    ent_sim_place_actor(sim, actor);
    ent_sim_write_keys(sim, actor, 90);
    if (sim_is_cluster(sim))
        ent_sim_create_base(sim, actor);
    else if (!is_new)
        reset_if_in_doubt(sim, actor);
}

/* Once the ids are used up, and now and then before, a destroyed entity comes back instead. */
static void create(simulation *sim)
{
    if (sim->actor_count == sim->actor_limit ||
        (sim->tick && sim->actor_count && ent_random_chance(&sim->random, 30))) {
        sim_actor *actor = &sim->actors[ent_random_below(&sim->random, sim->actor_count)];
        if (!actor->entity)
            bring_to_life(sim, actor, false);
        return;
    }
    sim_actor *actor = &sim->actors[sim->actor_count];
    actor->info = any_type_info(sim);
    actor->history = ent_sim_allocate(sim, actor->info->visible_count, sizeof *actor->history);
    if (!actor->history)
        return;
    sim->actor_count++;
    bring_to_life(sim, actor, true);
}

void ent_sim_forget(simulation *sim, sim_actor *actor)
{
    const ent_layout *layout = actor->info->type->layout;
    bool is_saved = false;
    for (uint32_t bit = 0; bit < layout->property_count; bit++)
        is_saved |= (layout->properties[bit].flags & ENT_PROPERTY_PERSISTENT) != 0;
    actor->last_rules = ent_sim_rules_of(actor->info, actor->entity);
    ent_entity_destroy(actor->entity);
    ent_sim_calls_note_death(sim, actor);
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        if (client->number)
            ent_sim_note_end(client, actor);
    }
    actor->ended_until = sim->tick + 1;
    actor->entity = nullptr;
    ent_sim_disown(actor);
    for (sim_client *client = sim->clients; client < sim->clients + SIM_MAX_CLIENTS; client++) {
        if (!client->number)
            continue;
        sim_view_entry *entry = &client->entries[sim_index(sim, actor)];
        bool is_hidden = entry->shown == ENT_LEVEL_UNSEEN;
        entry->may_be_hidden |= is_hidden && !is_saved;
        /* In a cluster, a ghost of it may stay in view for a while. */
        if (sim_is_cluster(sim))
            continue;
        entry->now = (sim_view){.level = ENT_LEVEL_UNSEEN};
        entry->listed = SIM_NOT_GIVEN;
        entry->shown = is_hidden ? ENT_LEVEL_UNSEEN : SIM_NOT_GIVEN;
    }
}

static void churn(simulation *sim)
{
    sim_actor *actor = ent_sim_any_actor(sim);
    bool is_short = ent_world_entity_count(sim->world) < sim->scenario.entity_count;
    if (!actor || ent_random_chance(&sim->random, is_short ? 70 : 40)) {
        create(sim);
        return;
    }
    (sim_is_cluster(sim) ? ent_sim_request_destroy : ent_sim_forget)(sim, actor);
    if (!actor->entity && ent_random_chance(&sim->random, 10))
        bring_to_life(sim, actor, false);
}

/* In a cluster the same numbers make the same edit twice: to the body, and to the model. */
static void edit_property(simulation *sim, sim_actor *actor, uint32_t bit)
{
    const ent_property *property = &actor->info->type->layout->properties[bit];
    ent_entity *body =
        (property->flags & ENT_PROPERTY_BASE ? ent_sim_base : ent_sim_cell)(sim, actor);
    if (!body)
        return;
    ent_random again = sim->random;
    ent_status status = ent_random_edit(&sim->random, ent_edit(body, bit));
    if (!status && body != actor->entity)
        status = ent_random_edit(&again, ent_edit(actor->entity, bit));
    ent_sim_expect_ok(sim, (sim_place){.actor = actor, .property = property},
                      "a valid write was refused", status);
    ent_sim_record(sim, actor, property);
}

/* Half the edits go to one property, so that they overlap in flight; many to what clients own. */
static void edit(simulation *sim)
{
    ent_random *random = &sim->random;
    sim_actor *actor = &sim->actors[sim->hot_actor];
    uint32_t bit = sim->hot_bit;
    if (!actor->entity || ent_random_chance(random, 50)) {
        actor = ent_random_chance(random, 25) ? ent_sim_any_owned(sim) : ent_sim_any_actor(sim);
        if (!actor)
            return;
        const sim_type_info *info = actor->info;
        bit = info->visible_count && ent_random_chance(random, sim_is_cluster(sim) ? 50 : 85)
                  ? sim_bit(info, info->visible[ent_random_below(random, info->visible_count)])
                  : ent_random_below(random, info->type->layout->property_count);
    }
    const ent_layout *layout = actor->info->type->layout;
    if (bit >= layout->property_count)
        return;
    const ent_property *property = &layout->properties[bit];
    if (ent_random_chance(random, sim_has_parts(property->type) ? 15 : 3)) {
        sim->hot_actor = sim_index(sim, actor);
        sim->hot_bit = bit;
    }
    edit_property(sim, actor, bit);
}

/* Cells that clients own move most, since they take a view along. */
static void cluster_action(simulation *sim)
{
    sim_actor *actor =
        ent_random_chance(&sim->random, 30) ? ent_sim_any_owned(sim) : ent_sim_any_actor(sim);
    if (actor)
        ent_sim_cluster_action(sim, actor);
}

static void play_entities(simulation *sim)
{
    const sim_scenario *scenario = &sim->scenario;
    for (uint32_t left = ent_random_below(&sim->random, scenario->edit_count + 1);
         left && !sim_has_failed(sim); left--) {
        edit(sim);
        if (sim_is_cluster(sim) && ent_random_chance(&sim->random, 5))
            cluster_action(sim);
    }
    for (sim_actor *actor = sim->actors; actor < sim->actors + sim->actor_count; actor++) {
        if (ent_sim_cell(sim, actor) && !sim_has_failed(sim))
            ent_sim_move(sim, actor);
        ent_sim_search(sim, scenario->is_crowded ? 0 : 2);
    }
    ent_sim_reload(sim);
    ent_sim_make_calls(sim);
    while (ent_random_chance(&sim->random, scenario->churn_percent) && !sim_has_failed(sim)) {
        churn(sim);
        ent_sim_search(sim, 20);
        ent_sim_make_calls(sim);
    }
    while (sim_is_cluster(sim) &&
           ent_random_chance(&sim->random, scenario->cluster_action_percent) &&
           !sim_has_failed(sim))
        cluster_action(sim);
}

static void play_client(simulation *sim, sim_client *client)
{
    if (!client->number) {
        if (ent_random_chance(&sim->random, 20))
            ent_sim_join(sim, client);
    } else if (ent_random_below(&sim->random, 2000) < sim->scenario.churn_percent) {
        ent_sim_leave(client);
    } else {
        ent_sim_steer(client);
    }
}

void ent_sim_play(simulation *sim)
{
    ent_sim_search(sim, 10);
    if (sim->actor_count)
        play_entities(sim);
    ent_sim_search(sim, 20);
    for (uint32_t i = 0; i < sim->scenario.client_count && !sim_has_failed(sim); i++)
        play_client(sim, &sim->clients[i]);
}

void ent_sim_populate(simulation *sim)
{
    const sim_scenario *scenario = &sim->scenario;
    sim->actor_limit = scenario->entity_count + SPARE_IDS;
    sim->actors = ent_sim_allocate(sim, sim->actor_limit, sizeof *sim->actors);
    if (scenario->counts_traffic)
        ent_sim_expect_ok(sim, (sim_place){}, "traffic could not be counted",
                          ent_world_count_traffic(sim->world, true));
    while (sim->def.schema->type_count && sim->actor_count < scenario->entity_count &&
           !sim_has_failed(sim))
        create(sim);
    if (!sim_has_failed(sim) && ent_random_chance(&sim->random, 70))
        ent_sim_join(sim, sim->clients);
}
