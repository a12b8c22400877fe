/* Components. A child starts as a copy of its parent, and an inherited field keeps its place. */
#include "sema/entity/entities.h"

#include <string.h>

/* A member that names a field of the parent. The child's scope gets an entry that hides the
 * parent's, at the same position. */
static void change_field(checker *c, checked_component *self, const syntax_member *syntax,
                         const scope_entry *inherited)
{
    scope *names = &self->own.names[FIELD_NAMES];
    const scope_entry *earlier = map_get(&names->names, syntax->name.text);
    if (earlier) {
        diag_note(diag_error(c->errors, syntax->name.where, "'%s' is given twice", earlier->name),
                  earlier->where, "it is first given here");
        return;
    }
    checked_field *field = redeclare_field(c, syntax, inherited->meaning);
    if (!field)
        return;
    field->entry = scope_insert(c, names, syntax->name, field);
    field->entry->position = inherited->position;
}

static void report_untyped(checker *c, checked_component *self, const syntax_member *syntax)
{
    scope *names = &self->own.names[FIELD_NAMES];
    const scope_entry *own = scope_find(names, syntax->name.text);
    const symbol *other = symbol_named(c, syntax->name.text);
    if (own) {
        scope_declare(c, names, syntax->name, "field", nullptr);
    } else if (other && other->syntax->kind == SYNTAX_COMPONENT && !syntax->value) {
        diag_help(diag_error(c->errors, syntax->name.where, "a component cannot hold another"),
                  "inherit from it, as in %s(%s), or list both in the entity", self->model.name,
                  syntax->name.text);
    } else if (syntax->value && self->model.parent) {
        scope_report_unknown(c, names->parent, syntax->name, self->model.parent->name, "field");
    } else if (!names->is_open) {
        report_member_form(c, syntax);
        names->has_gaps = true;
    }
}

static void read_member(checker *c, checked_component *self, const syntax_member *syntax)
{
    scope *names = &self->own.names[FIELD_NAMES];
    const scope_entry *inherited = scope_find(names->parent, syntax->name.text);
    bool has_arguments = syntax->arguments.where.file != nullptr;
    if (syntax->is_method) {
        declare_method(c, &self->own, syntax);
    } else if (syntax->qualifier.text || (has_arguments && (syntax->type || inherited))) {
        report_member_form(c, syntax);
        names->has_gaps = true;
    } else if (inherited) {
        change_field(c, self, syntax, inherited);
    } else if (syntax->type) {
        declare_field(c, &self->own, syntax, &self->defaults);
    } else {
        report_untyped(c, self, syntax);
    }
}

/* Copies the parent's fields, with the child's changes. */
static void inherit_fields(checked_component *self, model_field *fields)
{
    const model_component *parent = self->model.parent;
    const scope *names = &self->own.names[FIELD_NAMES];
    memcpy(fields, parent->fields, parent->field_count * sizeof *fields);
    memcpy(self->model.blocks, parent->blocks, sizeof parent->blocks);
    for (size_t i = 0; i < names->entries.count; i++) {
        const scope_entry *entry = names->entries.items[i];
        if (entry->position >= parent->field_count)
            continue;
        const model_field *before = parent->declared[entry->position];
        model_field *field = &fields[before->rank];
        *field = ((const checked_field *)entry->meaning)->model;
        field->rank = before->rank;
        memcpy(field->offsets, before->offsets, sizeof field->offsets);
        if (model_field_in_body(field, MODEL_CLIENT) != model_field_in_body(before, MODEL_CLIENT))
            self->model.has_flat_client = true;
    }
}

static void flatten_client_block(model_component *self, model_field *fields)
{
    model_block *block = &self->blocks[MODEL_CLIENT];
    *block = (model_block){};
    for (uint32_t i = 0; i < self->field_count; i++) {
        model_block part = {fields[i].type->rt.size, fields[i].type->rt.align};
        fields[i].offsets[MODEL_CLIENT] = model_field_in_body(&fields[i], MODEL_CLIENT)
                                              ? block_append(block, part)
                                              : MODEL_ABSENT;
    }
}

static void lay_out_fields(checker *c, checked_component *self, uint32_t inherited)
{
    model_component *result = &self->model;
    model_field *fields = ARENA_ARRAY(c->memory, model_field, result->field_count);
    const model_field **declared = ARENA_ARRAY(c->memory, const model_field *, result->field_count);
    for (uint32_t i = inherited; i < result->field_count; i++)
        self->own.fields.items[i - inherited]->entry->position = i;
    if (result->parent)
        inherit_fields(self, fields);
    for (uint32_t i = 0; result->parent && i < inherited; i++)
        declared[i] = &fields[result->parent->declared[i]->rank];
    checked_field **sorted = sort_fields(c, &self->own);
    for (uint32_t i = inherited; i < result->field_count; i++) {
        fields[i] = sorted[i - inherited]->model;
        fields[i].rank = i;
        declared[sorted[i - inherited]->entry->position] = &fields[i];
        place_field(result->blocks, &fields[i]);
    }
    if (result->has_flat_client)
        flatten_client_block(result, fields);
    for (uint32_t i = 0; i < result->field_count; i++)
        result->client_field_count += model_field_in_body(&fields[i], MODEL_CLIENT);
    result->fields = fields;
    result->declared = declared;
}

static void gather_methods(checker *c, checked_component *self)
{
    model_component *result = &self->model;
    const model_method **methods =
        ARENA_ARRAY(c->memory, const model_method *, result->method_count);
    uint32_t inherited = result->parent ? result->parent->method_count : 0;
    for (uint32_t i = 0; i < result->method_count; i++)
        methods[i] = i < inherited ? result->parent->methods[i]
                                   : &self->own.methods.items[i - inherited]->model;
    result->methods = methods;
}

/* Two in one component are reported here once, not in each entity that lists it. */
static void check_positions(checker *c, const model_component *self)
{
    const model_field *first = nullptr;
    for (uint32_t i = 0; i < self->field_count; i++) {
        model_field *field = (model_field *)self->declared[i];
        if (!(field->flags & ENT_PROPERTY_POSITION))
            continue;
        if (first) {
            report_positions(c, field->where, first->name, first->where, field->name);
            field->flags &= (uint16_t)~ENT_PROPERTY_POSITION;
        }
        first = first ? first : field;
    }
}

bool resolve_component(checker *c, symbol *self)
{
    const syntax_declaration *syntax = self->syntax;
    const symbol *above = symbol_parent(c);
    const checked_component *parent = above ? above->component : nullptr;
    checked_component *component = self->component = ARENA_NEW(c->memory, checked_component);
    model_component *result = &component->model;
    own_members_init(c, &component->own, parent ? &parent->own : nullptr);
    component->defaults = read_attributes(c, &syntax->attributes, ON_COMPONENT);
    component->defaults.is_partial |= component->own.names[FIELD_NAMES].is_open;
    if (parent)
        inherit_attributes(&component->defaults, &parent->defaults);
    *result = (model_component){syntax->name.text, syntax->doc, syntax->name.where,
                                claim_declaration_names(c, &component->defaults.was),
                                .parent = parent ? &parent->model : nullptr};
    for (const syntax_member *member = syntax->members.first; member; member = member->next)
        read_member(c, component, member);
    claim_member_names(c, &component->own);

    uint32_t inherited = parent ? parent->model.field_count : 0;
    result->field_count = inherited + (uint32_t)component->own.fields.count;
    result->method_count =
        (parent ? parent->model.method_count : 0) + (uint32_t)component->own.methods.count;
    if (!is_within_member_limit(c, result->field_count, "properties") ||
        !is_within_member_limit(c, result->method_count, "methods") ||
        !spend_members(c, result->field_count + result->method_count, result->where))
        return false;
    lay_out_fields(c, component, inherited);
    gather_methods(c, component);
    check_positions(c, result);
    component->is_oversized = !finish_blocks(c, result->blocks, parent && parent->is_oversized);
    if (!component->is_oversized)
        spend_on_component(c, result);
    result->index = (uint32_t)c->components.count;
    VEC_PUSH(c->memory, c->components, result);
    return true;
}
