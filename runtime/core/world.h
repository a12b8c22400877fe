/* The inside of a world. Every entity has a slot: a small number, never zero, that indexes the
 * tables kept beside it and is used again only after the tick in which it was destroyed. */
#ifndef ENT_WORLD_H
#define ENT_WORLD_H

#include "pool.h"
#include "stage.h"
#include "table.h"

/* ent_entity.state */
enum {
    ENT_STATE_DESTROYED,
    ENT_STATE_ALIVE
};

/* ent_entity.is_changed, where it is more than true: it saves a tick looking the space up. */
enum {
    ENT_CHANGED_SPACE = 2
};

/* Ticks between two attempts to give unused memory back. */
enum {
    ENT_TRIM_TICKS = 256
};

/* How far down a list of entities to start loading them. */
enum {
    ENT_LOOK_AHEAD = 12
};

typedef struct ent_world_slot {
    ent_entity *entity; /* NULL while the slot is free */
    void *user;
    ent_slab *slab;
    uint32_t space;
    uint32_t next_free;
} ent_world_slot;

/* Replication, which attaches itself with the first witness. The core knows only this much. */
typedef struct ent_sync_hooks {
    ent_status (*tick)(struct ent_sync_hooks *sync);
    void (*measure)(const struct ent_sync_hooks *sync, ent_world_memory *memory);
    void (*destroy)(struct ent_sync_hooks *sync);
} ent_sync_hooks;

struct ent_world {
    ent_changes changes; /* first, for ent_mark_entity */
    ent_pool **pools;    /* by type index, made on first use; a prefab shares its parent's */
    ent_stage stage;
    ENT_ARRAY(ent_entity *) changed; /* its length is in `changes` */
    ENT_ARRAY(ent_world_slot) slots;
    ent_table slot_by_id;
    uint32_t free_slot;
    ent_id next_id;
    uint64_t tick_count;
    bool is_ticking;
    bool is_replica; /* so the caller may not create or destroy its entities */
    ent_listener *listeners;
    ent_sync_hooks *sync;
    ent_world_def def;
    ent_heap entities, values;
};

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

/* Destroys a live entity, in any world. */
void ent_entity_retire(ent_entity *entity);
/* Frees an entity's memory and slot. */
void ent_entity_release(ent_entity *entity);

#endif
