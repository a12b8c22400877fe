/* Updates for entries that are behind. Many clients lack the same ticks of the same entity, or its
 * creation, so a worker remembers what it has encoded in this tick. The bytes never depend on what
 * it remembers. */
#ifndef ENT_CATCH_UP_H
#define ENT_CATCH_UP_H

#include "server/entity/delta.h"

enum {
    ENT_BODY_SIZE_BYTES = 2,
    ENT_BODY_BYTES_PER_SLOT = 32
};

/* An encoded update; for an enter, after the entity's id and type. ENT_COPY_BYTES past it can be
 * read. It holds until the next is asked for. */
typedef struct ent_body {
    const uint8_t *bytes; /* NULL if it is larger than was allowed */
    uint32_t size;        /* zero if there is nothing to say */
} ent_body;

typedef struct ent_catch_up_slot {
    uint64_t key;
    uint32_t generation;
    uint32_t at; /* in `bodies`, after its size */
} ent_catch_up_slot;

typedef struct ent_catch_ups {
    ent_heap *heap;
    ENT_ARRAY(ent_catch_up_slot) slots; /* a power of two of them */
    uint32_t generation;
    ent_buffer bodies;
    ENT_ARRAY(uint16_t) listed; /* scratch, for the aliasIDs of an update */
} ent_catch_ups;

/* What a client lacks of an entity, put so that clients who get the same bytes say the same. */
typedef struct ent_catch_up {
    uint32_t index;
    uint32_t wait; /* back to the oldest listed change that it lacks; zero if none; or never sent */
    uint8_t class_number; /* zero if that wait is */
    uint8_t header_fields;
    bool is_near, has_level;
} ent_catch_up;

ENT_INLINE uint32_t ent_oldest_listed_wait(const ent_sync_entity *source, uint64_t tick,
                                           uint32_t wait)
{
    uint32_t age = (ent_tick_stamp)(tick - source->listed_stamp);
    uint32_t reach = age < wait ? wait - age : 0;
    if (ENT_UNLIKELY(reach > ENT_LISTED_TICKS))
        return wait;
    uint64_t ticks = source->listed_ticks & (((uint64_t)1 << reach) - 1);
    return ticks ? age + ent_highest_bit(ticks) + 1 : 0;
}

/* For a client that lacks `wait` ticks, and whose position is at most `position_age` old. */
ENT_INLINE ent_catch_up ent_catch_up_since(const ent_sync_table *table, uint32_t index,
                                           uint32_t class_number, uint32_t wait,
                                           uint32_t position_age)
{
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    const ent_tick_stamp *stamps = source->header_stamps;
    uint64_t now = table->tick;
    uint32_t listed_wait = ent_oldest_listed_wait(source, now, wait);
    uint32_t header_fields = (uint32_t)(ent_changed_within(stamps[0], now, wait) |
                                        ent_changed_within(stamps[1], now, wait) << 1 |
                                        ent_changed_within(stamps[2], now, wait) << 2);
    return (ent_catch_up){index,
                          listed_wait,
                          (uint8_t)(listed_wait ? class_number : 0),
                          (uint8_t)(header_fields & type->classes[class_number].header_fields),
                          ent_may_send_near(type, source, now, position_age),
                          false};
}

/* Starts a tick in which that many witnesses are served, and forgets the last. False when out of
 * memory. */
bool ent_catch_ups_begin(ent_catch_ups *self, size_t witness_count, uint32_t most_fields);
/* Then, before any body of up to `limit` bytes is asked for. */
static inline bool ent_catch_ups_reserve(ent_catch_ups *self, uint32_t limit)
{
    return ENT_RESERVE(self->heap, &self->bodies,
                       (size_t)self->slots.count * ENT_BODY_BYTES_PER_SLOT + ENT_BODY_SIZE_BYTES +
                           limit + ENT_COPY_BYTES);
}
void ent_catch_ups_fini(ent_catch_ups *self);

/* What an enter has between its alias and its update. */
static inline void ent_write_identity(ent_writer *out, const ent_entity *entity)
{
    ent_write_varint(out, entity->id);
    ent_write_varint(out, entity->type->alias);
}

/* Room for a body of that size, which nothing remembers. */
ent_writer ent_catch_up_room(ent_catch_ups *self, uint32_t limit);

ent_update ent_catch_up_update(const ent_sync_table *table, const ent_catch_up *wanted,
                               uint16_t *room);
ent_body ent_catch_up_encode(ent_catch_ups *self, const ent_sync_table *table,
                             const ent_catch_up *wanted, uint32_t limit, ent_catch_up_slot *slot,
                             uint64_t key);

/* Zero for a wait so long that it is not worth remembering. */
ENT_INLINE uint64_t ent_catch_up_key(const ent_catch_up *wanted)
{
    uint32_t code = wanted->wait + 1; /* an enter's is zero */
    uint32_t small = (uint32_t)wanted->class_number << 5 | (uint32_t)wanted->header_fields << 2 |
                     (uint32_t)wanted->is_near << 1 | wanted->has_level;
    return code > UINT16_MAX ? 0 : (uint64_t)wanted->index << 32 | code << 16 | small;
}

/* Where the body is, if it is remembered. */
typedef struct ent_catch_up_place {
    uint64_t key;
    ent_catch_up_slot *slot;
} ent_catch_up_place;

ENT_INLINE ent_catch_up_place ent_catch_up_place_of(const ent_catch_ups *self,
                                                    const ent_catch_up *wanted)
{
    uint64_t key = ent_catch_up_key(wanted);
    return (ent_catch_up_place){key, &self->slots.items[ent_hash64(key) & (self->slots.count - 1)]};
}

ENT_INLINE bool ent_catch_up_is_known(const ent_catch_ups *self, ent_catch_up_place place)
{
    return (place.slot->key == place.key) & (place.slot->generation == self->generation) &
           (place.key != 0);
}

/* The body, if it takes at most `limit` bytes. */
ENT_INLINE ent_body ent_catch_up_body(ent_catch_ups *self, const ent_sync_table *table,
                                      const ent_catch_up *wanted, ent_catch_up_place place,
                                      uint32_t limit)
{
    if (!ent_catch_up_is_known(self, place))
        return ent_catch_up_encode(self, table, wanted, limit, place.slot, place.key);
    const uint8_t *bytes = self->bodies.items + place.slot->at;
    uint32_t size = (uint32_t)ent_load_le(bytes - ENT_BODY_SIZE_BYTES, ENT_BODY_SIZE_BYTES);
    return (ent_body){size <= limit ? bytes : NULL, size};
}

#endif
