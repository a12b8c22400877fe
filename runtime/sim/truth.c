/* What the server held at the end of every tick, taken from the entities after each write. It does
 * not ask the dirty masks, so a write that marks nothing shows as a value that never arrives. */
#include "simulation.h"

#include <math.h>

/* The runtime may measure with floats. */
#define THRESHOLD_TOLERANCE 1.00001

ent_viewpoint ent_sim_locate(const sim_cast *cast, const ent_entity *entity)
{
    ent_viewpoint spot = {ent_entity_space(entity), NAN, 0};
    const float *lanes = cast->position ? ent_get(entity, cast->position) : NULL;
    if (lanes && isfinite(lanes[0]) && isfinite(lanes[cast->position->type->count - 1])) {
        spot.x = lanes[0];
        spot.z = lanes[cast->position->type->count - 1];
    }
    return spot;
}

/* The property's fact for this tick, made if need be; or NULL. Fact zero stands for none.
 * A cluster may send a value in the middle of a tick, so there each write has its own. */
static sim_fact *present_fact(simulation *sim, size_t *latest)
{
    if (*latest && sim->facts[*latest].tick == sim->tick && !sim_is_cluster(sim))
        return &sim->facts[*latest];
    sim_fact *facts =
        ent_sim_grow(sim, sim->facts, sim->fact_count + 1, &sim->fact_capacity, sizeof *facts);
    if (!facts)
        return NULL;
    sim->facts = facts;
    facts[++sim->fact_count] = (sim_fact){.tick = sim->tick, .previous = *latest};
    *latest = sim->fact_count;
    return &facts[*latest];
}

void ent_sim_record(simulation *sim, sim_actor *actor, const ent_property *property)
{
    sim_value value = {property->type, ent_get(actor->entity, property)};
    if (property->alias == ENT_NO_ALIAS)
        return;
    sim_fact *fact = present_fact(sim, &actor->facts[property->alias]);
    if (!fact)
        return;
    fact->digest = ent_sim_digest(value, true);
    if (property->flags & ENT_PROPERTY_VOLATILE)
        for (uint32_t lane = 0; lane < sim_lane_count(value.type); lane++)
            fact->lanes[lane] = ent_sim_lane(value, lane);
}

const sim_fact *ent_sim_fact_at(const simulation *sim, const sim_actor *actor, uint32_t alias,
                                uint64_t tick)
{
    const sim_fact *fact = &sim->facts[actor->facts[alias]];
    while (fact->tick > tick && fact->previous)
        fact = &sim->facts[fact->previous];
    return fact;
}

static bool is_near(const sim_fact *a, const sim_fact *b, double threshold)
{
    double distance = 0;
    for (uint32_t lane = 0; lane < SIM_MAX_VOLATILE_LANES; lane++)
        distance = hypot(distance, a->lanes[lane] - b->lanes[lane]);
    return distance <= threshold * THRESHOLD_TOLERANCE;
}

bool ent_sim_is_true(const simulation *sim, const ent_property *property, const sim_fact *fact,
                     uint64_t hash, bool may_be_old)
{
    if (fact->digest.hash == hash)
        return true;
    if (!may_be_old && !(property->flags & ENT_PROPERTY_VOLATILE))
        return false;
    for (size_t at = fact->previous; at; at = sim->facts[at].previous) {
        const sim_fact *earlier = &sim->facts[at];
        if (earlier->digest.hash == hash &&
            (may_be_old || is_near(earlier, fact, property->threshold)))
            return true;
    }
    return false;
}
