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

/* Sends what has been written in this tick to those who keep copies. Whole values may be sent only
 * just after it, since the next changes are told from these. */
void ent_cluster_flush(ent_cluster *cluster, ent_cluster_entity *tracked);
/* For just after a flush: containers go as patches from now on, or until they are forgotten. */
void ent_cluster_remember_flushes(ent_cluster_entity *tracked);
void ent_cluster_forget_flushes(ent_cluster_entity *tracked);
void ent_cluster_put_fields(ent_growing_writer *out, const ent_entity *entity, ent_subset subset);
/* Stores all or none, whoever may write them, and marks those that differ. */
bool ent_cluster_read_fields(ent_reader *in, ent_entity *entity, ent_subset subset);
/* Gives every property that has none of those flags its default. */
void ent_cluster_keep_fields(ent_entity *entity, uint16_t flags);
/* So for what was a cell or an offer, and is now at most a ghost. */
void ent_cluster_keep_ghosted_fields(const ent_cluster_entity *tracked);

#endif
