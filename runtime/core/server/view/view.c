/* A view's memory, and what comes into it. */
#include "view.h"

#include "base/sort.h"
#include "owned.h"
#include "view_entry.h"

#include <math.h>

void ent_viewer_fini(ent_viewer *viewer)
{
    ent_spool_fini(&viewer->gained);
    ent_spool_fini(&viewer->lost);
    ENT_RELEASE(viewer->heap, &viewer->found);
    ENT_RELEASE(viewer->heap, &viewer->marks);
    ENT_RELEASE(viewer->heap, &viewer->keys);
    ENT_RELEASE(viewer->heap, &viewer->sorted);
    ENT_RELEASE(viewer->heap, &viewer->memberships);
    ent_page_stock_limit(&viewer->stock, 0);
}

void ent_view_init(ent_view *view, ent_heap *heap, float radius, float hysteresis)
{
    *view = (ent_view){.aoi = {.center.x = NAN, .radius = radius, .hysteresis = hysteresis},
                       .main_alias = ENT_NO_ALIAS,
                       .needs_refresh = true,
                       .heap = heap};
}

void ent_view_clear(ent_view *view, ent_sync_table *table, ent_page_stock *stock)
{
    for (uint32_t alias = 0; alias < view->pages.count * ENT_PAGE_ENTRIES; alias++) {
        if (!ent_alias_is_present(view, alias))
            continue;
        ent_published_unwatch(table, ent_entry_index(view, alias));
        ent_entry_drop_extra(view, alias);
    }
    while (view->pages.count)
        ent_page_remove_last(view, stock);
    ENT_RELEASE(view->heap, &view->pages);
    ENT_RELEASE(view->heap, &view->aoi.candidates);
    ENT_RELEASE(view->heap, &view->extras);
    ENT_RELEASE(view->heap, &view->baselines);
    ENT_RELEASE(view->heap, &view->partings);
    ENT_RELEASE(view->heap, &view->ranged.list);
    ENT_RELEASE(view->heap, &view->groups.all);
    ENT_RELEASE(view->heap, &view->groups.joined);
    ent_overrides_fini(&view->overrides, view->heap);
    view->leaving_count = 0;
    view->main_alias = ENT_NO_ALIAS;
    view->aoi.center.x = NAN;
    view->needs_refresh = true;
}

void ent_view_trim(ent_view *view)
{
    ent_overrides *overrides = &view->overrides;
    ENT_SHRINK(view->heap, &view->extras, (size_t)view->pages.count * ENT_PAGE_ENTRIES);
    ENT_SHRINK(view->heap, &view->aoi.candidates, view->aoi.candidates.count + ENT_LANES);
    ENT_SHRINK(view->heap, &view->partings, view->partings.count);
    ENT_SHRINK(view->heap, &view->ranged.list, view->ranged.list.count);
    ENT_SHRINK(view->heap, &overrides->items, overrides->items.count);
    ENT_SHRINK(view->heap, &overrides->listed_slots, overrides->listed_slots.count);
    ENT_SHRINK(view->heap, &overrides->listed_levels, overrides->listed_levels.count);
}

static bool is_entry_sound(const ent_view_page *page, uint32_t nth)
{
    const ent_view_entry *entry = &page->entries[nth];
    if (!(page->present >> nth & 1))
        return !page->scan.indexes[nth];
    bool is_regular = (entry->flags & ~ENT_ENTRY_NOT_MAIN) == ENT_ENTRY_TOLD &&
                      entry->held_class == ent_page_class(page, nth);
    bool is_entering = entry->flags & ENT_ENTRY_ENTER_DUE;
    return page->scan.indexes[nth] && (is_regular || page->irregular >> nth & 1) &&
           entry->best_class <= entry->held_class &&
           !(is_entering && (entry->flags & ENT_ENTRY_EXTRA || page->unconfirmed >> nth & 1));
}

bool ent_view_is_sound(const ent_view *view)
{
    uint32_t leaving_count = 0;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const ent_view_page *page = view->pages.items[number];
        if ((page->irregular & ~page->behind) | (page->behind & ~page->present) |
            ((page->present | page->leaving) & ~page->taken) | (page->leaving & page->present))
            return false;
        for (uint32_t nth = 0; nth < ENT_PAGE_ENTRIES; nth++) {
            if (!is_entry_sound(page, nth))
                return false;
        }
        leaving_count += ent_bit_count(page->leaving);
    }
    return leaving_count == view->leaving_count;
}

/* ---- What comes into view ---- */

void ent_view_keep_new(const ent_view *view, ent_viewer *viewer)
{
    uint8_t *marks = viewer->marks.items;
    uint32_t *indexes = viewer->found.items, count = viewer->found.count, kept = 0;
    for (uint32_t i = 0; i < count; i++)
        marks[indexes[i]] = true;
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const uint32_t *present = view->pages.items[number]->scan.indexes;
        for (uint32_t nth = 0; nth < ENT_PAGE_ENTRIES; nth++)
            marks[present[nth]] = false;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = indexes[kept] = indexes[i];
        kept += marks[index];
        marks[index] = false;
    }
    viewer->found.count = kept;
}

ent_status ent_view_admit(ent_view *view, ent_viewer *viewer, uint32_t index, uint32_t *alias)
{
    const ent_sync_table *table = viewer->table;
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    if (!type || !ent_index_may_enter(table, index) || type->type->alias == ENT_NO_ALIAS)
        return ENT_OK;
    if (source->is_owned && ent_view_owns(view, table, table->slots.items[index], ENT_NO_ALIAS))
        return table->owners.items[table->slots.items[index]].is_awaited
                   ? ENT_OK
                   : ent_entry_add(view, viewer, index, ENT_OWNER_CLASS, alias);
    if (!type->is_seen_by_others || ent_view_override_of(view, table, index) == ENT_LEVEL_UNSEEN ||
        (type->has_rules && ent_groups_bar(&view->groups, source->entity)))
        return ENT_OK;
    uint32_t groups = ent_groups_of_fields(&view->groups, type, source->entity);
    return ent_entry_add(view, viewer, index, ent_class_of(type, type->level_count - 1, groups),
                         alias);
}

/* One that no view held at the last tick is in this one only if this tick has put it there, and not
 * by the radius. */
static bool has_entry(const ent_view *view, const ent_sync_table *table, uint32_t index)
{
    return (table->watchers.items[index] || table->entities[index].is_owned || table->has_rules ||
            view->overrides.items.count) &&
           ent_entry_find(view, index) != ENT_NO_ALIAS;
}

/* A candidate may since have gone to another space, or left its index to another kind of entity. */
static bool is_within_reach(const ent_view *view, const ent_sync_table *table, uint32_t index)
{
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    bool is_here = source->space == view->aoi.space;
    if (!table->has_rules || !type)
        return is_here;
    return (is_here && ent_index_distance2(table, &view->aoi.center, index) <=
                           ent_reach_distance2(view, type, 0)) ||
           (type->may_be_unbounded && ent_index_may_enter(table, index) &&
            ent_reach_is_unbounded(view, source));
}

/* In slot order, which is mostly that of creation. */
static ent_status admit_found(ent_view *view, ent_viewer *viewer, bool are_new)
{
    const ent_sync_table *table = viewer->table;
    uint32_t count = viewer->found.count, alias = 0;
    if (!ENT_RESERVE(viewer->heap, &viewer->keys, count) ||
        !ENT_RESERVE(viewer->heap, &viewer->sorted, count))
        return ENT_ERR_MEMORY;
    uint64_t *keys = viewer->keys.items;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = viewer->found.items[i];
        ENT_PREFETCH(&table->entities[index]);
        ENT_PREFETCH(&table->watchers.items[index]);
        keys[i] = (uint64_t)table->slots.items[index] << 32 | index;
    }
    ent_sort(keys, viewer->sorted.items, count);
    ent_status status = ENT_OK;
    for (uint32_t i = 0; i < count && !status; i++) {
        uint32_t index = (uint32_t)keys[i];
        bool is_repeat = i && keys[i] == keys[i - 1];
        if (!is_repeat && (are_new || !has_entry(view, table, index)) &&
            is_within_reach(view, table, index))
            status = ent_view_admit(view, viewer, index, &alias);
    }
    return status;
}

static ent_status admit_by_rules(ent_view *view, ent_viewer *viewer)
{
    if (!ent_reach_search(view, viewer))
        return ENT_ERR_MEMORY;
    if (!viewer->found.count)
        return ENT_OK;
    ent_view_keep_new(view, viewer);
    return admit_found(view, viewer, true);
}

static ent_status admit_all(ent_view *view, ent_viewer *viewer)
{
    const ent_sync_table *table = viewer->table;
    ent_status status = ENT_OK;
    bool are_new = false;
    viewer->found.count = 0;
    if ((view->needs_refresh || view->groups.is_stale) && !ent_view_follow_groups(view, viewer))
        return ENT_ERR_MEMORY;
    if (view->needs_refresh)
        status = ent_owned_follow(view, viewer);
    if (view->needs_refresh || table->has_new_bars) {
        view->overrides.has_new |= view->overrides.items.count > 0;
        view->overrides.has_new_list |= view->overrides.listed_slots.count > 0;
    }
    if (!status && view->overrides.has_new)
        status = ent_overrides_follow(view, viewer);
    if (!status && !ent_aoi_search(view, viewer, &are_new))
        status = ENT_ERR_MEMORY;
    /* Those that are in no space are not together in one. */
    if (!status && viewer->found.count && view->aoi.space != ENT_NO_SPACE)
        status = admit_found(view, viewer, are_new);
    if (!status && table->has_rules)
        status = admit_by_rules(view, viewer);
    if (!status && view->overrides.has_new_list)
        status = ent_overrides_follow_list(view, viewer);
    return status;
}

ent_status ent_view_scan(ent_view *view, ent_viewer *viewer, ent_scan_results *results,
                         const ent_view *next)
{
    const ent_sync_table *table = viewer->table;
    ent_status status = admit_all(view, viewer);
    if (status || !ENT_RESERVE(viewer->heap, results, view->pages.count + 1u))
        return status ? status : ENT_ERR_MEMORY;
    for (uint32_t i = 0; i < view->pages.count; i++) {
        const ent_view_page *page = view->pages.items[i];
        const ent_view_page *ahead = i < next->pages.count ? next->pages.items[i] : page;
        table->scanner.probe(&view->aoi.center, &page->scan, ent_highest_bit(page->present | 1) + 1,
                             table->hots.items, table->heights.items, &results->items[i],
                             &ahead->scan);
    }
    for (uint32_t i = 0; i < view->pages.count; i++) {
        uint64_t present = view->pages.items[i]->present;
        ent_scan_masks *found = &results->items[i];
        found->due = view->needs_refresh ? present : found->due & present;
        found->moved &= present;
        found->shared &= present;
        found->called &= present;
        found->resting = found->coded = 0;
    }
    view->needs_refresh = view->is_new = false;
    return ENT_OK;
}
