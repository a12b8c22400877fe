/* The tables that replication keeps for each slot and each seat, and who sits where. There are
 * never more seats than slots. */
#include "sync.h"

#include <math.h>

ENT_STATIC_ASSERT(sizeof(ent_subject) == ENT_LINE_BYTES);

static bool reserve_subjects(ent_sync *sync, uint32_t total)
{
    ent_buffer *memory = &sync->subject_memory;
    if (!ENT_RESERVE(&sync->heap, memory, ((size_t)total + 1) * sizeof(ent_subject)))
        return false;
    /* The buffer's count is how far in they start. */
    uint32_t start = (uint32_t)((0 - (uintptr_t)memory->items) % ENT_LINE_BYTES);
    if (start != memory->count)
        memmove(memory->items + start, memory->items + memory->count,
                sync->slots.count * sizeof(ent_subject));
    memory->count = start;
    sync->subjects = ent_at(memory->items, start);
    return true;
}

static void clear_seat(ent_sync *sync, uint32_t seat)
{
    sync->beacons.items[seat] = (ent_beacon){NAN, 0, 0};
    memset(&sync->subjects[seat], 0, sizeof(ent_subject));
}

bool ent_sync_cover_slots(ent_sync *sync)
{
    ent_heap *heap = &sync->heap;
    uint32_t total = sync->world->slots.count;
    if (!ENT_RESERVE(heap, &sync->tenants, total) || !ENT_RESERVE(heap, &sync->seats, total) ||
        !ENT_RESERVE(heap, &sync->slots, total) || !ENT_RESERVE(heap, &sync->beacons, total) ||
        !ENT_RESERVE(heap, &sync->entities, total) || !reserve_subjects(sync, total))
        return false;
    for (uint32_t slot = sync->seats.count; slot < total; slot++) {
        sync->tenants.items[slot] = (ent_tenant){0};
        sync->seats.items[slot] = 0;
    }
    sync->tenants.count = sync->seats.count = total;
    if (!sync->slots.count)
        ent_seat_take(sync, 0);
    return true;
}

void ent_seats_fini(ent_sync *sync)
{
    ENT_RELEASE(&sync->heap, &sync->tenants);
    ENT_RELEASE(&sync->heap, &sync->seats);
    ENT_RELEASE(&sync->heap, &sync->slots);
    ENT_RELEASE(&sync->heap, &sync->entities);
    ENT_RELEASE(&sync->heap, &sync->beacons);
    ENT_RELEASE(&sync->heap, &sync->subject_memory);
}

uint32_t ent_seat_take(ent_sync *sync, uint32_t slot)
{
    uint32_t seat = sync->free_seat ? sync->free_seat : sync->slots.count++;
    sync->free_seat = sync->free_seat ? sync->slots.items[seat] : 0;
    sync->slots.items[seat] = slot;
    sync->seats.items[slot] = seat;
    sync->entities.items[seat] = ent_sync_entity(sync, slot);
    clear_seat(sync, seat);
    sync->subjects[seat].is_owned = sync->tenants.items[slot].owner != NULL;
    return seat;
}

void ent_seat_vacate(ent_sync *sync, uint32_t slot)
{
    uint32_t seat = sync->seats.items[slot];
    sync->tenants.items[slot].generation++;
    if (!seat)
        return;
    clear_seat(sync, seat);
    sync->seats.items[slot] = 0;
    sync->slots.items[seat] = sync->free_seat;
    sync->free_seat = seat;
}

void ent_sync_set_owner(ent_sync *sync, uint32_t slot, ent_witness *owner)
{
    sync->tenants.items[slot].owner = owner;
    sync->subjects[sync->seats.items[slot]].is_owned = owner != NULL;
}
