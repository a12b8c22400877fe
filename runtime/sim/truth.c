/* What the server held at the end of every tick, taken from the entities after each write. It does
 * not ask the dirty masks, so a write that marks nothing shows as a value that never arrives. */
#include "simulation.h"

#include <math.h>

/* The runtime may measure with floats. */
#define THRESHOLD_TOLERANCE 1.00001

ent_viewpoint ent_sim_locate(const sim_type_info *info, const ent_entity *entity)
{
    ent_viewpoint spot = {ent_entity_space(entity), NAN, 0, NAN};
    if (!info->position)
        return spot;
    const float *lanes = ent_get(entity, info->position);
    bool is_flat = info->position->type->count == 2 || info->position->flags & ENT_PROPERTY_XY;
    bool has_height = info->position->flags & ENT_PROPERTY_XYZ;
    float z = lanes[is_flat ? 1 : 2];
    if (isfinite(lanes[0]) && isfinite(z) && (!has_height || isfinite(lanes[1])))
        spot = (ent_viewpoint){spot.space, lanes[0], z, has_height ? lanes[1] : NAN};
    return spot;
}

/* The property's value for this tick, made if need be; or NULL. Entry zero stands for none.
 * A cluster may send a value in the middle of a tick, so there each write has its own. So it has
 * where the id has been restored, since the values of the entity before are sent too. */
static sim_past_value *present_value(simulation *sim, const sim_actor *actor, size_t *latest)
{
    if (*latest && sim->history[*latest].tick == sim->tick && !sim_is_cluster(sim) &&
        actor->ended_until <= sim->tick)
        return &sim->history[*latest];
    sim_past_value *history = ent_sim_grow(sim, sim->history, sim->history_count + 1,
                                           &sim->history_capacity, sizeof *history);
    if (!history)
        return nullptr;
    sim->history = history;
    history[++sim->history_count] = (sim_past_value){.tick = sim->tick, .previous = *latest};
    *latest = sim->history_count;
    return &history[*latest];
}

void ent_sim_record(simulation *sim, sim_actor *actor, const ent_property *property)
{
    sim_value value = {property->type, ent_get(actor->entity, property)};
    if (property->alias == ENT_NO_ALIAS)
        return;
    sim_past_value *past = present_value(sim, actor, &actor->history[property->alias]);
    if (!past)
        return;
    past->digest = ent_sim_digest(value, true);
    past->owners_hash = property->flags & ENT_PROPERTY_PREDICTED ? ent_sim_digest(value, false).hash
                                                                 : past->digest.hash;
    if (property->flags & ENT_PROPERTY_LAST_CALL)
        actor->last_call = (uint32_t)ent_sim_integer(value);
    for (uint32_t lane = 0; sim_is_sampled(property) && lane < sim_lane_count(value.type); lane++)
        past->lanes[lane] = ent_sim_lane(value, lane);
}

const sim_past_value *ent_sim_value_at(const simulation *sim, const sim_actor *actor,
                                       uint32_t alias, uint64_t tick)
{
    const sim_past_value *past = &sim->history[actor->history[alias]];
    while (past->tick > tick && past->previous)
        past = &sim->history[past->previous];
    return past;
}

static bool is_near(const ent_property *property, const sim_past_value *a, const sim_past_value *b)
{
    const ent_type *type = property->type;
    double distance = 0;
    for (uint32_t lane = 0; lane < SIM_MAX_VOLATILE_LANES; lane++) {
        double apart = a->lanes[lane] - b->lanes[lane];
        distance = hypot(distance, type->flags & ENT_TYPE_ANGLE
                                       ? remainder(apart, type->max.f - type->min.f)
                                       : apart);
    }
    return distance <= property->threshold * THRESHOLD_TOLERANCE;
}

bool ent_sim_is_true(const simulation *sim, const ent_property *property,
                     const sim_past_value *past, uint64_t hash, bool is_owned, bool may_be_old)
{
    if (sim_hash_for(past, is_owned) == hash)
        return true;
    bool is_exact = is_owned && property->flags & ENT_PROPERTY_PREDICTED;
    if (!may_be_old && (is_exact || !(property->flags & ENT_PROPERTY_VOLATILE)))
        return false;
    for (size_t at = past->previous; at; at = sim->history[at].previous) {
        const sim_past_value *earlier = &sim->history[at];
        if (sim_hash_for(earlier, is_owned) == hash &&
            (may_be_old || is_near(property, earlier, past)))
            return true;
    }
    return false;
}
