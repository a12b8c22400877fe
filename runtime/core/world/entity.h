/* An entity in its world: its flags, its slot and its id, and how it is made and freed. */
#ifndef ENT_ENTITY_H
#define ENT_ENTITY_H

#include "world.h"

/* ent_entity.flags. The lowest are ent_has_body's; calls to clients go by way of the cell. */
enum {
    ENT_ENTITY_BASE_AWAY = 1 << ENT_SIDE_BASE,
    ENT_ENTITY_CELL_AWAY = 1 << ENT_SIDE_CELL | 1 << ENT_SIDE_CLIENT,
    ENT_ENTITY_IN_TRANSITION = 8, /* the hooks of its creation or teleport are running */
    ENT_ENTITY_LISTED = 16,       /* it is among the `members` of its type and of each ancestor */
    /* 32 is ENT_ENTITY_HAS_HISTORY. */
    /* The top two bits hold its layout's `mask_words`, or zero if that does not fit. */
    ENT_ENTITY_WORDS_SHIFT = 6
};

/* In ent_entity.is_changed, beside ENT_CHANGED_REVIEWED: it saves a tick looking the space up. */
enum {
    ENT_CHANGED_SPACE = 2,
    ENT_CHANGED_TELEPORT = 8, /* it has been put somewhere, and has not moved there */
    ENT_CHANGED_FRESH_ID = 16 /* it is new, and no entity of the world has had its id */
};

enum {
    ENT_LOOK_AHEAD = 16,             /* how far down a list of entities to start loading them */
    ENT_PREFETCHED_BLOCK_BYTES = 144 /* how much of an entity's block that loads */
};

/* Starts loading the mask, the header and the start of the block, without reading any of them. */
ENT_INLINE void ent_entity_prefetch(const ent_entity *entity)
{
    const char *mask = (const char *)ent_dirty_word(entity, 0);
    ENT_PREFETCH(mask);
    ENT_PREFETCH(mask + ENT_LINE_BYTES);
    ENT_PREFETCH(mask + (size_t)2 * ENT_LINE_BYTES);
    ENT_PREFETCH(ent_at(entity, ENT_BLOCK_AT + ENT_PREFETCHED_BLOCK_BYTES - 1));
}

static inline void ent_entity_clear_mask(ent_entity *entity)
{
    uint32_t words = entity->flags >> ENT_ENTITY_WORDS_SHIFT;
    if (ENT_UNLIKELY(!words))
        words = entity->type->layout->mask_words;
    /* The volatile keeps a compiler from calling memset for a word or two. */
    for (uint32_t i = 0; i < words; i++)
        *(volatile uint64_t *)ent_dirty_word(entity, i) = 0;
}

static inline ent_world_slot *ent_entity_slot(const ent_entity *entity)
{
    return &entity->world->slots.items[entity->slot];
}

static inline const ent_plan *ent_entity_plan(const ent_entity *entity)
{
    return &entity->world->pools[entity->type->index]->plan;
}

/* The dirty properties among `bits`, as a mask of aliasIDs. */
static inline void ent_dirty_aliases(const ent_entity *entity, const uint64_t *bits,
                                     uint64_t *aliases, uint32_t alias_words)
{
    const ent_layout *layout = entity->type->layout;
    for (uint32_t i = 0; i < alias_words; i++)
        aliases[i] = 0;
    for (uint32_t i = 0; i < layout->mask_words; i++) {
        for (uint64_t rest = *ent_dirty_word(entity, i) & bits[i]; rest; rest &= rest - 1)
            ent_mask_add(aliases, layout->properties[i * 64 + ent_lowest_bit(rest)].alias);
    }
}

/* Creation in two steps, for a replica that must check a whole bundle before anything shows.
 * A draft has its defaults, but no id finds it. Once drafted, admitting it cannot fail; a draft
 * that is not admitted goes at the end of the tick. */
ent_entity *ent_entity_draft(ent_world *world, const ent_entity_type *type, ent_id id);
void ent_entity_admit(ent_entity *entity);

/* A new id that no entity has, to keep for ent_entity_restore or to name something else.
 * Zero when there are none left. */
ent_id ent_world_reserve_id(ent_world *world);

/* For making many entities or none. Rewinding removes, without a trace, the entities and ids that
 * were made since the savepoint. In between, the world must not tick, no query may look at it, and
 * no other entity may be written or destroyed. */
typedef struct ent_savepoint {
    size_t change_count;
    ent_id next_id;
    uint32_t turnover_count;
} ent_savepoint;

ent_savepoint ent_world_savepoint(const ent_world *world);
void ent_world_rewind(ent_world *world, ent_savepoint point);

/* ent_entity_set_space, whoever has the cell. */
void ent_entity_put_in_space(ent_entity *entity, uint32_t space);

/* Destroys a live entity, in any world, and runs no hook. */
void ent_entity_retire(ent_entity *entity);
/* Frees an entity's memory and slot. */
void ent_entity_release(ent_entity *entity);

#endif
