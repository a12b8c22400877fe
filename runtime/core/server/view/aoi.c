/* Finds what comes within a view's radius, exactly, without searching the grid at every tick.
 *
 * A search lists the candidates: all that is out of view and within a margin beyond the radius.
 * Until the center and the fastest entity have together travelled that margin, nothing else can
 * reach the radius unless it jumps, and each tick's jumps have a small grid of their own. */
#include "view.h"

#include <math.h>

#define MARGIN 0.1f /* of the radius */
#define ROUNDING 0.001f

/* The rank of the distance at which entities leave, or of this one when there is no radius. */
#define LEAVE_RANK ((float)ENT_MAX_RANK - 1.5f)
#define RANKED_DISTANCE 256.0f

enum {
    SPARE_CANDIDATES = 32,
    FEW_FOUND = 12 /* looking for each of these in the view is faster than marking the view */
};

float ent_aoi_reach(const ent_aoi *aoi)
{
    float margin = aoi->radius * MARGIN;
    return (aoi->radius + (aoi->hysteresis > margin ? aoi->hysteresis : margin)) * (1 + ROUNDING);
}

/* Returns how far it moved, or NaN. */
static float move_center(ent_view *view, const ent_sync_table *table)
{
    ent_aoi *aoi = &view->aoi;
    ent_viewpoint from = ent_view_viewpoint(view, table, view->main_index);
    float step = ent_step_length(from.x - aoi->center.x, from.z - aoi->center.z);
    if (from.space != aoi->space || !isnan(from.x) != !isnan(aoi->center.x))
        view->needs_refresh = true;
    if (table->has_heights) {
        view->needs_refresh |= !isnan(from.y) != !isnan(aoi->center.y);
        step += isnan(from.y) ? 0 : ent_float_magnitude(from.y - aoi->center.y);
        aoi->center.y = from.y;
    }
    aoi->space = from.space;
    aoi->center.x = from.x;
    aoi->center.z = from.z;
    if (view->needs_refresh) {
        float reach2 = ent_aoi_leave_distance2(aoi);
        bool is_usable = reach2 > 1e-20f && reach2 < 1e30f;
        aoi->center.scale = LEAVE_RANK / (is_usable ? reach2 : ent_square_of(RANKED_DISTANCE));
    }
    return step;
}

/* Makes room for that many more. A scan reads past the end, so indexes must follow them. */
static bool reserve_candidates(ent_view *view, uint32_t more)
{
    ent_u32_array *candidates = &view->aoi.candidates;
    uint32_t total = candidates->count + more;
    if (!ENT_RESERVE(view->heap, candidates, total + ENT_LANES))
        return false;
    memset(candidates->items + total, 0, ENT_LANES * sizeof *candidates->items);
    return true;
}

bool ent_aoi_add_candidate(ent_view *view, uint32_t index)
{
    if (!reserve_candidates(view, 1))
        return false;
    view->aoi.candidates.items[view->aoi.candidates.count++] = index;
    return true;
}

/* Moves to `found` the candidates that are within the radius. */
static bool take_arrivals(ent_aoi *aoi, ent_viewer *viewer)
{
    const ent_sync_table *table = viewer->table;
    uint32_t *indexes = aoi->candidates.items;
    for (uint32_t end = aoi->candidates.count, first; end; end = first) {
        first = (end - 1) / 64 * 64;
        uint64_t hits =
            table->scanner.within(&aoi->center, ent_square_of(aoi->radius), indexes + first,
                                  end - first, table->hots.items, table->heights.items);
        hits &= UINT64_MAX >> (first + 64 - end);
        if (hits && !ENT_RESERVE_MORE(viewer->heap, &viewer->found, 64))
            return false;
        while (hits) {
            uint32_t bit = ent_highest_bit(hits);
            hits ^= (uint64_t)1 << bit;
            viewer->found.items[viewer->found.count++] = indexes[first + bit];
            indexes[first + bit] = indexes[--aoi->candidates.count];
        }
    }
    return true;
}

static bool search(const ent_aoi *aoi, ent_viewer *viewer, const ent_grid *grid, float slack,
                   float known_radius)
{
    ent_grid_query query = {aoi->center, aoi->space,
                            (aoi->radius * (1 + MARGIN) + slack) * (1 + ROUNDING),
                            known_radius - slack * (1 + ROUNDING)};
    return ent_grid_find(grid, &viewer->table->scanner, &query, viewer->heap, &viewer->found);
}

/* Keeps in `found` what is within the radius, and makes candidates of what is near it. */
static bool split_by_distance(ent_view *view, ent_viewer *viewer)
{
    const ent_aoi_center center = view->aoi.center;
    const ent_sync_hot *hots = viewer->table->hots.items;
    const float *heights = viewer->table->heights.items;
    float radius2 = ent_square_of(view->aoi.radius);
    float reach2 = ent_square_of(view->aoi.radius * (1 + MARGIN));
    ent_u32_array *candidates = &view->aoi.candidates;
    uint32_t *indexes = viewer->found.items, count = viewer->found.count, arrived = 0, nearby = 0;
    if (!ENT_RESERVE(viewer->heap, &viewer->keys, count))
        return false;
    uint64_t *near = viewer->keys.items;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = indexes[arrived] = indexes[i];
        float distance2 = ent_hot_distance2(&center, hots, heights, index);
        near[nearby] = index;
        arrived += distance2 <= radius2;
        nearby += (distance2 > radius2) & (distance2 <= reach2);
    }
    viewer->found.count = arrived;
    if (nearby && !reserve_candidates(view, nearby))
        return false;
    for (uint32_t i = 0; i < nearby; i++)
        candidates->items[candidates->count++] = (uint32_t)near[i];
    return true;
}

bool ent_aoi_search(ent_view *view, ent_viewer *viewer, bool *are_new)
{
    const ent_sync_table *table = viewer->table;
    ent_aoi *aoi = &view->aoi;
    float step = aoi->step = move_center(view, table) + table->largest_step;
    if (aoi->radius <= 0 || isnan(aoi->center.x)) {
        aoi->candidates.count = viewer->found.count = 0;
        return true;
    }
    bool knows_nothing = view->needs_refresh || table->has_unlisted_jumps;
    aoi->travel += step;
    bool is_stale = knows_nothing || !(aoi->travel <= aoi->radius * (MARGIN - ROUNDING)) ||
                    aoi->candidates.count > aoi->candidate_limit;
    if (is_stale) {
        aoi->candidates.count = 0;
        aoi->travel = 0;
    }
    /* All that was within the radius at the last tick is in view already. The grid knows no
     * heights. */
    float known_radius =
        knows_nothing || table->has_heights ? 0 : aoi->radius * (1 - ROUNDING) - step;
    if (!(is_stale ? search(aoi, viewer, &table->grid, table->slack, known_radius)
                   : take_arrivals(aoi, viewer)) ||
        (table->jumps.groups.count && !knows_nothing && !search(aoi, viewer, &table->jumps, 0, 0)))
        return false;
    *are_new = viewer->found.count > (is_stale ? 0 : FEW_FOUND);
    if (*are_new)
        ent_view_keep_new(view, viewer);
    bool has_room = split_by_distance(view, viewer);
    if (is_stale)
        aoi->candidate_limit = 2 * aoi->candidates.count + SPARE_CANDIDATES;
    return has_room;
}
