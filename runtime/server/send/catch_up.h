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

/* What a client lacks of an entity. */
typedef struct ent_catch_up {
    uint32_t index;
    uint32_t class;
    uint32_t wait;         /* ENT_NEVER_SENT for an enter */
    uint32_t position_age; /* at least the wait */
    bool has_level;
} ent_catch_up;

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

/* A client whose position is older takes the same bytes as another only if both get it whole, or
 * both near; to know that would take a look at the entity, so the age is part of the key. */
ENT_INLINE uint64_t ent_catch_up_key(const ent_catch_up *wanted)
{
    const uint32_t most = (1 << 11) - 1;
    bool is_enter = wanted->wait == ENT_NEVER_SENT;
    if (!is_enter && wanted->position_age >= most)
        return 0;
    uint32_t ticks = is_enter ? 0 : wanted->wait << 11 | wanted->position_age;
    return (uint64_t)wanted->index << 32 | ticks << 9 | wanted->class << 1 | wanted->has_level;
}

/* The body, if it takes at most `limit` bytes. */
ENT_INLINE ent_body ent_catch_up_body(ent_catch_ups *self, const ent_sync_table *table,
                                      const ent_catch_up *wanted, uint32_t limit)
{
    uint64_t key = ent_catch_up_key(wanted);
    ent_catch_up_slot *slot = &self->slots.items[ent_hash64(key) & (self->slots.count - 1)];
    if (slot->key != key || slot->generation != self->generation || !key)
        return ent_catch_up_encode(self, table, wanted, limit, slot, key);
    const uint8_t *bytes = self->bodies.items + slot->at;
    uint32_t size = (uint32_t)ent_load_le(bytes - ENT_BODY_SIZE_BYTES, ENT_BODY_SIZE_BYTES);
    return (ent_body){size <= limit ? bytes : NULL, size};
}

#endif
