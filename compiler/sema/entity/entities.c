/* Entities: what each member of the body adds, whether that makes a prefab, and detail levels.
 * The values that the members give are checked afterwards, in entity_values.c. */
#include "sema/entity/entities.h"

#include <ctype.h>
#include <string.h>

static scope *field_names(checked_entity *self)
{
    return &self->own.names[FIELD_NAMES];
}

/* A name that is no component's may be the start of a field or of a method. False if it seems not.
 */
static bool report_half_written(checker *c, const syntax_member *syntax, syntax_name name)
{
    if (symbol_named(c, name.text) || scope_may_have_lost(c, &c->globals, name.text) ||
        !islower((unsigned char)*name.text))
        return false;
    suggestion guess = {.typed = name.text};
    for (size_t i = 0; i < c->components.count && strlen(name.text) > 2 && may_guess(c); i++)
        suggestion_offer(&guess, c->components.items[i]->name);
    if (guess.best)
        return false;
    diagnostic *entry = diag_error(c->errors, name.where, "unknown component '%s'", name.text);
    if (syntax->type)
        diag_help(entry, "a type's bound goes in angle brackets, as in str<20>");
    else if (syntax->arguments.where.file)
        diag_help(entry, "a method is written @method %s(name: type) @cell", name.text);
    else
        diag_help(entry, "a field has a type: write %s: type", name.text);
    return true;
}

static void add_instance(checker *c, checked_entity *self, const syntax_member *syntax,
                         syntax_name component_name)
{
    attribute_set attributes = {};
    symbol *found = nullptr;
    if (!report_half_written(c, syntax, component_name)) {
        attributes = read_attributes(c, &syntax->attributes, ON_INSTANCE);
        found = symbol_find(c, component_name, KIND_BIT(SYNTAX_COMPONENT), "a component");
    }
    if (!found || !symbol_resolve(c, found, component_name.where)) {
        map_add(&c->lost_names, arena_format(c->memory, "%s.", syntax->name.text), c);
        return;
    }
    checked_field *member = ARENA_NEW(c->memory, checked_field);
    member->attributes = attributes;
    member->entry = scope_declare(c, field_names(self), syntax->name, "name", member);
    member->instance = ARENA_NEW(c->memory, model_instance);
    *member->instance = (model_instance){
        .name = syntax->name.text,
        .doc = syntax->doc,
        .where = syntax->name.where,
        .is_slot = syntax->type != nullptr,
        .component = &found->component->model,
        .owner = &self->model,
    };
    if (member->entry)
        VEC_PUSH(c->memory, self->instances, member);
}

/* Whether `name: type` is a slot. With arguments, an unknown name is taken for a component too. */
static bool is_slot(const checker *c, const syntax_member *syntax)
{
    const symbol *found = symbol_named(c, syntax->type->name.text);
    if (found)
        return found->syntax->kind == SYNTAX_COMPONENT;
    return syntax->arguments.where.file && !is_builtin_type_name(syntax->type->name.text);
}

static void check_slot_form(checker *c, const syntax_member *syntax)
{
    if (syntax->type->parameters.count)
        diag_error(c->errors, syntax->type->where, "a component takes no parameters");
    if (syntax->value)
        diag_help(
            diag_error(c->errors, syntax->value->where, "a slot takes arguments, not a value"),
            "write %s: %s(field=value)", syntax->name.text, syntax->type->name.text);
}

/* A member that has the name of something in the entity already. */
static void list_again(checker *c, checked_entity *self, const syntax_member *syntax,
                       const scope_entry *earlier)
{
    const model_instance *instance = ((const checked_field *)earlier->meaning)->instance;
    const char *name = syntax->name.text;
    diagnostic *entry = nullptr;
    if (!instance) {
        entry = diag_error(c->errors, syntax->name.where, "'%s' is a field, not a component", name);
        diag_help(entry, "to give it a value, write %s = value", name);
    } else if (instance->owner == &self->model) {
        entry = diag_error(c->errors, syntax->name.where, "'%s' is listed twice", name);
        if (!instance->is_slot)
            diag_help(entry, "to hold two, give each a name: first: %s, second: %s", name, name);
    } else if (syntax->type && strcmp(syntax->type->name.text, instance->component->name) != 0) {
        entry = diag_error(c->errors, syntax->type->where,
                           "'%s' is inherited as %s, and cannot become %s", name,
                           instance->component->name, syntax->type->name.text);
    } else {
        read_attributes(c, &syntax->attributes, ON_OVERRIDE);
    }
    diag_note(entry, earlier->where, "'%s' is declared here", name);
}

static void read_member(checker *c, checked_entity *self, const syntax_member *syntax)
{
    if (syntax->is_method) {
        declare_method(c, &self->own, syntax);
        return;
    }
    if (!syntax->type && syntax->value)
        return;
    const scope_entry *earlier = scope_find(field_names(self), syntax->name.text);
    const checked_field *known = earlier ? earlier->meaning : nullptr;
    if (syntax->type && !is_slot(c, syntax)) {
        if (syntax->arguments.where.file)
            diag_help(
                diag_error(c->errors, syntax->arguments.where, "only a component takes arguments"),
                "a field's default follows '=', and a type's bound goes in angle brackets: "
                "str<20>");
        if (!known || !known->property) /* one that is inherited only gets a new value */
            declare_field(c, &self->own, syntax, nullptr);
        return;
    }
    if (syntax->type)
        check_slot_form(c, syntax);
    if (earlier)
        list_again(c, self, syntax, earlier);
    else if (syntax->type || symbol_named(c, syntax->name.text) ||
             (!field_names(self)->is_open &&
              !map_get(&c->lost_names, arena_format(c->memory, "%s.", syntax->name.text))))
        add_instance(c, self, syntax, syntax->type ? syntax->type->name : syntax->name);
}

static void claim_instance_names(checker *c, checked_entity *self)
{
    for (size_t i = 0; i < self->instances.count; i++) {
        const checked_field *member = self->instances.items[i];
        model_instance *instance = member->instance;
        instance->was =
            scope_claim_all(c, field_names(self), &member->attributes.was, instance->name,
                            instance->is_slot ? (model_names){} : instance->component->was);
    }
}

static void choose_levels(checker *c, checked_entity *self, const attribute_set *attributes)
{
    const checked_entity *parent = (const checked_entity *)self->model.parent;
    const attribute *given = attributes->given[ATTRIBUTE_LEVELS];
    if (!given) {
        self->model.levels = parent ? parent->model.levels : nullptr;
        self->has_lost_levels = attributes->is_partial || field_names(self)->is_open ||
                                (parent && parent->has_lost_levels);
        return;
    }
    symbol *found = symbol_find(c, given->name, KIND_BIT(SYNTAX_LEVELS), "a levels table");
    self->has_lost_levels = !found || !symbol_resolve(c, found, given->name.where);
    self->model.levels = self->has_lost_levels ? nullptr : found->levels;
}

static void report_missing_level(checker *c, const model_entity *entity, const model_field *field)
{
    const model_levels *levels = entity->levels;
    diagnostic *entry = diag_error(c->errors, field->detail_where, "'%s' has no level '%s'",
                                   levels->name, field->detail);
    suggestion guess = {.typed = field->detail};
    buffer names = {.memory = c->memory};
    for (uint32_t i = 0; i < levels->count; i++) {
        suggestion_offer(&guess, levels->items[i].name);
        buffer_format(&names, "%s'%s'", i ? ", " : "", levels->items[i].name);
    }
    if (!diag_suggest(entry, guess.best))
        diag_help(entry, "it has %s", buffer_text(&names));
    diag_note(entry, entity->where, "'%s' has this field, and uses @levels(%s)", entity->name,
              levels->name);
}

static void check_levels(checker *c, checked_entity *self)
{
    const model_entity *entity = &self->model;
    const checked_layout *layout = (const checked_layout *)entity->layout;
    for (size_t i = 0; i < layout->details.count && !self->has_lost_levels; i++) {
        const model_property *property = layout->details.items[i];
        const model_field *field = property->field;
        if (entity->levels) {
            if (model_entity_level(entity, field) == entity->levels->count &&
                !map_get(&c->lost_names, field->detail))
                report_missing_level(c, entity, field);
            continue;
        }
        diagnostic *entry =
            diag_error(c->errors, entity->where, "'%s' has no @levels, but '%s' is @detail(%s)",
                       entity->name, property->name, field->detail);
        diag_help(entry, "after the entity's name, add @levels(Table) for a table with that level");
        diag_note(entry, field->detail_where, "the level is named here");
        self->has_lost_levels = true;
    }
}

static bool choose_layout(checker *c, checked_entity *self)
{
    model_entity *entity = &self->model;
    const model_entity *parent = entity->parent;
    entity->client_layout = parent ? parent->client_layout : nullptr;
    entity->is_prefab =
        parent && !self->instances.count && !self->own.fields.count && !self->own.methods.count;
    if (entity->is_prefab) {
        entity->layout = parent->layout;
        return true;
    }
    const checked_layout *fresh = lay_out_entity(c, self);
    if (!fresh)
        return false;
    const model_layout *layout = entity->layout = &fresh->model, *above = layout->parent;
    if (layout->client_property_count + layout->client_method_count >
        (above ? above->client_property_count + above->client_method_count : 0))
        entity->client_layout = layout;
    return true;
}

/* One of the fields that the entity adds, or NULL. */
static const model_field *find_predicted(const checked_entity *self)
{
    for (size_t i = 0; i < self->own.fields.count; i++)
        if (self->own.fields.items[i]->model.flags & ENT_PROPERTY_PREDICTED)
            return &self->own.fields.items[i]->model;
    for (size_t i = 0; i < self->instances.count; i++) {
        const model_component *component = self->instances.items[i]->instance->component;
        for (uint32_t at = 0; at < component->field_count; at++)
            if (component->fields[at].flags & ENT_PROPERTY_PREDICTED)
                return &component->fields[at];
    }
    return nullptr;
}

static bool check_body(checker *c, checked_entity *entity, const syntax_declaration *syntax,
                       const attribute_set *attributes)
{
    for (const syntax_member *member = syntax->members.first; member; member = member->next)
        read_member(c, entity, member);
    const model_field *predicted = find_predicted(entity);
    if (predicted)
        declare_last_call(c, &entity->own, predicted);
    claim_member_names(c, &entity->own);
    claim_instance_names(c, entity);
    if (!choose_layout(c, entity))
        return false;
    check_levels(c, entity);
    check_visibility(c, entity, attributes);
    check_overrides(c, entity, syntax);
    if (!((const checked_layout *)entity->model.layout)->is_oversized)
        spend_on_entity(c, entity);
    return true;
}

bool resolve_entity(checker *c, symbol *self)
{
    const syntax_declaration *syntax = self->syntax;
    const symbol *above = symbol_parent(c);
    checked_entity *entity = self->entity;
    attribute_set attributes = read_attributes(c, &syntax->attributes, ON_ENTITY);
    entity->model = (model_entity){syntax->name.text, syntax->doc, syntax->name.where,
                                   claim_declaration_names(c, &attributes.was),
                                   .parent = above ? &above->entity->model : nullptr};
    entity->pinned_id = attributes.given[ATTRIBUTE_ID];
    entity->model.has_pinned_id = entity->pinned_id != nullptr;

    /* Only a child looks at the members again, so without one their memory serves the next entity.
     * All else that the body can name has been resolved. */
    arena *lasting = c->scratch, passing = {};
    c->scratch = self->is_parent ? lasting : &passing;
    own_members_init(c, &entity->own, above ? &above->entity->own : nullptr);
    choose_levels(c, entity, &attributes);
    bool is_usable = check_body(c, entity, syntax, &attributes);
    c->scratch = lasting;
    arena_fini(&passing);
    if (!is_usable)
        return false;
    entity->model.index = (uint16_t)c->entities.count;
    VEC_PUSH(c->memory, c->entities, &entity->model);
    return true;
}
