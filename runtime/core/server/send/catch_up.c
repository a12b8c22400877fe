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
    memset(self->slots.items, 0, self->slots.count * sizeof(ent_catch_up_slot));
}

/* A power of two that is at least `wanted`, if `most` allows. */
static uint32_t count_slots(size_t wanted, uint32_t most)
{
    uint32_t count = SLOTS_PER_WITNESS;
    while (count < most && count < wanted)
        count *= 2;
    return count;
}

bool ent_catch_ups_begin(ent_catch_ups *self, size_t witness_count, uint32_t most_fields)
{
    uint32_t most = count_slots(witness_count * SLOTS_PER_WITNESS, MAX_SLOTS);
    if (!ENT_RESERVE(self->heap, &self->listed, most_fields) ||
        !ENT_RESERVE(self->heap, &self->slots, most))
        return false;
    self->most_slots = most;
    self->slots.count = count_slots((size_t)2 * self->encoded_count, most);
    self->encoded_count = 0;
    forget(self);
    return true;
}

void ent_catch_ups_fini(ent_catch_ups *self)
{
    ENT_RELEASE(self->heap, &self->listed);
    ENT_RELEASE(self->heap, &self->slots);
    ENT_RELEASE(self->heap, &self->bodies);
}

ENT_INLINE ent_writer make_room(ent_catch_ups *self, uint32_t limit)
{
    size_t size = (size_t)limit + ENT_COPY_BYTES;
    if (self->bodies.count + size > self->bodies.capacity)
        forget(self);
    ENT_ASSERT(size <= self->bodies.capacity);
    return ent_writer_of(self->bodies.items + self->bodies.count, limit);
}

ent_writer ent_catch_up_room(ent_catch_ups *self, uint32_t limit)
{
    return make_room(self, limit);
}

/* An enter with no level byte is at the last level, in no group and in space zero. */
static void choose_level(ent_update *update, uint32_t class_number, bool is_due)
{
    update->ignores_rates = class_number == ENT_OWNER_CLASS;
    if (!is_due && !update->source->space)
        return;
    update->level = ent_level_byte(&update->type->classes[class_number]);
    if (is_due && class_number == ENT_OWNER_CLASS)
        update->level = ENT_LEVEL_NOT_MAIN;
    if (update->source->space)
        update->level |= ENT_WITH_SPACE;
}

ENT_INLINE void choose(ent_update *update, ent_catch_up wanted, uint16_t *listed)
{
    uint32_t class_number = ent_catch_up_class(wanted);
    update->wait = update->wait == ENT_CATCH_UP_ENTER ? ENT_NEVER_SENT : update->wait;
    if (update->wait)
        ent_update_select_listed(update, &update->type->classes[class_number], listed);
    update->header_fields = wanted >> ENT_CATCH_UP_HEADER_SHIFT & 7;
    update->is_near = wanted & ENT_CATCH_UP_NEAR;
    update->is_late = wanted & ENT_CATCH_UP_LATE;
    if (update->wait == ENT_NEVER_SENT)
        choose_level(update, class_number, wanted & ENT_CATCH_UP_LEVEL);
}

ent_update ent_catch_up_update(const ent_sync_table *table, ent_catch_up wanted, uint16_t *room)
{
    ent_update update = ent_update_of(table, ent_catch_up_index(wanted), ent_catch_up_wait(wanted));
    choose(&update, wanted, room);
    return update;
}

ent_body ent_catch_up_encode(ent_catch_ups *self, const ent_sync_table *table, ent_catch_up wanted,
                             ent_catch_up_slot *slot, uint32_t limit)
{
    ent_update update = ent_update_of(table, ent_catch_up_index(wanted), ent_catch_up_wait(wanted));
    choose(&update, wanted, self->listed.items);
    if (++self->encoded_count > self->slots.count && self->slots.count < self->most_slots) {
        self->slots.count = self->most_slots;
        forget(self);
    }
    ent_writer out = make_room(self, limit);
    bool is_enter = update.wait == ENT_NEVER_SENT;
    if (is_enter)
        ent_write_identity(&out, update.source->entity);
    if (is_enter || !ent_update_is_empty(&update))
        ent_write_update(&out, &update);
    if (out.status)
        return (ent_body){NULL, 0};
    uint32_t size = (uint32_t)ent_writer_size(&out);
    *slot = (ent_catch_up_slot){wanted, self->bodies.count, size};
    self->bodies.count += size;
    return (ent_body){out.start, size};
}
