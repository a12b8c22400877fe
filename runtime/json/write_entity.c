/* Writes components and entities, with their properties in bit order. */
#include "writer.h"

#include "value/value.h"

#include <entdef/prefabs.h>

static bool is_written(const ent_json_writer *out, const ent_entity *entity, uint32_t bit)
{
    const ent_layout *layout = entity->type->layout;
    const ent_property *property = &layout->properties[bit];
    if (out->status || !ent_mask_has(ent_layout_mask(layout, out->options.audience), bit))
        return false;
    const void *initial = ent_world_default(entity->world, entity->type, property);
    return !out->options.omit_defaults || !initial ||
           !ent_value_equal(property->type, ent_get(entity, property), initial);
}

/* Its key is its name less the first `skip` bytes. */
static void put_property(ent_json_writer *out, const ent_entity *entity, uint32_t bit, size_t skip)
{
    if (!is_written(out, entity, bit))
        return;
    out->property = &entity->type->layout->properties[bit];
    ent_json_key(out, out->property->name + skip);
    ent_json_put_value(out, out->property->type, ent_get(entity, out->property));
}

void ent_json_put_instance(ent_json_writer *out, const ent_entity *entity,
                           const ent_instance *instance)
{
    ent_json_begin(out, '{');
    for (uint32_t i = 0; i < instance->component->property_count; i++)
        put_property(out, entity, instance->first_bit + i, strlen(instance->name) + 1);
    ent_json_end(out, '}');
}

static bool has_written(const ent_json_writer *out, const ent_entity *entity,
                        const ent_instance *instance)
{
    for (uint32_t i = 0; i < instance->component->property_count; i++) {
        if (is_written(out, entity, instance->first_bit + i))
            return true;
    }
    return false;
}

void ent_json_put_entity(ent_json_writer *out, const ent_entity *entity, const uint64_t *apart)
{
    const ent_layout *layout = entity->type->layout;
    uint32_t bit = 0;
    ent_json_begin(out, '{');
    for (uint32_t i = 0; i < layout->instance_count; i++) {
        const ent_instance *instance = &layout->instances[i];
        for (; bit < instance->first_bit; bit++)
            put_property(out, entity, bit, 0);
        bit += instance->component->property_count;
        if ((!apart || !ent_mask_has(apart, i)) && has_written(out, entity, instance)) {
            ent_json_key(out, instance->name);
            ent_json_put_instance(out, entity, instance);
        }
    }
    for (; bit < layout->property_count; bit++)
        put_property(out, entity, bit, 0);
    ent_json_end(out, '}');
}

ent_status ent_json_write_entity(const ent_entity *entity, const ent_json_options *options,
                                 ent_json_text *out)
{
    ent_json_writer writer;
    ent_json_start(&writer, out, options);
    if (entity)
        ent_json_put_entity(&writer, entity, nullptr);
    else
        writer.status = ENT_ERR_ARGUMENT;
    return ent_json_finish(&writer);
}

ent_status ent_json_write_part(ent_part part, const ent_json_options *options, ent_json_text *out)
{
    ent_json_writer writer;
    ent_json_start(&writer, out, options);
    const ent_instance *instance = ent_part_instance(part);
    if (instance)
        ent_json_put_instance(&writer, part.entity, instance);
    else
        writer.status = ENT_ERR_ARGUMENT;
    return ent_json_finish(&writer);
}
