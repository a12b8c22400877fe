/* What a seed picks: the size and pace of the game, and each client's connection. */
#include "simulation.h"

#include <math.h>

#define USUAL_REACH 50.0

enum {
    CROWDED_PERCENT = 6,
    /* With more loss than this, a client can go unheard for the usual timeout by chance. */
    ANSWERABLE_LOSS_PERCENT = 40
};

static void study_type(simulation *sim, sim_type_info *info, const ent_entity_type *type)
{
    const ent_layout *layout = type->layout;
    info->type = type;
    if (type->alias < sim->def.client_schema->type_count)
        info->client_type = sim->def.client_schema->types[type->alias];
    info->visible = ent_sim_allocate(sim, layout->property_count, sizeof(const ent_property *));
    for (uint32_t bit = 0; bit < layout->property_count && info->visible; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (property->flags & ENT_PROPERTY_POSITION)
            info->position = property;
        if (property->alias != ENT_NO_ALIAS)
            info->visible[info->visible_count++] = property;
        info->is_seen_by_others |= (property->flags & ENT_PROPERTY_OTHERS) != 0;
        uint32_t wait = property->rate + type->levels[type->level_count - 1].rate;
        sim->longest_wait = wait > sim->longest_wait ? wait : sim->longest_wait;
    }
    ent_sim_study_keys(sim, info);
}

void ent_sim_study_schema(simulation *sim)
{
    const ent_schema *schema = sim->def.schema;
    sim->type_infos = ent_sim_allocate(sim, schema->type_count, sizeof *sim->type_infos);
    for (uint32_t i = 0; i < schema->type_count && sim->type_infos; i++)
        study_type(sim, &sim->type_infos[i], schema->types[i]);
}

/* The outermost level of one of the types that have levels. */
static double any_reach(simulation *sim)
{
    const ent_schema *schema = sim->def.schema;
    double reach = USUAL_REACH;
    for (uint32_t i = 0, found = 0; i < schema->type_count; i++) {
        const ent_entity_type *type = schema->types[i];
        double radius = type->level_count > 1 ? type->levels[type->level_count - 2].radius : 0;
        if (radius > 0 && radius < 1e12 && ent_random_below(&sim->random, ++found) == 0)
            reach = radius;
    }
    return reach;
}

static void choose_field(simulation *sim)
{
    static const double origins[] = {0, 0, 0, 0, 0, -1000, 131072, -8388608};
    static const double grid_sizes[] = {0, 0, 0.05, 0.3, 1, 1, 4, 100};
    static const uint32_t space_counts[] = {1, 1, 1, 2, 3};
    sim_scenario *scenario = &sim->scenario;
    ent_random *random = &sim->random;
    scenario->reach = any_reach(sim);
    scenario->origin = SIM_PICK(random, origins);
    scenario->extent =
        scenario->reach * ent_random_between(random, 0.1, scenario->is_crowded ? 0.5 : 1.5);
    scenario->grid_size = (float)(scenario->reach * SIM_PICK(random, grid_sizes));
    scenario->space_count = scenario->is_crowded ? 1 : SIM_PICK(random, space_counts);
}

static void choose_pace(simulation *sim)
{
    static const uint32_t edit_counts[] = {1, 3, 8, 20}, fills[] = {0, 10, 30, 100};
    static const uint32_t moving[] = {5, 40, 90}, upheavals[] = {0, 3, 10, 40};
    static const uint32_t large_sizes[] = {0, 0, 0, 300, 300, 2000, 2000, 12000};
    sim_scenario *scenario = &sim->scenario;
    ent_random *random = &sim->random;
    scenario->round_count = 1 + ent_random_below(random, 3);
    scenario->edit_count = SIM_PICK(random, edit_counts);
    scenario->fill_percent = SIM_PICK(random, fills) / (scenario->is_crowded ? 10 : 1);
    scenario->moving_percent = SIM_PICK(random, moving) / (scenario->is_crowded ? 3 : 1);
    scenario->churn_percent = SIM_PICK(random, upheavals);
    scenario->steering_percent = SIM_PICK(random, upheavals) / (scenario->is_crowded ? 4 : 1);
    random->large_bytes = SIM_PICK(random, large_sizes);
}

/* A link sends all again after a gap, so small packets suit only a game with little to say. */
static void choose_cluster(simulation *sim)
{
    static const uint32_t sizes[] = {ENT_CLUSTER_MIN_PACKET_BYTES, 1200, 8000, 60000, 60000};
    static const uint32_t cluster_actions[] = {10, 40, 70, 85};
    sim_scenario *scenario = &sim->scenario;
    ent_random *random = &sim->random;
    scenario->process_count = (uint16_t)(3 + ent_random_below(random, SIM_MAX_PROCESSES - 2));
    scenario->cluster_action_percent = SIM_PICK(random, cluster_actions);
    scenario->cluster_packet_bytes = SIM_PICK(random, sizes) + 8 * random->large_bytes;
    scenario->entity_count = 1 + scenario->entity_count / 2;
    scenario->first_id |= (ent_id)SIM_BASE << 48;
}

void ent_sim_choose_scenario(simulation *sim, bool is_cluster)
{
    static const uint32_t worker_counts[] = {1, 1, 2, 3, 7};
    static const ent_id first_ids[] = {1, 1, 120, (ent_id)1 << 40, ((ent_id)1 << 48) - 100000};
    sim_scenario *scenario = &sim->scenario;
    ent_random *random = &sim->random;
    scenario->is_crowded = ent_random_chance(random, CROWDED_PERCENT) && !is_cluster;
    scenario->entity_count = scenario->is_crowded ? 300 + ent_random_below(random, 150)
                                                  : 1 + ent_random_below(random, 30);
    scenario->client_count =
        1 + ent_random_below(random, scenario->is_crowded ? 2 : SIM_MAX_CLIENTS - 2);
    scenario->first_id = SIM_PICK(random, first_ids);
    scenario->counts_traffic = ent_random_chance(random, 8);
    scenario->worker_count = SIM_PICK(random, worker_counts);
    scenario->no_simd = ent_random_chance(random, 30);
    if (sim->def.worker_count)
        scenario->worker_count = sim->def.worker_count;
    if (sim->def.simd)
        scenario->no_simd = sim->def.simd == ENT_SIM_SIMD_OFF;
    choose_field(sim);
    choose_pace(sim);
    if (is_cluster)
        choose_cluster(sim);
}

void ent_sim_choose_radius(simulation *sim, ent_witness_def *def)
{
    static const double radii[] = {0, 0.3, 0.7, 1, 1, 1.3, 1.3, 2, 1000};
    static const double hystereses[] = {0, 0.02, 0.1, 0.5};
    double radius = sim->scenario.reach * SIM_PICK(&sim->random, radii);
    def->radius = (float)(sim->scenario.is_crowded ? fmax(radius, sim->scenario.reach) : radius);
    def->hysteresis = (float)(sim->scenario.reach * SIM_PICK(&sim->random, hystereses));
}

uint32_t ent_sim_choose_budget(simulation *sim)
{
    static const uint32_t budgets[] = {0, 0, 0, 0, ENT_MIN_BUDGET_BYTES, 150, 300, 1200, 6000};
    return SIM_PICK(&sim->random, budgets) * (sim->scenario.is_crowded ? 8 : 1);
}

uint32_t ent_sim_choose_latency(simulation *sim)
{
    static const uint32_t latencies[] = {0, 0, 1, 2, 3, 8};
    return SIM_PICK(&sim->random, latencies);
}

void ent_sim_choose_link_quality(simulation *sim, sim_link *link, uint32_t latency_ticks)
{
    static const uint32_t bursts[] = {0, 0, 70}, repeats[] = {0, 3, 25};
    static const uint32_t lates[] = {0, 0, 5, 40}, stragglers[] = {0, 0, 2};
    ent_random *random = &sim->random;
    link->random.state = ent_random_next(random);
    link->quality.loss_percent = sim->def.loss_percent;
    link->quality.latency_ticks = latency_ticks;
    link->quality.burst_percent = SIM_PICK(random, bursts);
    link->quality.repeat_percent = SIM_PICK(random, repeats);
    link->quality.late_percent = SIM_PICK(random, lates);
    link->quality.straggler_percent = SIM_PICK(random, stragglers);
}

void ent_sim_choose_connection(sim_client *client)
{
    static const uint32_t sizes[] = {ENT_MIN_PACKET_BYTES, 65, 100, 256, 508, 1200, 1200, 1200,
                                     ENT_MAX_PACKET_BYTES};
    static const uint32_t stalls[] = {0, 0, 0, 3, 15};
    simulation *sim = client->sim;
    ent_random *random = &sim->random;
    ent_sim_choose_radius(sim, &client->def);
    client->def.max_packet_bytes = SIM_PICK(random, sizes);
    client->def.budget_bytes = ent_sim_choose_budget(sim);
    client->def.unreliable = ent_random_chance(random, 70);
    bool may_go_unheard = sim->def.loss_percent > ANSWERABLE_LOSS_PERCENT || sim_is_cluster(sim);
    client->def.timeout_ticks = may_go_unheard ? UINT32_MAX : 0;
    client->is_adapted = ent_random_chance(random, 15);
    client->wants_several = ent_random_chance(random, 40);
    client->stall_percent = SIM_PICK(random, stalls);
    uint32_t latency_ticks = ent_sim_choose_latency(sim);
    ent_sim_choose_link_quality(sim, &client->down, latency_ticks);
    ent_sim_choose_link_quality(sim, &client->up, latency_ticks);
}
