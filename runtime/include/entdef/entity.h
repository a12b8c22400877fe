/* One entity: its identity, its dirty mask, and what generated accessors are made of. */
#ifndef ENTDEF_ENTITY_H
#define ENTDEF_ENTITY_H

#include <entdef/schema.h>

#include <string.h>

ENT_BEGIN_DECLS

typedef struct ent_world ent_world;
typedef struct ent_entity ent_entity;

/* The entities changed since the last tick. A world starts with this, and keeps room in it for
 * every entity, so that marking cannot fail. */
typedef struct ent_changes {
    ent_entity **end;
    ent_entity **rewritten_end; /* of those that a search must look at again */
    ent_id last_saved;          /* see ent_note_saved */
    bool has_workers;           /* several threads are writing */
} ent_changes;

/* In ent_entity.is_changed: a search has seen it, and must hear of its next write. */
#define ENT_CHANGED_REVIEWED 4

/* What a generated handle such as `arena_avatar *` points to. It never moves. Read `type` and `id`
 * freely; the rest is the runtime's. */
struct ent_entity {
    ENT_POINTER(ent_world, world);
    ENT_POINTER(const ent_entity_type, type);
    ENT_ALIGN8 ent_id id;
    uint32_t slot;
    uint16_t is_changed;
    uint8_t state;
    uint8_t flags;
};

/* Bytes from an ent_entity to its cell or client block. */
#define ENT_BLOCK_AT 32
ENT_STATIC_ASSERT(sizeof(ent_entity) == ENT_BLOCK_AT);

/* Whether the entity's base or cell is in this world, to be written and to run its methods. Both
 * are, except in a cluster: a ghost has neither, and a cell that is migrating is nowhere. */
static inline bool ent_has_body(const ent_entity *entity, ent_side side)
{
    return !(entity->flags & 1 << side);
}

/* Whether the property with that bit is in such a body. */
static inline bool ent_is_writable(const ent_entity *entity, uint32_t bit)
{
    bool is_base = entity->type->layout->properties[bit].flags & ENT_PROPERTY_BASE;
    return ent_has_body(entity, is_base ? ENT_SIDE_BASE : ENT_SIDE_CELL);
}

/* The memory `at` bytes from an entity. A write through it needs ent_mark. */
static inline void *ent_at(const void *entity, int64_t at)
{
    return (char *)entity + (ptrdiff_t)at;
}

/* Word `index` of the dirty mask. */
static inline uint64_t *ent_dirty_word(const ent_entity *entity, uint32_t index)
{
    return (uint64_t *)ent_at(entity, -8) - index;
}

/* Whether the property has been written since the last tick. */
static inline bool ent_is_dirty(const ent_entity *entity, uint32_t bit)
{
    return (*ent_dirty_word(entity, bit / 64) >> (bit % 64) & 1) != 0;
}

/* Has the next tick look at the entity. */
static inline void ent_mark_entity(ent_entity *entity)
{
    if (!entity->is_changed) {
        entity->is_changed = 1;
        *((ent_changes *)(void *)entity->world)->end++ = entity;
    } else if (entity->is_changed & ENT_CHANGED_REVIEWED) {
        entity->is_changed ^= ENT_CHANGED_REVIEWED;
        *((ent_changes *)(void *)entity->world)->rewritten_end++ = entity;
    }
}

/* Sets the property's bit and no more. That is enough for a number, a vector or text. */
static inline void ent_mark_dirty(ent_entity *entity, uint32_t bit)
{
    *ent_dirty_word(entity, bit / 64) |= (uint64_t)1 << (bit % 64);
    ent_mark_entity(entity);
}

/* Follows a write to a cell's @persistent field. A call that is made with no sender goes with the
 * writes of the last such cell whose base is in another process. */
static inline void ent_note_saved(const ent_entity *entity)
{
    if (ent_has_body(entity, ENT_SIDE_BASE))
        return;
    ent_changes *changes = (ent_changes *)(void *)entity->world;
    if (!changes->has_workers)
        changes->last_saved = entity->id;
}

/* The same for any property that is written. */
static inline void ent_note_if_saved(const ent_entity *entity, uint32_t bit)
{
    if (!ent_has_body(entity, ENT_SIDE_BASE) && ent_has_body(entity, ENT_SIDE_CELL) &&
        entity->type->layout->properties[bit].flags & ENT_PROPERTY_PERSISTENT)
        ent_note_saved(entity);
}

/* For ent_mark: a flag of an entity whose containers are sent as patches, and what it then calls.
 */
#define ENT_ENTITY_HAS_HISTORY 32
ENT_API void ent_note_replaced(ent_entity *entity, uint32_t bit);

/* Says that the property has been written in place. A container is then sent whole. */
static inline void ent_mark(ent_entity *entity, uint32_t bit)
{
    ent_mark_dirty(entity, bit);
    ent_note_if_saved(entity, bit);
    if (entity->flags & ENT_ENTITY_HAS_HISTORY)
        ent_note_replaced(entity, bit);
}

/* Compares bit for bit, stores and marks: how floats and vectors are written. `size` is a multiple
 * of four. A compiler turns this loop into a few instructions, where memcmp would stay a call. */
static inline void ent_set_floats(ent_entity *entity, uint32_t bit, void *field, const void *value,
                                  size_t size)
{
    uint32_t differs = 0, had, has;
    for (size_t at = 0; at < size; at += 4) {
        memcpy(&had, (const char *)field + at, 4);
        memcpy(&has, (const char *)value + at, 4);
        differs |= had ^ has;
    }
    if (differs) {
        memcpy(field, value, size);
        ent_mark_dirty(entity, bit);
    }
}

/* A property's value, laid out as its type says. It holds until the next write to the property. */
static inline const void *ent_get(const ent_entity *entity, const ent_property *property)
{
    return ent_at(entity, property->at);
}

/* One component of one entity. Generated component handles wrap it. */
typedef struct ent_part {
    ent_entity *entity; /* NULL when there is no such component */
    void *block;
    void *base;
    uint32_t first_bit;
    uint32_t first_method;
} ent_part;

/* One of the instances in the entity's layout. */
static inline ent_part ent_part_of(const ent_entity *entity, const ent_instance *instance)
{
    ent_part part = {(ent_entity *)entity, ent_at(entity, instance->block_at),
                     ent_at(entity, instance->base_at), instance->first_bit,
                     instance->first_method};
    return part;
}

/* The entity's `nth` instance, from zero, of `component` or of a child of it. */
ENT_API ent_part ent_entity_part(const ent_entity *entity, const ent_component *component,
                                 uint32_t nth);

/* The instance that a part is, in its entity's layout; NULL if it has no entity. */
ENT_API const ent_instance *ent_part_instance(ent_part part);

/* What a property of the type starts as; NULL where the tables hold no defaults. */
ENT_API const void *ent_entity_type_default(const ent_entity_type *type,
                                            const ent_property *property);

/* Gives a @history property as it was when the world's tick count was `tick`, laid out as its type
 * says. Between two ticks it blends numbers as a client does. It goes back no further than the
 * attribute says. ENT_ERR_NOT_FOUND for any other property. */
ENT_API ent_status ent_entity_past(const ent_entity *entity, uint32_t bit, double tick,
                                   void *value);

/* A pointer of the caller's, NULL at first. */
ENT_API void *ent_entity_user(const ent_entity *entity);
ENT_API void ent_entity_set_user(ent_entity *entity, void *user);

ENT_END_DECLS

#endif
