/* The transitions between an entity's states. One transition's hooks all run, even if one of them
 * destroys the entity; its destruction then follows, so hooks always come in pairs. */
#include "lifecycle.h"

#include <entdef/edit.h>

ent_state ent_entity_state(const ent_entity *entity)
{
    return entity ? (ent_state)entity->state : ENT_STATE_DESTROYED;
}

static bool may_leave(const ent_entity *entity, ent_state state)
{
    return ent_entity_may_act(entity) && entity->state == state &&
           !(entity->flags & ENT_ENTITY_IN_TRANSITION);
}

static void remove_entity(ent_entity *entity)
{
    entity->world->calls.routed_bytes = 0;
    ent_timers_stop(entity);
    ent_entity_retire(entity);
}

void ent_entity_end_transition(ent_entity *entity)
{
    entity->flags &= (uint8_t)~ENT_ENTITY_IN_TRANSITION;
    if (entity->state != ENT_STATE_DESTROYING) {
        entity->state = ENT_STATE_ACTIVE;
        return;
    }
    if (!ent_has_body(entity, ENT_SIDE_CELL)) {
        ent_mark_entity(entity); /* the cluster then calls the cell back */
        return;
    }
    ent_deliver_last_calls(entity);
    ent_run_hooks(entity, ENT_ON_DESTROY, NULL);
    remove_entity(entity);
}

ent_status ent_entity_activate(ent_entity *entity)
{
    if (!may_leave(entity, ENT_STATE_CREATING))
        return ENT_ERR_STATE;
    entity->world->creating_count--;
    entity->flags |= ENT_ENTITY_IN_TRANSITION;
    ent_run_hooks(entity, ENT_ON_CREATE, NULL);
    ent_entity_end_transition(entity);
    return ENT_OK;
}

void ent_world_activate_all(ent_world *world)
{
    /* Each is among the changes, to which the hooks may add. */
    for (size_t i = 0; world->creating_count && world->changed.items + i < world->changes.end; i++)
        ent_entity_activate(world->changed.items[i]);
}

ent_status ent_entity_destroy(ent_entity *entity)
{
    if (!ent_entity_may_act(entity) || entity->state == ENT_STATE_MIGRATING ||
        entity->state == ENT_STATE_DESTROYING)
        return ENT_ERR_STATE;
    bool is_new = may_leave(entity, ENT_STATE_CREATING);
    entity->world->creating_count -= is_new;
    if (is_new && !ent_entity_has_calls(entity)) {
        remove_entity(entity); /* no hook has heard of it */
        return ENT_OK;
    }
    entity->state = ENT_STATE_DESTROYING;
    if (is_new)
        ent_run_hooks(entity, ENT_ON_CREATE, NULL); /* before any handler */
    if (!(entity->flags & ENT_ENTITY_IN_TRANSITION))
        ent_entity_end_transition(entity);
    return ENT_OK;
}

static ent_cursor edit_position(const ent_entity *entity)
{
    const ent_layout *layout = entity->type->layout;
    uint32_t bit = ent_layout_position_bit(layout);
    return bit < layout->property_count ? ent_edit((ent_entity *)entity, bit)
                                        : (ent_cursor){.status = ENT_ERR_ARGUMENT};
}

static ent_vec3 lanes_of(ent_cursor place, const ent_vec3 *position)
{
    return place.type->count == 2 ? (ent_vec3){position->x, position->z, 0} : *position;
}

ent_status ent_entity_check_place(const ent_entity *entity, const ent_vec3 *position)
{
    ent_cursor place = edit_position(entity);
    if (!position || place.status)
        return position ? place.status : ENT_OK;
    ent_vec3 lanes = lanes_of(place, position);
    return ent_scalar_admit(place.type, &lanes) ? ENT_OK : ENT_ERR_RANGE;
}

void ent_entity_place(ent_entity *entity, uint32_t space, const ent_vec3 *position)
{
    ent_cursor place = edit_position(entity);
    ent_entity_set_space(entity, space);
    if (position && !place.status) {
        ent_vec3 lanes = lanes_of(place, position);
        ent_set(place, &lanes);
    }
    ent_mark_entity(entity);
    entity->is_changed |= ENT_CHANGED_TELEPORT;
}

ent_status ent_entity_teleport(ent_entity *entity, uint32_t space, const ent_vec3 *position)
{
    if (!may_leave(entity, ENT_STATE_ACTIVE) || !ent_has_body(entity, ENT_SIDE_CELL))
        return ENT_ERR_STATE;
    ent_status status = ent_entity_check_place(entity, position);
    if (status)
        return status;
    ent_vec3 given = position ? *position : (ent_vec3){0}; /* a hook may write where it points */
    entity->state = ENT_STATE_TELEPORTING;
    entity->flags |= ENT_ENTITY_IN_TRANSITION;
    ent_run_hooks(entity, ENT_ON_LEAVE_SPACE, NULL);
    ent_entity_place(entity, space, position ? &given : NULL);
    ent_run_hooks(entity, ENT_ON_ENTER_SPACE, NULL);
    ent_entity_end_transition(entity);
    return ENT_OK;
}
