/* The caller's say in a view: entities that it shows, hides or lists. A change to these touches
 * only the entries that it is about.
 *
 * A listed level is kept as a byte in which zero is not listed, and one is by distance. */
#include "view_entry.h"

enum {
    LISTED_BIAS = 1 - ENT_LEVEL_BY_DISTANCE,
    SPARE_OVERRIDES = 8
};

static uint32_t place_of(const ent_overrides *overrides, uint32_t slot)
{
    uint32_t low = 0, high = overrides->items.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (overrides->items.items[middle].slot < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int ent_override_level(const ent_view *view, const ent_sync_table *table, uint32_t slot)
{
    uint32_t place = place_of(&view->overrides, slot);
    if (place == view->overrides.items.count)
        return ENT_NOT_OVERRIDDEN;
    const ent_override *override = &view->overrides.items.items[place];
    if (override->slot != slot || override->kind == ENT_OVERRIDE_RESET ||
        !ent_slot_is_unchanged(table, slot, override->tick))
        return ENT_NOT_OVERRIDDEN;
    return override->kind == ENT_OVERRIDE_HIDDEN ? ENT_LEVEL_UNSEEN : override->level;
}

int ent_override_listed_level(const ent_view_page *page, uint32_t nth)
{
    return page->entries[nth].listed ? page->entries[nth].listed - LISTED_BIAS : ENT_NOT_OVERRIDDEN;
}

ENT_INLINE bool is_valid(const ent_world *world, const ent_entity *entity, int level)
{
    return entity && entity->state != ENT_STATE_DESTROYED && entity->world == world &&
           level >= ENT_LEVEL_BY_DISTANCE;
}

static int8_t narrow(int level)
{
    return (int8_t)(level < ENT_MAX_LEVELS ? level : ENT_MAX_LEVELS);
}

ent_status ent_override_set(ent_view *view, const ent_sync_table *table, const ent_entity *entity,
                            uint8_t kind, int level)
{
    ent_overrides *overrides = &view->overrides;
    if (!is_valid(table->world, entity, level))
        return ENT_ERR_ARGUMENT;
    if (!ENT_RESERVE_MORE(view->heap, &overrides->items, 1))
        return ENT_ERR_MEMORY;
    uint32_t place = place_of(overrides, entity->slot), after = overrides->items.count - place;
    ent_override *override = &overrides->items.items[place];
    if (after && override->slot != entity->slot)
        memmove(override + 1, override, after * sizeof *override);
    overrides->items.count += !after || override->slot != entity->slot;
    *override = (ent_override){table->world->tick_count, entity->slot, narrow(level), kind, true};
    overrides->has_new = true;
    return ENT_OK;
}

ent_status ent_override_set_list(ent_view *view, const ent_sync_table *table,
                                 const ent_sight *sights, size_t count)
{
    ent_overrides *overrides = &view->overrides;
    const ent_world *world = table->world;
    if (count > ENT_MAX_IN_VIEW)
        return ENT_ERR_LIMIT;
    for (size_t i = 0; i < count; i++) {
        if (!is_valid(world, sights[i].entity, sights[i].level))
            return ENT_ERR_ARGUMENT;
    }
    if (!ENT_RESERVE(view->heap, &overrides->listed_slots, count) ||
        !ENT_RESERVE(view->heap, &overrides->listed_levels, count))
        return ENT_ERR_MEMORY;
    uint32_t *slots = overrides->listed_slots.items;
    uint8_t *levels = overrides->listed_levels.items;
    for (size_t i = 0; i < count; i++) {
        slots[i] = sights[i].entity->slot;
        levels[i] = (uint8_t)(narrow(sights[i].level) + LISTED_BIAS);
    }
    overrides->listed_slots.count = overrides->listed_levels.count = (uint32_t)count;
    overrides->listed_tick = world->tick_count;
    overrides->has_new_list = true;
    return ENT_OK;
}

static ent_status follow(ent_view *view, ent_viewer *viewer, const ent_override *override)
{
    uint32_t index = ent_slot_index(viewer->table, override->slot);
    uint32_t alias = ent_entry_find(view, index);
    if (alias != ENT_NO_ALIAS) {
        ent_page_unsettle(ent_page_of(view, alias), alias % ENT_PAGE_ENTRIES);
        return ENT_OK;
    }
    if (override->kind == ENT_OVERRIDE_HIDDEN)
        return ENT_OK;
    /* It had no entry in which to keep its place in the list. */
    view->overrides.has_new_list |= view->overrides.listed_slots.count > 0;
    if (override->kind == ENT_OVERRIDE_SHOWN)
        return ent_view_admit(view, viewer, index, &(uint32_t){0});
    /* It may be within a reach of its own, which only a search would find. */
    const ent_sync_type *type = ent_sync_type_of(viewer->table, &viewer->table->entities[index]);
    view->needs_refresh |= type && (type->view_radius > 0 || type->may_be_unbounded);
    if (!ENT_RESERVE_MORE(viewer->heap, &viewer->found, 1))
        return ENT_ERR_MEMORY;
    viewer->found.items[viewer->found.count++] = index;
    return ENT_OK;
}

/* Those of entities that have gone are looked for only as often as the number doubles. */
static void prune(ent_overrides *overrides, const ent_sync_table *table)
{
    bool is_thorough = overrides->items.count > 2 * overrides->pruned_count + SPARE_OVERRIDES;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < overrides->items.count; i++) {
        ent_override override = overrides->items.items[i];
        if (override.kind != ENT_OVERRIDE_RESET &&
            (!is_thorough || ent_slot_is_unchanged(table, override.slot, override.tick)))
            overrides->items.items[kept++] = override;
    }
    overrides->items.count = kept;
    if (is_thorough || kept < overrides->pruned_count)
        overrides->pruned_count = kept;
}

ent_status ent_overrides_follow(ent_view *view, ent_viewer *viewer)
{
    ent_overrides *overrides = &view->overrides;
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < overrides->items.count && !status; i++) {
        ent_override *override = &overrides->items.items[i];
        bool may_be_unbarred = viewer->table->has_new_bars && override->kind == ENT_OVERRIDE_SHOWN;
        if ((override->is_new || view->needs_refresh || may_be_unbarred) &&
            ent_slot_is_unchanged(viewer->table, override->slot, override->tick))
            status = follow(view, viewer, override);
        override->is_new = false;
    }
    prune(overrides, viewer->table);
    overrides->has_new = false;
    return status;
}

/* Drops the entities that have been destroyed since they were listed. */
static void prune_list(ent_overrides *overrides, const ent_sync_table *table)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < overrides->listed_slots.count; i++) {
        uint32_t slot = overrides->listed_slots.items[kept] = overrides->listed_slots.items[i];
        overrides->listed_levels.items[kept] = overrides->listed_levels.items[i];
        kept += ent_slot_is_unchanged(table, slot, overrides->listed_tick);
    }
    overrides->listed_slots.count = overrides->listed_levels.count = kept;
}

/* Gives each entry the level that is marked for it, and clears the mark. Returns how many had one.
 */
static uint32_t take_marks(ent_view_page *page, uint8_t *marks)
{
    uint32_t count = 0;
    for (uint64_t rest = page->present; rest; rest &= rest - 1) {
        uint32_t nth = ent_lowest_bit(rest);
        uint8_t *mark = &marks[page->scan.indexes[nth]], level = *mark;
        *mark = 0;
        count += level != 0;
        if (ENT_UNLIKELY(level != page->entries[nth].listed)) {
            page->entries[nth].listed = level;
            ent_page_unsettle(page, nth);
        }
    }
    return count;
}

ent_status ent_overrides_follow_list(ent_view *view, ent_viewer *viewer)
{
    ent_overrides *overrides = &view->overrides;
    const ent_sync_table *table = viewer->table;
    if (overrides->listed_tick + 1 < table->tick)
        prune_list(overrides, table);
    const uint32_t *slots = overrides->listed_slots.items, *indexes = table->indexes.items;
    const uint8_t *levels = overrides->listed_levels.items;
    uint8_t *marks = viewer->marks.items;
    uint32_t count = overrides->listed_slots.count, missing = count, alias = 0;
    for (uint32_t i = 0; i < count; i++)
        marks[indexes[slots[i]]] = levels[i];
    for (uint32_t number = 0; number < view->pages.count; number++)
        missing -= take_marks(view->pages.items[number], marks);
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < count && missing; i++) {
        uint32_t index = indexes[slots[i]];
        if (!marks[index])
            continue;
        status = status ? status : ent_view_admit(view, viewer, index, &alias);
        if (!status && index && ent_alias_is_present(view, alias) &&
            ent_entry_index(view, alias) == index)
            ent_entry_of(view, alias)->listed = marks[index];
        marks[index] = 0;
        missing--;
    }
    overrides->has_new_list = false;
    return status;
}

bool ent_overrides_reach_far(const ent_overrides *overrides)
{
    for (uint32_t i = 0; i < overrides->items.count; i++) {
        if (overrides->items.items[i].kind == ENT_OVERRIDE_SHOWN)
            return true;
    }
    return overrides->listed_slots.count > 0;
}

void ent_overrides_fini(ent_overrides *overrides, ent_heap *heap)
{
    ENT_RELEASE(heap, &overrides->items);
    ENT_RELEASE(heap, &overrides->listed_slots);
    ENT_RELEASE(heap, &overrides->listed_levels);
    *overrides = (ent_overrides){0};
}
