/* The transitions between an entity's states. One transition's hooks all run, even if one of them
 * destroys the entity; its destruction then follows, so hooks always come in pairs. */
#include <entdef/edit.h>

#include "world.h"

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
    ent_timers_stop(entity);
    ent_entity_retire(entity);
}

static void end_transition(ent_entity *entity)
{
    entity->flags &= (uint8_t)~ENT_ENTITY_IN_TRANSITION;
    if (entity->state != ENT_STATE_DESTROYING) {
        entity->state = ENT_STATE_ACTIVE;
        return;
    }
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
    end_transition(entity);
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
    if (may_leave(entity, ENT_STATE_CREATING)) {
        /* No hook has heard of it. */
        entity->world->creating_count--;
        remove_entity(entity);
        return ENT_OK;
    }
    entity->state = ENT_STATE_DESTROYING;
    if (!(entity->flags & ENT_ENTITY_IN_TRANSITION))
        end_transition(entity);
    return ENT_OK;
}

static ent_cursor edit_position(ent_entity *entity)
{
    const ent_layout *layout = entity->type->layout;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (layout->properties[bit].flags & ENT_PROPERTY_POSITION)
            return ent_edit(entity, bit);
    }
    return (ent_cursor){.status = ENT_ERR_ARGUMENT};
}

ent_status ent_entity_teleport(ent_entity *entity, uint32_t space, const ent_vec3 *position)
{
    if (!may_leave(entity, ENT_STATE_ACTIVE))
        return ENT_ERR_STATE;
    ent_cursor place = edit_position(entity);
    ent_vec3 lanes = position ? *position : (ent_vec3){0};
    if (position && place.status)
        return place.status;
    if (position && place.type->count == 2)
        lanes.y = lanes.z;
    if (position && !ent_scalar_is_valid(place.type, &lanes))
        return ENT_ERR_RANGE;

    entity->state = ENT_STATE_TELEPORTING;
    entity->flags |= ENT_ENTITY_IN_TRANSITION;
    ent_run_hooks(entity, ENT_ON_LEAVE_SPACE, NULL);
    ent_entity_set_space(entity, space);
    if (position)
        ent_set(place, &lanes);
    ent_run_hooks(entity, ENT_ON_ENTER_SPACE, NULL);
    end_transition(entity);
    return ENT_OK;
}

ent_status ent_entity_begin_migration(ent_entity *entity)
{
    if (!may_leave(entity, ENT_STATE_ACTIVE) || !entity->world->router.route)
        return ENT_ERR_STATE;
    entity->state = ENT_STATE_MIGRATING;
    ent_timers_pause(entity);
    return ENT_OK;
}

ent_status ent_entity_cancel_migration(ent_entity *entity)
{
    if (!may_leave(entity, ENT_STATE_MIGRATING))
        return ENT_ERR_STATE;
    entity->state = ENT_STATE_ACTIVE;
    ent_timers_resume(entity);
    return ENT_OK;
}

ent_status ent_entity_finish_migration(ent_entity *entity)
{
    if (!may_leave(entity, ENT_STATE_MIGRATING))
        return ENT_ERR_STATE;
    remove_entity(entity);
    return ENT_OK;
}
