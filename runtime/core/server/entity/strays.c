/* Keeps a grid of the entities that have moved far since the last tick. */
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

static bool reserve(ent_strays *strays, const ent_sync_table *table)
{
    uint32_t total = table->world->slots.count;
    if (!ENT_RESERVE(table->heap, &strays->places, total) ||
        !ENT_RESERVE(table->heap, &strays->slots, total))
        return false;
    while (strays->places.count < total)
        strays->places.items[strays->places.count++] = 0;
    return true;
}

static bool look_at(ent_reviewer *reviewer, ent_entity *entity)
{
    ent_strays *strays = (ent_strays *)reviewer;
    ent_sync_table *table = reviewer->context;
    const ent_sync_type *type = ent_sync_table_type(table, entity);
    if (!type || (entity->slot >= strays->places.count && !reserve(strays, table)))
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
    return true;
}

static void clear(ent_strays *strays)
{
    while (strays->slots.count)
        strays->places.items[strays->slots.items[--strays->slots.count]] = 0;
    ent_grid_clear(&strays->grid);
}

bool ent_strays_follow(ent_strays *strays, ent_sync_table *table)
{
    if (!strays->reviewer.is_listed) {
        if (strays->slots.count)
            clear(strays);
        strays->reviewer = (ent_reviewer){.look_at = look_at, .context = table};
    }
    return ent_world_review(table->world, &strays->reviewer);
}

void ent_strays_fini(ent_strays *strays, ent_heap *heap)
{
    ent_grid_fini(&strays->grid);
    ENT_RELEASE(heap, &strays->places);
    ENT_RELEASE(heap, &strays->slots);
}
