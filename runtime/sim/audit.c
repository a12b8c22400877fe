/* Judges all that a replica holds: against its own callbacks, and against the server. */
#include "simulation.h"

#include <inttypes.h>
#include <stdio.h>

sim_view ent_sim_held_view(const sim_receiver *receiver, const ent_entity *entity)
{
    if (!entity)
        return (sim_view){.level = ENT_LEVEL_UNSEEN};
    return (sim_view){(int8_t)ent_replica_level(receiver->replica, entity),
                      ent_replica_owns(receiver->replica, entity), 0};
}

void ent_sim_fail_value(const sim_receiver *receiver, const sim_actor *actor, uint32_t alias,
                        uint64_t tick, const char *problem)
{
    simulation *sim = receiver->client->sim;
    const ent_property *property = actor->info->visible[alias];
    if (!ent_sim_fail(sim, ENT_SIM_WRONG_VALUE,
                      (sim_place){.client = receiver->client, .actor = actor, .property = property},
                      problem))
        return;
    sim_value expected = {property->type, nullptr};
    if (actor->entity && sim->history[actor->history[alias]].tick <= tick)
        expected.at = ent_get(actor->entity, property);
    else
        snprintf(sim->report->expected, sizeof sim->report->expected,
                 "what the server held at tick %" PRIu64, tick);
    ent_sim_explain(sim->report, expected, true,
                    sim_held_value(receiver->copies[sim_index(sim, actor)].entity, alias).at);
}

static void audit_value(const sim_receiver *receiver, const sim_actor *actor, const sim_copy *copy,
                        uint32_t alias)
{
    simulation *sim = receiver->client->sim;
    const ent_entity_type *type = copy->entity->type;
    sim_place place = {
        .client = receiver->client, .actor = actor, .property = actor->info->visible[alias]};
    sim_value held = sim_held_value(copy->entity, alias);
    uint64_t hash = ent_sim_digest(held, false).hash;
    if (ent_replica_holds(receiver->replica, copy->entity, alias) !=
        (copy->values[alias].serial != 0))
        ent_sim_fail(sim, ENT_SIM_WRONG_VALUE, place,
                     "the replica is wrong about whether it holds a value");
    if (copy->values[alias].serial) {
        if (hash != copy->values[alias].hash &&
            ent_sim_fail(sim, ENT_SIM_WRONG_CALLBACK, place, "a value changed without a callback"))
            ent_sim_explain(sim->report, (sim_value){held.type, nullptr}, false, held.at);
        return;
    }
    sim_value initial = {
        held.type, ent_at(type->block_defaults, type->layout->properties[alias].at - ENT_BLOCK_AT)};
    if (hash != ent_sim_digest(initial, false).hash &&
        ent_sim_fail(sim, ENT_SIM_WRONG_VALUE, place,
                     "a value that has not been sent since its entity entered is not the default"))
        ent_sim_explain(sim->report, initial, false, held.at);
}

void ent_sim_audit_callbacks(const sim_receiver *receiver)
{
    simulation *sim = receiver->client->sim;
    const ent_world *world = ent_replica_world(receiver->replica);
    for (uint32_t i = 0; i < sim->actor_count && !sim_has_failed(sim); i++) {
        const sim_actor *actor = &sim->actors[i];
        const sim_copy *copy = &receiver->copies[i];
        sim_place place = {.client = receiver->client, .actor = actor};
        if (ent_world_find(world, sim->scenario.first_id + i) != copy->entity)
            ent_sim_fail(sim, ENT_SIM_WRONG_CALLBACK, place,
                         "an entity came or went without a callback");
        if (!copy->entity || sim_has_failed(sim))
            continue;
        sim_view held = ent_sim_held_view(receiver, copy->entity);
        if (held.level != copy->level)
            ent_sim_fail_view(sim, ENT_SIM_WRONG_CALLBACK, place,
                              "a level changed without a callback",
                              (sim_view){.level = (int8_t)copy->level}, held);
        if (ent_entity_space(copy->entity) != copy->space)
            ent_sim_fail(sim, ENT_SIM_WRONG_CALLBACK, place, "a space changed without a callback");
        for (uint32_t alias = 0; alias < actor->info->visible_count; alias++)
            audit_value(receiver, actor, copy, alias);
    }
}

/* At rest it compares with the entity itself, and so does not rest on the recorded history. */
static bool is_current(const simulation *sim, const sim_actor *actor, const ent_property *property,
                       uint64_t hash, sim_view view, bool is_at_rest)
{
    if (!is_at_rest)
        return ent_sim_is_true(sim, property, &sim->history[actor->history[property->alias]], hash,
                               view.is_owned, ent_sim_rate(actor->info, view, property));
    sim_value value = {property->type, ent_get(actor->entity, property)};
    return ent_sim_digest(value, !(view.is_owned && property->flags & ENT_PROPERTY_PREDICTED))
               .hash == hash;
}

static void audit_entity(const sim_receiver *receiver, const sim_actor *actor, sim_view allowed,
                         bool is_at_rest)
{
    simulation *sim = receiver->client->sim;
    const sim_copy *copy = &receiver->copies[sim_index(sim, actor)];
    const sim_held *values = copy->values;
    sim_view nearest = {0, allowed.is_owned, allowed.groups};
    if (ent_entity_space(copy->entity) != actor->space)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_VALUE, (sim_place){receiver->client, .actor = actor},
                           "the client has an entity in the wrong space", actor->space,
                           ent_entity_space(copy->entity));
    for (uint32_t alias = 0; alias < actor->info->visible_count; alias++) {
        const ent_property *property = actor->info->visible[alias];
        if (values[alias].serial && !ent_sim_may_see(actor->info, nearest, property))
            ent_sim_fail(
                sim, ENT_SIM_LEAKED,
                (sim_place){.client = receiver->client, .actor = actor, .property = property},
                "a value outlived a change of owner or group");
        bool may_see = ent_sim_may_see(actor->info, allowed, property);
        if (may_see != ent_replica_is_current(receiver->replica, copy->entity, alias) &&
            values[alias].serial)
            ent_sim_fail(sim, ENT_SIM_WRONG_VALUE,
                         (sim_place){receiver->client, actor, .property = property},
                         "the replica is wrong about whether a value is current");
        if (!may_see)
            continue;
        if (!values[alias].serial)
            ent_sim_fail_value(receiver, actor, alias, sim->tick, "a value never arrived");
        else if (!is_current(sim, actor, property, values[alias].hash, allowed, is_at_rest))
            ent_sim_fail_value(receiver, actor, alias, sim->tick,
                               is_at_rest ? "a value is out of date after the link fell silent"
                                          : "a value was held back with nothing in its way");
    }
}

void ent_sim_audit_view(const sim_receiver *receiver, bool is_at_rest)
{
    const sim_client *client = receiver->client;
    simulation *sim = client->sim;
    for (uint32_t i = 0; i < sim->actor_count && !sim_has_failed(sim); i++) {
        sim_view allowed = client->entries[i].now;
        sim_view held = ent_sim_held_view(receiver, receiver->copies[i].entity);
        if (held.level != allowed.level || held.is_owned != allowed.is_owned)
            ent_sim_fail_view(sim, ENT_SIM_WRONG_VIEW,
                              (sim_place){.client = client, .actor = &sim->actors[i]},
                              "the client is left with the wrong view of an entity", allowed, held);
        else if (allowed.level != ENT_LEVEL_UNSEEN)
            audit_entity(receiver, &sim->actors[i], allowed, is_at_rest);
    }
    const ent_entity *main =
        client->main ? receiver->copies[sim_index(sim, client->main)].entity : nullptr;
    if (ent_replica_owned(receiver->replica) != main)
        ent_sim_fail(sim, ENT_SIM_WRONG_VIEW, (sim_place){client, .actor = client->main},
                     "the client is wrong about which entity it looks from");
}
