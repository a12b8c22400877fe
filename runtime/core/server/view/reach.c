/* Entities with a @view are searched for as aoi.c does, but each with its own radius. Those that
 * are seen at any distance come from lists, of which a tick reads only the newest. */
#include "view.h"

enum {
    SPARE_CANDIDATES = 32
};

#define ROUNDING 0.001f

bool ent_reach_is_unbounded(const ent_view *view, const ent_sync_entity *source)
{
    if (source->space == ENT_NO_SPACE)
        return false;
    return (source->entity->type->visibility.is_global && source->space == view->aoi.space) ||
           ent_groups_are_shown(&view->groups, source->entity);
}

float ent_reach_distance2(const ent_view *view, const ent_sync_type *type, float more)
{
    float radius = type->view_radius > 0 ? type->view_radius : view->aoi.radius;
    return radius > 0 ? ent_square_of(radius + more) : -1;
}

bool ent_reach_add_candidate(ent_view *view, uint32_t index, float radius)
{
    ent_ranged_candidates *candidates = &view->ranged;
    if (!ENT_RESERVE_MORE(view->heap, &candidates->list, 1))
        return false;
    candidates->list.items[candidates->list.count++] =
        (ent_ranged_candidate){index, ent_square_of(radius)};
    return true;
}

static bool search(const ent_view *view, ent_viewer *viewer, const ent_ranged_grid *among)
{
    const ent_sync_table *table = viewer->table;
    float radius = (among->radius + ent_ranged_margin(table) + table->slack) * (1 + ROUNDING);
    ent_grid_query query = {view->aoi.center, view->aoi.space, radius, 0};
    return !among->grid.first_by_key.count ||
           ent_grid_find(&among->grid, &table->scanner, &query, viewer->heap, &viewer->found);
}

/* Makes candidates of those in `found` that are near enough, and empties it. */
static bool list_found(ent_view *view, ent_viewer *viewer)
{
    const ent_sync_table *table = viewer->table;
    ent_view_keep_new(view, viewer);
    for (uint32_t i = 0; i < viewer->found.count; i++) {
        uint32_t index = viewer->found.items[i];
        float radius = ent_sync_type_of(table, &table->entities[index])->view_radius;
        float reach = (radius + ent_ranged_margin(table)) * (1 + ROUNDING);
        if (ent_index_distance2(table, &view->aoi.center, index) <= ent_square_of(reach) &&
            !ent_reach_add_candidate(view, index, radius))
            return false;
    }
    viewer->found.count = 0;
    return true;
}

static bool list_candidates(ent_view *view, ent_viewer *viewer)
{
    const ent_sync_table *table = viewer->table;
    ent_ranged_candidates *candidates = &view->ranged;
    candidates->travel += view->aoi.step;
    bool is_stale = view->needs_refresh || table->has_unlisted_jumps ||
                    !(candidates->travel <= ent_ranged_margin(table) * (1 - ROUNDING)) ||
                    candidates->list.count > candidates->limit;
    if (!is_stale)
        return search(view, viewer, &table->ranged_jumps) &&
               (!viewer->found.count || list_found(view, viewer));
    candidates->list.count = 0;
    candidates->travel = 0;
    for (uint32_t i = 0; i < ENT_RANGED_GRIDS; i++) {
        if (!search(view, viewer, &table->ranged[i]))
            return false;
    }
    bool has_room = list_found(view, viewer);
    candidates->limit = 2 * candidates->list.count + SPARE_CANDIDATES;
    return has_room;
}

static bool take_arrivals(ent_view *view, ent_viewer *viewer)
{
    ent_ranged_candidates *candidates = &view->ranged;
    if (!ENT_RESERVE_MORE(viewer->heap, &viewer->found, candidates->list.count))
        return false;
    for (uint32_t i = candidates->list.count; i--;) {
        ent_ranged_candidate *next = &candidates->list.items[i];
        if (!(ent_index_distance2(viewer->table, &view->aoi.center, next->index) <= next->radius2))
            continue;
        viewer->found.items[viewer->found.count++] = next->index;
        *next = candidates->list.items[--candidates->list.count];
    }
    return true;
}

static bool find_always_seen(const ent_view *view, ent_viewer *viewer)
{
    const ent_sync_table *table = viewer->table;
    const ent_memberships *groups = &view->groups.all;
    uint64_t since = view->needs_refresh ? 1 : table->tick;
    bool has_room =
        table->globals.added_tick < since ||
        ent_always_seen_find(&table->globals, view->aoi.space, since, viewer->heap, &viewer->found);
    for (uint32_t i = 0; table->shown.added_tick >= since && i < groups->count; i++) {
        uint64_t key = ent_group_key(groups->items[i].kind, groups->items[i].value);
        has_room &= ent_always_seen_find(&table->shown, key, since, viewer->heap, &viewer->found);
    }
    return has_room;
}

bool ent_reach_search(ent_view *view, ent_viewer *viewer)
{
    viewer->found.count = 0;
    if (viewer->table->has_view_radii && !isnan(view->aoi.center.x) &&
        !(list_candidates(view, viewer) && take_arrivals(view, viewer)))
        return false;
    return find_always_seen(view, viewer);
}
