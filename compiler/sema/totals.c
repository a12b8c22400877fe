/* The limits on a schema as a whole. Inheritance and constants multiply, so a few lines can stand
 * for more than any later pass could hold. Each total is counted as the work is done, and the first
 * to pass its limit ends the check. */
#include "sema/entities.h"

#include <string.h>

#define MAX_TOTAL_TYPES 131072U
#define MAX_TOTAL_VALUES ((uint64_t)1 << 26)
#define MAX_TOTAL_BYTES ((uint64_t)256 << 20)
#define LINEAGE_BYTES_PER_MEMBER 256

/* What these take in memory, where a value that is only pointed to takes one. */
enum {
    VALUES_PER_BUILT_VALUE = 12,
    VALUES_PER_BUILT_ITEM = 2,
    VALUES_PER_ARGUMENT = 32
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

uint64_t weigh_fields(uint64_t count, uint64_t lineage_bytes)
{
    return count * (1 + lineage_bytes / LINEAGE_BYTES_PER_MEMBER);
}

static void spend_values(checker *c, uint64_t count, span where)
{
    if (passes(c, &c->total_values, count, MAX_TOTAL_VALUES))
        diag_help(diag_error(c->errors, where,
                             "the schema's defaults expand past the limit of %llu values in all",
                             (unsigned long long)MAX_TOTAL_VALUES),
                  "a default counts in each component and entity that has it; so does each byte "
                  "of its text and documentation");
}

static void spend_bytes(checker *c, uint64_t count, span where)
{
    if (passes(c, &c->total_bytes, count, MAX_TOTAL_BYTES))
        diag_help(diag_error(c->errors, where,
                             "the schema's defaults take more than the limit of %d MiB in all",
                             (int)(MAX_TOTAL_BYTES >> 20)),
                  "each struct, component and entity has a block of them, and so does a prefab "
                  "that sets a value");
}

static void spend_default(checker *c, const model_value *value, span where)
{
    spend_values(c, value->weight, where);
    spend_bytes(c, value->pooled_bytes, where);
}

static size_t size_of(const char *doc)
{
    return doc ? strlen(doc) : 0;
}

static void spend_on_method(checker *c, const model_method *method, span where)
{
    const model_type *arguments = method->arguments;
    spend_values(c, size_of(method->doc), where);
    for (uint32_t i = 0; arguments && i < arguments->rt.member_count; i++)
        spend_values(c, VALUES_PER_ARGUMENT + size_of(arguments->members[i].doc), where);
}

static void spend_on_blocks(checker *c, const model_block *blocks, span where)
{
    spend_bytes(c, (uint64_t)blocks[MODEL_BASE].size + blocks[MODEL_CELL].size, where);
}

void spend_on_value(checker *c, const model_value *built, span where)
{
    uint64_t items = built->items ? built->count : 0;
    spend_values(c, VALUES_PER_BUILT_VALUE + VALUES_PER_BUILT_ITEM * items, where);
    spend_bytes(c, built->bytes ? built->count : 0, where);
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
    if (type->rt.kind != ENT_KIND_STRUCT)
        return;
    spend_default(c, type->initial, where);
    spend_bytes(c, type->rt.size, where);
}

void spend_on_component(checker *c, const model_component *component)
{
    spend_on_blocks(c, component->blocks, component->where);
    for (uint32_t i = 0; i < component->field_count && !c->is_too_large; i++) {
        spend_default(c, component->fields[i].initial.value, component->where);
        spend_values(c, size_of(component->fields[i].doc), component->where);
    }
    for (uint32_t i = 0; i < component->method_count && !c->is_too_large; i++)
        spend_on_method(c, component->methods[i], component->where);
}

/* Generated code leaves out what is zero. */
static uint64_t written_weight(const model_value *value)
{
    return value->is_zero ? 0 : value->weight;
}

/* One that sets a value has a block of its own, with its parent's values in it too. */
static void spend_on_prefab(checker *c, checked_entity *self)
{
    const model_entity *entity = &self->model;
    self->written_weight = ((const checked_entity *)entity->parent)->written_weight;
    for (uint32_t i = 0; i < entity->override_count; i++) {
        const model_override *given = &entity->overrides[i];
        const model_property *property = entity->layout->properties[given->bit];
        self->written_weight +=
            written_weight(given->initial.value) -
            written_weight(model_entity_default(entity->parent, property)->value);
        spend_bytes(c, given->initial.value->pooled_bytes, entity->where);
    }
    if (entity->override_count) {
        spend_values(c, self->written_weight, entity->where);
        spend_on_blocks(c, entity->layout->blocks, entity->where);
    }
}

void spend_on_entity(checker *c, checked_entity *self)
{
    const model_entity *entity = &self->model;
    const model_layout *layout = entity->layout;
    if (entity->is_prefab) {
        spend_on_prefab(c, self);
        return;
    }
    spend_on_blocks(c, layout->blocks, entity->where);
    for (uint32_t i = 0; i < layout->property_count && !c->is_too_large; i++) {
        const model_property *property = layout->properties[i];
        const model_value *value = model_entity_default(entity, property)->value;
        self->written_weight += written_weight(value);
        spend_default(c, value, entity->where);
        spend_values(c, size_of(property->field->doc), entity->where);
    }
    for (uint32_t i = 0; i < layout->method_count && !c->is_too_large; i++)
        spend_on_method(c, layout->methods[i]->method, entity->where);
}
