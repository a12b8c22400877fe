/* The one encoder of an entity's update. Creation, change, catch-up and resending differ only in
 * the mask that they pass. */
#ifndef ENT_UPDATE_H
#define ENT_UPDATE_H

#include "shape.h"
#include "trail.h"

enum {
    ENT_SAME_LEVEL = -1
};

typedef struct ent_update {
    const ent_shape *shape;
    const ent_entity *entity;
    const ent_published *published;
    const uint64_t *mask;
    /* For each history, the tick that the receiver is known to have; or NULL, for `since`. */
    const uint64_t *baselines;
    uint64_t since;
    int level;             /* to announce, or ENT_SAME_LEVEL */
    const ent_trail *near; /* if the receiver holds a position within its age; or NULL */
    uint64_t *traffic;     /* bytes by aliasID, to add to; or NULL */
} ent_update;

void ent_write_update(ent_writer *out, const ent_update *update);
/* One property's part of it, with a position whole. */
void ent_write_update_value(ent_writer *out, const ent_update *update, uint32_t alias);

#endif
