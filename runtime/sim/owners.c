/* Which client owns what: the game's changes, each noted in the model. */
#include "calls.h"

static void expect_ok(sim_client *client, const sim_actor *actor, ent_status status)
{
    ent_sim_expect_ok(client->sim, (sim_place){.client = client, .actor = actor},
                      "a valid change of owner failed", status);
}

static sim_actor *any_of(const sim_client *client, ent_random *random)
{
    return client->owned_count ? client->all_owned[ent_random_below(random, client->owned_count)]
                               : nullptr;
}

sim_actor *ent_sim_any_owned(simulation *sim)
{
    return any_of(&sim->clients[ent_random_below(&sim->random, sim->scenario.client_count)],
                  &sim->random);
}

static void look_from(sim_client *client, sim_actor *actor)
{
    client->main = actor;
    ent_sim_lose_view(client);
}

void ent_sim_disown(sim_actor *actor)
{
    sim_client *client = actor->owner;
    if (!client)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < client->owned_count; i++) {
        if (client->all_owned[i] != actor)
            client->all_owned[kept++] = client->all_owned[i];
    }
    client->owned_count = kept;
    ent_sim_unsettle_owner(actor);
    actor->owner = nullptr;
    if (client->main != actor)
        return;
    if (actor->entity || client->has_several)
        look_from(client, kept ? client->all_owned[0] : nullptr);
    else
        client->main = nullptr;
}

static void take_away(sim_actor *actor)
{
    if (actor->owner)
        ent_sim_calls_note_owner(actor->owner, actor);
    ent_sim_disown(actor);
}

static void give(sim_client *client, sim_actor *actor)
{
    if (actor->owner == client)
        return;
    take_away(actor);
    ent_sim_calls_note_owner(client, actor);
    actor->owner = client;
    client->all_owned[client->owned_count++] = actor;
    /* A view that is still on its way to the cell must now come back before another can start. */
    if (!client->has_several && client->owned_count > 1) {
        client->has_several = true;
        ent_sim_lose_view(client);
    }
    sim_view_entry *entry = &client->entries[sim_index(client->sim, actor)];
    if (!entry->was_owned)
        entry->owned_since = client->sim->tick;
    entry->was_owned |= sim_is_cluster(client->sim);
    for (uint32_t i = 0; i < client->owned_count; i++)
        ent_sim_unsettle_owner(client->all_owned[i]);
    if (!client->main)
        look_from(client, actor);
}

/* One that only waits for its cell to end takes no new owner. */
static sim_actor *if_ownable(const sim_client *client, sim_actor *actor)
{
    ent_entity *base = ent_sim_base(client->sim, actor);
    if (!actor || ent_entity_state(base) != ENT_STATE_DESTROYING || actor->owner == client)
        return actor;
    if (ent_witness_add_owned(client->witness, base) != ENT_ERR_STATE)
        ent_sim_fail(client->sim, ENT_SIM_WRONG_BODY, (sim_place){.client = client, .actor = actor},
                     "an entity that is being destroyed took a new owner");
    return nullptr;
}

void ent_sim_set_owned(sim_client *client, sim_actor *actor)
{
    actor = if_ownable(client, actor);
    for (uint32_t i = client->owned_count; i--;) {
        if (client->all_owned[i] != actor)
            take_away(client->all_owned[i]);
    }
    if (actor)
        give(client, actor);
    expect_ok(client, actor,
              ent_witness_set_owned(client->witness, ent_sim_base(client->sim, actor)));
}

static void change_several(sim_client *client, sim_actor *other)
{
    simulation *sim = client->sim;
    sim_actor *own = any_of(client, &sim->random);
    uint32_t pick = ent_random_below(&sim->random, 10);
    if (pick < 5 && if_ownable(client, other) && client->owned_count < SIM_MAX_OWNED) {
        give(client, other);
        expect_ok(client, other, ent_witness_add_owned(client->witness, ent_sim_base(sim, other)));
    } else if (pick < 7 && own) {
        take_away(own);
        expect_ok(client, own, ent_witness_remove_owned(client->witness, ent_sim_base(sim, own)));
    } else if (own) {
        look_from(client, own);
        expect_ok(client, own, ent_witness_look_from(client->witness, ent_sim_base(sim, own)));
    }
}

void ent_sim_change_owned(sim_client *client)
{
    simulation *sim = client->sim;
    uint32_t pick = ent_random_below(&sim->random, 10);
    sim_actor *actor = pick < 2   ? ent_sim_any_owned(sim)
                       : pick > 2 ? ent_sim_any_actor(sim)
                                  : nullptr;
    if (client->wants_several && ent_random_chance(&sim->random, 85))
        change_several(client, actor);
    else
        ent_sim_set_owned(client, actor);
}
