/* Between the plain entity and entdef's, through the generated accessors. */
#include "unit_entdef.h"

#include "support.h"

void require_ok(ent_status status, const char *action)
{
    if (status != ENT_OK)
        die("entdef could not %s: %s", action, ent_status_text(status));
}

ent_world *unit_world_create(ent_world_def def)
{
    def.schema = &units_schema;
    return present(ent_world_create(&def));
}

void unit_set_pose(units_unit *self, unit_pose pose)
{
    require_ok(units_unit_set_position(self, (ent_vec3){pose.x, pose.y, pose.z}), "move");
    require_ok(units_unit_set_yaw(self, pose.yaw), "turn");
}

#define SET_FROM_UNIT(bit, name, kind) \
    require_ok(units_unit_set_##name(self, values->name), "set " #name);

units_unit *unit_spawn(ent_world *world, const unit *values)
{
    units_unit *self = present(units_unit_create(world));
    UNIT_PROPERTIES(SET_FROM_UNIT)
    unit_set_pose(self, values->pose);
    return self;
}

#define SET_CASE(bit, name, kind)                                                 \
    case bit:                                                                     \
        require_ok(units_unit_set_##name(self, write->value.kind), "set " #name); \
        break;

void unit_set(units_unit *self, const unit_write *write)
{
    switch (write->bit) {
        UNIT_PROPERTIES(SET_CASE)
    default:
        die("no property has bit %u", write->bit);
    }
}

#define COPY(bit, name, kind) memcpy(&values.name, &block->name, sizeof values.name);
#define POSE_OF(block)                                                      \
    {                                                                       \
        block->position.x, block->position.y, block->position.z, block->yaw \
    }

unit unit_of_server(const units_unit *self)
{
    const units_unit_cell *block = units_unit_read_cell(self);
    unit values = {.pose = POSE_OF(block)};
    UNIT_PROPERTIES(COPY)
    return values;
}

unit unit_of_client(const units_client_unit *self)
{
    const units_client_unit_block *block = units_client_unit_read_block(self);
    unit values = {.pose = POSE_OF(block)};
    UNIT_PROPERTIES(COPY)
    return values;
}
