/* An entity that has been looked at is marked, so that its next write lists it again. */
#include "strays.h"

#include <math.h>

/* The place of a stray that is nowhere. */
#define NOWHERE UINT32_MAX

static void leave_grid(ent_strays *strays, uint32_t slot)
{
    uint32_t *place = &strays->places.items[slot];
    uint32_t moved = *place && *place != NOWHERE ? ent_grid_remove(&strays->grid, *place) : 0;
    if (moved)
        strays->places.items[moved] = *place;
    if (!*place)
        strays->slots.items[strays->slots.count++] = slot;
    *place = NOWHERE;
}

static bool look_at(ent_strays *strays, ent_sync_table *table, ent_entity *entity)
{
    const ent_sync_type *type = ent_sync_table_type(table, entity);
    if (!type)
        return false;
    uint32_t slot = entity->slot, index = ent_slot_index(table, slot);
    ent_viewpoint now = ent_locate(type, entity);
    bool is_placed = index && table->entities[index].place;
    bool has_stayed = is_placed && table->entities[index].space == now.space &&
                      ent_step_length(now.x - table->hots.items[index].x,
                                      now.z - table->hots.items[index].z) <= table->slack;
    if (type->has_position && (!has_stayed || strays->places.items[slot])) {
        leave_grid(strays, slot);
        uint32_t place =
            isnan(now.x) ? NOWHERE : ent_grid_add(&strays->grid, now.space, now.x, now.z, slot);
        if (!place)
            return false;
        strays->places.items[slot] = place;
    }
    entity->is_changed |= ENT_CHANGED_LOCATED;
    return true;
}

static void clear(ent_strays *strays)
{
    while (strays->slots.count)
        strays->places.items[strays->slots.items[--strays->slots.count]] = 0;
    ent_grid_clear(&strays->grid);
}

static bool reserve(ent_strays *strays, const ent_sync_table *table)
{
    ent_world *world = table->world;
    uint32_t total = world->slots.count;
    size_t rewritten = (size_t)(world->changes.rewritten_end - world->rewritten.items);
    if (!ENT_RESERVE(table->heap, &strays->places, total) ||
        !ENT_RESERVE(table->heap, &strays->slots, total) ||
        !ENT_RESERVE(&world->entities, &world->rewritten, total))
        return false;
    world->changes.rewritten_end = world->rewritten.items + rewritten;
    while (strays->places.count < total)
        strays->places.items[strays->places.count++] = 0;
    return true;
}

bool ent_strays_follow(ent_strays *strays, ent_sync_table *table)
{
    ent_world *world = table->world;
    ent_changes *changes = &world->changes;
    if (!world->located_count && strays->slots.count)
        clear(strays);
    if (world->changed.items + world->located_count == changes->end &&
        world->rewritten.items == changes->rewritten_end)
        return true;
    if (!reserve(strays, table))
        return false;
    for (; changes->rewritten_end != world->rewritten.items; changes->rewritten_end--) {
        if (!look_at(strays, table, changes->rewritten_end[-1]))
            return false;
    }
    for (; world->changed.items + world->located_count != changes->end; world->located_count++) {
        if (!look_at(strays, table, world->changed.items[world->located_count]))
            return false;
    }
    return true;
}

void ent_strays_fini(ent_strays *strays, ent_heap *heap)
{
    ent_grid_fini(&strays->grid);
    ENT_RELEASE(heap, &strays->places);
    ENT_RELEASE(heap, &strays->slots);
}
