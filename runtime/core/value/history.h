/* What has changed in each of an entity's containers, so that a receiver can be sent just that.
 * Every edit notes what it touches as it is made. There is no copy of a value.
 *
 * A property's version counts its changes from zero. Edits share a version until the tick ends or
 * the cluster flushes them. */
#ifndef ENT_HISTORY_H
#define ENT_HISTORY_H

#include <entdef/edit.h>

#include "stamps.h"

enum {
    ENT_MAX_PLAIN_BYTES = 48, /* a flat composite of up to this size always goes whole */
    /* A property with none of these stays in its world. */
    ENT_PROPERTY_SHARED =
        ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS | ENT_PROPERTY_GHOSTS | ENT_PROPERTY_PERSISTENT
};

/* Whether a property of the type has a history. */
static inline bool ent_type_is_patched(const ent_type *type)
{
    return ent_type_is_composite(type) &&
           (ent_type_is_pooled(type) || type->size > ENT_MAX_PLAIN_BYTES);
}

/* Counted: the entity has histories until each start has had its stop, or until it is freed. Only
 * one thread may call these, and none may be writing to the entity or a patch from it. Neither
 * fails. Versions start again after the last stop, so receivers must then be sent whole values. */
void ent_history_start(ent_entity *entity);
void ent_history_stop(ent_entity *entity);

/* Whether edits to the property are noted at present. */
static inline bool ent_history_is_kept(const ent_entity *entity, uint32_t bit)
{
    const ent_property *property = &entity->type->layout->properties[bit];
    return entity->flags & ENT_ENTITY_HAS_HISTORY && property->flags & ENT_PROPERTY_SHARED &&
           ent_type_is_patched(property->type);
}

typedef struct ent_version {
    uint64_t number;
    uint64_t tick; /* that it belongs to */
} ent_version;

/* One property's. It is made by the first edit, or in a replica when the value first arrives. */
typedef struct ent_history {
    uint32_t bit;
    union {
        struct {
            ent_version latest;
            uint64_t flushed; /* the version that the cluster last sent */
            ent_stamp root;
            ENT_ARRAY(ent_version) earlier; /* oldest first, and thinned as they grow old */
        };
        struct {
            bool has_version;
            uint64_t version;
            uint64_t pooled_bytes; /* that the value takes, as a decoder counts them */
        } held;                    /* in a replica */
    };
} ent_history;

/* An entity's, in order of bit. */
typedef struct ent_histories {
    uint32_t count, capacity;
    ent_history items[];
} ent_histories;

typedef struct ent_history_slot {
    ent_histories *table; /* NULL until there is one */
    uint32_t user_count;
    bool has_lost_edit; /* there was no memory to note one */
} ent_history_slot;

/* Those of all the entities of a world, which fills this in and keeps a zeroed slot for each. */
typedef struct ent_history_store {
    ENT_ARRAY(ent_history_slot) slots; /* by ent_entity.slot; its count is not kept */
    ent_heap *heap;
    const uint64_t *tick_count;
    bool is_replica;
} ent_history_store;

/* Every world starts with these, and this folder knows no more of one. */
typedef struct ent_world_start {
    ent_changes changes;
    ent_history_store histories;
} ent_world_start;

static inline ent_history_store *ent_history_store_of(const ent_entity *entity)
{
    return ent_at(entity->world, offsetof(ent_world_start, histories));
}

static inline ent_history_slot *ent_history_slot_of(const ent_entity *entity)
{
    return &ent_history_store_of(entity)->slots.items[entity->slot];
}

/* NULL if the property has none yet. It holds until another is added. */
ent_history *ent_history_find(const ent_entity *entity, uint32_t bit);
/* Adds it if need be. NULL when out of memory. */
ent_history *ent_history_add(ent_entity *entity, uint32_t bit);
/* Frees them all, and zeroes its slot. */
void ent_history_release(ent_entity *entity);

/* ---- For writers of values ---- */

/* The stamp on which to note an edit to the property, which the caller must also mark dirty. NULL
 * if there is nothing to note, which every function of stamps.h accepts. */
ent_stamp *ent_history_open(ent_entity *entity, uint32_t bit, ent_stamper *stamper);
/* The same for the cursor's place in its property. */
ent_stamp *ent_history_open_at(const ent_cursor *at, ent_stamper *stamper);
/* The properties in the mask have been written in some way that noted nothing. */
void ent_history_replace_all(ent_entity *entity, const uint64_t *bits, uint32_t words);

/* A cursor's path has the index of each step from the property, lowest first, in the fewest bits
 * that the count of its parts allows, and then a one. It ends early if the word is full. */
enum {
    ENT_PATH_START = 1,
    ENT_PATH_BITS = 63
};

static inline uint32_t ent_path_width(uint32_t count)
{
    return count > 1 ? ent_highest_bit(count - 1) + 1 : 0;
}

static inline uint64_t ent_path_step(uint64_t path, uint32_t index, uint32_t count)
{
    uint32_t used = ent_highest_bit(path | 1), width = ent_path_width(count);
    if (!path || used + width > ENT_PATH_BITS)
        return path ? path | (uint64_t)1 << ENT_PATH_BITS : 0;
    return (path ^ (uint64_t)1 << used) | ((uint64_t)1 << width | index) << used;
}

/* ---- For writers of patches ---- */

/* Whether every edit to the property has been noted since the histories started. If so and it has
 * no ent_history, it is still at version zero. */
bool ent_history_is_complete(const ent_entity *entity, uint32_t bit);
/* The version that the property had at that tick; for a tick long past, perhaps an earlier one. */
uint64_t ent_history_version_at(const ent_history *history, uint64_t tick);

/* Whether a dirty property may have changed since ent_history_flush. */
bool ent_history_is_unflushed(const ent_entity *entity, uint32_t bit);
/* The version that it had then. */
uint64_t ent_history_flushed(const ent_entity *entity, uint32_t bit);
/* The cluster has sent all that has changed. Later edits get a new version, even in this tick. */
void ent_history_flush(ent_entity *entity);

#endif
