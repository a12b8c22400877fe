/* Keeps each property that clients see within ENT_MAX_VALUE_BYTES in all, which is what a client
 * takes by default. Each text, list and map has that bound of its own, so this is only about a
 * property that can hold several. */
#ifndef ENT_VALUE_LIMIT_H
#define ENT_VALUE_LIMIT_H

#include <entdef/edit.h>

#include "entity.h"

static inline bool ent_property_is_limited(const ent_property *property)
{
    const ent_type *type = property->type;
    return ent_type_is_composite(type) && ent_type_is_pooled(type->item ? type->item : type) &&
           property->alias != ENT_NO_ALIAS;
}

static inline bool ent_cursor_is_limited(const ent_cursor *at)
{
    return ent_property_is_limited(&at->entity->type->layout->properties[at->bit]);
}

/* Whether a limited property may gain and lose that many pooled bytes. If so they are counted. */
bool ent_limit_admit(const ent_cursor *at, uint64_t gained, uint64_t lost);

/* For an entity that has been written in some way that counted nothing. */
static inline void ent_limit_forget(const ent_entity *entity)
{
    if (entity->world->has_value_room)
        ent_entity_slot(entity)->value_room = 0;
}

/* edit.c: as ent_set, for a value that was saved, which loads whatever its size. */
ent_status ent_set_saved(ent_cursor at, const void *value);

#endif
