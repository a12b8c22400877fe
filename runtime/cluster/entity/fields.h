/* An entity's properties, on their way between processes. */
#ifndef ENT_FIELDS_H
#define ENT_FIELDS_H

#include "cluster/cluster.h"

/* Sets of properties. */
typedef enum ent_subset {
    ENT_SUBSET_CELL, /* all of it */
    ENT_SUBSET_GHOSTS,
    ENT_SUBSET_FOR_BASE,          /* the cell's that are saved */
    ENT_SUBSET_FOR_CELL,          /* the base's that the owner sees */
    ENT_SUBSET_FOR_OWNER,         /* what the owner sees, and ghosts do not get */
    ENT_SUBSET_FOR_OWNER_AT_BASE, /* of those, the ones that the base does not have anyway */
    /* For reading ENT_SUBSET_FOR_BASE where a ghost of the cell has just had the same patches. */
    ENT_SUBSET_FOR_GHOSTED_BASE
} ent_subset;

static inline bool ent_subset_has(ent_subset subset, const ent_property *property)
{
    bool is_base = property->flags & ENT_PROPERTY_BASE;
    if (subset == ENT_SUBSET_GHOSTS)
        return property->flags & ENT_PROPERTY_GHOSTS;
    if (subset == ENT_SUBSET_FOR_CELL)
        return is_base && property->flags & ENT_PROPERTY_OWNER;
    if (subset == ENT_SUBSET_FOR_OWNER || subset == ENT_SUBSET_FOR_OWNER_AT_BASE) {
        bool is_at_base = property->flags & (ENT_PROPERTY_BASE | ENT_PROPERTY_PERSISTENT);
        return property->flags & ENT_PROPERTY_OWNER && !(property->flags & ENT_PROPERTY_GHOSTS) &&
               (subset == ENT_SUBSET_FOR_OWNER || !is_at_base);
    }
    return !is_base && (subset == ENT_SUBSET_CELL || property->flags & ENT_PROPERTY_PERSISTENT);
}

#define ENT_NO_VERSION UINT64_MAX

/* Puts those of the properties in `among` that are in the subset. `since` has, by bit, the version
 * of each container that the receiver holds; where that is NULL or ENT_NO_VERSION, it goes whole.
 */
void ent_cluster_put_some(ent_growing_writer *out, const ent_entity *entity, const uint64_t *among,
                          ent_subset subset, const uint64_t *since);
void ent_cluster_put_fields(ent_growing_writer *out, const ent_entity *entity, ent_subset subset);
/* Stores all or none, whoever may write them, and marks those that differ. */
bool ent_cluster_read_fields(ent_reader *in, ent_entity *entity, ent_subset subset);
/* Gives every property that has none of those flags its default. */
void ent_cluster_keep_fields(ent_entity *entity, uint16_t flags);
/* So for what was a cell or an offer, and is now at most a ghost. */
void ent_cluster_keep_ghosted_fields(ent_cluster_entity *tracked);

#endif
