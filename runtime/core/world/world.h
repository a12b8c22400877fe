/* The inside of a world. Every entity has a slot: a small number, never zero, that indexes the
 * tables kept beside it and is used again only after the tick in which it was destroyed. */
#ifndef ENT_WORLD_H
#define ENT_WORLD_H

#include "base/table.h"
#include "codec/stage.h"
#include "extension.h"
#include "past.h"
#include "pool.h"
#include "prefabs.h"
#include "registry.h"
#include "reply.h"
#include "slot_set.h"
#include "storage.h"
#include "timer.h"
#include "value/history.h"

#include <entdef/prefabs.h>

enum {
    ENT_PROCESS_SHIFT = 48, /* the bits of an id below its process */
    ENT_TRIM_TICKS = 256    /* between the starts of two attempts to give unused memory back */
};

typedef struct ent_world_slot {
    ent_entity *entity; /* NULL while the slot is free */
    void *user;
    ent_slab *slab;
    uint32_t space;
    uint32_t value_room; /* see value_limit.c */
    uint32_t last_call;  /* the place of the last that waits for it in the world's queue, or zero */
    union {
        uint32_t next_free;
        uint32_t first_timer; /* while it is in use */
    };
} ent_world_slot;

/* What a world keeps for each entity type of its schema. */
typedef struct ent_world_type {
    ent_storage_plan storage; /* made on first use, as the pool is */
    ent_slot_set members;     /* its entities and its children's, and their drafts */
} ent_world_type;

struct ent_world {
    ent_changes changes;         /* first, for ent_mark_entity */
    ent_history_store histories; /* second, as in ent_world_start */
    ent_pool **pools;      /* by type index, made on first use; a prefab shares its parent's */
    ent_world_type *types; /* by type index */
    ent_slot_set members;  /* of every type */
    ent_slabs slabs;
    ent_stage stage;
    ENT_ARRAY(ent_entity *) changed; /* its length is in `changes` */
    /* How many of those the reviewers have seen; and which of them have been written since. */
    size_t reviewed_count;
    ENT_ARRAY(ent_entity *) rewritten;
    /* The slots of the changes that were admitted or retired, once for each time. It has room for
     * all. */
    ent_u32_array turnover;
    ENT_ARRAY(ent_world_slot) slots;
    ent_table slot_by_id;
    uint32_t free_slot;
    ent_id next_id;
    uint64_t tick_count;
    bool is_ticking;
    bool has_value_room; /* some slot has */
    bool is_replica;     /* so the caller may not create or destroy its entities */
    ent_listener *listeners;
    ent_reviewer *reviewers;
    ent_attachment *attachments;
    ent_sync_hooks *sync;
    ent_registry hooks, handlers;
    uint32_t callback_depth; /* how many of those are running */
    uint32_t creating_count; /* entities that await activation */
    ent_timers timers;
    ent_world_calls calls;
    ent_replies replies;
    ent_pasts pasts;
    ent_prefabs *prefabs; /* or NULL */
    ent_cluster_hooks *cluster;
    ent_store_hooks *store;
    ent_call_transport call_transport;
    ent_world_def def;
    ent_heap entities, values;
};

ENT_STATIC_ASSERT(offsetof(ent_world, histories) == offsetof(ent_world_start, histories));

/* For a world whose entities have no histories yet. */
static inline void ent_world_make_replica(ent_world *world)
{
    world->is_replica = world->histories.is_replica = true;
}

static inline bool ent_world_has_built_type(const ent_world *world, const ent_entity_type *type)
{
    const ent_schema *schema = world->def.schema;
    return type && type->index < schema->type_count && schema->types[type->index] == type;
}

static inline bool ent_world_has_type(const ent_world *world, const ent_entity_type *type)
{
    return ent_world_has_built_type(world, type) ||
           (world->prefabs && ent_table_get(&world->prefabs->by_address, (uintptr_t)type));
}

/* These three take a type of the world's. */
static inline const ent_entity_type *ent_world_built_type(const ent_world *world,
                                                          const ent_entity_type *type)
{
    return world->def.schema->types[type->index];
}

/* NULL for a type of the schema. */
static inline const ent_added_prefab *ent_as_added_prefab(const ent_world *world,
                                                          const ent_entity_type *type)
{
    return ent_world_built_type(world, type) == type ? NULL : (const ent_added_prefab *)type;
}

/* NULL where the schema's tables hold them. */
static inline const ent_defaults *ent_reloaded_defaults(const ent_world *world,
                                                        const ent_entity_type *type)
{
    if (!world->prefabs)
        return NULL;
    const ent_added_prefab *added = ent_as_added_prefab(world, type);
    if (added && added->defaults)
        return added->defaults;
    return world->prefabs->built ? world->prefabs->built[type->index] : NULL;
}

static inline bool ent_type_has_saved_fields(const ent_entity_type *type)
{
    return ent_mask_any(ent_layout_mask(type->layout, ENT_AUDIENCE_SAVED),
                        type->layout->mask_words);
}

/* The process that gave the id. */
static inline uint16_t ent_id_maker(ent_id id)
{
    return (uint16_t)(id >> ENT_PROCESS_SHIFT);
}

/* An id that no entity has, for the calls of a process that have no sender. */
static inline ent_id ent_process_address(uint16_t process)
{
    return (ent_id)process << ENT_PROCESS_SHIFT;
}

static inline bool ent_id_is_process_address(ent_id id)
{
    return id == ent_process_address(ent_id_maker(id));
}

/* Around the game's code, whose calls are that sender's. The second takes what the first gave. */
static inline ent_origin ent_world_enter_callback(ent_world *world, ent_origin sender)
{
    ent_origin outer = world->calls.sender;
    world->calls.sender = sender;
    world->callback_depth++;
    return outer;
}

static inline void ent_world_leave_callback(ent_world *world, ent_origin outer)
{
    world->calls.sender = outer;
    world->callback_depth--;
}

/* The sender in one of an entity's hooks: its cell, or else its base. */
static inline ent_origin ent_origin_of(const ent_entity *entity)
{
    if (ent_has_body(entity, ENT_SIDE_CELL))
        return (ent_origin){entity->id, ENT_SIDE_CELL};
    return (ent_origin){ent_has_body(entity, ENT_SIDE_BASE) ? entity->id : 0, ENT_SIDE_BASE};
}

static inline bool ent_world_may_give(const ent_world *world, ent_id id)
{
    return !world->def.process || ent_id_maker(id) == world->def.process;
}

/* Sees to it that no new id repeats this one. */
static inline void ent_world_pass_id(ent_world *world, ent_id id)
{
    if (ent_world_may_give(world, id) && id >= world->next_id)
        world->next_id = id + 1;
}

/* ent_world_next for a type of the world's, after the entity that is or was in that slot. */
ent_entity *ent_world_next_after(const ent_world *world, const ent_entity_type *type,
                                 uint32_t slot);

/* All that a tick does to a replica, which so links none of the rest. */
void ent_world_tick_replica(ent_world *world);

#endif
