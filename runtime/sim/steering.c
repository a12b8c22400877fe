/* What the server does to a witness. Each call is also noted in the model. */
#include "calls.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_STALL_TICKS = 12
};

static void expect_ok(sim_client *client, const sim_actor *actor, ent_status status)
{
    ent_sim_expect_ok(client->sim, (sim_place){.client = client, .actor = actor},
                      "a valid call to a witness failed", status);
}

/* The witness to tell of a new setting; or NULL, and it is told later. */
static ent_witness *to_tell(sim_client *client)
{
    ent_witness *viewer = ent_sim_viewer(client);
    client->must_restate |= !viewer;
    return viewer;
}

static void tell_viewpoint(sim_client *client)
{
    ent_witness *viewer = to_tell(client);
    if (viewer)
        expect_ok(client, nullptr,
                  ent_witness_set_viewpoint(viewer,
                                            client->has_viewpoint ? &client->viewpoint : nullptr));
}

static void tell_radius(sim_client *client)
{
    ent_witness *viewer = to_tell(client);
    if (viewer)
        expect_ok(client, nullptr,
                  ent_witness_set_radius(viewer, client->def.radius, client->def.hysteresis));
}

static void tell_budget(sim_client *client)
{
    ent_witness *viewer = to_tell(client);
    if (viewer)
        expect_ok(client, nullptr, ent_witness_set_budget(viewer, client->def.budget_bytes));
}

static void tell_list(sim_client *client)
{
    simulation *sim = client->sim;
    ent_witness *viewer = ent_sim_viewer(client);
    ent_sight *sights = ent_sim_allocate(sim, sim->actor_count, sizeof *sights);
    uint32_t count = 0, first = ent_random_below(&sim->random, sim->actor_count);
    for (uint32_t i = 0; i < sim->actor_count && sights; i++) {
        uint32_t index = (first + i) % sim->actor_count;
        ent_sight sight = {ent_sim_viewed(client, &sim->actors[index]),
                           client->entries[index].listed};
        if (sight.entity && sight.level != SIM_NOT_GIVEN)
            sights[count++] = sight;
    }
    if (viewer)
        expect_ok(client, nullptr, ent_witness_set_view(viewer, sights, count));
    free(sights);
}

static void tell_groups(sim_client *client)
{
    ent_witness *viewer = to_tell(client);
    for (uint32_t i = 0; viewer && i < SIM_JOINABLE; i++) {
        sim_group group = client->joinable[i];
        if (group.value)
            expect_ok(client, nullptr,
                      (client->has_joined >> i & 1
                           ? ent_witness_join_group
                           : ent_witness_leave_group)(viewer, group.kind->name, group.value));
    }
}

static void look_from(sim_client *client, const ent_viewpoint *viewpoint)
{
    client->has_viewpoint = viewpoint != nullptr;
    if (viewpoint)
        client->viewpoint = *viewpoint;
    tell_viewpoint(client);
}

static void spectate(sim_client *client)
{
    static const float wild[] = {NAN, INFINITY, -3e38f, 1e12f};
    simulation *sim = client->sim;
    ent_viewpoint viewpoint = {.space = ent_sim_any_space(sim)};
    viewpoint.x = (float)ent_sim_any_coordinate(sim);
    viewpoint.y = (float)ent_random_between(&sim->random, 0, 10);
    viewpoint.z = ent_random_chance(&sim->random, 5) ? SIM_PICK(&sim->random, wild)
                                                     : (float)ent_sim_any_coordinate(sim);
    look_from(client, &viewpoint);
}

static void drift(sim_client *client)
{
    double most = client->sim->scenario.reach * 0.05;
    ent_viewpoint viewpoint = client->viewpoint;
    viewpoint.x += (float)ent_random_between(&client->sim->random, -most, most);
    viewpoint.z += (float)ent_random_between(&client->sim->random, -most, most);
    look_from(client, &viewpoint);
}

/* By distance, any level, or one past the last. */
static int8_t any_level(simulation *sim, const sim_actor *actor)
{
    if (ent_random_chance(&sim->random, 40))
        return ENT_LEVEL_BY_DISTANCE;
    return (int8_t)ent_random_below(&sim->random, actor->info->type->level_count + 1u);
}

static void overrule(sim_client *client)
{
    simulation *sim = client->sim;
    sim_actor *actor = &sim->actors[sim->hot_actor];
    if (!actor->entity || ent_random_chance(&sim->random, 70))
        actor = ent_sim_any_actor(sim);
    ent_witness *viewer = ent_sim_viewer(client);
    ent_entity *entity = actor && viewer ? ent_sim_viewed(client, actor) : nullptr;
    if (!entity)
        return;
    int8_t *shown = &client->entries[sim_index(sim, actor)].shown;
    if (*shown != SIM_NOT_GIVEN && ent_random_chance(&sim->random, 60)) {
        *shown = SIM_NOT_GIVEN;
        expect_ok(client, actor, ent_witness_reset(viewer, entity));
    } else if (ent_random_chance(&sim->random, 35)) {
        *shown = ENT_LEVEL_UNSEEN;
        expect_ok(client, actor, ent_witness_hide(viewer, entity));
    } else {
        *shown = any_level(sim, actor);
        expect_ok(client, actor, ent_witness_show(viewer, entity, *shown));
    }
}

static void list_view(sim_client *client, uint32_t percent)
{
    simulation *sim = client->sim;
    for (uint32_t i = 0; i < sim->actor_count; i++) {
        const sim_actor *actor = &sim->actors[i];
        client->entries[i].listed = SIM_NOT_GIVEN;
        if (actor->entity && ent_random_chance(&sim->random, percent))
            client->entries[i].listed = any_level(sim, actor);
    }
    tell_list(client);
}

/* Without a list, a client that has no place or radius would see next to nothing. */
void ent_sim_give_viewpoint(sim_client *client)
{
    simulation *sim = client->sim;
    if (ent_random_chance(&sim->random, 85))
        ent_sim_set_owned(client, ent_sim_any_actor(sim));
    while (client->wants_several && ent_random_chance(&sim->random, 75))
        ent_sim_change_owned(client);
    ent_sim_choose_joinable(client);
    bool has_place = client->main && client->main->info->position;
    if (ent_random_chance(&sim->random, has_place ? 10 : 70))
        spectate(client);
    if (ent_random_chance(&sim->random, has_place && client->def.radius > 0 ? 10 : 80))
        list_view(client, sim->scenario.is_crowded ? 95 : 60);
}

static void steer_once(sim_client *client)
{
    static const uint32_t listed_percents[] = {0, 20, 60, 95};
    simulation *sim = client->sim;
    ent_witness_def *def = &client->def;
    switch (ent_random_below(&sim->random, 13)) {
    case 0:
    case 1:
    case 2:
        ent_sim_change_owned(client);
        break;
    case 3:
        if (client->has_viewpoint && ent_random_chance(&sim->random, 60))
            look_from(client, nullptr);
        else
            spectate(client);
        break;
    case 4:
        ent_sim_choose_radius(sim, def);
        tell_radius(client);
        break;
    case 5:
        def->budget_bytes = ent_sim_choose_budget(sim);
        tell_budget(client);
        break;
    case 6:
        list_view(client, SIM_PICK(&sim->random, listed_percents));
        break;
    case 7:
        client->has_joined ^= 1u << ent_random_below(&sim->random, SIM_JOINABLE);
        tell_groups(client);
        break;
    default:
        overrule(client);
    }
}

void ent_sim_steer(sim_client *client)
{
    ent_random *random = &client->sim->random;
    while (ent_random_chance(random, client->sim->scenario.steering_percent))
        steer_once(client);
    if (client->has_viewpoint && ent_random_chance(random, client->sim->scenario.moving_percent))
        drift(client);
    if (!client->stall_ticks && ent_random_chance(random, client->stall_percent))
        client->stall_ticks = 1 + ent_random_below(random, MAX_STALL_TICKS);
}

/* Showing lasts only while the view's process has the entity. */
static void reset_doubtful(sim_client *client, ent_witness *viewer)
{
    simulation *sim = client->sim;
    for (const sim_actor *actor = sim->actors; actor < sim->actors + sim->actor_count; actor++) {
        sim_view_entry *entry = &client->entries[sim_index(sim, actor)];
        bool is_held =
            !client->must_restate && !entry->is_doubtful && ent_sim_viewed(client, actor);
        if (!entry->may_be_hidden && (is_held || entry->shown == ENT_LEVEL_UNSEEN))
            continue;
        ent_entity *entity = ent_sim_find(sim, actor, ent_sim_view_process(client));
        if (entity)
            expect_ok(client, actor, ent_witness_reset(viewer, entity));
        entry->shown = SIM_NOT_GIVEN;
        entry->is_doubtful = false;
        entry->may_be_hidden &= !entity;
    }
}

void ent_sim_keep_steering(sim_client *client)
{
    ent_witness *viewer = ent_sim_viewer(client);
    client->steered = viewer;
    if (!viewer)
        return;
    if (client->must_restate) {
        tell_viewpoint(client);
        tell_radius(client);
        tell_budget(client);
        tell_groups(client);
    }
    reset_doubtful(client, viewer);
    tell_list(client);
    client->must_restate = false;
}
