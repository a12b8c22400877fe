/* Wire costs: the runtime's sizes of values, and the framing of an enter record around them. */
#include "model/cost.h"
#include "base/wire.h"
#include "protocol/rotation.h"
#include "value/tables.h"

#include <inttypes.h>

enum {
    /* The escape, the code, the alias, the id, and the first byte of the update. */
    ENTER_LEAST_BYTES = 2 + 1 + 1 + 1,
    ENTER_MOST_BYTES = 2 + 3 + 10 + 1,
    HEADED_VOLATILES = 2, /* named by an update's first byte, as the position is */
    SHORT_LIST = 5        /* a longer list of aliasIDs has a byte for its length */
};

static uint64_t sum(uint64_t a, uint64_t b)
{
    return a > ENT_UNBOUNDED - b ? ENT_UNBOUNDED : a + b;
}

static cost cost_of_type(const ent_type *type, bool is_quantized, uint64_t more)
{
    uint64_t least = sum(ent_type_min_wire_size(type, is_quantized), more);
    uint64_t most = sum(ent_type_max_wire_size(type, is_quantized), more);
    return (cost){least, most, most == ENT_UNBOUNDED ? least : most};
}

cost_table cost_table_of(arena *memory, const model *schema)
{
    cost *types = ARENA_ARRAY(memory, cost, schema->type_count);
    for (uint32_t i = 0; i < schema->type_count; i++) {
        const ent_type *type = &schema->types[i]->rt;
        types[i] = cost_of_type(type, true, ent_type_is_composite(type)); /* its mode's byte */
    }
    map *creations = ARENA_NEW(memory, map);
    creations->memory = memory;
    return (cost_table){types, creations};
}

cost cost_of_field(cost_table table, const model_field *field)
{
    return model_field_in_body(field, MODEL_CLIENT) ? table.types[field->type->index] : (cost){};
}

cost cost_of_arguments(const model_method *method)
{
    return method->arguments ? cost_of_type(&method->arguments->rt, false, 0) : (cost){};
}

static void add(cost *total, cost part)
{
    total->least = sum(total->least, part.least);
    total->most = sum(total->most, part.most);
    total->most_bounded = sum(total->most_bounded, part.most_bounded);
}

static uint64_t set_bytes(uint32_t listed, uint32_t visible)
{
    uint32_t form = ent_set_form_of(listed, visible);
    return ent_set_size(visible, form) + (form != ENT_SET_BITMAP && listed > SHORT_LIST);
}

static cost cost_as_sent(cost_table table, const model_field *field, ent_audience audience,
                         bool is_headed)
{
    cost bytes = cost_of_field(table, field);
    uint32_t rotation_size = is_headed ? ent_rotation_form_of(&field->type->rt).size : 0;
    if (audience == ENT_AUDIENCE_OWNER && field->flags & ENT_PROPERTY_PREDICTED)
        return cost_of_type(&field->type->rt, false, 0);
    if (field->flags & ENT_PROPERTY_LAST_CALL) /* with the ticks since a teleport */
        return cost_of_type(&field->type->rt, false, 1);
    if (rotation_size)
        bytes = (cost){rotation_size < bytes.least + 1 ? rotation_size : bytes.least + 1,
                       bytes.most + 1, bytes.most + 1};
    return bytes;
}

static cost measure_enter(cost_table table, const model_entity *entity, ent_audience audience,
                          uint32_t level)
{
    const model_layout *layout = entity->layout;
    cost total = {};
    uint32_t listed = 0, volatiles = 0;
    bool is_timed = false;
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const model_field *field = layout->properties[bit]->field;
        if (!model_field_in_body(field, MODEL_CLIENT))
            continue;
        bool is_headed = field->flags & ENT_PROPERTY_POSITION ||
                         (field->flags & ENT_PROPERTY_VOLATILE && volatiles++ < HEADED_VOLATILES);
        if (!model_field_in_audience(field, audience) || model_entity_level(entity, field) < level)
            continue;
        add(&total, cost_as_sent(table, field, audience, is_headed));
        is_timed |= (field->flags & (ENT_PROPERTY_POSITION | ENT_PROPERTY_VOLATILE)) != 0;
        listed += !is_headed;
    }
    if (!total.least)
        return total;
    bool names_level =
        audience == ENT_AUDIENCE_OTHERS && entity->levels && level < entity->levels->count;
    uint64_t fixed = ent_varint_size(entity->alias) + names_level + is_timed +
                     set_bytes(listed, layout->client_property_count);
    add(&total,
        (cost){fixed + ENTER_LEAST_BYTES, fixed + ENTER_MOST_BYTES, fixed + ENTER_MOST_BYTES});
    return total;
}

static cost cost_of_enter(cost_table table, const model_entity *entity, ent_audience audience,
                          uint32_t level)
{
    uintptr_t key[] = {(uintptr_t)entity->layout, (uintptr_t)entity->levels,
                       ent_varint_size(entity->alias), audience, level};
    cost *known = map_get_bytes(table.creations, key, sizeof key);
    if (!known) {
        known = ARENA_NEW(table.creations->memory, cost);
        *known = measure_enter(table, entity, audience, level);
        map_add_bytes(table.creations, key, sizeof key, known);
    }
    return *known;
}

cost cost_of_own_creation(cost_table table, const model_entity *entity)
{
    return cost_of_enter(table, entity, ENT_AUDIENCE_OWNER, 0);
}

cost cost_of_creation(cost_table table, const model_entity *entity, uint32_t level)
{
    return cost_of_enter(table, entity, ENT_AUDIENCE_OTHERS, level);
}

const char *cost_text(arena *memory, cost bytes)
{
    if (bytes.most == ENT_UNBOUNDED)
        return arena_format(memory, "%" PRIu64 " to unbounded", bytes.least);
    if (bytes.most == bytes.least)
        return arena_format(memory, "%" PRIu64, bytes.least);
    return arena_format(memory, "%" PRIu64 " to %" PRIu64, bytes.least, bytes.most);
}
