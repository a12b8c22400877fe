/* Type expressions. Each distinct type is made once, after all that it holds. */
#include "sema/entity/entities.h"
#include "value/tables.h"

#include <string.h>

#define TYPE_KINDS                                                              \
    (KIND_BIT(SYNTAX_ALIAS) | KIND_BIT(SYNTAX_ENUM) | KIND_BIT(SYNTAX_STRUCT) | \
     KIND_BIT(SYNTAX_VARIANT))

/* What tells one type from another. It has no padding, since its bytes are hashed. */
typedef struct type_key {
    const void *name; /* a builtin, or the bare type of a limited one */
    const void *first;
    const void *second;
    uint32_t count;
    uint32_t flags;
    uint64_t limits[3];
} type_key;

void types_init(checker *c)
{
    checked_type *bad = ARENA_NEW(c->memory, checked_type);
    bad->model = (model_type){
        .rt = {.kind = ENT_KIND_BOOL, .size = 1, .align = 1}, .bare = &bad->model, .spelling = "?"};
    bad->model.initial = initial_value(c, &bad->model);
    c->bad_type = &bad->model;
    c->interned_types.memory = c->memory;
}

static void deepen(model_type *type, const model_type *part)
{
    if (part && part->depth >= type->depth)
        type->depth = part->depth + 1;
}

static ent_member *lower_members(checker *c, model_type *type, const ent_number *values)
{
    if (!type->members)
        return nullptr;
    ent_member *members = ARENA_ARRAY(c->memory, ent_member, type->rt.member_count);
    for (uint32_t i = 0; i < type->rt.member_count; i++) {
        const model_member *member = &type->members[i];
        members[i] = (ent_member){.name = member->name,
                                  .was = model_names_join(c->memory, member->was),
                                  .type = member->type ? &member->type->rt : nullptr,
                                  .value = values ? values[i] : (ent_number){}};
        deepen(type, member->type);
    }
    return members;
}

const model_type *finish_type(checker *c, checked_type *draft, const ent_number *values, span where)
{
    model_type *type = &draft->model;
    ent_member *members = lower_members(c, type, values);
    type->rt.members = members;
    type->rt.item = type->item ? &type->item->rt : nullptr;
    deepen(type, type->item);
    if (type->depth > ENT_MAX_DEPTH) {
        if (!c->reported_nesting)
            diag_error(c->errors, where, "types are nested deeper than the limit of %d levels",
                       ENT_MAX_DEPTH);
        c->reported_nesting = true;
        return c->bad_type;
    }
    if (ent_type_lay_out(&type->rt, members) != ENT_OK) {
        diag_help(diag_error(c->errors, where, "'%s' is larger than the limit of %d bytes (1 MiB)",
                             type->spelling, ENT_MAX_BLOCK_BYTES),
                  "lists, maps, and text or bytes with no bound are stored outside the block");
        return c->bad_type;
    }
    type->bare = type->bare ? type->bare : type;
    type->initial = initial_value(c, type);
    if (type->initial->weight > MAX_VALUE_WEIGHT) {
        diag_error(c->errors, where, "the default of '%s' expands past the limit of %u values",
                   type->spelling, MAX_VALUE_WEIGHT);
        return c->bad_type;
    }
    spend_on_type(c, type, where);
    type->index = (uint32_t)c->types.count;
    VEC_PUSH(c->memory, c->types, type);
    return type;
}

static const model_type *find_type(const checker *c, const type_key *key)
{
    return map_get_bytes(&c->interned_types, key, sizeof *key);
}

static const model_type *add_type(checker *c, const type_key *key, const model_type *draft,
                                  span where)
{
    checked_type *fresh = ARENA_NEW(c->memory, checked_type);
    fresh->model = *draft;
    const model_type *type = finish_type(c, fresh, nullptr, where);
    if (type != c->bad_type)
        map_add_bytes(&c->interned_types, key, sizeof *key, type);
    return type;
}

const model_type *limited_type(checker *c, const model_type *bare, const ent_type *limits)
{
    ent_number step = {.f = limits->step};
    if (!limits->flags && !step.u)
        return bare;
    type_key key = {bare, .flags = limits->flags, .limits = {limits->min.u, limits->max.u, step.u}};
    const model_type *known = find_type(c, &key);
    if (known)
        return known;
    model_type draft = *bare;
    draft.rt.flags = limits->flags;
    draft.rt.min = limits->min;
    draft.rt.max = limits->max;
    draft.rt.step = limits->step;
    return add_type(c, &key, &draft, (span){});
}

static const model_type *entry_type(checker *c, const model_type *key_type,
                                    const model_type *value_type, span where)
{
    type_key key = {.first = key_type, .second = value_type};
    const model_type *known = find_type(c, &key);
    if (known)
        return known;
    model_member *members = ARENA_ARRAY(c->memory, model_member, 2);
    members[0] = (model_member){"key", .type = key_type, .initial.value = key_type->initial};
    members[1] = (model_member){"value", .type = value_type, .initial.value = value_type->initial};
    model_type draft = {
        .rt = {.kind = ENT_KIND_STRUCT, .member_count = 2},
        .spelling = arena_format(c->memory, "%s, %s", key_type->spelling, value_type->spelling),
        .members = members,
    };
    return add_type(c, &key, &draft, where);
}

/* A built-in type with its item, its count or the entity that it names, if it has them. */
static const model_type *instantiate(checker *c, const builtin *form, const model_type *item,
                                     uint32_t count, const symbol *target, span where)
{
    type_key key = {form, item, target, .count = count};
    const model_type *known = find_type(c, &key);
    if (known)
        return known;
    const char *inner = item ? item->spelling : target ? target->syntax->name.text : nullptr;
    buffer spelling = {.memory = c->memory};
    buffer_format(&spelling, "%s%s%s", form->name, inner ? "<" : "", inner ? inner : "");
    if (count)
        buffer_format(&spelling, "%s%u", inner ? ", " : "<", count);
    buffer_add(&spelling, inner || count ? ">" : "");
    model_type draft = {
        .rt = {.kind = (uint8_t)form->kind,
               .count = form->lanes ? form->lanes : count,
               .name = form->lanes ? form->name
                       : target    ? inner
                                   : nullptr},
        .spelling = spelling.bytes,
        .item = item,
        .target = target ? &target->entity->model : nullptr,
    };
    return add_type(c, &key, &draft, where);
}

const model_type *builtin_type(checker *c, const char *name)
{
    const builtin *form = find_builtin(name);
    return form && !form->least_parameters ? instantiate(c, form, nullptr, 0, nullptr, (span){})
                                           : nullptr;
}

static bool read_size(checker *c, const syntax_type *size, const builtin *form, uint32_t *count)
{
    const char *what = form->kind == ENT_KIND_ARRAY ? "a length" : "a bound";
    if (size->number)
        return read_count(c, size->number, what, 1, ENT_MAX_VALUE_BYTES, count);
    if (size->parameters.count ||
        (is_builtin_type_name(size->name.text) && !symbol_named(c, size->name.text))) {
        diag_help(diag_error(c->errors, size->where, "expected %s, found a type", what),
                  "write %s; N is a number or a constant", form->usage);
        return false;
    }
    syntax_value name = {.kind = SYNTAX_NAME, .where = size->where, .text = size->name.text};
    return read_count(c, &name, what, 1, ENT_MAX_VALUE_BYTES, count);
}

static const model_type *resolve_entry(checker *c, const syntax_type *first, span where)
{
    const model_type *key = resolve_type(c, first), *value = resolve_type(c, first->next);
    unsigned kind = key->rt.kind;
    if (key == c->bad_type)
        return key;
    if (!ent_kind_is_integer(kind) && kind != ENT_KIND_ENUM && kind != ENT_KIND_STR) {
        diag_help(diag_error(c->errors, first->where, "'%s' cannot be a map's key", key->spelling),
                  "keys are integers, enums or text");
        return c->bad_type;
    }
    return value == c->bad_type ? value : entry_type(c, key, value, where);
}

static const model_type *resolve_ref(checker *c, const builtin *form, const syntax_type *target)
{
    if (target->number || target->parameters.count) {
        diag_error(c->errors, target->where, "expected the name of an entity");
        return c->bad_type;
    }
    const symbol *found = symbol_find(c, target->name, KIND_BIT(SYNTAX_ENTITY), "an entity");
    return found ? instantiate(c, form, nullptr, 0, found, target->where) : c->bad_type;
}

static const model_type *resolve_builtin(checker *c, const builtin *form, const syntax_type *syntax)
{
    const syntax_type *first = syntax->parameters.first;
    uint32_t given = syntax->parameters.count, count = 0;
    if (given < form->least_parameters || given > form->most_parameters) {
        diag_help(diag_error(c->errors, syntax->where, "too %s parameters for '%s'",
                             given < form->least_parameters ? "few" : "many", syntax->name.text),
                  "write %s", form->usage ? form->usage : syntax->name.text);
        return c->bad_type;
    }
    if (!first)
        return instantiate(c, form, nullptr, 0, nullptr, syntax->where);
    if (form->kind == ENT_KIND_REF)
        return resolve_ref(c, form, first);
    const model_type *item = form->kind == ENT_KIND_MAP ? resolve_entry(c, first, syntax->where)
                             : form->least_parameters   ? resolve_type(c, first)
                                                        : nullptr;
    bool has_size = given == form->most_parameters && form->kind != ENT_KIND_OPTIONAL;
    if ((has_size && !read_size(c, syntax->parameters.last, form, &count)) || item == c->bad_type)
        return c->bad_type;
    if (item && form->kind == ENT_KIND_OPTIONAL && item->rt.kind == ENT_KIND_OPTIONAL) {
        diag_help(diag_error(c->errors, syntax->where, "an optional cannot hold an optional"),
                  "'none' would mean two things; use %s, or a variant", item->spelling);
        return c->bad_type;
    }
    return instantiate(c, form, item, count, nullptr, syntax->where);
}

static const model_type *resolve_declared(checker *c, const syntax_type *syntax)
{
    symbol *found = symbol_find(c, syntax->name, TYPE_KINDS, "a type");
    if (found && syntax->parameters.count) {
        diag_error(c->errors, syntax->where, "'%s' takes no parameters", syntax->name.text);
        return c->bad_type;
    }
    return found && symbol_resolve(c, found, syntax->where) ? found->type : c->bad_type;
}

const model_type *resolve_type(checker *c, const syntax_type *syntax)
{
    if (syntax->number) {
        diag_error(c->errors, syntax->where, "expected a type, found a number");
        return c->bad_type;
    }
    if (c->is_too_large || !enter_nesting(c, syntax->where))
        return c->bad_type;
    const builtin *form = find_builtin(syntax->name.text);
    const model_type *type = form ? resolve_builtin(c, form, syntax) : resolve_declared(c, syntax);
    c->nesting--;
    return type;
}

bool resolve_alias(checker *c, symbol *self)
{
    const syntax_type *syntax = self->syntax->type;
    self->type = resolve_type(c, syntax);
    const symbol *other = symbol_named(c, syntax->name.text);
    return self->type != c->bad_type &&
           (!other || symbol_extend_chain(c, other, syntax->where, "aliases are nested"));
}
