/* An entity remembers only how much any of its properties can surely still grow. They are measured
 * when that runs out, so a write costs what it changes. */
#include "value_limit.h"

static uint64_t size_of(const ent_entity *entity, const ent_property *property)
{
    return ent_value_pooled_bytes(property->type, ent_get(entity, property));
}

bool ent_limit_admit(const ent_cursor *at, uint64_t gained, uint64_t lost)
{
    const ent_layout *layout = at->entity->type->layout;
    uint32_t *room = &ent_entity_slot(at->entity)->value_room;
    uint64_t growth = gained > lost ? gained - lost : 0;
    if (growth <= *room) {
        *room -= (uint32_t)growth;
        return true;
    }
    uint64_t largest = size_of(at->entity, &layout->properties[at->bit]) + growth;
    if (largest > ENT_MAX_VALUE_BYTES)
        return false;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *other = &layout->properties[bit];
        uint64_t size =
            bit != at->bit && ent_property_is_limited(other) ? size_of(at->entity, other) : 0;
        largest = size > largest ? size : largest;
    }
    *room = largest < ENT_MAX_VALUE_BYTES ? (uint32_t)(ENT_MAX_VALUE_BYTES - largest) : 0;
    at->entity->world->has_value_room = true;
    return true;
}
