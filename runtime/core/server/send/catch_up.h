/* Updates for entries that are behind. Many clients lack the same ticks of the same entity, or its
 * creation, so a worker remembers what it has encoded in this tick. The bytes never depend on what
 * it remembers. */
#ifndef ENT_CATCH_UP_H
#define ENT_CATCH_UP_H

#include "server/entity/delta.h"

/* What a client lacks of an entity, put so that clients who get the same bytes say the same:
 *
 *     bit 0 the level is to be told | 1 a near position will do | 2-4 the header fields |
 *     5-12 the visibility class | 13 it is late | 16-31 the wait | 32-63 the sync index
 *
 * The wait goes back to the oldest listed change that the client lacks. If there is none, the wait
 * and the class are zero. In the owner's class, bit 0 says that the entity is not the main one. */
typedef uint64_t ent_catch_up;

enum {
    ENT_CATCH_UP_LEVEL = 1,
    ENT_CATCH_UP_NEAR = 2,
    ENT_CATCH_UP_HEADER_SHIFT = 2,
    ENT_CATCH_UP_CLASS_SHIFT = 5,
    ENT_CATCH_UP_LATE = 1 << 13,
    ENT_CATCH_UP_WAIT_SHIFT = 16,
    ENT_CATCH_UP_ENTER = UINT16_MAX, /* in place of a wait */
    ENT_CATCH_UP_SLOT_BYTES = 32     /* of bodies that are kept, for each slot */
};

static inline uint32_t ent_catch_up_index(ent_catch_up wanted)
{
    return (uint32_t)(wanted >> 32);
}

static inline uint32_t ent_catch_up_wait(ent_catch_up wanted)
{
    return (uint32_t)wanted >> ENT_CATCH_UP_WAIT_SHIFT;
}

static inline uint32_t ent_catch_up_class(ent_catch_up wanted)
{
    return (uint8_t)(wanted >> ENT_CATCH_UP_CLASS_SHIFT);
}

ENT_INLINE uint32_t ent_oldest_listed_wait(const ent_sync_entity *source, uint64_t tick,
                                           uint32_t wait)
{
    uint32_t age = (ent_tick_stamp)(tick - source->listed_stamp);
    uint32_t reach = (wait - age) & (0 - (uint32_t)(age < wait));
    if (ENT_UNLIKELY(reach > ENT_LISTED_TICKS))
        return wait;
    uint64_t ticks = source->listed_ticks & ~(UINT64_MAX << reach);
    return (age + ent_highest_bit(2 * ticks + 1)) & (0 - (uint32_t)(ticks != 0));
}

/* For a client that lacks `wait` ticks, and whose position is at most `position_age` old. It has no
 * branch on what has changed, which nothing could foresee. */
ENT_INLINE ent_catch_up ent_catch_up_since(const ent_sync_table *table, uint32_t index,
                                           uint32_t class_number, uint32_t wait,
                                           uint32_t position_age)
{
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    const ent_tick_stamp *stamps = source->header_stamps;
    uint64_t now = table->tick;
    ENT_ASSERT(wait < ENT_CATCH_UP_ENTER);
    uint32_t listed_wait = ent_oldest_listed_wait(source, now, wait);
    uint32_t header_fields = ent_changed_within(stamps[2], now, wait);
    header_fields = 2 * header_fields + ent_changed_within(stamps[1], now, wait);
    header_fields = 2 * header_fields + ent_changed_within(stamps[0], now, wait);
    header_fields &= type->classes[class_number].header_fields;
    class_number &= 0 - (uint32_t)(listed_wait != 0);
    return (uint64_t)index << 32 | listed_wait << ENT_CATCH_UP_WAIT_SHIFT |
           class_number << ENT_CATCH_UP_CLASS_SHIFT | header_fields << ENT_CATCH_UP_HEADER_SHIFT |
           (uint64_t)ent_may_send_near(type, source, now, position_age) * ENT_CATCH_UP_NEAR |
           (position_age > ENT_TIMING_REACH ? ENT_CATCH_UP_LATE : 0u);
}

static inline ent_catch_up ent_catch_up_enter(const ent_sync_type *type, uint32_t index,
                                              uint32_t class_number, bool has_level)
{
    return (uint64_t)index << 32 | (uint32_t)ENT_CATCH_UP_ENTER << ENT_CATCH_UP_WAIT_SHIFT |
           class_number << ENT_CATCH_UP_CLASS_SHIFT |
           type->classes[class_number].header_fields << ENT_CATCH_UP_HEADER_SHIFT | has_level;
}

/* `room` is for ent_update_select_listed. An enter needs none. */
ent_update ent_catch_up_update(const ent_sync_table *table, ent_catch_up wanted, uint16_t *room);

/* What an enter has between its alias and its update. */
static inline void ent_write_identity(ent_writer *out, const ent_entity *entity)
{
    ent_write_varint(out, entity->id);
    ent_write_varint(out, entity->type->alias);
}

/* An encoded update; for an enter, after the entity's id and type. ENT_COPY_BYTES past it can be
 * read. It holds until the next is asked for. */
typedef struct ent_body {
    const uint8_t *bytes; /* NULL if it is larger than was allowed */
    uint32_t size;        /* zero if there is nothing to say */
} ent_body;

typedef struct ent_catch_up_slot {
    ent_catch_up wanted; /* zero while it is empty */
    uint32_t at;         /* in `bodies` */
    uint32_t size;
} ent_catch_up_slot;

typedef struct ent_catch_ups {
    ent_heap *heap;
    /* Those in use are a power of two, and no more than the work calls for, so that they stay in
     * the cache. */
    ENT_ARRAY(ent_catch_up_slot) slots;
    uint32_t most_slots;
    uint32_t encoded_count; /* in this tick */
    ent_buffer bodies;
    ENT_ARRAY(uint16_t) listed; /* scratch, for the aliasIDs of an update */
} ent_catch_ups;

/* Starts a tick in which that many witnesses are served, and forgets the last. False when out of
 * memory. */
bool ent_catch_ups_begin(ent_catch_ups *self, size_t witness_count, uint32_t most_fields);
/* Then, before any body of up to `limit` bytes is asked for. */
static inline bool ent_catch_ups_reserve(ent_catch_ups *self, uint32_t limit)
{
    return ENT_RESERVE(self->heap, &self->bodies,
                       (size_t)self->most_slots * ENT_CATCH_UP_SLOT_BYTES + limit + ENT_COPY_BYTES);
}
void ent_catch_ups_fini(ent_catch_ups *self);

/* Room for a body of that size, which nothing remembers. */
ent_writer ent_catch_up_room(ent_catch_ups *self, uint32_t limit);

/* Where the body is, if it is remembered. */
ENT_INLINE ent_catch_up_slot *ent_catch_up_slot_of(const ent_catch_ups *self, ent_catch_up wanted)
{
    return &self->slots.items[ent_hash64(wanted) & (self->slots.count - 1)];
}

ent_body ent_catch_up_encode(ent_catch_ups *self, const ent_sync_table *table, ent_catch_up wanted,
                             ent_catch_up_slot *slot, uint32_t limit);

/* One that is remembered may be larger than `limit`. */
ENT_INLINE ent_body ent_catch_up_body(ent_catch_ups *self, const ent_sync_table *table,
                                      ent_catch_up wanted, ent_catch_up_slot *slot, uint32_t limit)
{
    if (slot->wanted != wanted)
        return ent_catch_up_encode(self, table, wanted, slot, limit);
    return (ent_body){self->bodies.items + slot->at, slot->size};
}

#endif
