/* The values that an entity sets: component arguments and assignments. It sets each at most once,
 * and keeps only its own, so a prefab costs what its text does. */
#include "sema/entity/entities.h"

#include <stdlib.h>
#include <string.h>

typedef struct settings {
    checked_entity *entity;
    VEC(model_override) overrides;
    map by_bit;
} settings;

static void set_value(checker *c, settings *state, const model_property *property,
                      const syntax_value *syntax)
{
    const model_entity *entity = &state->entity->model;
    const model_default *declared = &property->field->initial;
    const span *earlier =
        map_add_bytes(&state->by_bit, &property->bit, sizeof property->bit, &syntax->where);
    if (!property->instance && property->owner == entity && declared->is_written)
        earlier = &declared->where;
    if (earlier)
        diag_note(diag_error(c->errors, syntax->where, "'%s' is given twice", property->name),
                  *earlier, "it is first given here");
    const model_value *value = check_value(c, syntax, property->field->type);
    if (value)
        VEC_PUSH(c->memory, state->overrides,
                 (model_override){property->bit, {value, entity->name, syntax->where, true}});
}

static const scope *fields_of(const model_instance *instance)
{
    return &((const checked_component *)instance->component)->own.names[FIELD_NAMES];
}

static const model_property *property_at(const settings *state, const model_instance *instance,
                                         uint32_t position)
{
    uint32_t bit = instance->first_bit + instance->component->declared[position]->rank;
    return state->entity->model.layout->properties[bit];
}

static void set_arguments(checker *c, settings *state, const model_instance *instance,
                          const syntax_items *arguments)
{
    const model_component *component = instance->component;
    binder list = {fields_of(instance), component->field_count, component->name, .what = "field"};
    for (const syntax_item *argument = arguments->first; argument; argument = argument->next) {
        uint32_t position = bind_argument(c, &list, argument);
        if (position != MODEL_ABSENT)
            set_value(c, state, property_at(state, instance, position), argument->value);
    }
}

static void set_component_field(checker *c, settings *state, const syntax_member *syntax)
{
    const scope *names = &state->entity->own.names[FIELD_NAMES];
    const scope_entry *holder = scope_find(names, syntax->qualifier.text);
    if (!holder) {
        if (!map_get(&c->lost_names, arena_format(c->memory, "%s.", syntax->qualifier.text)))
            scope_report_unknown(c, names, syntax->qualifier, state->entity->model.name,
                                 "component or slot");
        return;
    }
    const model_instance *instance = ((const checked_field *)holder->meaning)->instance;
    if (!instance) {
        diag_help(diag_error(c->errors, syntax->qualifier.where,
                             "'%s' is a field, not a component or slot", holder->name),
                  "a field is set whole: %s = value", holder->name);
        return;
    }
    const scope_entry *field = scope_find(fields_of(instance), syntax->name.text);
    if (field)
        set_value(c, state, property_at(state, instance, field->position), syntax->value);
    else
        scope_report_unknown(c, fields_of(instance), syntax->name, instance->component->name,
                             "field");
}

/* A bare name that is no field of the entity's own is most often a component's. */
static void report_unknown_field(checker *c, const settings *state, syntax_name name)
{
    const model_entity *entity = &state->entity->model;
    const scope *names = &state->entity->own.names[FIELD_NAMES];
    if (scope_may_have_lost(c, names, name.text))
        return;
    for (uint32_t i = 0; i < entity->layout->instance_count && may_guess(c); i++) {
        const model_instance *instance = entity->layout->instances[i];
        if (scope_find(fields_of(instance), name.text)) {
            diag_suggest(diag_error(c->errors, name.where, "'%s' has no field '%s' of its own",
                                    entity->name, name.text),
                         full_name(c, instance, name.text));
            return;
        }
    }
    diagnostic *entry = scope_report_unknown(c, names, name, entity->name, "field");
    const symbol *found = symbol_named(c, name.text);
    if (found && found->syntax->kind == SYNTAX_COMPONENT)
        diag_help(entry, "to list the component, write %s(field=value)", name.text);
    else
        diag_help(entry, "to add a field, give it a type: %s: type = value", name.text);
}

static bool has_same_attributes(const model_field *a, const model_field *b)
{
    bool same_detail =
        a->detail && b->detail ? !strcmp(a->detail, b->detail) : a->detail == b->detail;
    return a->type == b->type && a->flags == b->flags && a->pinned_id == b->pinned_id &&
           a->threshold == b->threshold && same_detail;
}

/* An inherited field may be written out in full, as long as only its value changes. */
static void restate_field(checker *c, settings *state, const syntax_member *syntax,
                          const checked_field *inherited)
{
    syntax_member without_value = *syntax;
    without_value.value = nullptr;
    const checked_field *field = redeclare_field(c, &without_value, inherited);
    if (!field)
        return;
    if (!has_same_attributes(&field->model, &inherited->model) || field->attributes.was.count) {
        diagnostic *entry = diag_error(
            c->errors, syntax->name.where,
            "an entity cannot change the attributes of the inherited '%s'", syntax->name.text);
        diag_help(entry,
                  "an entity changes only values; a child component can change attributes too");
        diag_note(entry, inherited->model.where, "'%s' is declared here", syntax->name.text);
    }
    if (syntax->value)
        set_value(c, state, inherited->property, syntax->value);
}

static void read_member(checker *c, settings *state, const syntax_member *syntax)
{
    const scope_entry *entry =
        scope_find(&state->entity->own.names[FIELD_NAMES], syntax->name.text);
    const checked_field *known = entry ? entry->meaning : nullptr;
    bool is_assignment = syntax->value && !syntax->type;
    if (is_assignment)
        read_attributes(c, &syntax->attributes, ON_OVERRIDE);
    if (is_assignment && syntax->qualifier.text) {
        set_component_field(c, state, syntax);
    } else if (!known) {
        if (is_assignment)
            report_unknown_field(c, state, syntax->name);
    } else if (known->instance && is_assignment) {
        diag_help(diag_error(c->errors, syntax->name.where, "'%s' is a component, not a field",
                             entry->name),
                  "write %s(field=value) or %s.field = value", entry->name, entry->name);
    } else if (known->instance) {
        const model_instance *instance = known->instance;
        bool is_repeat =
            instance->owner == &state->entity->model && instance->name != syntax->name.text;
        if (!is_repeat &&
            (!syntax->type || !strcmp(syntax->type->name.text, instance->component->name)))
            set_arguments(c, state, instance, &syntax->arguments.items);
    } else if (is_assignment) {
        set_value(c, state, known->property, syntax->value);
    } else if (syntax->type && known->property->owner != &state->entity->model) {
        const symbol *type = symbol_named(c, syntax->type->name.text);
        if (!type || type->syntax->kind != SYNTAX_COMPONENT)
            restate_field(c, state, syntax, known);
    }
}

static int compare_bits(const void *left, const void *right)
{
    uint32_t a = ((const model_override *)left)->bit, b = ((const model_override *)right)->bit;
    return a < b ? -1 : a > b;
}

static void fill_if_not_zero(model_entity *entity, uint16_t *bits, uint32_t bit,
                             const model_default *initial)
{
    if (!initial->value->is_zero)
        bits[entity->filled_count++] = (uint16_t)bit;
}

/* Merges the parent's with the overrides, and goes on through the new properties. */
static void list_filled_bits(checker *c, model_entity *entity)
{
    const model_entity *parent = entity->parent ? entity->parent : &(model_entity){};
    const model_layout *layout = entity->layout;
    uint32_t inherited = parent->layout ? parent->layout->property_count : 0, at = 0;
    if (!entity->override_count && inherited == layout->property_count) {
        entity->filled_bits = parent->filled_bits;
        entity->filled_count = parent->filled_count;
        return;
    }
    size_t most =
        (size_t)parent->filled_count + entity->override_count + layout->property_count - inherited;
    uint16_t *bits = ARENA_ARRAY(c->memory, uint16_t, most);
    for (uint32_t i = 0; i < entity->override_count && entity->overrides[i].bit < inherited; i++) {
        const model_override *given = &entity->overrides[i];
        for (; at < parent->filled_count && parent->filled_bits[at] <= given->bit; at++)
            if (parent->filled_bits[at] < given->bit)
                bits[entity->filled_count++] = parent->filled_bits[at];
        fill_if_not_zero(entity, bits, given->bit, &given->initial);
    }
    while (at < parent->filled_count)
        bits[entity->filled_count++] = parent->filled_bits[at++];
    for (uint32_t bit = inherited; bit < layout->property_count; bit++)
        fill_if_not_zero(entity, bits, bit, model_entity_default(entity, layout->properties[bit]));
    entity->filled_bits = bits;
}

void check_overrides(checker *c, checked_entity *entity, const syntax_declaration *syntax)
{
    settings state = {entity, .by_bit.memory = c->memory};
    for (const syntax_member *member = syntax->members.first; member; member = member->next)
        if (!member->is_method)
            read_member(c, &state, member);
    const syntax_item *cell = is_usable_row(c, entity, syntax) ? syntax->cells.first : nullptr;
    for (; cell; cell = cell->next) {
        const model_property *property =
            row_property(c, syntax->sheet, cell->key, entity->model.layout);
        const syntax_value *value =
            property ? row_value(c, syntax->sheet, cell->value, property->field->type) : nullptr;
        if (value)
            set_value(c, &state, property, value);
    }
    if (state.overrides.count)
        qsort(state.overrides.items, state.overrides.count, sizeof(model_override), compare_bits);
    entity->model.overrides = state.overrides.items;
    entity->model.override_count = (uint32_t)state.overrides.count;
    list_filled_bits(c, &entity->model);
}
