/* Between the plain entity and entdef's, through the generated accessors. */
#include "unit_entdef.h"

ent_world *unit_world_create(ent_world_def def)
{
    def.schema = &units_schema;
    return present(ent_world_create(&def));
}

static void set_pose(units_unit *self, unit_pose pose)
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
    set_pose(self, values->pose);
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

unit unit_of_server(const units_unit *self)
{
    const units_unit_cell *block = units_unit_read_cell(self);
    unit values = {.pose = {block->position.x, block->position.y, block->position.z, block->yaw}};
    UNIT_PROPERTIES(COPY)
    return values;
}

unit_bits unit_bits_find()
{
    const ent_layout *layout = units_unit_entity_type.layout;
    unit_bits bits = {{}};
    for (uint32_t bit = 0; bit < UNIT_PROPERTY_COUNT; bit++) {
        const ent_property *property = ent_layout_find_property(layout, unit_fields[bit].name);
        bits.of[property - layout->properties] = (uint8_t)bit;
    }
    return bits;
}
