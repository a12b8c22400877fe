/* Which entities a view holds, and in what class. Both are exact at every tick. */
#include "view.h"

#include "base/sort.h"
#include "view_entry.h"

#include <math.h>

void ent_viewer_fini(ent_viewer *viewer)
{
    ENT_RELEASE(viewer->heap, &viewer->gained);
    ENT_RELEASE(viewer->heap, &viewer->lost);
    ENT_RELEASE(viewer->heap, &viewer->found);
    ENT_RELEASE(viewer->heap, &viewer->marks);
    ENT_RELEASE(viewer->heap, &viewer->keys);
    ENT_RELEASE(viewer->heap, &viewer->sorted);
    ent_page_stock_limit(&viewer->stock, 0);
}

void ent_view_init(ent_view *view, ent_heap *heap, float radius, float hysteresis)
{
    *view = (ent_view){.aoi = {.center.x = NAN, .radius = radius, .hysteresis = hysteresis},
                       .owned_alias = ENT_NO_ALIAS,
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
    ENT_RELEASE(view->heap, &view->partings);
    ent_overrides_fini(&view->overrides, view->heap);
    view->leaving_count = 0;
    view->owned_alias = ENT_NO_ALIAS;
    view->aoi.center.x = NAN;
    view->needs_refresh = true;
}

void ent_view_trim(ent_view *view)
{
    ent_overrides *overrides = &view->overrides;
    ENT_SHRINK(view->heap, &view->extras, (size_t)view->pages.count * ENT_PAGE_ENTRIES);
    ENT_SHRINK(view->heap, &view->aoi.candidates, view->aoi.candidates.count + ENT_LANES);
    ENT_SHRINK(view->heap, &view->partings, view->partings.count);
    ENT_SHRINK(view->heap, &overrides->items, overrides->items.count);
    ENT_SHRINK(view->heap, &overrides->listed_slots, overrides->listed_slots.count);
    ENT_SHRINK(view->heap, &overrides->listed_levels, overrides->listed_levels.count);
}

static bool is_entry_sound(const ent_view_page *page, uint32_t nth)
{
    const ent_view_entry *entry = &page->entries[nth];
    if (!(page->present >> nth & 1))
        return !page->scan.indexes[nth];
    bool is_regular =
        entry->flags == ENT_ENTRY_TOLD && entry->held_class == ent_page_class(page, nth);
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

static int override_of(const ent_view *view, const ent_sync_table *table, uint32_t index)
{
    if (!view->overrides.items.count)
        return ENT_NOT_OVERRIDDEN;
    return ent_override_level(view, table, table->slots.items[index]);
}

/* In the tick of its destruction, an entity still comes into view if it has calls to clients. */
static bool may_enter(const ent_sync_table *table, uint32_t index)
{
    uint8_t life = table->entities[index].life;
    return life == ENT_LIFE_ALIVE ||
           (life != ENT_LIFE_ENDED && table->hots.items[index].delta & ENT_HOT_CALLS);
}

ent_status ent_view_admit(ent_view *view, ent_viewer *viewer, uint32_t index, uint32_t *alias)
{
    const ent_sync_table *table = viewer->table;
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    if (!type || !may_enter(table, index) || type->type->alias == ENT_NO_ALIAS)
        return ENT_OK;
    if (index != view->owned_index &&
        (!type->is_seen_by_others || override_of(view, table, index) == ENT_LEVEL_UNSEEN))
        return ENT_OK;
    return ent_entry_add(view, viewer, index, alias);
}

/* One that no view held at the last tick is in this one only if the caller has since put it there.
 */
static bool has_entry(const ent_view *view, const ent_sync_table *table, uint32_t index)
{
    return (table->watchers.items[index] || index == view->owned_index ||
            view->overrides.items.count) &&
           ent_entry_find(view, index) != ENT_NO_ALIAS;
}

/* In slot order, which is mostly that of creation. One that was listed as a candidate may since
 * have gone to another space. */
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
            table->entities[index].space == view->aoi.space)
            status = ent_view_admit(view, viewer, index, &alias);
    }
    return status;
}

/* A change of owner is a leaving and an entering, so nothing outlives the right to see it. */
static ent_status follow_owner(ent_view *view, ent_viewer *viewer)
{
    const ent_sync_table *table = viewer->table;
    uint32_t had = view->owned_alias;
    bool was_owned_to_end = view->was_owned_to_end;
    view->was_owned_to_end = false;
    view->owned_index = ent_slot_index(table, view->owned_slot);
    if (had != ENT_NO_ALIAS && ent_entry_index(view, had) == view->owned_index)
        return ENT_OK;
    if (had != ENT_NO_ALIAS && !was_owned_to_end &&
        table->entities[ent_entry_index(view, had)].life != ENT_LIFE_ENDED &&
        !ent_entry_remove(view, viewer, had))
        return ENT_ERR_MEMORY;
    uint32_t seen = ent_entry_find(view, view->owned_index);
    if (seen != ENT_NO_ALIAS && may_enter(table, view->owned_index) &&
        !ent_entry_remove(view, viewer, seen))
        return ENT_ERR_MEMORY;
    return ent_view_admit(view, viewer, view->owned_index, &(uint32_t){0});
}

static ent_status admit_all(ent_view *view, ent_viewer *viewer)
{
    ent_status status = ENT_OK;
    bool are_new = false;
    viewer->found.count = 0;
    if (view->needs_refresh) {
        status = follow_owner(view, viewer);
        view->overrides.has_new = true;
        view->overrides.has_new_list |= view->overrides.listed_slots.count > 0;
    }
    if (!status && view->overrides.has_new)
        status = ent_overrides_follow(view, viewer);
    if (!status && !ent_aoi_search(view, viewer, &are_new))
        status = ENT_ERR_MEMORY;
    if (!status && viewer->found.count)
        status = admit_found(view, viewer, are_new);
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
                             table->hots.items, &results->items[i], &ahead->scan);
    }
    for (uint32_t i = 0; i < view->pages.count; i++) {
        uint64_t present = view->pages.items[i]->present;
        ent_scan_masks *found = &results->items[i];
        found->due = view->needs_refresh ? present : found->due & present;
        found->moved &= present;
        found->shared &= present;
        found->called &= present;
    }
    view->needs_refresh = false;
    return ENT_OK;
}

/* ---- What stays, and at what level ---- */

typedef struct view_decision {
    int level; /* or ENT_LEVEL_UNSEEN */
    uint32_t band;
} view_decision;

static float stay_distance2(const ent_level *level)
{
    return ent_square_of(level->radius + level->hysteresis);
}

static uint32_t level_at(const ent_entity_type *type, uint32_t level, float distance2)
{
    for (uint32_t nearer = 0; nearer < level; nearer++) {
        if (distance2 <= ent_square_of(type->levels[nearer].radius))
            return nearer;
    }
    while (level + 1 < type->level_count && !(distance2 <= stay_distance2(&type->levels[level])))
        level++;
    return level;
}

/* The ranks that are certainly of distances above the one and up to the other. */
static uint32_t band_between(const ent_aoi_center *center, float inner2, float outer2)
{
    uint32_t low = inner2 < 0 ? 0 : ent_rank(center, inner2) + 1;
    uint32_t past = isinf(outer2) ? ENT_MAX_RANK + 1 : ent_rank(center, outer2);
    return low < past ? ent_band(low, past - 1) : ENT_EMPTY_BAND;
}

/* For an entity that the client does not own. */
static view_decision decide(const ent_view *view, const ent_sync_table *table,
                            const ent_view_page *page, uint32_t nth)
{
    uint32_t index = page->scan.indexes[nth];
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_hot *hot = &table->hots.items[index];
    const ent_entity_type *type = ent_sync_type_of(table, source)->type;
    int last = type->level_count - 1, pinned = override_of(view, table, index);
    if (pinned == ENT_NOT_OVERRIDDEN && view->overrides.listed_slots.count)
        pinned = ent_override_listed_level(page, nth);
    bool is_here = source->space == view->aoi.space;
    float distance2 = is_here ? ent_distance2(&view->aoi.center, hot->x, hot->z) : NAN;
    float reach2 = pinned == ENT_NOT_OVERRIDDEN ? ent_aoi_leave_distance2(&view->aoi) : INFINITY;

    if (pinned == ENT_LEVEL_UNSEEN || (pinned == ENT_NOT_OVERRIDDEN && !(distance2 <= reach2)))
        return (view_decision){ENT_LEVEL_UNSEEN, 0};
    if (pinned >= 0 || !is_here)
        return (view_decision){pinned >= 0 && pinned < last ? pinned : last, ENT_WHOLE_BAND};
    uint32_t level = level_at(type, ent_page_class(page, nth) - ENT_NEAREST_CLASS, distance2);
    float inner2 = level ? ent_square_of(type->levels[level - 1].radius) : -1;
    float outer2 = (int)level < last ? stay_distance2(&type->levels[level]) : INFINITY;
    return (view_decision){
        (int)level, band_between(&view->aoi.center, inner2, reach2 < outer2 ? reach2 : outer2)};
}

static void take_decision(ent_view *view, uint32_t alias, view_decision decision, uint64_t tick)
{
    ent_view_page *page = ent_page_of(view, alias);
    uint32_t nth = alias % ENT_PAGE_ENTRIES, had = ent_page_class(page, nth);
    uint32_t class_number = ENT_NEAREST_CLASS + (uint32_t)decision.level;
    page->scan.bands[nth] = class_number << ENT_BAND_BITS | decision.band;
    if (class_number != had) {
        ent_page_fall_behind(page, ent_alias_bit(alias), tick - 1);
        page->irregular |= ent_alias_bit(alias);
    }
}

/* Its destruction may itself be why it is out of sight, as when it leaves the caller's list or
 * takes the viewpoint with it. So only hiding it, or a jump, keeps its last tick from a viewer. */
static bool review_ending(ent_view *view, ent_viewer *viewer, uint32_t alias)
{
    const ent_sync_table *table = viewer->table;
    uint32_t index = ent_entry_index(view, alias);
    const ent_sync_entity *source = &table->entities[index];
    if (!ent_alias_is_owned(view, alias)) {
        view_decision decision =
            decide(view, table, ent_page_of(view, alias), alias % ENT_PAGE_ENTRIES);
        if (decision.level != ENT_LEVEL_UNSEEN)
            take_decision(view, alias, decision, table->tick);
        else if (source->life == ENT_LIFE_ENDING_AFAR ||
                 override_of(view, table, index) == ENT_LEVEL_UNSEEN)
            return ent_entry_remove(view, viewer, alias);
    }
    if (!ENT_RESERVE_MORE(view->heap, &view->partings, 1))
        return false;
    view->partings.items[view->partings.count++] =
        (ent_parting){source->entity->id, table->tick, table->tick - 1, .alias = alias};
    return true;
}

static bool review(ent_view *view, ent_viewer *viewer, uint32_t alias)
{
    const ent_sync_table *table = viewer->table;
    ent_view_page *page = ent_page_of(view, alias);
    uint32_t nth = alias % ENT_PAGE_ENTRIES, index = page->scan.indexes[nth];
    if (table->entities[index].life != ENT_LIFE_ALIVE)
        return table->entities[index].life == ENT_LIFE_ENDED || review_ending(view, viewer, alias);
    if (ent_page_class(page, nth) == ENT_OWNER_CLASS) {
        page->scan.bands[nth] = ENT_OWNER_CLASS << ENT_BAND_BITS | ENT_WHOLE_BAND;
        return true;
    }
    view_decision decision = decide(view, table, page, nth);
    if (decision.level == ENT_LEVEL_UNSEEN)
        return ent_entry_remove(view, viewer, alias) &&
               (table->entities[index].space != view->aoi.space || view->aoi.radius <= 0 ||
                ent_aoi_add_candidate(view, index));
    take_decision(view, alias, decision, table->tick);
    return true;
}

bool ent_view_review(ent_view *view, ent_viewer *viewer, const ent_scan_masks *results)
{
    for (uint32_t number = 0; number < view->pages.count; number++) {
        for (uint64_t rest = results[number].due; rest; rest &= rest - 1) {
            if (!review(view, viewer, number * ENT_PAGE_ENTRIES + ent_lowest_bit(rest)))
                return false;
        }
    }
    return true;
}
