/* The schema's one namespace, and resolving its declarations on demand: cycles, and the limits that
 * keep time, memory and the stack bounded. */
#include "sema/checker.h"
#include "sema/foreign.h"

#include <string.h>

/* Calls within calls, over declarations, types and values together. A schema within the documented
 * depths stays far below it. */
#define MAX_NESTING 768
#define MAX_CYCLE_NOTES 8

symbol *symbol_named(const checker *c, const char *name)
{
    const scope_entry *entry = scope_find(&c->globals, name);
    symbol *found = entry ? entry->meaning : nullptr;
    if (found && found != c->active)
        found->is_used = true;
    return found;
}

static void report_unknown(checker *c, syntax_name name, unsigned kinds, const char *what)
{
    diagnostic *entry =
        diag_error(c->errors, name.where, "unknown %s '%s'", strchr(what, ' ') + 1, name.text);
    suggestion guess = {.typed = name.text};
    bool wants_type = kinds & KIND_BIT(SYNTAX_ALIAS);
    if (!entry || (wants_type && advise_on_foreign_type(entry, name.text)))
        return;
    if (wants_type)
        offer_builtin_types(&guess);
    for (size_t i = 0; i < c->symbols.count && may_guess(c); i++)
        if (kinds & KIND_BIT(c->symbols.items[i]->syntax->kind))
            suggestion_offer(&guess, c->symbols.items[i]->syntax->name.text);
    if (diag_suggest(entry, guess.best))
        return;
    if (wants_type)
        diag_help(entry, "a type is bool, i8 to i64, u8 to u64, f32, f64, vec2 to vec4, quat, str, "
                         "bytes, ref, array, list, map, optional, or one that you declare");
}

static void report_wrong_kind(checker *c, syntax_name name, const symbol *found, unsigned kinds,
                              const char *what)
{
    syntax_kind kind = found->syntax->kind;
    diagnostic *entry = diag_error(c->errors, name.where, "'%s' is %s, not %s", name.text,
                                   syntax_kind_phrase(kind), what);
    if (kind == SYNTAX_ENTITY && (kinds & KIND_BIT(SYNTAX_ALIAS)))
        diag_help(entry, "to refer to one, write ref<%s>", name.text);
    if (kind == SYNTAX_COMPONENT && (kinds & KIND_BIT(SYNTAX_ALIAS)))
        diag_help(entry, "only an entity holds components; a value with fields is a @struct");
    if (kind == SYNTAX_COMPONENT && kinds == KIND_BIT(SYNTAX_ENTITY) && c->active &&
        c->active->syntax->parent.text == name.text)
        diag_help(entry, "list it between the entity's braces");
    diag_note(entry, found->syntax->name.where, "'%s' is declared here", name.text);
}

symbol *symbol_find(checker *c, syntax_name name, unsigned kinds, const char *what)
{
    symbol *found = symbol_named(c, name.text);
    if (found && (kinds & KIND_BIT(found->syntax->kind)))
        return found;
    if (map_get(&c->lost_names, name.text))
        return nullptr;
    if (found)
        report_wrong_kind(c, name, found, kinds, what);
    else if (is_builtin_type_name(name.text))
        diag_error(c->errors, name.where, "'%s' is a built-in type, not %s", name.text, what);
    else if (!c->globals.is_open)
        report_unknown(c, name, kinds, what);
    return nullptr;
}

static void report_cycle(checker *c, const symbol *start, span use)
{
    syntax_kind kind = start->syntax->kind;
    bool is_record = kind == SYNTAX_STRUCT || kind == SYNTAX_VARIANT;
    const char *verb = kind >= SYNTAX_COMPONENT ? "inherits from"
                       : is_record              ? "contains"
                                                : "is defined in terms of";
    diagnostic *entry = diag_error(c->errors, use, "%s '%s' %s itself", syntax_kind_name(kind),
                                   start->syntax->name.text, verb);
    if (is_record)
        diag_help(entry, "types cannot recurse, even through a list; hold an id or a ref instead");
    int notes = 0;
    for (const symbol *step = c->active; step != start && notes++ < MAX_CYCLE_NOTES;
         step = step->needed_by)
        diag_note(entry, step->needed_at, "the cycle goes from '%s' to '%s' here",
                  step->needed_by->syntax->name.text, step->syntax->name.text);
}

static void report_too_deep(checker *c, span where, const char *what)
{
    diag_error(c->errors, where, "%s deeper than the limit of %d levels", what, ENT_MAX_DEPTH);
}

bool enter_nesting(checker *c, span where)
{
    if (c->nesting < MAX_NESTING) {
        c->nesting++;
        return true;
    }
    if (!c->reported_nesting)
        report_too_deep(c, where, "nesting is");
    c->reported_nesting = true;
    return false;
}

bool symbol_resolve(checker *c, symbol *found, span use)
{
    static bool (*const resolvers[SYNTAX_KIND_COUNT])(checker *, symbol *) = {
        [SYNTAX_CONST] = resolve_constant,      [SYNTAX_ALIAS] = resolve_alias,
        [SYNTAX_ENUM] = resolve_enum,           [SYNTAX_STRUCT] = resolve_struct,
        [SYNTAX_VARIANT] = resolve_variant,     [SYNTAX_LEVELS] = resolve_levels,
        [SYNTAX_COMPONENT] = resolve_component, [SYNTAX_ENTITY] = resolve_entity,
    };
    if (found->state == SYMBOL_ACTIVE)
        report_cycle(c, found, use);
    if (found->state != SYMBOL_WAITING || !enter_nesting(c, use))
        return found->state == SYMBOL_DONE;

    const syntax_value *constant_use = c->constant_use;
    bool constant_failed = c->constant_failed;
    found->state = SYMBOL_ACTIVE;
    found->needed_by = c->active;
    found->needed_at = use;
    c->active = found;
    c->constant_use = nullptr;
    c->constant_failed = false;
    found->state = resolvers[found->syntax->kind](c, found) ? SYMBOL_DONE : SYMBOL_BROKEN;
    c->active = found->needed_by;
    c->constant_use = constant_use;
    c->constant_failed = constant_failed;
    c->nesting--;
    return found->state == SYMBOL_DONE;
}

/* A height past the limit marks a chain whose error is reported, and is handed up it. */
bool symbol_extend_chain(checker *c, const symbol *below, span use, const char *what)
{
    if (below->height == ENT_MAX_DEPTH && !c->reported_nesting)
        report_too_deep(c, use, what);
    if (c->active->height <= below->height)
        c->active->height = below->height + 1;
    return below->height < ENT_MAX_DEPTH;
}

symbol *symbol_parent(checker *c)
{
    const syntax_declaration *child = c->active->syntax;
    if (!child->parent.text)
        return nullptr;
    symbol *parent =
        symbol_find(c, child->parent, KIND_BIT(child->kind), syntax_kind_phrase(child->kind));
    bool is_usable = parent && symbol_resolve(c, parent, child->parent.where) &&
                     symbol_extend_chain(c, parent, child->parent.where, "inheritance is");
    return is_usable ? parent : nullptr;
}
