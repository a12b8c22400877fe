/* Judges what each process of a cluster holds of an entity, against the model. */
#include "../simulation.h"

static bool may_write(const sim_actor *actor, uint16_t process, ent_side side)
{
    if (side == ENT_SIDE_BASE)
        return process == SIM_BASE;
    return process == actor->cell.process && !actor->cell.is_leaving;
}

static ent_side side_of(const ent_property *property)
{
    return property->flags & ENT_PROPERTY_BASE ? ENT_SIDE_BASE : ENT_SIDE_CELL;
}

/* Bit for bit. `expected` may be NULL, for a default that the tables do not hold. */
static void compare(simulation *sim, sim_place place, ent_sim_verdict verdict, const void *expected,
                    const char *problem)
{
    const ent_type *type = place.property->type;
    const void *found = ent_get(ent_sim_find(sim, place.actor, place.process), place.property);
    sim->report->counts.values++;
    if (expected &&
        ent_sim_digest((sim_value){type, expected}, false).hash !=
            ent_sim_digest((sim_value){type, found}, false).hash &&
        ent_sim_fail(sim, verdict, place, problem))
        ent_sim_explain(sim->report, (sim_value){type, expected}, false, found);
}

/* The fault, if that process must have the present value and has not; or NULL. */
static const char *fault_if_stale(sim_place place, bool is_at_rest)
{
    const sim_cell *cell = &place.actor->cell;
    uint16_t flags = place.property->flags;
    bool has_cell = place.process == cell->process, has_base = place.process == SIM_BASE;
    if (flags & ENT_PROPERTY_BASE ? has_base : has_cell)
        return "a base or a cell does not have what was written to it";
    if (!is_at_rest)
        return nullptr;
    if (flags & ENT_PROPERTY_OWNER && place.process == ent_sim_fed_process(place.actor))
        return "the ghost beside an owner's view lacks what the owner is to see";
    if (flags & ENT_PROPERTY_BASE)
        return has_cell && flags & ENT_PROPERTY_OWNER
                   ? "a cell does not have what the base's client is to see"
                   : nullptr;
    if (has_base && flags & ENT_PROPERTY_PERSISTENT)
        return "a base does not have its cell's saved value";
    return flags & ENT_PROPERTY_GHOSTS && place.actor->told_ghosts >> place.process & 1
               ? "a ghost differs from the real one"
               : nullptr;
}

/* The fault, if that process must have the default and has not; or NULL. */
static const char *fault_if_known(sim_place place, const ent_entity *entity, bool is_at_rest)
{
    uint16_t flags = place.property->flags;
    if (place.process == SIM_BASE)
        return nullptr;
    if (flags & ENT_PROPERTY_BASE && !(flags & ENT_PROPERTY_OWNER))
        return "a @base value has left the base";
    if (flags & ENT_PROPERTY_OWNER &&
        (is_at_rest ? place.process == ent_sim_fed_process(place.actor) : place.actor->may_be_fed))
        return nullptr;
    /* One that is Migrating holds the cell that it has been offered. */
    bool is_ghost = ent_entity_is_ghost(entity) && ent_entity_state(entity) != ENT_STATE_MIGRATING;
    return is_ghost && !(flags & ENT_PROPERTY_GHOSTS) ? "a ghost holds a value that is not ghosted"
                                                      : nullptr;
}

static void audit_timers(simulation *sim, sim_place place, const ent_entity *entity)
{
    ent_timer timers[SIM_TIMERS];
    size_t count = ent_entity_timers(entity, timers, SIM_TIMERS), expected = 0;
    const ent_timer *model = place.actor->cell.timers;
    for (uint32_t tag = 0; tag < SIM_TIMERS && place.process == place.actor->cell.process; tag++)
        expected += model[tag].ticks > 0;
    if (count != expected)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_VALUE, place,
                           "an entity has the wrong number of timers", expected, count);
    for (const ent_timer *timer = timers; count == expected && timer < timers + count; timer++) {
        ent_timer wanted = timer->tag < SIM_TIMERS ? model[timer->tag] : (ent_timer){};
        if (timer->ticks != wanted.ticks || timer->period_ticks != wanted.period_ticks ||
            timer->data != wanted.data)
            ent_sim_fail_count(sim, ENT_SIM_WRONG_VALUE, place,
                               "a timer has the wrong ticks left, period or data", wanted.ticks,
                               timer->ticks);
    }
}

static void audit_space(simulation *sim, sim_place place, const ent_entity *entity, bool is_at_rest)
{
    bool is_cell = place.process == place.actor->cell.process;
    bool is_placed = ent_has_body(entity, ENT_SIDE_CELL) || is_cell || ent_entity_is_ghost(entity);
    uint32_t expected = is_placed ? place.actor->space : ENT_NO_SPACE;
    if ((is_cell || is_at_rest) && ent_entity_space(entity) != expected)
        ent_sim_fail_count(sim, ENT_SIM_WRONG_VALUE, place, "an entity is in the wrong space",
                           expected, ent_entity_space(entity));
}

void ent_sim_audit_copy(simulation *sim, const sim_actor *actor, uint16_t process, bool is_at_rest)
{
    const ent_entity *entity = ent_sim_find(sim, actor, process);
    const ent_layout *layout = actor->info->type->layout;
    sim_place place = {.actor = actor, .process = process};
    if (!entity || !actor->entity)
        return;
    audit_timers(sim, place, entity);
    audit_space(sim, place, entity, is_at_rest);
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        place.property = &layout->properties[bit];
        const char *stale = fault_if_stale(place, is_at_rest);
        const char *known = fault_if_known(place, entity, is_at_rest);
        if (stale)
            compare(sim, place, ENT_SIM_WRONG_VALUE, ent_get(actor->entity, place.property), stale);
        if (known)
            compare(sim, place, ENT_SIM_LEAKED,
                    ent_entity_type_default(entity->type, place.property), known);
    }
}

static void try_write(simulation *sim, const sim_actor *actor, uint16_t process)
{
    ent_entity *entity = ent_sim_find(sim, actor, process);
    const ent_layout *layout = actor->info->type->layout;
    uint32_t bit = ent_random_below(&sim->random, layout->property_count);
    if (!entity || !layout->property_count ||
        may_write(actor, process, side_of(&layout->properties[bit])))
        return;
    sim_place place = {nullptr, actor, &layout->properties[bit], process};
    sim_value value = {place.property->type, ent_get(entity, place.property)};
    uint64_t hash = ent_sim_digest(value, false).hash;
    ent_status status = ent_random_edit(&sim->random, ent_edit(entity, bit));
    if (status == ENT_ERR_MEMORY) /* for the random value, before the write was tried */
        ent_sim_out_of_memory(sim);
    else if (status != ENT_ERR_READ_ONLY || ent_sim_digest(value, false).hash != hash)
        ent_sim_fail_text(sim, ENT_SIM_WRONG_BODY, place, "a write to a copy was not refused",
                          ent_status_text(ENT_ERR_READ_ONLY), ent_status_text(status));
}

void ent_sim_audit_actor(simulation *sim, const sim_actor *actor, bool is_at_rest)
{
    for (uint16_t process = SIM_BASE; process <= sim->scenario.process_count; process++) {
        ent_sim_audit_copy(sim, actor, process, is_at_rest);
        try_write(sim, actor, process);
    }
}

/* Reports what may never be. Returns what may not last, or NULL. */
static const char *audit_place(simulation *sim, const sim_actor *actor, uint16_t process)
{
    const ent_entity *entity = ent_sim_find(sim, actor, process);
    const sim_cell *cell = &actor->cell;
    sim_place place = {.actor = actor, .process = process};
    bool writes = entity && ent_has_body(entity, ENT_SIDE_CELL);
    bool is_ghost = ent_entity_is_ghost(entity), has_base = process == SIM_BASE && actor->entity;
    if (writes != may_write(actor, process, ENT_SIDE_CELL))
        ent_sim_fail(sim, ENT_SIM_WRONG_BODY, place,
                     writes ? "a process may write a cell that is not its own"
                            : "a process may not write its own cell");
    if (has_base != (entity && ent_has_body(entity, ENT_SIDE_BASE)))
        ent_sim_fail(sim, ENT_SIM_WRONG_BODY, place, "a base has come or gone unasked");
    if (is_ghost != (actor->told_ghosts >> process & 1))
        ent_sim_fail(sim, ENT_SIM_WRONG_CALLBACK, place, "a ghost came or went without a hook");
    if (is_ghost != (cell->ghosts >> process & 1 || process == ent_sim_fed_process(actor)))
        return is_ghost ? "a ghost is left that should have gone" : "a ghost is missing";
    if (entity && (ent_entity_state(entity) != ENT_STATE_ACTIVE || cell->target ||
                   cell->is_recalled || cell->is_destroying))
        return "an entity is left between two states";
    return entity && !writes && !is_ghost && !has_base ? "an entity is left that has no part there"
                                                       : nullptr;
}

bool ent_sim_audit_places(simulation *sim, bool is_at_rest)
{
    bool is_unfinished = false;
    for (const sim_actor *actor = sim->actors; actor < sim->actors + sim->actor_count; actor++) {
        for (uint16_t process = SIM_BASE; process <= sim->scenario.process_count; process++) {
            const char *problem = audit_place(sim, actor, process);
            is_unfinished |= problem != nullptr;
            if (problem && is_at_rest)
                ent_sim_fail(sim, ENT_SIM_WRONG_BODY,
                             (sim_place){.actor = actor, .process = process}, problem);
        }
    }
    return is_unfinished;
}
