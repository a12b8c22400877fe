/* Full names in an entity, and all the former ones that renames and moves add up to. In one entity,
 * no full name, live or former, belongs to two fields or to two methods of one side. */
#include "sema/entity/entities.h"

#include <string.h>

typedef struct claims {
    const checked_entity *entity;
    scope *former;
    unsigned space;
    syntax_name owner;
    VEC(const char *) names;
} claims;

const char *full_name(checker *c, const model_instance *instance, const char *name)
{
    return instance ? text_join(c->memory, instance->name, ".", name) : name;
}

/* Where the field or method with this full name is declared, or NULL. */
static const scope_entry *find_live(checker *c, const claims *state, const char *name)
{
    const char *dot = strchr(name, '.');
    const scope *names = state->entity->own.names;
    if (!dot) {
        const scope_entry *entry = scope_find(&names[state->space], name);
        bool is_instance =
            entry && state->space == FIELD_NAMES && ((checked_field *)entry->meaning)->instance;
        return is_instance ? nullptr : entry;
    }
    const scope_entry *holder =
        scope_find(&names[FIELD_NAMES], arena_copy(c->memory, name, (size_t)(dot - name)));
    const model_instance *instance =
        holder ? ((checked_field *)holder->meaning)->instance : nullptr;
    if (!instance)
        return nullptr;
    const checked_component *component = (const checked_component *)instance->component;
    return scope_find(&component->own.names[state->space], dot + 1);
}

static void claim(checker *c, claims *state, const char *name)
{
    if (!spend_members(c, 1, state->entity->model.where))
        return;
    const scope_entry *live = find_live(c, state, name);
    if (live)
        scope_insert(c, state->former, (syntax_name){name, live->where}, nullptr);
    if (scope_claim(c, state->former, (syntax_name){name, state->owner.where}, state->owner.text))
        VEC_PUSH(c->memory, state->names, name);
}

/* Whether it or an ancestor has that name, or had it. */
static bool is_called(const model_entity *entity, const char *name)
{
    for (uint32_t i = 0; i < entity->was.count; i++)
        if (strcmp(entity->was.items[i], name) == 0)
            return true;
    return strcmp(entity->name, name) == 0 || (entity->parent && is_called(entity->parent, name));
}

/* `Entity.name` is a field that was that entity's own, and so had a bare name there. */
static void claim_move(checker *c, claims *state, const char *name)
{
    const char *dot = strchr(name, '.');
    const char *prefix = arena_copy(c->memory, name, (size_t)(dot - name));
    if (is_called(&state->entity->model, prefix)) {
        claim(c, state, dot + 1);
        return;
    }
    const symbol *found = symbol_named(c, prefix);
    if (!found || found->syntax->kind != SYNTAX_ENTITY)
        claim(c, state, name);
}

/* Only what an ancestor claimed can have escaped the check in claim(). A plain rename of an
 * entity's own member is in the entity's scope too, and was reported from there. */
static void check_not_former(checker *c, const claims *state)
{
    const char *name = state->owner.text;
    if (scope_has_former(state->former->parent, name) &&
        !scope_has_former(state->entity->own.names[state->space].parent, name))
        scope_declare(c, state->former, state->owner, "name", nullptr);
}

model_names claim_full_names(checker *c, const checked_entity *entity, checked_layout *layout,
                             unsigned space, const model_instance *instance, syntax_name member,
                             model_names was)
{
    claims state = {entity, &layout->former[space], space, .owner = member};
    model_names prefixes = instance ? instance->was : (model_names){};
    const char *bare = instance ? member.text + strlen(instance->name) + 1 : member.text;
    check_not_former(c, &state);
    for (uint32_t i = 0; i <= was.count && !c->is_too_large; i++) {
        const char *name = i < was.count ? was.items[i] : bare;
        if (strchr(name, '.')) {
            claim_move(c, &state, name);
            continue;
        }
        if (i < was.count)
            claim(c, &state, full_name(c, instance, name));
        for (uint32_t j = 0; j < prefixes.count; j++)
            claim(c, &state, text_join(c->memory, prefixes.items[j], ".", name));
    }
    return (model_names){state.names.items, (uint32_t)state.names.count};
}
