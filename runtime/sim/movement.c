/* How entities move: at a pace that lasts a while, and by leaps that test the edges. */
#include "simulation.h"

#include <float.h>
#include <math.h>

typedef struct point {
    double x, y, z;
} point;

double ent_sim_any_coordinate(simulation *sim)
{
    const sim_scenario *scenario = &sim->scenario;
    return scenario->origin + ent_random_between(&sim->random, -scenario->extent, scenario->extent);
}

uint32_t ent_sim_any_space(simulation *sim)
{
    static const uint32_t spaces[] = {0, 1, ENT_NO_SPACE - 1};
    return spaces[ent_random_below(&sim->random, sim->scenario.space_count)];
}

/* From a point to the lanes of a position, and back. */
static point upright(const ent_property *position, point at)
{
    return position->flags & ENT_PROPERTY_XY ? (point){at.x, at.z, at.y} : at;
}

static point point_of(const sim_actor *actor)
{
    const ent_property *position = actor->info->position;
    const float *lanes = ent_get(actor->entity, position);
    return upright(position, (point){lanes[0], lanes[1], lanes[position->type->count - 1]});
}

static sim_number nearest_position(const ent_type *type, point to)
{
    sim_number value;
    ent_sim_store_lane(type, &value, 0, to.x);
    ent_sim_store_lane(type, &value, 1, to.y);
    ent_sim_store_lane(type, &value, type->count - 1, to.z);
    return value;
}

static void put(simulation *sim, sim_actor *actor, point to)
{
    const ent_property *position = actor->info->position;
    uint32_t bit = sim_bit(actor->info, position);
    sim_number value = nearest_position(position->type, upright(position, to));
    ent_entity *cell = ent_sim_cell(sim, actor);
    ent_status status = ent_set(ent_edit(actor->entity, bit), &value);
    if (!status && cell && cell != actor->entity)
        status = ent_set(ent_edit(cell, bit), &value);
    ent_sim_expect_ok(sim, (sim_place){.actor = actor, .property = position},
                      "a valid position was refused", status);
    ent_sim_record(sim, actor, position);
}

static point any_point(simulation *sim)
{
    point made = {.x = ent_sim_any_coordinate(sim)};
    made.z = ent_sim_any_coordinate(sim);
    made.y = ent_random_between(&sim->random, 0, 10);
    return made;
}

ent_vec3 ent_sim_any_position(simulation *sim, const sim_actor *actor)
{
    const ent_type *type = actor->info->position->type;
    sim_number value = nearest_position(type, upright(actor->info->position, any_point(sim)));
    return (ent_vec3){value.lanes[0], value.lanes[1], value.lanes[type->count - 1]};
}

static void change_space(simulation *sim, sim_actor *actor, uint32_t space)
{
    ent_entity *cell = ent_sim_cell(sim, actor);
    actor->space = space;
    actor->space_tick = sim->tick;
    ent_entity_set_space(actor->entity, space);
    if (cell)
        ent_entity_set_space(cell, space);
}

void ent_sim_teleport(simulation *sim, sim_actor *actor, uint32_t space, const ent_vec3 *position)
{
    change_space(sim, actor, space);
    if (position)
        put(sim, actor,
            upright(actor->info->position, (point){position->x, position->y, position->z}));
}

static void change_movement(simulation *sim, sim_actor *actor)
{
    static const sim_movement movements[] = {SIM_WALKING, SIM_WALKING, SIM_RUNNING, SIM_TREMBLING};
    ent_random *random = &sim->random;
    const ent_property *position = actor->info->position;
    actor->movement = ent_random_chance(random, sim->scenario.moving_percent)
                          ? SIM_PICK(random, movements)
                          : SIM_RESTING;
    double speed = sim->scenario.reach * (actor->movement == SIM_RUNNING ? 0.08 : 0.01);
    if (actor->movement == SIM_TREMBLING)
        speed = position->threshold > 0 ? position->threshold * 0.5 : speed * 0.01;
    for (uint32_t lane = 0; lane < 3; lane++)
        actor->heading[lane] = ent_random_between(random, -speed, speed);
    if (ent_random_chance(random, 70))
        actor->heading[1] = 0;
}

void ent_sim_place_actor(simulation *sim, sim_actor *actor)
{
    actor->space = 0;
    if (sim->scenario.space_count > 1)
        change_space(sim, actor, ent_sim_any_space(sim));
    if (!actor->info->position)
        return;
    put(sim, actor, any_point(sim));
    change_movement(sim, actor);
}

/* Just inside, on, or just outside a distance at which some client's view of the actor changes. */
static point any_edge(simulation *sim, const sim_actor *actor)
{
    static const double misses[] = {0, 1e-4, -1e-4, 3e-3, -3e-3};
    ent_random *random = &sim->random;
    const sim_client *client = &sim->clients[ent_random_below(random, sim->scenario.client_count)];
    ent_viewpoint center = ent_sim_viewpoint(client);
    if (isnan(center.x))
        return any_point(sim);
    const ent_entity_type *type = actor->info->type;
    uint32_t pick = ent_random_below(random, type->level_count);
    ent_level level = type->levels[pick];
    if (pick + 1 == type->level_count)
        level = (ent_level){.radius = type->visibility.view > 0 ? type->visibility.view
                                                                : client->def.radius,
                            .hysteresis = client->def.hysteresis};
    double distance = level.radius + (ent_random_chance(random, 50) ? level.hysteresis : 0);
    distance *= 1 + SIM_PICK(random, misses);
    double cosine = ent_random_between(random, -1, 1);
    return (point){center.x + distance * cosine, isnan(center.y) ? 0 : center.y,
                   center.z + distance * sqrt(1 - cosine * cosine)};
}

static point any_wild_point(simulation *sim)
{
    static const double wild[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -1e30, 3e9, -0.0, 1e7};
    point made = any_point(sim);
    double *lanes[] = {&made.x, &made.y, &made.z};
    double *lane = SIM_PICK(&sim->random, lanes);
    *lane = SIM_PICK(&sim->random, wild);
    return made;
}

/* About as many steps as a byte can tell apart. */
static point any_hop(simulation *sim, const sim_actor *actor)
{
    static const double steps[] = {63, 64, 126, 127, 128, 129, 256, -127, -128, -129};
    point made = point_of(actor);
    made.x += actor->info->position->type->step * SIM_PICK(&sim->random, steps);
    return made;
}

static void leap(simulation *sim, sim_actor *actor)
{
    uint32_t pick = ent_random_below(&sim->random, 10);
    if (pick < 4)
        put(sim, actor, any_edge(sim, actor));
    else if (pick < 6)
        put(sim, actor, any_hop(sim, actor));
    else
        put(sim, actor, pick < 9 ? any_point(sim) : any_wild_point(sim));
    if (pick % 2 && !sim_is_cluster(sim)) {
        ent_sim_expect_ok(sim, (sim_place){.actor = actor}, "a teleport was refused",
                          ent_entity_teleport(actor->entity, actor->space, nullptr));
        actor->teleported_until = sim->tick + 1;
    }
}

/* Whoever has strayed from the field turns back, and from far away is soon carried back. */
static void step(simulation *sim, sim_actor *actor)
{
    const sim_scenario *scenario = &sim->scenario;
    point at = point_of(actor);
    double *heading = actor->heading, x = at.x - scenario->origin, z = at.z - scenario->origin;
    if (!(fabs(x) + fabs(z) < 8 * scenario->reach) && ent_random_chance(&sim->random, 15)) {
        put(sim, actor, any_point(sim));
        return;
    }
    if (actor->movement == SIM_RESTING)
        return;
    if (fabs(x) > scenario->extent)
        heading[0] = copysign(heading[0], -x);
    if (fabs(z) > scenario->extent)
        heading[2] = copysign(heading[2], -z);
    double way = actor->movement == SIM_TREMBLING && ent_random_chance(&sim->random, 40) ? -1 : 1;
    put(sim, actor,
        (point){at.x + way * heading[0], at.y + way * heading[1], at.z + way * heading[2]});
}

void ent_sim_move(simulation *sim, sim_actor *actor)
{
    uint32_t pick = ent_random_below(&sim->random, 4000);
    if (pick < 20 && sim->scenario.space_count > 1)
        change_space(sim, actor, ent_sim_any_space(sim));
    if (pick % 100 < 1 + sim->scenario.steering_percent / 4)
        ent_sim_write_keys(sim, actor, 50);
    if (!actor->info->position)
        return;
    if (pick >= 3700)
        change_movement(sim, actor);
    if (pick < 10 + sim->scenario.moving_percent)
        leap(sim, actor);
    else
        step(sim, actor);
}
