/* What all of a world's clients share: for each entity, where it is and what has changed.
 *
 * All of it is found by the entity's sync index, which it takes in its first tick. Entities that
 * come together are numbered region by region, so what one view reads lies close together, and
 * apart from what stands idle elsewhere. Index zero is nobody's. */
#ifndef ENT_SYNC_TABLE_H
#define ENT_SYNC_TABLE_H

#include <entdef/witness.h>

#include "always_seen.h"
#include "base/invariant.h"
#include "position_history.h"
#include "space/grid.h"
#include "sync_type.h"
#include "world/entity.h"

#include <math.h>

/* The low bits of the tick in which something last changed. A change that is a multiple of 65,536
 * ticks old looks recent, and then a value is sent that the client already has. */
typedef uint16_t ent_tick_stamp;

enum {
    ENT_LISTED_TICKS = 26, /* that `listed_ticks` goes back */
    ENT_RANGED_GRIDS = 5
};

typedef enum ent_life {
    ENT_LIFE_ALIVE,
    ENT_LIFE_ENDING,      /* it was destroyed in this tick */
    ENT_LIFE_ENDING_AFAR, /* likewise, after a jump */
    ENT_LIFE_ENDED        /* earlier, and some view is not done with it */
} ent_life;

enum {
    ENT_FRESH_ID_BITS = 63 /* for an entity that is the first to have its id */
};

/* A hash, which is never ENT_FRESH_ID_BITS. */
static inline uint32_t ent_id_bits(ent_id id)
{
    return (uint32_t)(id % ENT_FRESH_ID_BITS);
}

/* Kept for each sync index, in one cache line. */
typedef struct ent_sync_entity {
    ENT_POINTER(ent_entity, entity);
    ENT_POINTER(ent_tick_stamp, published); /* while some view holds it: see published.h */
    ent_position_history positions;         /* likewise */
    float drift; /* no less than its distance from where the grid has it */
    uint32_t place;
    uint32_t space;
    unsigned listed_ticks
        : ENT_LISTED_TICKS; /* bit n: a listed property changed n ticks before `listed_stamp` */
    unsigned id_bits : 6;   /* ent_id_bits, or ENT_FRESH_ID_BITS */
    ent_tick_stamp header_stamps[ENT_HEADER_FIELDS];
    ent_tick_stamp listed_stamp; /* the latest of those in `published` */
    uint16_t type_number;        /* its type's index plus one; zero until it has been placed */
    uint8_t life;                /* ent_life */
    bool is_owned;
} ent_sync_entity;

/* Kept for each slot of the world. */
typedef struct ent_slot_owner {
    struct ent_view *owner;
    uint64_t vacated_tick;     /* the last in which an entity in this slot was destroyed */
    uint32_t epoch;            /* numbers the owner's time as that; zero while there is none */
    uint32_t space_tick;       /* the low bits of the last in which it changed space */
    uint32_t teleport_tick;    /* likewise, or zero */
    ent_tick_stamp jump_stamp; /* of its last move that was a jump */
    bool is_awaited;           /* its owner's fields have yet to come from another process */
} ent_slot_owner;

/* Entities that have a @view, of up to that radius. */
typedef struct ent_ranged_grid {
    ent_grid grid;
    float radius;
} ent_ranged_grid;

typedef struct ent_sync_table {
    ent_world *world;
    ent_heap *heap;
    uint64_t tick;
    ent_sync_type **types; /* by type number, made on first use */
    uint32_t most_fields;  /* no type has more; at least one */
    ENT_ARRAY(ent_slot_owner) owners;
    ent_u32_array indexes;  /* by slot */
    ent_u32_array slots;    /* by index */
    ent_u32_array watchers; /* by index: the views that held it at the last tick's end */
    ent_u32_array free_indexes;
    ent_u32_array retained; /* the slots of entities that have ended, and that views still hold */
    ENT_ARRAY(ent_sync_hot) hots;
    ENT_ARRAY(float) heights;  /* by index, and NaN for none; not kept unless `has_heights` */
    ent_sync_entity *entities; /* aligned, `entities_at` bytes into `entity_memory` */
    ent_buffer entity_memory;
    uint32_t entities_at;
    /* By index, for each lag that has a bit in `lags`: see movement.h. */
    ENT_ARRAY(uint64_t) moves[ENT_LAG_COUNT];
    uint32_t lags;
    uint32_t wanted_lags[2]; /* by some witness, of late and before that */
    bool has_many_deltas;    /* this tick's are more than a core's own cache is likely to hold */
    uint32_t lagging_count;  /* witnesses that may hold a position from before the last tick */

    ent_scanner scanner;
    /* An entity with a place is in one of `grid`, `unsearched` and `ranged`. */
    ent_grid grid;       /* those that a witness finds within its radius */
    float slack;         /* how far an entity may stray before the grid is told */
    float jump_distance; /* a longer move is a jump, and so is any arrival in a space */
    float largest_step;  /* in this tick, of the entities that did not jump */
    ent_grid jumps;      /* the entities that did */
    bool has_unlisted_jumps;
    bool is_retrying; /* the last tick ran out of memory before it had placed every entity */

    /* Whether any type of the schema has these. */
    bool has_rules, has_view_radii, has_heights, has_moves;
    bool has_new_bars; /* in this tick, some entity's @group or @hidden may have let a client in */
    ent_always_seen globals, shown;
    ent_grid unsearched; /* those that no view looks for by distance */
    ent_ranged_grid ranged[ENT_RANGED_GRIDS];
    ent_ranged_grid ranged_jumps;
} ent_sync_table;

/* What a world's `sync` points to starts with this. */
typedef struct ent_sync_start {
    ent_sync_hooks hooks;
    ent_sync_table table;
} ent_sync_start;

static inline const ent_sync_table *ent_sync_table_of(const ent_world *world)
{
    return ent_at(world->sync, offsetof(ent_sync_start, table));
}

/* After a failure it must still be given to ent_sync_table_fini. */
bool ent_sync_table_init(ent_sync_table *table, ent_world *world, ent_heap *heap);
void ent_sync_table_fini(ent_sync_table *table);

/* Makes the table long enough for the world's slots, and for the moves that are wanted. */
bool ent_sync_table_cover(ent_sync_table *table);
/* Gives the slot's entity an index. It cannot fail, once the slot is covered. */
uint32_t ent_sync_table_add(ent_sync_table *table, uint32_t slot);
/* For a slot whose entity has been destroyed, and has no owner. It keeps its index while any view
 * holds it. */
void ent_sync_table_vacate(ent_sync_table *table, uint32_t slot);
/* Takes over from the world an entity that has kept its index, and returns whether it has. */
bool ent_sync_table_retain(ent_sync_table *table, const ent_entity *entity);
/* Releases those that no view holds any more. */
void ent_sync_table_release_ended(ent_sync_table *table);
void ent_sync_table_set_owner(ent_sync_table *table, uint32_t slot, struct ent_view *owner,
                              uint32_t epoch);
/* The entity's sync type, made if need be. NULL when out of memory. */
const ent_sync_type *ent_sync_table_type(ent_sync_table *table, const ent_entity *entity);

static inline const ent_sync_type *ent_sync_type_of(const ent_sync_table *table,
                                                    const ent_sync_entity *source)
{
    return table->types[source->type_number];
}

static inline ent_entity *ent_slot_entity(const ent_sync_table *table, uint32_t slot)
{
    return table->world->slots.items[slot].entity;
}

/* Zero if the slot's entity has none yet. */
static inline uint32_t ent_slot_index(const ent_sync_table *table, uint32_t slot)
{
    return slot < table->indexes.count ? table->indexes.items[slot] : 0;
}

ENT_INLINE float ent_index_distance2(const ent_sync_table *table, const ent_aoi_center *center,
                                     uint32_t index)
{
    return ent_hot_distance2(center, table->hots.items, table->heights.items, index);
}

/* Where the entity now is, as ent_entity_viewpoint says. A position that is not finite is no place
 * at all. */
static inline ent_viewpoint ent_locate(const ent_sync_type *type, const ent_entity *entity)
{
    ent_viewpoint spot = {ent_entity_slot(entity)->space, NAN, 0, NAN};
    if (!type->has_position)
        return spot;
    const float *x = ent_at(entity, type->x_at), *z = ent_at(entity, type->z_at);
    if (isfinite(*x) && isfinite(*z) && (!type->has_height || isfinite(x[1])))
        spot = (ent_viewpoint){spot.space, *x, *z, type->has_height ? x[1] : NAN};
    return spot;
}

/* In the tick of its destruction, an entity still comes into view if it has calls to clients. */
static inline bool ent_index_may_enter(const ent_sync_table *table, uint32_t index)
{
    uint32_t life = table->entities[index].life;
    return life == ENT_LIFE_ALIVE ||
           (life != ENT_LIFE_ENDED && table->hots.items[index].delta & ENT_HOT_CALLS);
}

/* Whether it did in one of the `ticks` ticks that end with this one. */
static inline bool ent_space_changed_within(const ent_sync_table *table, uint32_t index,
                                            uint32_t ticks)
{
    return (uint32_t)table->tick - table->owners.items[table->slots.items[index]].space_tick <
           ticks;
}

/* Whether the entity that was alive in the slot after `tick` is still the one in it. */
static inline bool ent_slot_is_unchanged(const ent_sync_table *table, uint32_t slot, uint64_t tick)
{
    return slot >= table->owners.count || table->owners.items[slot].vacated_tick <= tick;
}

#endif
