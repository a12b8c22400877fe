/* Who sees what: finds the fields that @group, @shown_to and @hidden name, and sorts the keys of
 * the whole schema into kinds. */
#include "sema/entity/entities.h"

#include <string.h>

typedef struct checked_kind {
    model_key_kind model;
    uint16_t index;
} checked_kind;

/* ---- From a name to a field ---- */

static const model_property *find_by_full_name(const model_layout *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->property_count; i++)
        if (strcmp(layout->properties[i]->name, name) == 0)
            return layout->properties[i];
    return nullptr;
}

static void report_unknown(checker *c, const checked_entity *entity, model_mention name)
{
    const model_layout *layout = entity->model.layout;
    const char *dot = strchr(name.text, '.');
    if (scope_may_have_lost(c, &entity->own.names[FIELD_NAMES], dot ? dot + 1 : name.text))
        return;
    suggestion guess = {.typed = name.text};
    for (uint32_t i = 0; i < layout->property_count && may_guess(c); i++)
        suggestion_offer(&guess,
                         dot ? layout->properties[i]->name : layout->properties[i]->field->name);
    diag_suggest(
        diag_error(c->errors, name.where, "'%s' has no field '%s'", entity->model.name, name.text),
        guess.best);
}

/* A name means a field of the same component, or else one with that full name, or else the only
 * one with that last name. NULL after an error. */
static const model_property *find_field(checker *c, const checked_entity *entity,
                                        const model_instance *within, model_mention name)
{
    const model_layout *layout = entity->model.layout;
    const model_property *found = find_by_full_name(layout, full_name(c, within, name.text));
    if (found || (found = find_by_full_name(layout, name.text)))
        return found;
    for (uint32_t i = 0; i < layout->property_count; i++) {
        const model_property *each = layout->declared[i];
        if (strcmp(each->field->name, name.text) != 0)
            continue;
        if (found) {
            diag_help(diag_error(c->errors, name.where, "'%s' has more than one field '%s'",
                                 entity->model.name, name.text),
                      "write %s or %s", found->name, each->name);
            return nullptr;
        }
        found = each;
    }
    if (!found)
        report_unknown(c, entity, name);
    return found;
}

/* `role` is "a key", and `types` says what one may be. */
static const model_property *require(checker *c, const model_property *found, model_mention name,
                                     bool fits, const char *role, const char *types)
{
    const model_field *field = found->field;
    diagnostic *entry;
    if (field->type == c->bad_type)
        return nullptr;
    if (!fits) {
        entry = diag_error(c->errors, name.where, "'%s' is %s, so it cannot be %s", found->name,
                           field->type->spelling, role);
        diag_help(entry, "%s is %s", role, types);
    } else if (!(field->flags & ENT_PROPERTY_GHOSTS)) {
        entry = diag_error(c->errors, name.where, "'%s' is @%s, but ghosts must get %s",
                           found->name, model_audience_name(field->flags), role);
        diag_help(entry, "make it @%s, which shows it to no more clients",
                  model_audience_with_ghosts(field->flags));
    } else {
        return found;
    }
    diag_note(entry, field->where, "'%s' is declared here", found->name);
    return nullptr;
}

static const model_property *find_key(checker *c, const checked_entity *entity,
                                      const model_instance *within, model_mention name)
{
    const model_property *key = find_field(c, entity, within, name);
    if (!key || !require(c, key, name, model_type_can_be_key(key->field->type), "a key",
                         "an integer, an enum or a ref"))
        return nullptr;
    if (!map_get(&c->kinds_by_name, key->field->name)) {
        checked_kind *kind = ARENA_NEW(c->memory, checked_kind);
        *kind = (checked_kind){{key->field->name, key}, (uint16_t)c->key_kinds.count};
        map_add(&c->kinds_by_name, key->field->name, kind);
        VEC_PUSH(c->memory, c->key_kinds, &kind->model);
    }
    return key;
}

static const model_property *find_flag(checker *c, const checked_entity *entity, model_mention name)
{
    const model_property *flag = find_field(c, entity, nullptr, name);
    return flag ? require(c, flag, name, flag->field->type->rt.kind == ENT_KIND_BOOL,
                          "the flag of @hidden", "a bool")
                : nullptr;
}

/* ---- One entity ---- */

static void group_property(checker *c, const checked_entity *entity, model_property *property)
{
    model_layout *layout = (model_layout *)entity->model.layout;
    const model_property *key = find_key(c, entity, property->instance, property->field->group);
    if (!key || !(property->field->flags & ENT_PROPERTY_OTHERS))
        return;
    uint32_t index = 0;
    while (index < layout->group_count && layout->group_keys[index] != key)
        index++;
    if (index == ENT_MAX_FIELD_GROUPS) {
        diag_help(diag_error(c->errors, property->field->group.where,
                             "the fields of '%s' are grouped by more than %d keys",
                             entity->model.name, ENT_MAX_FIELD_GROUPS),
                  "let some of them share a key");
        return;
    }
    layout->group_keys[index] = key;
    layout->group_count += index == layout->group_count;
    property->group = (uint8_t)(index + 1);
}

static void choose_keys(checker *c, checked_entity *entity, const attribute_set *set)
{
    model_visibility *rules = &entity->model.visibility;
    const attribute *group = set->given[ATTRIBUTE_GROUP], *shown = set->given[ATTRIBUTE_SHOWN_TO];
    const attribute *hidden = set->given[ATTRIBUTE_HIDDEN];
    if (group)
        rules->group = group->is_off ? nullptr : find_key(c, entity, nullptr, mention_of(group));
    if (shown)
        rules->shown_to = shown->is_off ? nullptr : find_key(c, entity, nullptr, mention_of(shown));
    if (hidden)
        rules->hidden = hidden->is_off ? nullptr : find_flag(c, entity, mention_of(hidden));
}

/* An entity's own @view or @global replaces whichever of the two it inherits. */
static void choose_range(checker *c, model_visibility *rules, const attribute_set *set)
{
    const attribute *view = attribute_of(set, ATTRIBUTE_VIEW);
    const attribute *global = attribute_of(set, ATTRIBUTE_GLOBAL);
    if (view && global)
        diag_help(diag_error(c->errors, global->where, "@global contradicts @view"),
                  "a global entity is seen from any distance");
    if (set->given[ATTRIBUTE_VIEW] || global)
        rules->view = view ? view->numbers->single : 0;
    if (set->given[ATTRIBUTE_GLOBAL] || view)
        rules->is_global = global != nullptr;
}

void check_visibility(checker *c, checked_entity *entity, const attribute_set *set)
{
    model_entity *self = &entity->model;
    const model_layout *layout = self->layout;
    for (uint32_t i = 0; i < layout->property_count && !self->is_prefab; i++) {
        model_property *property = (model_property *)layout->declared[i];
        if (property->owner == self && property->field->group.text)
            group_property(c, entity, property);
    }
    if (layout->group_count && self->levels && self->levels->count == ENT_MAX_LEVELS)
        diag_error(c->errors, self->where,
                   "'%s' has grouped fields, so it can have at most %d levels", self->name,
                   ENT_MAX_LEVELS - 1);
    if (self->parent)
        self->visibility = self->parent->visibility;
    choose_keys(c, entity, set);
    choose_range(c, &self->visibility, set);
    const attribute *view = attribute_of(set, ATTRIBUTE_VIEW);
    if (view && !layout->position && !entity->own.names[FIELD_NAMES].is_open)
        diag_help(
            diag_error(c->errors, view->where, "'%s' has a @view, but no @position", self->name),
            "give it a position, or make it @global");
    const attribute *priority = set->given[ATTRIBUTE_PRIORITY];
    if (priority)
        self->visibility.priority = priority->is_off ? 0 : priority->numbers->single;
}

/* ---- The whole schema ---- */

static bool is_ref(const model_property *key)
{
    return key->field->type->rt.kind == ENT_KIND_REF;
}

static void add_key(checker *c, model_layout *layout, model_key *keys, const model_property *key)
{
    const checked_kind *kind = map_get(&c->kinds_by_name, key->field->name);
    if (!kind || !model_field_can_be_key(key->field))
        return;
    keys[layout->key_count++] = (model_key){key, kind->index};
    const model_property *first = kind->model.first;
    if (is_ref(key) == is_ref(first))
        return;
    diagnostic *entry =
        diag_error(c->errors, key->field->where, "'%s' is %s here, but the key of that name is %s",
                   key->field->name, key->field->type->spelling, first->field->type->spelling);
    diag_help(entry, "keys with one name are compared with each other, so rename one of them");
    diag_note(entry, first->field->where, "the key is declared here");
}

static bool groups_fields(const model_layout *layout, const model_property *property)
{
    for (uint32_t i = 0; i < layout->group_count; i++)
        if (layout->group_keys[i] == property)
            return true;
    return false;
}

void list_keys(checker *c)
{
    if (c->key_kinds.count > UINT16_MAX)
        diag_error(c->errors, c->key_kinds.items[UINT16_MAX]->first->field->where,
                   "the schema passes the limit of %d names of keys", UINT16_MAX);
    for (size_t i = 0; c->key_kinds.count && i < c->entities.count; i++) {
        model_layout *layout = (model_layout *)c->entities.items[i]->layout;
        if (layout->owner != c->entities.items[i])
            continue;
        model_key *keys = ARENA_ARRAY(c->memory, model_key, layout->property_count);
        for (uint32_t nth = 0; nth < layout->group_count; nth++)
            add_key(c, layout, keys, layout->group_keys[nth]);
        for (uint32_t bit = 0; bit < layout->property_count; bit++)
            if (!groups_fields(layout, layout->properties[bit]))
                add_key(c, layout, keys, layout->properties[bit]);
        layout->keys = keys;
    }
}
