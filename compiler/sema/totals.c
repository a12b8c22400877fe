/* The limits on a schema as a whole. Inheritance and constants multiply, so a few lines can stand
 * for more than any later pass could hold. Each total is counted as the work is done, and the first
 * to pass its limit ends the check. */
#include "sema/entity/entities.h"

#include <string.h>

#define MAX_TOTAL_TYPES 131072U
#define MAX_TOTAL_BYTES ((uint64_t)1 << 30)

/* What things count as in memory. They are fixed, so that the limit is the same on every system. */
enum {
    VALUE_BYTES = 8,
    WRITTEN_VALUE_BYTES = 96,
    ARGUMENT_BYTES = 256
};

/* True if this is the step that ends the check. */
static bool passes(checker *c, uint64_t *total, uint64_t more, uint64_t most)
{
    *total += more;
    bool is_first = !c->is_too_large && *total > most;
    c->is_too_large |= is_first;
    return is_first;
}

bool spend_members(checker *c, uint64_t count, span where)
{
    if (passes(c, &c->total_members, count, SYNTAX_MAX_TOTAL_MEMBERS))
        diag_help(diag_error(c->errors, where, SYNTAX_TOO_MANY_MEMBERS, SYNTAX_MAX_TOTAL_MEMBERS),
                  "each component and entity counts what it inherits too; a prefab counts nothing");
    return !c->is_too_large;
}

static void spend_memory(checker *c, uint64_t bytes, span where)
{
    if (passes(c, &c->total_bytes, bytes, MAX_TOTAL_BYTES))
        diag_help(
            diag_error(c->errors, where,
                       "the schema passes the limit of 1 GiB of memory when it is written out"),
            "a field's block, default and documentation count in each struct, component and "
            "entity that has it, and in a prefab that sets a value");
}

static uint64_t default_bytes(const model_value *value)
{
    return VALUE_BYTES * value->weight + value->pooled_bytes;
}

static uint64_t block_bytes(const model_block *blocks)
{
    return (uint64_t)blocks[MODEL_BASE].size + blocks[MODEL_CELL].size;
}

static uint64_t doc_bytes(const char *doc)
{
    return doc ? strlen(doc) : 0;
}

static uint64_t method_bytes(const model_method *method)
{
    uint64_t bytes = doc_bytes(method->doc) + (method->reply ? 2 * ARGUMENT_BYTES : 0);
    for (uint32_t i = 0; method->arguments && i < method->arguments->rt.member_count; i++)
        bytes += ARGUMENT_BYTES + doc_bytes(method->arguments->members[i].doc);
    return bytes;
}

/* The path to a field in C names the ancestors of its component and of its entity. */
static uint64_t path_bytes(const model_component *component, const model_entity *entity)
{
    uint64_t bytes = 0;
    while (component && (component = component->parent))
        bytes += strlen(component->name);
    while (entity && (entity = entity->parent))
        bytes += strlen(entity->name);
    return bytes;
}

void spend_on_value(checker *c, const model_value *built, span where)
{
    uint64_t parts = built->items || built->bytes ? built->count : 0;
    spend_memory(c, WRITTEN_VALUE_BYTES + parts * (built->items ? VALUE_BYTES : 1), where);
}

void spend_on_type(checker *c, const model_type *type, span where)
{
    where = where.file ? where : c->active->syntax->name.where;
    if (passes(c, &c->total_types, 1, MAX_TOTAL_TYPES))
        diag_help(
            diag_error(c->errors, where, "the schema passes the limit of %u types",
                       MAX_TOTAL_TYPES),
            "each different bound, range or step makes a type, and so do a method's arguments");
    spend_members(c, type->rt.member_count, where);
    if (type->rt.kind == ENT_KIND_STRUCT)
        spend_memory(c, type->rt.size + default_bytes(type->initial), where);
}

void spend_on_component(checker *c, const model_component *component)
{
    uint64_t bytes =
        block_bytes(component->blocks) + component->field_count * path_bytes(component, nullptr);
    for (uint32_t i = 0; i < component->field_count; i++)
        bytes +=
            default_bytes(component->fields[i].initial.value) + doc_bytes(component->fields[i].doc);
    for (uint32_t i = 0; i < component->method_count; i++)
        bytes += method_bytes(component->methods[i]);
    spend_memory(c, bytes, component->where);
}

/* Generated code leaves out what is zero. */
static uint64_t written_weight(const model_value *value)
{
    return value->is_zero ? 0 : value->weight;
}

/* One that sets a value has a block of its own, with its parent's values in it too. */
static uint64_t prefab_bytes(checked_entity *self)
{
    const model_entity *entity = &self->model;
    uint64_t bytes = block_bytes(entity->layout->blocks);
    self->written_weight = ((const checked_entity *)entity->parent)->written_weight;
    for (uint32_t i = 0; i < entity->override_count; i++) {
        const model_override *given = &entity->overrides[i];
        const model_property *property = entity->layout->properties[given->bit];
        self->written_weight +=
            written_weight(given->initial.value) -
            written_weight(model_entity_default(entity->parent, property)->value);
        bytes += given->initial.value->pooled_bytes;
    }
    return entity->override_count ? bytes + VALUE_BYTES * self->written_weight : 0;
}

static uint64_t entity_bytes(checked_entity *self)
{
    const model_entity *entity = &self->model;
    const model_layout *layout = entity->layout;
    uint64_t bytes =
        block_bytes(layout->blocks) + layout->property_count * path_bytes(nullptr, entity);
    for (uint32_t i = 0; i < layout->instance_count; i++) {
        const model_component *component = layout->instances[i]->component;
        bytes += component->field_count * path_bytes(component, nullptr);
    }
    for (uint32_t i = 0; i < layout->property_count && bytes <= MAX_TOTAL_BYTES; i++) {
        const model_value *value = model_entity_default(entity, layout->properties[i])->value;
        self->written_weight += written_weight(value);
        bytes += default_bytes(value) + doc_bytes(layout->properties[i]->field->doc);
    }
    for (uint32_t i = 0; i < layout->method_count && bytes <= MAX_TOTAL_BYTES; i++)
        bytes += method_bytes(layout->methods[i]->method);
    return bytes;
}

void spend_on_entity(checker *c, checked_entity *self)
{
    spend_memory(c, self->model.is_prefab ? prefab_bytes(self) : entity_bytes(self),
                 self->model.where);
}
