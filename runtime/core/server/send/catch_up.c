/* Encodes the updates that a worker does not remember, into a buffer that starts again when full.
 */
#include "catch_up.h"

enum {
    SLOTS_PER_WITNESS = 16,
    MAX_SLOTS = 8192
};

static void forget(ent_catch_ups *self)
{
    self->bodies.count = 0;
    if (!++self->generation)
        memset(self->slots.items, 0, self->slots.count * sizeof(ent_catch_up_slot));
}

bool ent_catch_ups_begin(ent_catch_ups *self, size_t witness_count, uint32_t most_fields)
{
    uint32_t count = self->slots.count ? self->slots.count : SLOTS_PER_WITNESS;
    while (count < MAX_SLOTS && count < witness_count * SLOTS_PER_WITNESS)
        count *= 2;
    if (!ENT_RESERVE(self->heap, &self->listed, most_fields) ||
        !ENT_RESERVE(self->heap, &self->slots, count))
        return false;
    while (self->slots.count < count)
        self->slots.items[self->slots.count++] = (ent_catch_up_slot){0};
    forget(self);
    return true;
}

void ent_catch_ups_fini(ent_catch_ups *self)
{
    ENT_RELEASE(self->heap, &self->listed);
    ENT_RELEASE(self->heap, &self->slots);
    ENT_RELEASE(self->heap, &self->bodies);
}

ent_writer ent_catch_up_room(ent_catch_ups *self, uint32_t limit)
{
    size_t size = (size_t)ENT_BODY_SIZE_BYTES + limit + ENT_COPY_BYTES;
    if (self->bodies.count + size > self->bodies.capacity)
        forget(self);
    ENT_ASSERT(size <= self->bodies.capacity);
    return ent_writer_of(self->bodies.items + self->bodies.count + ENT_BODY_SIZE_BYTES, limit);
}

ent_update ent_catch_up_update(const ent_sync_table *table, const ent_catch_up *wanted,
                               uint16_t *room)
{
    ent_update update = ent_update_of(table, wanted->index, wanted->wait);
    if (wanted->wait)
        ent_update_select_listed(&update, &update.type->classes[wanted->class_number], room);
    update.header_fields = wanted->header_fields;
    update.is_near = wanted->is_near;
    if (wanted->has_level)
        update.level = (int)(wanted->class_number - ENT_NEAREST_CLASS);
    return update;
}

ent_body ent_catch_up_encode(ent_catch_ups *self, const ent_sync_table *table,
                             const ent_catch_up *wanted, uint32_t limit, ent_catch_up_slot *slot,
                             uint64_t key)
{
    ent_update update = ent_catch_up_update(table, wanted, self->listed.items);
    ent_writer out = ent_catch_up_room(self, limit);
    bool is_enter = wanted->wait == ENT_NEVER_SENT;
    if (is_enter)
        ent_write_identity(&out, update.source->entity);
    if (is_enter || !ent_update_is_empty(&update))
        ent_write_update(&out, &update);
    if (out.status)
        return (ent_body){NULL, 0};
    uint32_t size = (uint32_t)ent_writer_size(&out);
    ent_store_le(out.start - ENT_BODY_SIZE_BYTES, size, ENT_BODY_SIZE_BYTES);
    *slot = (ent_catch_up_slot){key, self->generation, self->bodies.count + ENT_BODY_SIZE_BYTES};
    self->bodies.count += ENT_BODY_SIZE_BYTES + size;
    return (ent_body){out.start, size};
}
