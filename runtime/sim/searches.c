/* The game's searches by place, each checked against a scan of every entity. */
#include "simulation.h"

#include <math.h>
#include <stdlib.h>

/* Distances this near one another may be found in either order. */
#define ORDER_TOLERANCE 1e-6

typedef enum search_kind {
    IN_RADIUS,
    IN_BOX,
    NEAREST,
    SEARCH_KINDS
} search_kind;

typedef struct question {
    ent_search search;
    search_kind kind;
    uint16_t process; /* zero for the model */
    float sizes[3];
} question;

static ent_entity *entity_at(const simulation *sim, const question *asked, const sim_actor *actor)
{
    return asked->process ? ent_sim_find(sim, actor, asked->process) : actor->entity;
}

/* The square of its distance; or NaN if the search must leave it out. */
static double measure(const question *asked, const sim_actor *actor, const ent_entity *entity)
{
    const ent_search *search = &asked->search;
    if (!entity || entity == search->except ||
        (search->type && !ent_entity_type_is(entity->type, search->type)))
        return NAN;
    ent_viewpoint spot = ent_sim_locate(actor->info, entity), center = search->center;
    double x = (double)spot.x - center.x, z = (double)spot.z - center.z;
    double y = isnan(spot.y) || isnan(center.y) ? 0 : (double)spot.y - center.y;
    double square = x * x + z * z + y * y;
    const float *sizes = asked->sizes;
    bool is_inside = asked->kind == IN_BOX
                         ? fabs(x) <= sizes[0] && fabs(z) <= sizes[1] && fabs(y) <= sizes[2]
                         : square <= (double)sizes[0] * sizes[0];
    return is_inside && spot.space == center.space ? square : NAN;
}

static question any_question(simulation *sim)
{
    static const double scales[] = {0, 0.05, 0.3, 1, 4, INFINITY};
    ent_random *random = &sim->search_random;
    question asked = {.kind = (search_kind)ent_random_below(random, SEARCH_KINDS)};
    if (sim_is_cluster(sim))
        asked.process = (uint16_t)(1 + ent_random_below(random, sim->scenario.process_count));
    for (uint32_t i = 0; i < SIM_COUNT_OF(asked.sizes); i++)
        asked.sizes[i] = (float)(sim->scenario.reach * SIM_PICK(random, scales));
    const sim_actor *near = &sim->actors[ent_random_below(random, sim->actor_count)];
    const ent_entity *entity = entity_at(sim, &asked, near);
    float origin = (float)sim->scenario.origin;
    asked.search.center =
        entity ? ent_sim_locate(near->info, entity) : (ent_viewpoint){0, origin, origin, 0};
    asked.search.except = ent_random_chance(random, 50) ? entity : nullptr;
    asked.search.type = ent_random_chance(random, 25) ? near->info->type : nullptr;
    asked.search.capacity = asked.kind == NEAREST ? ent_random_below(random, 6) : sim->actor_count;
    return asked;
}

static ent_status ask(ent_world *world, question *asked)
{
    const float *sizes = asked->sizes;
    if (asked->kind == IN_BOX)
        return ent_search_box(world, &asked->search, sizes[0], sizes[1], sizes[2]);
    return asked->kind == NEAREST ? ent_search_nearest(world, &asked->search, sizes[0])
                                  : ent_search_radius(world, &asked->search, sizes[0]);
}

static void judge(simulation *sim, const question *asked, bool *was_found)
{
    const ent_search *search = &asked->search;
    sim_place place = {.process = asked->process};
    double farthest = 0;
    for (size_t i = 0; i < search->count && i < search->capacity; i++) {
        place.actor = &sim->actors[search->found[i]->id - sim->scenario.first_id];
        uint32_t index = sim_index(sim, place.actor);
        double square = measure(asked, place.actor, search->found[i]);
        if (isnan(square) || was_found[index] ||
            search->found[i] != entity_at(sim, asked, place.actor))
            ent_sim_fail(sim, ENT_SIM_WRONG_SEARCH, place, "a search found what it should not");
        if (asked->kind == NEAREST && square * (1 + ORDER_TOLERANCE) < farthest)
            ent_sim_fail(sim, ENT_SIM_WRONG_SEARCH, place, "the nearest are out of order");
        was_found[index] = true;
        farthest = square;
    }
    bool is_full = asked->kind == NEAREST && search->count == search->capacity;
    for (uint32_t i = 0; i < sim->actor_count; i++) {
        place.actor = &sim->actors[i];
        double square = measure(asked, place.actor, entity_at(sim, asked, place.actor));
        if (!was_found[i] && square * (1 + ORDER_TOLERANCE) < (is_full ? farthest : INFINITY))
            ent_sim_fail(sim, ENT_SIM_WRONG_SEARCH, place, "a search missed an entity");
    }
}

void ent_sim_search(simulation *sim, uint32_t percent)
{
    if (!sim->actor_count || sim_has_failed(sim) ||
        !ent_random_chance(&sim->search_random, percent))
        return;
    question asked = any_question(sim);
    ent_world *world = asked.process ? sim->processes[asked.process - 1].world : sim->world;
    bool *was_found = ent_sim_allocate(sim, sim->actor_count, sizeof *was_found);
    asked.search.found = ent_sim_allocate(sim, asked.search.capacity, sizeof(ent_entity *));
    if (was_found && asked.search.found &&
        ent_sim_expect_ok(sim, (sim_place){.process = asked.process}, "a search was refused",
                          ask(world, &asked)))
        judge(sim, &asked, was_found);
    sim->report->counts.searches++;
    free(was_found);
    free(asked.search.found);
}
