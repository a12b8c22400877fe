/* Hears a cluster's hooks. Each must be one that the model is expecting, and moves it on. */
#include "../simulation.h"

#include <string.h>

/* The entity's actor; NULL after any fault. */
static sim_actor *enter_hook(const sim_process *at, const ent_entity *entity)
{
    simulation *sim = at->sim;
    ent_id index = entity->id - sim->scenario.first_id;
    if (index >= sim->actor_count || entity->type->index != sim->actors[index].info->type->index ||
        strcmp(entity->type->name, ent_sim_type_name(sim, &sim->actors[index])) != 0)
        ent_sim_fail(sim, ENT_SIM_WRONG_BODY, (sim_place){.process = at->number},
                     "a process has an entity that was never made");
    if (sim_has_failed(sim))
        return nullptr;
    ent_sim_note_hook(at, &sim->actors[index]);
    return &sim->actors[index];
}

static bool expect(const sim_process *at, const sim_actor *actor, bool is_due, const char *problem)
{
    if (!is_due)
        ent_sim_fail(at->sim, ENT_SIM_WRONG_BODY,
                     (sim_place){.actor = actor, .process = at->number}, problem);
    return is_due;
}

static void on_arrive(void *context, ent_entity *entity)
{
    const sim_process *at = context;
    sim_actor *actor = enter_hook(at, entity);
    if (!actor || !expect(at, actor, !actor->cell.process && actor->cell.target == at->number,
                          "a cell began where it was not sent, or before its last stay ended"))
        return;
    sim_cell *cell = &actor->cell;
    if (cell->is_teleport)
        ent_sim_teleport(at->sim, actor, cell->space,
                         cell->has_position ? &cell->position : nullptr);
    cell->process = at->number;
    cell->target = 0;
    cell->ghosts &= ~(1u << at->number);
    at->sim->report->counts.arrivals++;
    ent_sim_note_arrival(at->sim, actor);
    ent_sim_audit_copy(at->sim, actor, at->number, false);
    ent_sim_act_in_hook(at, actor);
}

static void on_create(void *context, ent_entity *entity)
{
    if (((const sim_process *)context)->number != SIM_BASE)
        on_arrive(context, entity);
}

static void on_depart(void *context, ent_entity *entity)
{
    const sim_process *at = context;
    sim_actor *actor = enter_hook(at, entity);
    if (!actor || !expect(at, actor, actor->cell.process == at->number && actor->cell.is_leaving,
                          "a cell departed that was not leaving"))
        return;
    ent_sim_note_copy_end(at, actor);
    sim_cell *cell = &actor->cell;
    cell->ghosts = cell->is_teleport ? 0 : cell->ghosts | 1u << at->number;
    cell->process = 0;
    cell->is_leaving = false;
    ent_sim_act_in_hook(at, actor);
}

static void on_stay(void *context, ent_entity *entity, ent_status why)
{
    const sim_process *at = context;
    sim_actor *actor = enter_hook(at, entity);
    if (!actor || !expect(at, actor,
                          actor->cell.process == at->number && actor->cell.is_leaving &&
                              (why == ENT_ERR_TIMEOUT || actor->cell.is_recalled ||
                               actor->cell.is_destroying),
                          "a migration failed for no reason"))
        return;
    sim_stay(&actor->cell);
    ent_sim_act_in_hook(at, actor);
}

static void on_destroy(void *context, ent_entity *entity)
{
    const sim_process *at = context;
    sim_actor *actor = enter_hook(at, entity);
    if (!actor)
        return;
    sim_cell *cell = &actor->cell;
    bool is_base = at->number == SIM_BASE, is_here = cell->process == at->number;
    if (!expect(at, actor,
                is_base ? cell->is_destroying && (is_here || !cell->process)
                        : is_here && (cell->is_destroying || cell->is_recalled),
                "a body was destroyed that should live"))
        return;
    ent_sim_audit_copy(at->sim, actor, at->number, is_base);
    ent_sim_note_copy_end(at, actor);
    cell->process = 0;
    cell->ghosts = 0;
    if (is_base) {
        *cell = (sim_cell){};
        ent_sim_forget(at->sim, actor);
    }
}

static void on_cell_gone(void *context, ent_entity *entity, ent_status why)
{
    const sim_process *at = context;
    sim_actor *actor = enter_hook(at, entity);
    if (!actor ||
        !expect(at, actor, !why && actor->cell.is_recalled && actor->cell.process <= SIM_BASE,
                "a cell was lost") ||
        !expect(at, actor, !actor->cell.is_destroying, "an entity outlived its destruction"))
        return;
    ent_sim_audit_copy(at->sim, actor, SIM_BASE, true);
    ent_sim_make_whole(at->sim, actor, entity);
    ent_sim_act_in_hook(at, actor);
}

static void hear_of_ghost(const sim_process *at, const ent_entity *entity, bool is_ghost)
{
    sim_actor *actor = enter_hook(at, entity);
    if (!actor)
        return;
    if ((actor->told_ghosts >> at->number & 1) == is_ghost)
        ent_sim_fail(at->sim, ENT_SIM_WRONG_CALLBACK,
                     (sim_place){.actor = actor, .process = at->number},
                     "a ghost began twice, or ended twice");
    if (!is_ghost)
        ent_sim_note_copy_end(at, actor);
    actor->told_ghosts ^= 1u << at->number;
    at->sim->report->counts.ghosts += is_ghost;
    ent_sim_act_in_hook(at, actor);
}

static void on_ghost_create(void *context, ent_entity *entity)
{
    hear_of_ghost(context, entity, true);
}

static void on_ghost_destroy(void *context, ent_entity *entity)
{
    hear_of_ghost(context, entity, false);
}

ent_cluster_def ent_sim_cluster_hooks()
{
    return (ent_cluster_def){.on_arrive = on_arrive,
                             .on_depart = on_depart,
                             .on_stay = on_stay,
                             .on_cell_gone = on_cell_gone,
                             .on_ghost_create = on_ghost_create,
                             .on_ghost_destroy = on_ghost_destroy};
}

ent_status ent_sim_listen(sim_process *at)
{
    return ent_world_add_hooks(
        at->world, &(ent_hooks){.on_create = on_create, .on_destroy = on_destroy, .context = at});
}
