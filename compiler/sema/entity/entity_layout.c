/* Builds the layout of an entity that adds to its parent's. It only appends, so every bit, alias
 * and offset of the parent holds in the child. */
#include "sema/entity/entities.h"

#include <string.h>

/* More distinct levels than any table has; past that, errors are certain anyway. */
#define MAX_DETAILS (2 * (size_t)ENT_MAX_LEVELS)

/* The layout's lists, while they can be written. */
typedef struct draft {
    checked_entity *entity;
    checked_layout *layout;
    const model_property **properties;
    const model_property **declared;
    const model_instance **instances;
    const model_call **methods;
} draft;

static void note_detail(checker *c, checked_layout *layout, const model_property *property)
{
    for (size_t i = 0; i < layout->details.count; i++)
        if (strcmp(layout->details.items[i]->field->detail, property->field->detail) == 0)
            return;
    if (layout->details.count < MAX_DETAILS)
        VEC_PUSH(c->memory, layout->details, property);
}

static span listed_at(const model_property *property)
{
    return property->instance ? property->instance->where : property->field->where;
}

static const model_property *add_property(checker *c, const draft *to, const model_field *field,
                                          const model_instance *instance)
{
    model_layout *layout = &to->layout->model;
    model_property *property = ARENA_NEW(c->memory, model_property);
    *property = (model_property){
        .name = full_name(c, instance, field->name),
        .field = field,
        .instance = instance,
        .owner = layout->owner,
        .bit = layout->property_count,
        .alias = model_field_in_body(field, MODEL_CLIENT)
                     ? (uint16_t)layout->client_property_count++
                     : ENT_NO_ALIAS,
    };
    property->was = claim_full_names(c, to->entity, to->layout, FIELD_NAMES, instance,
                                     (syntax_name){property->name, field->where}, field->was);
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++) {
        uint32_t offset = field->offsets[body];
        property->offsets[body] =
            instance && offset != MODEL_ABSENT ? instance->offsets[body] + offset : offset;
    }
    to->layout->has_new_pin |= field->pinned_id != 0;
    if (field->detail)
        note_detail(c, to->layout, property);
    if ((field->flags & ENT_PROPERTY_POSITION) && layout->position)
        report_positions(c, listed_at(property), layout->position->name,
                         listed_at(layout->position), property->name);
    else if (field->flags & ENT_PROPERTY_POSITION)
        layout->position = property;
    return to->properties[layout->property_count++] = property;
}

static void add_method(checker *c, const draft *to, const model_method *method,
                       const model_instance *instance)
{
    model_layout *layout = &to->layout->model;
    model_call *call = ARENA_NEW(c->memory, model_call);
    *call = (model_call){
        .name = full_name(c, instance, method->name),
        .method = method,
        .instance = instance,
        .owner = layout->owner,
        .index = layout->method_count,
        .alias = model_method_is_client_visible(method) ? (uint16_t)layout->client_method_count++
                                                        : ENT_NO_ALIAS,
    };
    call->was = claim_full_names(c, to->entity, to->layout, method->side, instance,
                                 (syntax_name){call->name, method->where}, method->was);
    to->layout->has_new_pin |= method->pinned_id != 0;
    to->methods[layout->method_count++] = call;
}

static void add_instance(checker *c, const draft *to, model_instance *instance)
{
    model_layout *layout = &to->layout->model;
    const model_component *component = instance->component;
    instance->first_bit = layout->property_count;
    instance->first_alias = layout->client_property_count;
    instance->first_method = layout->method_count;
    for (model_body body = 0; body < MODEL_BODY_COUNT; body++)
        instance->offsets[body] = block_append(&layout->blocks[body], component->blocks[body]);
    for (uint32_t i = 0; i < component->field_count; i++)
        add_property(c, to, &component->fields[i], instance);
    for (uint32_t i = 0; i < component->method_count; i++)
        add_method(c, to, component->methods[i], instance);
    to->instances[layout->instance_count++] = instance;
    to->layout->is_oversized |= ((const checked_component *)component)->is_oversized;
}

static void add_own_members(checker *c, const draft *to)
{
    const own_members *own = &to->entity->own;
    checked_field **sorted = sort_fields(c, own);
    model_field *fields = ARENA_ARRAY(c->memory, model_field, own->fields.count);
    for (size_t i = 0; i < own->fields.count; i++) {
        model_field *field = &fields[i];
        *field = sorted[i]->model;
        field->rank = MODEL_ABSENT;
        place_field(to->layout->model.blocks, field);
        sorted[i]->property = add_property(c, to, field, nullptr);
    }
    for (size_t i = 0; i < own->methods.count; i++)
        add_method(c, to, &own->methods.items[i]->model, nullptr);
}

/* The entity's scope lists its new instances and fields as they were written. */
static void order_as_declared(const draft *to, uint32_t count)
{
    const scope *names = &to->entity->own.names[FIELD_NAMES];
    uint32_t first = count;
    for (size_t i = 0; i < names->entries.count; i++) {
        const checked_field *member = names->entries.items[i]->meaning;
        const model_instance *instance = member->instance;
        if (!instance)
            to->declared[count++] = member->property;
        for (uint32_t j = 0; instance && j < instance->component->field_count; j++)
            to->declared[count++] =
                to->properties[instance->first_bit + instance->component->declared[j]->rank];
    }
    for (uint32_t i = first; i < count; i++)
        ((model_property *)to->declared[i])->position = i;
}

/* A list of `count` pointers that starts with the parent's. */
static void *extend(checker *c, const void *inherited, uint32_t inherited_count, uint64_t count)
{
    void *items = arena_alloc(c->memory, (size_t)count, sizeof(void *));
    return inherited_count ? memcpy(items, inherited, inherited_count * sizeof(void *)) : items;
}

static bool make_room(checker *c, draft *to)
{
    model_layout *layout = &to->layout->model;
    const checked_entity *entity = to->entity;
    uint64_t properties = layout->property_count + entity->own.fields.count;
    uint64_t methods = layout->method_count + entity->own.methods.count;
    uint64_t instances = layout->instance_count + entity->instances.count;
    for (size_t i = 0; i < entity->instances.count; i++) {
        const checked_component *component =
            (const checked_component *)entity->instances.items[i]->instance->component;
        properties += component->model.field_count;
        methods += component->model.method_count;
    }
    uint64_t members = methods + (properties > instances ? properties : instances);
    if (!is_within_member_limit(c, properties, "properties") ||
        !is_within_member_limit(c, methods, "methods") ||
        !is_within_member_limit(c, instances, "components") ||
        !spend_members(c, members, entity->model.where))
        return false;
    layout->properties = to->properties =
        extend(c, layout->properties, layout->property_count, properties);
    layout->declared = to->declared =
        extend(c, layout->declared, layout->property_count, properties);
    layout->instances = to->instances =
        extend(c, layout->instances, layout->instance_count, instances);
    layout->methods = to->methods = extend(c, layout->methods, layout->method_count, methods);
    layout->mask_words = properties ? (uint32_t)(properties + 63) / 64 : 1;
    return true;
}

static checked_layout *inherit_layout(checker *c, const model_entity *entity)
{
    const checked_layout *parent =
        entity->parent ? (const checked_layout *)entity->parent->layout : nullptr;
    checked_layout *layout = ARENA_NEW(c->memory, checked_layout);
    if (parent) {
        layout->model = parent->model;
        layout->model.parent = &parent->model;
        layout->is_oversized = parent->is_oversized;
        for (size_t i = 0; i < parent->details.count; i++)
            VEC_PUSH(c->memory, layout->details, parent->details.items[i]);
    }
    layout->model.owner = entity;
    for (size_t i = 0; i < NAMESPACE_COUNT; i++)
        scope_init(c, &layout->former[i], parent ? &parent->former[i] : nullptr);
    return layout;
}

checked_layout *lay_out_entity(checker *c, checked_entity *entity)
{
    checked_layout *layout = inherit_layout(c, &entity->model);
    draft to = {.entity = entity, .layout = layout};
    uint32_t inherited = layout->model.property_count;
    if (!make_room(c, &to))
        return nullptr;
    for (size_t i = 0; i < entity->instances.count; i++)
        add_instance(c, &to, entity->instances.items[i]->instance);
    add_own_members(c, &to);
    order_as_declared(&to, inherited);
    layout->is_oversized = !finish_blocks(c, layout->model.blocks, layout->is_oversized);
    return layout;
}
