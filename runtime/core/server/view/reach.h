/* Entities that a view finds by the schema's rules, and not by its own radius: those with a @view,
 * and those that are @global or @shown_to one of its groups. */
#ifndef ENT_REACH_H
#define ENT_REACH_H

#include "server/entity/sync_table.h"

typedef struct ent_ranged_candidate {
    uint32_t index;
    float radius2;
} ent_ranged_candidate;

/* As ent_aoi's, for the entities that have a @view. */
typedef struct ent_ranged_candidates {
    ENT_ARRAY(ent_ranged_candidate) list;
    float travel;
    uint32_t limit;
} ent_ranged_candidates;

struct ent_view;
struct ent_viewer;

/* How far beyond its @view an entity is a candidate. */
static inline float ent_ranged_margin(const ent_sync_table *table)
{
    return 2 * table->jump_distance;
}

/* Once the center has moved: leaves in the viewer's `found` all of them that may have come into
 * view. Those may repeat, or have an entry already. False when out of memory. */
bool ent_reach_search(struct ent_view *view, struct ent_viewer *viewer);
/* For an entity with a @view that has left the view, and could come back. */
bool ent_reach_add_candidate(struct ent_view *view, uint32_t index, float radius);
/* Whether the view holds the entity at any distance, unless it is barred. */
bool ent_reach_is_unbounded(const struct ent_view *view, const ent_sync_entity *source);
/* The square of the distance within which the view finds an entity of that type, with `more` added
 * to it. Negative if it finds none. */
float ent_reach_distance2(const struct ent_view *view, const ent_sync_type *type, float more);

#endif
