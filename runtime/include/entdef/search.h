/* Finds entities by where they are. A search is exact for every position written so far, and finds
 * ghosts and entities that no client sees too. It is for a server's world, on its thread. */
#ifndef ENTDEF_SEARCH_H
#define ENTDEF_SEARCH_H

#include <entdef/witness.h>

ENT_BEGIN_DECLS

/* Where the entity is. Its `x` is NaN if it has no position, and its `y` if that has no height. */
ENT_API ent_viewpoint ent_entity_viewpoint(const ent_entity *entity);

typedef struct ent_search {
    /* Height counts for entities with a @position(xyz), unless `y` is NaN. */
    ent_viewpoint center;
    /* Each of these three that is not NULL narrows the search. */
    const ent_entity_type *type;    /* it is of this type, or of a child */
    const ent_component *component; /* it has this component, or a child */
    const ent_entity *except;
    /* A search fills as many of `found` as there is room for, and sets `count`. */
    ent_entity **found;
    size_t capacity;
    size_t count;
} ent_search;

/* These return ENT_ERR_RANGE for a size that is negative or NaN, ENT_ERR_ARGUMENT in a replica's
 * world, and ENT_ERR_STATE from a listener. A centre that is not finite finds nothing. */

/* Those within the radius, or within those distances along each axis, in no set order. `count` is
 * how many there are, even if that is more than `capacity`. */
ENT_API ent_status ent_search_radius(ent_world *world, ent_search *search, float radius);
ENT_API ent_status ent_search_box(ent_world *world, ent_search *search, float half_x, float half_z,
                                  float half_y);
/* The `capacity` nearest within the radius, which may be INFINITY, nearest first. */
ENT_API ent_status ent_search_nearest(ent_world *world, ent_search *search, float radius);

ENT_END_DECLS

#endif
