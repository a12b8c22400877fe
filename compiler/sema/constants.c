/* Constants, and names in values. A constant has no type: its text is checked anew for each type
 * that it is used as. Resolving one checks what can be known without a use. */
#include "sema/checker.h"

#include <string.h>
#include <strings.h>

static const char *const builtin_values[] = {"true", "false", "none", "inf", "nan"};

bool is_builtin_value_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtin_values); i++)
        if (strcmp(name, builtin_values[i]) == 0)
            return true;
    return false;
}

static bool is_bare_name(const syntax_value *value)
{
    return value->kind == SYNTAX_NAME && !value->qualifier;
}

bool is_word(const syntax_value *value, const char *word)
{
    return is_bare_name(value) && strcmp(value->text, word) == 0;
}

symbol *named_constant(const checker *c, const syntax_value *value)
{
    symbol *found = is_bare_name(value) ? symbol_named(c, value->text) : nullptr;
    return found && found->syntax->kind == SYNTAX_CONST ? found : nullptr;
}

static syntax_name name_at_start(const char *text, span whole)
{
    return (syntax_name){text, {whole.file, whole.start, whole.start + (uint32_t)strlen(text)}};
}

syntax_name value_qualifier(const syntax_value *value)
{
    return name_at_start(value->qualifier, value->where);
}

syntax_name value_name(const syntax_value *value)
{
    span where = value->where;
    if (value->qualifier || value->is_negated) {
        const char *text = where.file->text;
        const char *after = text + where.start + (value->qualifier ? strlen(value->qualifier) : 1);
        const char *found = strstr(after, value->text);
        where.start = found ? (uint32_t)(found - text) : where.start;
    }
    return name_at_start(value->text, where);
}

static const char *guess_value(checker *c, const char *name)
{
    suggestion guess = {.typed = name};
    if (strcmp(name, "null") == 0 || strcmp(name, "nil") == 0 || strcmp(name, "NULL") == 0)
        return "none";
    if (strcasecmp(name, "infinity") == 0)
        return "inf";
    for (size_t i = 0; i < COUNT_OF(builtin_values); i++)
        suggestion_offer(&guess, builtin_values[i]);
    for (size_t i = 0; i < c->symbols.count && may_guess(c); i++)
        if (c->symbols.items[i]->syntax->kind == SYNTAX_CONST)
            suggestion_offer(&guess, c->symbols.items[i]->syntax->name.text);
    return guess.best;
}

static bool is_known_name(const checker *c, const char *name)
{
    return is_builtin_value_name(name) || symbol_named(c, name) || map_get(&c->choice_names, name);
}

static const char *describe(checker *c, const syntax_value *value)
{
    static const char *const phrases[] = {
        [SYNTAX_STRING] = "text in quotes",
        [SYNTAX_TUPLE] = "a value in parentheses",
        [SYNTAX_ARRAY] = "items in square brackets",
        [SYNTAX_MAP] = "a map",
        [SYNTAX_CELL] = nullptr,
    };
    if (phrases[value->kind])
        return phrases[value->kind];
    const symbol *found = is_bare_name(value) ? symbol_named(c, value->text) : nullptr;
    if (found)
        return arena_format(c->memory, "the %s '%s'", syntax_kind_name(found->syntax->kind),
                            value->text);
    return arena_format(c->memory, "'%s%s%s%.60s%s'", value->is_negated ? "-" : "",
                        value->qualifier ? value->qualifier : "", value->qualifier ? "." : "",
                        value->text, value->kind == SYNTAX_CALL ? "(...)" : "");
}

diagnostic *report_mismatch(checker *c, const syntax_value *found, const char *expected)
{
    bool is_named = found->kind == SYNTAX_NAME || found->kind == SYNTAX_CALL;
    const char *first = found->qualifier ? found->qualifier : found->text;
    bool is_unknown = is_named && !is_known_name(c, first) && !is_builtin_type_name(first);
    if (is_unknown && scope_may_have_lost(c, &c->globals, first))
        return nullptr;
    if (!is_unknown || !is_bare_name(found))
        return value_error(c, found->where, "expected %s, found %s", expected, describe(c, found));
    diagnostic *entry = value_error(c, value_name(found).where, "unknown name '%s'", first);
    if (entry && !diag_suggest(entry, guess_value(c, first)))
        diag_help(entry, "expected %s", expected);
    return entry;
}

static bool check_named(checker *c, const syntax_value *value)
{
    if (value->qualifier)
        return symbol_find(c, value_qualifier(value),
                           KIND_BIT(SYNTAX_ENUM) | KIND_BIT(SYNTAX_VARIANT) |
                               KIND_BIT(SYNTAX_ALIAS),
                           "an enum or variant");
    if (is_builtin_value_name(value->text) || map_get(&c->choice_names, value->text))
        return true;
    if (value->kind == SYNTAX_CALL)
        return symbol_find(c, value_name(value), KIND_BIT(SYNTAX_STRUCT) | KIND_BIT(SYNTAX_ALIAS),
                           "a struct");
    symbol *other = named_constant(c, value);
    if (!other)
        report_mismatch(c, value, "a value");
    return other && symbol_resolve(c, other, value->where) &&
           symbol_extend_chain(c, other, value->where, "constants are nested");
}

/* Whether every name in the value could mean something. */
static bool check_names(checker *c, const syntax_value *value)
{
    if (!enter_nesting(c, value->where))
        return false;
    bool is_valid =
        (value->kind != SYNTAX_NAME && value->kind != SYNTAX_CALL) || check_named(c, value);
    for (const syntax_item *item = value->items.first; item; item = item->next) {
        if (value->kind == SYNTAX_MAP)
            is_valid = check_names(c, item->key) && is_valid;
        is_valid = check_names(c, item->value) && is_valid;
    }
    c->nesting--;
    return is_valid;
}

static const model_type *number_type(checker *c, const syntax_value *value)
{
    literal number;
    ent_number ignored;
    if (!read_literal(c, value, "a number", &number))
        return c->bad_type;
    return builtin_type(c, literal_fits(&number, ENT_KIND_I64, &ignored)   ? "i64"
                           : literal_fits(&number, ENT_KIND_U64, &ignored) ? "u64"
                                                                           : "f64");
}

static const model_type *named_type(checker *c, const syntax_value *value)
{
    if (is_word(value, "true") || is_word(value, "false"))
        return builtin_type(c, "bool");
    if (value->is_negated || is_word(value, "inf") || is_word(value, "nan"))
        return number_type(c, value);
    syntax_name name = value->qualifier ? value_qualifier(value) : value_name(value);
    symbol *found = symbol_named(c, name.text);
    if (!found || (!value->qualifier && map_get(&c->choice_names, name.text)))
        return nullptr;
    if (!symbol_resolve(c, found, name.where))
        return c->bad_type;
    if (found->constant)
        return found->constant->value ? found->constant->value->type : nullptr;
    return found->type;
}

/* The type that a value has by its form alone, or NULL. */
static const model_type *infer_type(checker *c, const syntax_value *value)
{
    static const char *const vectors[] = {nullptr, nullptr, "vec2", "vec3", "vec4"};
    uint32_t count = value->items.count;
    switch (value->kind) {
    case SYNTAX_INTEGER:
    case SYNTAX_FLOAT:
        return number_type(c, value);
    case SYNTAX_STRING:
        if (!ent_text_is_valid(value->text, value->size))
            return nullptr;
        return builtin_type(c, "str");
    case SYNTAX_NAME:
    case SYNTAX_CALL:
        return named_type(c, value);
    case SYNTAX_TUPLE:
        return count >= 2 && count <= 4 ? builtin_type(c, vectors[count]) : nullptr;
    default:
        return nullptr;
    }
}

bool resolve_constant(checker *c, symbol *self)
{
    const syntax_declaration *syntax = self->syntax;
    if (!check_names(c, syntax->value))
        return false;
    const model_type *type = infer_type(c, syntax->value);
    const model_value *value = type ? check_value(c, syntax->value, type) : nullptr;
    self->constant = ARENA_NEW(c->memory, model_constant);
    *self->constant = (model_constant){syntax->name.text, syntax->doc, syntax->name.where,
                                       type && type->rt.kind != ENT_KIND_VARIANT ? value : nullptr};
    return value || !type;
}
