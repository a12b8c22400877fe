/* Decides which of a view's entries stay, and in what class. Both are exact at every tick. */
#include "view_entry.h"

typedef enum verdict {
    SEEN,
    TOO_FAR,
    BARRED /* by the schema's rules, or by the caller */
} verdict;

typedef struct view_decision {
    verdict verdict;
    uint32_t class_number; /* for one that is too far, at the level that it had */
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

/* What is known of an entry before its distance is measured. */
typedef struct standing {
    int pinned; /* a level, ENT_LEVEL_BY_DISTANCE, ENT_LEVEL_UNSEEN or ENT_NOT_OVERRIDDEN */
    uint32_t level;
    uint32_t nearest_class; /* of its groups */
    float leave_distance2;
} standing;

/* Keys are read only in a tick in which the entity's or the client's may have changed. */
static void apply_rules(const ent_view *view, const ent_sync_table *table, uint32_t index,
                        standing *self)
{
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *type = ent_sync_type_of(table, source);
    const ent_visibility_class *had = &type->classes[ENT_NEAREST_CLASS + self->level];
    uint32_t groups = had->groups;
    self->level = had->level;
    if (view->groups.have_changed || table->hots.items[index].delta & ENT_HOT_REVIEW) {
        groups = ent_groups_of_fields(&view->groups, type, source->entity);
        if (ent_groups_bar(&view->groups, source->entity))
            self->pinned = ENT_LEVEL_UNSEEN;
    }
    self->nearest_class = ent_class_of(type, 0, groups);
    self->leave_distance2 = ent_reach_distance2(view, type, view->aoi.hysteresis);
    if (self->pinned == ENT_NOT_OVERRIDDEN && type->may_be_unbounded &&
        ent_reach_is_unbounded(view, source))
        self->pinned = ENT_LEVEL_BY_DISTANCE;
}

/* For an entity that the client does not own. */
ENT_INLINE view_decision decide(const ent_view *view, const ent_sync_table *table,
                                const ent_view_page *page, uint32_t nth)
{
    uint32_t index = page->scan.indexes[nth];
    const ent_sync_entity *source = &table->entities[index];
    const ent_sync_type *synced = ent_sync_type_of(table, source);
    const ent_entity_type *type = synced->type;
    standing self = {ent_view_override_of(view, table, index),
                     ent_page_class(page, nth) - ENT_NEAREST_CLASS, ENT_NEAREST_CLASS,
                     ent_aoi_leave_distance2(&view->aoi)};
    if (self.pinned == ENT_NOT_OVERRIDDEN && view->overrides.listed_slots.count)
        self.pinned = ent_override_listed_level(page, nth);
    if (synced->has_rules)
        apply_rules(view, table, index, &self);
    if (self.pinned == ENT_LEVEL_UNSEEN)
        return (view_decision){BARRED, 0, 0};

    bool is_here = source->space == view->aoi.space;
    float distance2 = is_here ? ent_index_distance2(table, &view->aoi.center, index) : NAN;
    float reach2 = self.pinned == ENT_NOT_OVERRIDDEN ? self.leave_distance2 : INFINITY;
    if (self.pinned == ENT_NOT_OVERRIDDEN && !(distance2 <= reach2))
        return (view_decision){TOO_FAR, self.nearest_class + self.level, ENT_WHOLE_BAND};
    uint32_t last = type->level_count - 1u;
    if (self.pinned >= 0 || !is_here) {
        uint32_t level = self.pinned >= 0 && self.pinned < (int)last ? (uint32_t)self.pinned : last;
        return (view_decision){SEEN, self.nearest_class + level, ENT_WHOLE_BAND};
    }
    uint32_t level = level_at(type, self.level, distance2);
    float inner2 = level ? ent_square_of(type->levels[level - 1].radius) : -1;
    float outer2 = level < last ? stay_distance2(&type->levels[level]) : INFINITY;
    return (view_decision){
        SEEN, self.nearest_class + level,
        band_between(&view->aoi.center, inner2, reach2 < outer2 ? reach2 : outer2)};
}

ENT_INLINE void take_decision(ent_view *view, const ent_sync_table *table, uint32_t alias,
                              view_decision decision)
{
    ent_view_page *page = ent_page_of(view, alias);
    uint32_t nth = alias % ENT_PAGE_ENTRIES, had = ent_page_class(page, nth);
    page->scan.bands[nth] = decision.class_number << ENT_BAND_BITS | decision.band;
    if (decision.class_number == had)
        return;
    ent_page_fall_behind(page, ent_alias_bit(alias), table->tick - 1);
    page->irregular |= ent_alias_bit(alias);
    const ent_sync_type *type = ent_sync_type_of(table, &table->entities[page->scan.indexes[nth]]);
    if (type->has_level_rates)
        ent_entry_set_paced(view, alias, type->classes[decision.class_number].is_paced);
}

/* Its destruction may itself be why it is out of sight, as when it leaves the caller's list or
 * takes the viewpoint with it. So only a bar, or a jump, keeps its last tick from a viewer. */
static bool review_ending(ent_view *view, ent_viewer *viewer, uint32_t alias)
{
    const ent_sync_table *table = viewer->table;
    const ent_sync_entity *source = &table->entities[ent_entry_index(view, alias)];
    if (!ent_alias_is_owned(view, alias)) {
        view_decision decision =
            decide(view, table, ent_page_of(view, alias), alias % ENT_PAGE_ENTRIES);
        if (decision.verdict == BARRED ||
            (decision.verdict == TOO_FAR && source->life == ENT_LIFE_ENDING_AFAR))
            return ent_entry_remove(view, viewer, alias);
        take_decision(view, table, alias, decision);
    }
    if (!ENT_RESERVE_MORE(view->heap, &view->partings, 1))
        return false;
    view->partings.items[view->partings.count++] =
        (ent_parting){source->entity->id, table->tick, table->tick - 1, .alias = alias};
    return true;
}

/* It may come back, so it is a candidate again. */
static bool let_go(ent_view *view, ent_viewer *viewer, uint32_t alias)
{
    uint32_t index = ent_entry_index(view, alias);
    const ent_sync_entity *source = &viewer->table->entities[index];
    float own_radius = ent_sync_type_of(viewer->table, source)->view_radius;
    if (!ent_entry_remove(view, viewer, alias))
        return false;
    if (source->space != view->aoi.space)
        return true;
    if (own_radius > 0)
        return ent_reach_add_candidate(view, index, own_radius);
    return view->aoi.radius <= 0 || ent_aoi_add_candidate(view, index);
}

static bool review(ent_view *view, ent_viewer *viewer, uint32_t alias)
{
    const ent_sync_table *table = viewer->table;
    ent_view_page *page = ent_page_of(view, alias);
    uint32_t nth = alias % ENT_PAGE_ENTRIES, index = page->scan.indexes[nth];
    const ent_sync_entity *source = &table->entities[index];
    if (source->life == ENT_LIFE_ENDED)
        return true;
    /* In a cluster, one whose cell or ghost has just ended is in no space, which is no news. */
    if (ENT_UNLIKELY(table->hots.items[index].delta & ENT_HOT_REVIEW) &&
        source->space != ENT_NO_SPACE && ent_space_changed_within(table, index, 1))
        ent_entry_owe_level(view, alias, table->tick);
    if (source->life != ENT_LIFE_ALIVE)
        return review_ending(view, viewer, alias);
    view_decision decision = {SEEN, ENT_OWNER_CLASS, ENT_WHOLE_BAND};
    if (ent_page_class(page, nth) != ENT_OWNER_CLASS)
        decision = decide(view, table, page, nth);
    if (decision.verdict != SEEN)
        return let_go(view, viewer, alias);
    take_decision(view, table, alias, decision);
    return true;
}

/* Every entry's keys are about to be read, from entities that nothing else has touched. */
static void prefetch_keys(const ent_view *view, const ent_sync_table *table)
{
    for (uint32_t number = 0; number < view->pages.count; number++) {
        const ent_view_page *page = view->pages.items[number];
        for (uint64_t rest = page->present; rest; rest &= rest - 1)
            ent_prefetch_keys(table, page->scan.indexes[ent_lowest_bit(rest)]);
    }
}

bool ent_view_review(ent_view *view, ent_viewer *viewer, const ent_scan_masks *results)
{
    if (view->groups.have_changed)
        prefetch_keys(view, viewer->table);
    for (uint32_t number = 0; number < view->pages.count; number++) {
        for (uint64_t rest = results[number].due; rest; rest &= rest - 1) {
            if (!review(view, viewer, number * ENT_PAGE_ENTRIES + ent_lowest_bit(rest)))
                return false;
        }
    }
    view->groups.have_changed = false;
    return true;
}
