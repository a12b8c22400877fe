/* What the game does with an entity's base and cell in a cluster. Each move is noted in the model
 * of where the cell is. */
#include "../simulation.h"

enum {
    HOOK_PERCENT = 15 /* of hooks, in which the game acts too */
};

ent_entity *ent_sim_find(const simulation *sim, const sim_actor *actor, uint16_t process)
{
    return process && actor ? ent_world_find(sim->processes[process - SIM_BASE].world,
                                             sim->scenario.first_id + sim_index(sim, actor))
                            : nullptr;
}

ent_entity *ent_sim_base(const simulation *sim, const sim_actor *actor)
{
    return sim_is_cluster(sim) || !actor ? ent_sim_find(sim, actor, SIM_BASE) : actor->entity;
}

ent_entity *ent_sim_cell(const simulation *sim, const sim_actor *actor)
{
    if (!sim_is_cluster(sim))
        return actor->entity;
    return actor->cell.is_leaving ? nullptr : ent_sim_find(sim, actor, actor->cell.process);
}

static uint16_t any_process(simulation *sim)
{
    return (uint16_t)(SIM_BASE + ent_random_below(&sim->random, sim->scenario.process_count));
}

/* Gives the entity the model's value of each property that has none of those flags. */
static void copy_values(simulation *sim, const sim_actor *actor, ent_entity *entity, uint16_t flags)
{
    const ent_layout *layout = entity->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        if (!(property->flags & flags))
            ent_sim_expect_ok(sim, (sim_place){nullptr, actor, property, SIM_BASE},
                              "a valid write was refused",
                              ent_set(ent_edit(entity, bit), ent_get(actor->entity, property)));
    }
}

/* ---- Timers ---- */

static void stop_timers(sim_actor *actor, ent_entity *entity)
{
    for (uint32_t tag = 0; tag < SIM_TIMERS; tag++) {
        ent_timer_stop(entity, tag);
        actor->cell.timers[tag].ticks = 0;
    }
}

static ent_status start_timer(simulation *sim, sim_actor *actor, ent_entity *cell)
{
    ent_random *random = &sim->random;
    ent_timer timer = {.tag = ent_random_below(random, SIM_TIMERS)};
    timer.ticks = 1 + ent_random_below(random, ent_random_chance(random, 10) ? UINT32_MAX : 60);
    timer.period_ticks = ent_random_below(random, 8);
    timer.data = ent_random_next(random);
    actor->cell.timers[timer.tag] = timer;
    return ent_timer_start(cell, timer);
}

void ent_sim_advance_timers(sim_process *at)
{
    simulation *sim = at->sim;
    for (sim_actor *actor = sim->actors; actor < sim->actors + sim->actor_count; actor++) {
        sim_cell *cell = &actor->cell;
        if (cell->process != at->number || cell->is_leaving)
            continue;
        for (ent_timer *timer = cell->timers; timer < cell->timers + SIM_TIMERS; timer++) {
            if (timer->ticks && !--timer->ticks)
                timer->ticks = timer->period_ticks;
        }
    }
}

/* ---- The game's moves ---- */

static ent_status set_ghosts(simulation *sim, sim_actor *actor, ent_entity *cell)
{
    uint16_t processes[SIM_MAX_PROCESSES];
    uint32_t count = 0, ghosts = 0;
    for (uint16_t process = SIM_BASE; process <= sim->scenario.process_count; process++) {
        if (ent_random_chance(&sim->random, 70)) {
            processes[count++] = process;
            ghosts |= 1u << process;
        }
    }
    ent_status status = ent_entity_set_ghosts(cell, processes, count);
    if (!status)
        actor->cell.ghosts = ghosts & ~(1u << actor->cell.process);
    return status;
}

static ent_status create_cell(simulation *sim, sim_actor *actor, ent_entity *base)
{
    uint16_t target = any_process(sim);
    ent_status status = ent_entity_create_cell(base, target);
    if (status || target == SIM_BASE)
        return status;
    stop_timers(actor, base);
    actor->cell = (sim_cell){.target = target, .is_destroying = actor->cell.is_destroying};
    return ENT_OK;
}

static ent_status set_out(simulation *sim, sim_actor *actor, ent_entity *entity, bool is_teleport)
{
    sim_cell next = actor->cell;
    next.target = any_process(sim);
    next.is_leaving = true;
    next.is_teleport = is_teleport;
    next.space = ent_sim_any_space(sim);
    next.has_position = actor->info->position && ent_random_chance(&sim->random, 70);
    if (next.has_position)
        next.position = ent_sim_any_position(sim, actor);
    if (next.target == next.process)
        return ENT_OK;
    ent_status status =
        is_teleport ? ent_entity_teleport_across(entity, next.target, next.space,
                                                 next.has_position ? &next.position : nullptr)
                    : ent_entity_migrate(entity, next.target);
    if (!status)
        actor->cell = next;
    return status;
}

static ent_status act_on_cell(simulation *sim, sim_actor *actor, ent_entity *entity, uint32_t pick)
{
    if (actor->cell.is_leaving) {
        ent_status status = pick < 20 ? ent_entity_cancel_migration(entity) : ENT_OK;
        if (pick < 20 && !status)
            sim_stay(&actor->cell);
        return status;
    }
    if (pick < 30)
        return set_ghosts(sim, actor, entity);
    if (pick < 45)
        return start_timer(sim, actor, entity);
    if (pick < 55 && actor->cell.process == SIM_BASE)
        return create_cell(sim, actor, entity);
    return set_out(sim, actor, entity, pick >= 88);
}

static ent_status recall(sim_actor *actor, ent_entity *base)
{
    ent_status status = ent_entity_destroy_cell(base);
    actor->cell.is_recalled |= !status;
    return status;
}

/* Its hooks may run before the call returns. */
static ent_status destroy(sim_actor *actor, ent_entity *entity)
{
    bool was_destroying = actor->cell.is_destroying;
    actor->cell.is_destroying = true;
    ent_status status = ent_entity_destroy(entity);
    if (status)
        actor->cell.is_destroying = was_destroying;
    return status;
}

/* One that is on its way or ending may refuse, as may any that a hook catches between states. */
static void judge_move(simulation *sim, const sim_actor *actor, uint16_t process, ent_status status)
{
    const sim_cell *cell = &actor->cell;
    if (status != ENT_ERR_STATE ||
        !(sim->hook_depth || cell->is_leaving || cell->is_recalled || cell->is_destroying))
        ent_sim_expect_ok(sim, (sim_place){.actor = actor, .process = process},
                          "a valid call on a base or a cell failed", status);
}

static void act(simulation *sim, sim_actor *actor, uint16_t process)
{
    ent_entity *entity = ent_sim_find(sim, actor, process);
    uint32_t pick = ent_random_below(&sim->random, 100);
    bool has_cell = entity && process == actor->cell.process;
    if (!entity || (!has_cell && process != SIM_BASE))
        return;
    ent_sim_unsettle_owner(actor);
    if (sim->hook_depth && pick < sim->scenario.churn_percent / 3)
        judge_move(sim, actor, process, destroy(actor, entity));
    else if (process == SIM_BASE && pick >= 90)
        judge_move(sim, actor, process, recall(actor, entity));
    else if (has_cell)
        judge_move(sim, actor, process,
                   act_on_cell(sim, actor, entity, ent_random_below(&sim->random, 100)));
}

static uint16_t base_or_cell(simulation *sim, const sim_actor *actor)
{
    return ent_random_chance(&sim->random, 30) ? SIM_BASE : actor->cell.process;
}

void ent_sim_cluster_action(simulation *sim, sim_actor *actor)
{
    act(sim, actor, base_or_cell(sim, actor));
}

void ent_sim_request_destroy(simulation *sim, sim_actor *actor)
{
    uint16_t process = base_or_cell(sim, actor);
    ent_sim_unsettle_owner(actor);
    if (process)
        judge_move(sim, actor, process, destroy(actor, ent_sim_find(sim, actor, process)));
}

void ent_sim_create_base(simulation *sim, sim_actor *actor)
{
    ent_entity *base;
    sim_place place = {.actor = actor};
    if (!ent_sim_expect_ok(sim, place, "a base could not be created",
                           ent_entity_restore(sim->processes->world,
                                              ent_sim_type_in(sim, actor, sim->processes->world),
                                              actor->entity->id, &base)))
        return;
    actor->cell = (sim_cell){.process = SIM_BASE};
    copy_values(sim, actor, base, 0);
    ent_entity_set_space(base, actor->space);
    if (ent_random_chance(&sim->random, 50))
        ent_entity_activate(base);
    if (ent_random_chance(&sim->random, 70))
        judge_move(sim, actor, SIM_BASE, create_cell(sim, actor, base));
    ent_entity_activate(base);
}

void ent_sim_act_in_hook(const sim_process *at, sim_actor *actor)
{
    simulation *sim = at->sim;
    if (sim->is_settling || sim_has_failed(sim) || !ent_random_chance(&sim->random, HOOK_PERCENT))
        return;
    sim->hook_depth++;
    act(sim, ent_random_chance(&sim->random, 70) ? actor : ent_sim_any_actor(sim), at->number);
    sim->hook_depth--;
}

void ent_sim_make_whole(simulation *sim, sim_actor *actor, ent_entity *base)
{
    stop_timers(actor, base);
    actor->cell = (sim_cell){.process = SIM_BASE};
    copy_values(sim, actor, base, ENT_PROPERTY_BASE | ENT_PROPERTY_PERSISTENT);
}
