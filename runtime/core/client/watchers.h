/* Tells the game exactly what has changed in the fields that it watches. */
#ifndef ENT_WATCHERS_H
#define ENT_WATCHERS_H

#include "value/patch.h"
#include "world/entity.h"

#include <entdef/replica.h>

typedef struct ent_watchers {
    ent_world *shown;
    ENT_ARRAY(ent_watcher) list;
    ENT_ARRAY(uint64_t *) masks; /* by type index: what is watched, or NULL for nothing */
    /* By slot: a block like the entity's, with the watched values as the game last heard of them.
     */
    ENT_ARRAY(uint8_t *) copies;
    uint32_t next_patch; /* where to look first among a bundle's */
} ent_watchers;

/* While the entities are still there. */
void ent_watchers_fini(ent_watchers *watchers);
ent_status ent_watchers_add(ent_watchers *watchers, const ent_watcher *watcher);

/* For an entity that has entered, has left, or has dirty values. `patches` have been committed, and
 * `held` is its mask in the holdings. After ENT_ERR_MEMORY the replica must stop. */
ent_status ent_watchers_admit(ent_watchers *watchers, const ent_entity *entity);
void ent_watchers_forget(ent_watchers *watchers, const ent_entity *entity);
ent_status ent_watchers_tell(ent_watchers *watchers, ent_entity *entity, const ent_patches *patches,
                             const uint64_t *held);

#endif
