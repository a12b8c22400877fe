/* Questions about a finished model. */
#include "model/model.h"

#include "support/buffer.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    uint16_t flags;
} audiences[] = {
    {"cell_private", 0},
    {"cell_public", ENT_PROPERTY_GHOSTS},
    {"own_client", ENT_PROPERTY_OWNER},
    {"cell_public_and_own", ENT_PROPERTY_GHOSTS | ENT_PROPERTY_OWNER},
    {"other_clients", ENT_PROPERTY_GHOSTS | ENT_PROPERTY_OTHERS},
    {"all_clients", ENT_PROPERTY_GHOSTS | ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS},
    {"base", ENT_PROPERTY_BASE},
    {"base_and_client", ENT_PROPERTY_BASE | ENT_PROPERTY_OWNER},
};

static int compare_bit_to_override(const void *bit, const void *override)
{
    uint32_t a = *(const uint32_t *)bit, b = ((const model_override *) override)->bit;
    return a < b ? -1 : a > b;
}

const model_default *model_entity_default(const model_entity *entity,
                                          const model_property *property)
{
    for (; entity; entity = entity->parent) {
        if (!entity->override_count)
            continue;
        const model_override *found =
            bsearch(&property->bit, entity->overrides, entity->override_count, sizeof *found,
                    compare_bit_to_override);
        if (found)
            return &found->initial;
    }
    return &property->field->initial;
}

uint32_t model_entity_level(const model_entity *entity, const model_field *field)
{
    uint32_t count = entity->levels ? entity->levels->count : 0;
    for (uint32_t i = 0; field->detail && i < count; i++)
        if (strcmp(entity->levels->items[i].name, field->detail) == 0)
            return i;
    return count;
}

bool model_type_can_be_key(const model_type *type)
{
    unsigned kind = type->rt.kind;
    return ent_kind_is_integer(kind) || kind == ENT_KIND_ENUM || kind == ENT_KIND_REF;
}

bool model_field_can_be_key(const model_field *field)
{
    return field->flags & ENT_PROPERTY_GHOSTS && model_type_can_be_key(field->type);
}

const model_property *model_group_key(const model_layout *layout, const model_property *property)
{
    return property->group ? layout->group_keys[property->group - 1] : nullptr;
}

const char *model_plane_name(uint16_t flags)
{
    return flags & ENT_PROPERTY_XYZ ? "xyz" : flags & ENT_PROPERTY_XY ? "xy" : "xz";
}

bool model_method_is_client_visible(const model_method *method)
{
    return method->side == ENT_SIDE_CLIENT || (method->flags & ENT_METHOD_EXPOSED);
}

bool model_type_is_declared(const model_type *type)
{
    return type->members && type->rt.name;
}

const char *model_audience_name(uint16_t flags)
{
    size_t i = COUNT_OF(audiences) - 1;
    while (i && audiences[i].flags != (flags & MODEL_AUDIENCE_FLAGS))
        i--;
    return audiences[i].name;
}

const char *model_audience_with_ghosts(uint16_t flags)
{
    return model_audience_name((flags & (ENT_PROPERTY_OWNER | ENT_PROPERTY_OTHERS)) |
                               ENT_PROPERTY_GHOSTS);
}

bool model_audience_flags(const char *name, uint16_t *flags)
{
    for (size_t i = 0; i < COUNT_OF(audiences); i++) {
        if (audiences[i].name[0] == name[0] && strcmp(audiences[i].name, name) == 0) {
            *flags = audiences[i].flags;
            return true;
        }
    }
    return false;
}

const char *model_body_name(model_body body)
{
    static const char *const names[] = {"base", "cell", "client"};
    return names[body];
}

const char *model_side_name(ent_side side)
{
    return side == ENT_SIDE_CLIENT ? "client" : side == ENT_SIDE_CELL ? "cell" : "base";
}

const char *model_names_join(arena *memory, model_names names)
{
    buffer text = {.memory = memory};
    for (uint32_t i = 0; i < names.count; i++) {
        buffer_add(&text, i ? " " : "");
        buffer_add(&text, names.items[i]);
    }
    return text.bytes;
}
