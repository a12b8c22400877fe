/* The inside of a world. Every entity has a slot: a small number, never zero, that indexes the
 * tables kept beside it and is used again only after the tick in which it was destroyed. */
#ifndef ENT_WORLD_H
#define ENT_WORLD_H

#include "base/table.h"
#include "call_queue.h"
#include "codec/stage.h"
#include "pool.h"
#include "registry.h"
#include "slot_set.h"
#include "storage.h"
#include "timer.h"

/* ent_entity.flags. The lowest are those of ent_has_body; calls to clients go by way of the cell.
 */
enum {
    ENT_ENTITY_BASE_AWAY = 1 << ENT_SIDE_BASE,
    ENT_ENTITY_CELL_AWAY = 1 << ENT_SIDE_CELL | 1 << ENT_SIDE_CLIENT,
    ENT_ENTITY_IN_TRANSITION = 8, /* the hooks of its creation or teleport are running */
    ENT_ENTITY_LISTED = 16,       /* it is among the `members` of its type and of each ancestor */
    /* 32 is ENT_ENTITY_HAS_HISTORY. */
    /* The top two bits hold its layout's `mask_words`, or zero if that does not fit. */
    ENT_ENTITY_WORDS_SHIFT = 6
};

/* The bits of an id below its process. */
enum {
    ENT_PROCESS_SHIFT = 48
};

/* ent_entity.is_changed, where it is more than true: it saves a tick looking the space up. */
enum {
    ENT_CHANGED_SPACE = 2
};

/* Ticks between the starts of two attempts to give unused memory back. */
enum {
    ENT_TRIM_TICKS = 256
};

/* How far down a list of entities to start loading them. */
enum {
    ENT_LOOK_AHEAD = 16
};

typedef struct ent_world_slot {
    ent_entity *entity; /* NULL while the slot is free */
    void *user;
    ent_slab *slab;
    struct ent_histories *histories; /* NULL until there is one */
    uint32_t history_users;
    bool has_lost_history; /* there was no memory to note an edit */
    uint32_t space;
    union {
        uint32_t next_free;
        uint32_t first_timer; /* while it is in use */
    };
} ent_world_slot;

/* What a world keeps for each entity type of its schema. */
typedef struct ent_world_type {
    ent_storage_plan storage; /* made on first use, as the pool is */
    ent_slot_set
        members; /* its entities and its children's, drafts too, until they are destroyed */
} ent_world_type;

/* Replication, which attaches itself with the first witness. The core knows only this much. */
typedef struct ent_sync_hooks {
    ent_status (*tick)(struct ent_sync_hooks *sync);
    void (*measure)(const struct ent_sync_hooks *sync, ent_world_memory *memory);
    void (*destroy)(struct ent_sync_hooks *sync);
} ent_sync_hooks;

/* A cluster, which attaches itself when it is made. */
typedef struct ent_cluster_hooks {
    /* Takes a call whose body is not in this world. It runs none of the game's code. */
    void (*route)(struct ent_cluster_hooks *cluster, ent_queued_call letter,
                  const uint8_t *arguments);
    /* Stands in for ent_send_out, for a call to all who see a cell that is here. */
    ent_status (*broadcast)(struct ent_cluster_hooks *cluster, ent_entity *entity,
                            ent_queued_call letter, const uint8_t *arguments);
    /* In a tick, after the calls. It may run the game's code. Fails if calls have been lost. */
    ent_status (*play)(struct ent_cluster_hooks *cluster);
    /* The entity is about to be freed by a rewind, so no tick will tell of it. */
    void (*forget)(struct ent_cluster_hooks *cluster, ent_entity *entity);
    void (*destroy)(struct ent_cluster_hooks *cluster);
} ent_cluster_hooks;

/* Where calls leave a world and enter it: its witnesses, or its replica. */
typedef struct ent_call_transport {
    /* The letter names its type and method by alias. */
    ent_status (*send)(void *context, ent_entity *entity, ent_queued_call letter,
                       const uint8_t *arguments);
    ent_status (*deliver)(void *context);
    ent_witness *(*witness_of)(const ent_entity *entity);
    /* Numbers that witness's spell as its owner, the same in every process. Zero with no owner. */
    uint32_t (*owner_epoch_of)(const ent_entity *entity);
    void *context;
} ent_call_transport;

/* Something of a module's that may outlive the world, and must hear of its end. */
typedef struct ent_attachment {
    /* Called while the world is still whole. It must take the attachment off the list. */
    void (*detach)(struct ent_attachment *attachment);
    struct ent_attachment *next;
} ent_attachment;

struct ent_world {
    ent_changes changes;   /* first, for ent_mark_entity */
    ent_pool **pools;      /* by type index, made on first use; a prefab shares its parent's */
    ent_world_type *types; /* by type index */
    ent_slot_set members;  /* of every type */
    ent_slabs slabs;
    ent_stage stage;
    ENT_ARRAY(ent_entity *) changed; /* its length is in `changes` */
    /* The slots of the changes that were admitted or retired, once for each time. It has room for
     * all. */
    ent_u32_array turnover;
    ENT_ARRAY(ent_world_slot) slots;
    ent_table slot_by_id;
    uint32_t free_slot;
    ent_id next_id;
    uint64_t tick_count;
    bool is_ticking;
    bool is_replica; /* so the caller may not create or destroy its entities */
    ent_listener *listeners;
    ent_attachment *attachments;
    ent_sync_hooks *sync;
    ent_registry hooks, handlers;
    uint32_t callback_depth; /* how many of those are running */
    uint32_t creating_count; /* entities that await activation */
    ent_timers timers;
    ent_call_queue letters;
    /* How far into them all have a body here, or have been routed. Zero it when a body goes. */
    uint32_t routed_bytes;
    uint64_t call_count;    /* made so far, or taken from clients' inboxes */
    ent_buffer encoded;     /* the arguments of the call that is being made */
    bool has_relayed_calls; /* among the letters are some from clients */
    ent_cluster_hooks *cluster;
    ent_call_transport call_transport;
    ent_world_def def;
    ent_heap entities, values;
};

/* Starts loading the mask, the header and the start of the block, without reading any of them. */
ENT_INLINE void ent_entity_prefetch(const ent_entity *entity)
{
    ENT_PREFETCH(ent_at(entity, -8));
    ENT_PREFETCH(ent_at(entity, 56));
    ENT_PREFETCH(ent_at(entity, 120));
    ENT_PREFETCH(ent_at(entity, 175));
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

static inline bool ent_world_has_type(const ent_world *world, const ent_entity_type *type)
{
    const ent_schema *schema = world->def.schema;
    return type && type->index < schema->type_count && schema->types[type->index] == type;
}

/* Whether `component` is `ancestor` or inherits from it. */
static inline bool ent_component_is(const ent_component *component, const ent_component *ancestor)
{
    while (component && component != ancestor)
        component = component->parent;
    return component != NULL;
}

/* Sees to it that no new id repeats this one. */
static inline void ent_world_pass_id(ent_world *world, ent_id id)
{
    bool is_ours = !world->def.process || id >> ENT_PROCESS_SHIFT == world->def.process;
    if (is_ours && id >= world->next_id)
        world->next_id = id + 1;
}

/* Whether the caller may change its state or its timers now. */
static inline bool ent_entity_may_act(const ent_entity *entity)
{
    return entity && entity->state != ENT_STATE_DESTROYED && !entity->world->is_ticking &&
           !entity->world->is_replica &&
           (ent_has_body(entity, ENT_SIDE_BASE) || ent_has_body(entity, ENT_SIDE_CELL));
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

/* ent_world_next for a type of the world's, after the entity that is or was in that slot. */
ent_entity *ent_world_next_after(const ent_world *world, const ent_entity_type *type,
                                 uint32_t slot);

/* Activates the entities that are still Creating. */
void ent_world_activate_all(ent_world *world);

/* Makes an entity Active, or if it is Destroying destroys it, unless it waits for its cell. */
void ent_entity_end_transition(ent_entity *entity);
/* Whether a teleport could put the entity there, and the move itself. `position` may be NULL. */
ent_status ent_entity_check_place(const ent_entity *entity, const ent_vec3 *position);
void ent_entity_place(ent_entity *entity, uint32_t space, const ent_vec3 *position);
/* ent_entity_set_space, whoever has the cell. */
void ent_entity_put_in_space(ent_entity *entity, uint32_t space);

/* Hands a call to the witnesses, or to the replica. The letter names its method by index. */
ent_status ent_send_out(ent_entity *entity, ent_queued_call letter, const uint8_t *arguments);
/* Has a call to the entity's owner, unless it has one already, name the owner of this moment.
 * ENT_ERR_NOT_FOUND if the base is here, and so it is certain that there is none. */
ent_status ent_address_owner(const ent_entity *entity, ent_queued_call *letter);
/* Takes a checked call from another process, whose body is here. No limit refuses it. */
ent_status ent_world_accept_call(ent_world *world, ent_queued_call letter,
                                 const uint8_t *arguments);
/* Routes the waiting calls whose bodies are not here, without waiting for their delivery. */
void ent_world_route_all(ent_world *world);
/* The method that a letter names in that schema, or NULL. */
const ent_method *ent_call_method(const ent_schema *schema, const ent_queued_call *letter);
/* Delivers the first letter of a queue, which it pops before any of the game's code runs and does
 * not touch afterwards. After ENT_ERR_MEMORY the letter is still there. */
ent_status ent_deliver_first(ent_world *world, ent_call_queue *queue, ent_witness *witness);

/* Destroys a live entity, in any world, and runs no hook. */
void ent_entity_retire(ent_entity *entity);
/* Frees an entity's memory and slot. */
void ent_entity_release(ent_entity *entity);

#endif
