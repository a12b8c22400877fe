/* Between the plain entity and entdef's, through the generated accessors. */
#ifndef BENCH_UNIT_ENTDEF_H
#define BENCH_UNIT_ENTDEF_H

#include "scene.h"
#include "support.h"
#include "unit.h"
#include "units.h"

ent_world *unit_world_create(ent_world_def def);
/* A new entity with those values. */
units_unit *unit_spawn(ent_world *world, const unit *values);
void unit_set(units_unit *self, const unit_write *write);

/* For each bit of the schema's entity, its bit in unit.h. The position and the yaw have none. */
typedef struct unit_bits {
    uint8_t of[UNIT_PROPERTY_COUNT + 2];
} unit_bits;

unit_bits unit_bits_find();

static inline unit_pose unit_pose_after(const operation *move)
{
    return (unit_pose){move->at.x, 0, move->at.z, (float)move->heading / (float)STEPS_PER_TURN};
}

unit unit_of_server(const units_unit *self);

#endif
