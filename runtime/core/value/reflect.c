/* Look-ups in the generated tables. */
#include "value.h"

const ent_entity_type *ent_schema_find_type(const ent_schema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->type_count; i++) {
        if (strcmp(schema->types[i]->name, name) == 0)
            return schema->types[i];
    }
    return NULL;
}

const ent_entity_type *ent_schema_find_type_id(const ent_schema *schema, uint16_t id)
{
    for (uint32_t i = 0; i < schema->type_count && id; i++) {
        if (schema->types[i]->id == id)
            return schema->types[i];
    }
    return NULL;
}

const ent_property *ent_layout_find_property(const ent_layout *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->property_count; i++) {
        if (strcmp(layout->properties[i].name, name) == 0)
            return &layout->properties[i];
    }
    return NULL;
}

const ent_property *ent_layout_find_utype(const ent_layout *layout, uint16_t utype)
{
    for (uint32_t i = 0; i < layout->property_count && utype; i++) {
        if (layout->properties[i].utype == utype)
            return &layout->properties[i];
    }
    return NULL;
}

const ent_member *ent_type_find_member(const ent_type *type, const char *name)
{
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (strcmp(type->members[i].name, name) == 0)
            return &type->members[i];
    }
    return NULL;
}

bool ent_entity_type_is(const ent_entity_type *type, const ent_entity_type *ancestor)
{
    while (type && type != ancestor)
        type = type->parent;
    return type != NULL;
}

ent_part ent_entity_part(const ent_entity *entity, const ent_component *component, uint32_t nth)
{
    const ent_layout *layout = entity ? entity->type->layout : NULL;
    for (uint32_t i = 0; layout && i < layout->instance_count; i++) {
        const ent_instance *instance = &layout->instances[i];
        if (ent_component_is(instance->component, component) && nth-- == 0)
            return ent_part_of(entity, instance);
    }
    return (ent_part){0};
}

const ent_instance *ent_part_instance(ent_part part)
{
    const ent_layout *layout = part.entity ? part.entity->type->layout : NULL;
    for (uint32_t i = 0; layout && i < layout->instance_count; i++) {
        const ent_instance *instance = &layout->instances[i];
        if (instance->first_bit == part.first_bit &&
            ent_at(part.entity, instance->block_at) == part.block &&
            ent_at(part.entity, instance->base_at) == part.base)
            return instance;
    }
    return NULL;
}
