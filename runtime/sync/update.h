/* The one encoder of an entity's update. Creation, change, catch-up and resending differ only in
 * the mask that they pass. */
#ifndef ENT_UPDATE_H
#define ENT_UPDATE_H

#include "shape.h"

enum {
    ENT_SAME_LEVEL = -1,
    ENT_MOVE_ROOM = 64
};

typedef struct ent_update {
    const ent_shape *shape;
    const ent_entity *entity;
    const ent_published *published;
    const uint64_t *mask;
    /* For each history, the tick that the receiver is known to have; or NULL, for `since`. */
    const uint64_t *baselines;
    uint64_t since;
    int level;         /* to announce, or ENT_SAME_LEVEL */
    bool is_near;      /* the receiver holds a position from `near_since` or later */
    uint64_t *traffic; /* bytes by aliasID, to add to; or NULL */
} ent_update;

void ent_write_update(ent_writer *out, const ent_update *update);
/* The same for a mask within `move_bits`, with a near position. Returns the size, which is
 * ENT_MOVE_ROOM if it does not fit. */
uint32_t ent_write_move(uint8_t room[ENT_MOVE_ROOM], const ent_shape *shape,
                        const ent_entity *entity, const ent_published *published, uint64_t mask);
/* One property's part of it, with a position whole. */
void ent_write_update_value(ent_writer *out, const ent_update *update, uint32_t alias);

#endif
