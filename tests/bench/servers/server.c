/* The containers in which packets pass between a server and its clients. */
#include "server.h"

#include "support.h"

typedef struct tape_entry {
    uint64_t tick;
    uint32_t observer;
    uint16_t size, lane;
} tape_entry;

void parcels_add(parcels *self, uint32_t observer, ent_packet packet)
{
    self->items = reserve(self->items, &self->capacity, self->count + 1, sizeof *self->items);
    self->items[self->count++] = (parcel){observer, packet};
}

void tape_record(tape *self, uint64_t tick, uint32_t observer, ent_packet packet)
{
    tape_entry entry = {tick, observer, (uint16_t)packet.size, (uint16_t)packet.lane};
    if (entry.size != packet.size)
        die("a packet of %zu bytes is too large to keep", packet.size);
    self->bytes = reserve(self->bytes, &self->capacity, self->size + sizeof entry + entry.size, 1);
    memcpy(self->bytes + self->size, &entry, sizeof entry);
    memcpy(self->bytes + self->size + sizeof entry, packet.bytes, entry.size);
    self->size += sizeof entry + entry.size;
}

bool tape_play(tape *self, uint64_t tick, parcel *next)
{
    tape_entry entry;
    if (self->played == self->size)
        return false;
    memcpy(&entry, self->bytes + self->played, sizeof entry);
    if (entry.tick > tick)
        return false;
    const uint8_t *bytes = self->bytes + self->played + sizeof entry;
    *next = (parcel){entry.observer, {bytes, entry.size, (ent_lane)entry.lane}};
    self->played += sizeof entry + entry.size;
    return true;
}

void tape_discard(tape *self)
{
    if (!self->played)
        return;
    self->size -= self->played;
    memmove(self->bytes, self->bytes + self->played, self->size);
    self->played = 0;
}
