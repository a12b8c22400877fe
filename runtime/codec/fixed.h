/* The serializers' short way, for values of fixed size that are their own wire form: a message is
 * checked in one pass and copied in another, with no stage between.
 *
 * Each of these does entities from the first on, and returns how many. It stops, having touched
 * nothing more, at the first that it cannot do: for another type or kind of value, for the end of
 * the buffer, or for any failure. `count` is not zero, and the audience is valid. */
#ifndef ENT_FIXED_H
#define ENT_FIXED_H

#include "core/world.h"

size_t ent_write_fixed(ent_entity *const *entities, size_t count, ent_audience audience,
                       bool is_dirty, ent_writer *out);
size_t ent_read_fixed(ent_entity *const *entities, size_t count, ent_audience audience,
                      bool is_dirty, ent_reader *in);

/* A ghost, or an entity with one of its bodies elsewhere, is never decoded into. */
ENT_INLINE bool ent_refuses_decoding(const ent_entity *entity)
{
    return ENT_UNLIKELY(entity->flags & (ENT_ENTITY_BASE_AWAY | ENT_ENTITY_CELL_AWAY));
}

/* Marks the properties in a mask of `words` words. */
ENT_INLINE void ent_mark_all(ent_entity *entity, const uint64_t *bits, uint32_t words)
{
    *ent_dirty_word(entity, 0) |= bits[0];
    for (uint32_t i = 1; i < words; i++)
        *ent_dirty_word(entity, i) |= bits[i];
    ent_mark_entity(entity);
}

/* Starts loading an entity that is some way down the list. */
ENT_INLINE void ent_load_ahead(ent_entity *const *entities, size_t count)
{
    if (count > ENT_LOOK_AHEAD)
        ent_entity_prefetch(entities[ENT_LOOK_AHEAD]);
}

#endif
