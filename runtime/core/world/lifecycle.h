/* The steps between an entity's states, for the tick and the cluster. */
#ifndef ENT_LIFECYCLE_H
#define ENT_LIFECYCLE_H

#include "entity.h"

/* Whether the caller may change its state or its timers now. */
static inline bool ent_entity_may_act(const ent_entity *entity)
{
    return entity && entity->state != ENT_STATE_DESTROYED && !entity->world->is_ticking &&
           !entity->world->is_replica &&
           (ent_has_body(entity, ENT_SIDE_BASE) || ent_has_body(entity, ENT_SIDE_CELL));
}

/* Activates the entities that are still Creating. */
void ent_world_activate_all(ent_world *world);

/* Makes an entity Active, or if it is Destroying destroys it, unless it waits for its cell. */
void ent_entity_end_transition(ent_entity *entity);
/* Whether a teleport could put the entity there, and the move itself. `position` may be NULL. */
ent_status ent_entity_check_place(const ent_entity *entity, const ent_vec3 *position);
void ent_entity_place(ent_entity *entity, uint32_t space, const ent_vec3 *position);

#endif
