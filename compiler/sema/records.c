/* Declarations that are a plain list of members: enums, structs, variants, the arguments of a
 * method, and tables of levels. */
#include "sema/attributes.h"

#include <math.h>

/* A type while its members are read. */
typedef struct record {
    checked_type *type;
    model_member *members;
    former_names *was;
    syntax_name *fallbacks;
    uint32_t count;
} record;

diagnostic *report_member_form(checker *c, const syntax_member *member)
{
    static const char *const forms[SYNTAX_KIND_COUNT] = {
        [SYNTAX_ENUM] = "'name' or 'name = number'",
        [SYNTAX_STRUCT] = "'name: type' or 'name: type = default'",
        [SYNTAX_VARIANT] = "'name' or 'name: type'",
        [SYNTAX_LEVELS] = "'name(radius=25, hysteresis=5)'",
        [SYNTAX_COMPONENT] = "'name: type = default', or 'name = default' if it is inherited",
    };
    syntax_kind kind = c->active->syntax->kind;
    const char *phrase = syntax_kind_phrase(kind);
    map_add(&c->lost_names, member->name.text, c);
    if (member->is_method)
        return diag_error(c->errors, member->where, "%s cannot have methods", phrase);
    bool lacks_type = !member->type && !member->qualifier.text && !member->arguments.where.file &&
                      (kind == SYNTAX_STRUCT || kind == SYNTAX_COMPONENT);
    diagnostic *entry = lacks_type ? diag_error(c->errors, member->name.where,
                                                "the field '%s' has no type", member->name.text)
                                   : diag_error(c->errors, member->where,
                                                "%s cannot hold a member of this form", phrase);
    diag_help(entry, "write %s", forms[kind]);
    return entry;
}

static record open_record(checker *c, ent_kind kind, const syntax_members *members)
{
    record draft = {
        .type = ARENA_NEW(c->memory, checked_type),
        .members = ARENA_ARRAY(c->memory, model_member, members->count),
        .was = ARENA_ARRAY(c->memory, former_names, members->count),
        .fallbacks = ARENA_ARRAY(c->scratch, syntax_name, members->count),
    };
    draft.type->model.rt.kind = (uint8_t)kind;
    scope_init(c, &draft.type->names, nullptr);
    return draft;
}

static record open_declared(checker *c, ent_kind kind, const syntax_declaration *syntax)
{
    record draft = open_record(c, kind, &syntax->members);
    model_type *type = &draft.type->model;
    type->rt.name = type->spelling = syntax->name.text;
    type->doc = syntax->doc;
    type->where = syntax->name.where;
    draft.type->names.has_gaps = syntax->lost_members;
    read_attributes(c, &syntax->attributes, ON_TYPE);
    return draft;
}

/* Whether the member has none of the parts that only components and entities allow, and `is_right`
 * holds of the rest. */
static bool has_form(checker *c, scope *names, const syntax_member *member, bool is_right)
{
    if (is_right && !member->is_method && !member->qualifier.text)
        return true;
    report_member_form(c, member);
    names->has_gaps = true;
    return false;
}

static bool add_member(checker *c, record *draft, const syntax_member *syntax, const char *what,
                       model_member member, const attribute_set *attributes)
{
    if (!scope_declare(c, &draft->type->names, syntax->name, what, nullptr))
        return false;
    member.name = syntax->name.text;
    member.doc = syntax->doc;
    member.where = syntax->name.where;
    draft->was[draft->count] = attributes->was;
    if (attributes->given[ATTRIBUTE_FALLBACK])
        draft->fallbacks[draft->count] = attributes->given[ATTRIBUTE_FALLBACK]->name;
    draft->members[draft->count++] = member;
    return true;
}

static bool has_right_count(checker *c, syntax_name name, const scope *names, uint32_t most,
                            const char *what)
{
    if (!names->entries.count && !names->has_gaps)
        diag_error(c->errors, name.where, "'%s' needs at least one %s", name.text, what);
    if (names->entries.count > most)
        diag_error(c->errors, names->entries.items[most]->where, "'%s' passes the limit of %u %ss",
                   name.text, most, what);
    return names->entries.count && names->entries.count <= most;
}

static void report_cycle(checker *c, const model_type *type, const uint32_t *fallbacks,
                         uint32_t first, span where)
{
    const char *name = type->members[first].name;
    buffer chain = {.memory = c->memory};
    for (uint32_t at = fallbacks[first] - 1; at != first; at = fallbacks[at] - 1)
        buffer_format(&chain, "%s'%s'", chain.size ? ", then " : ", through ",
                      type->members[at].name);
    diag_help(
        diag_error(c->errors, where, "'%s' falls back to itself%s", name, buffer_text(&chain)),
        "name one that older clients have");
}

/* Reports a chain that does not end, and cuts it so that the others on it have nothing to report.
 */
static void check_chain(checker *c, const model_type *type, uint32_t *fallbacks, uint32_t first,
                        span where, bool reports_length)
{
    uint32_t at = first;
    for (uint32_t steps = 0; steps < ENT_MAX_DEPTH && fallbacks[at]; steps++) {
        at = fallbacks[at] - 1;
        if (at == first) {
            report_cycle(c, type, fallbacks, first, where);
            fallbacks[first] = 0;
        }
    }
    if (!reports_length || !fallbacks[at])
        return;
    diag_help(diag_error(c->errors, where, "'%s' starts a chain of more than %d fallbacks",
                         type->members[first].name, ENT_MAX_DEPTH),
              "name one that is nearer the end of the chain");
    fallbacks[at] = 0;
}

/* `written` has the name that each member gives, with a NULL text where it gives none. */
static const uint32_t *resolve_fallbacks(checker *c, const checked_type *type,
                                         const syntax_name *written, const char *what)
{
    uint32_t count = type->model.rt.member_count, *fallbacks = nullptr;
    for (uint32_t i = 0; i < count; i++) {
        if (!written[i].text)
            continue;
        if (!fallbacks)
            fallbacks = ARENA_ARRAY(c->memory, uint32_t, count);
        const scope_entry *named = scope_find(&type->names, written[i].text);
        if (named)
            fallbacks[i] = named->position + 1;
        else
            scope_report_unknown(c, &type->names, written[i], type->model.spelling, what);
    }
    /* Cycles go first, since a chain that leads into one is not itself at fault. */
    for (int reports_length = 0; fallbacks && reports_length < 2; reports_length++)
        for (uint32_t i = 0; i < count; i++)
            check_chain(c, &type->model, fallbacks, i, written[i].where, reports_length);
    return fallbacks;
}

static const model_type *close_record(checker *c, record *draft, syntax_name name,
                                      const ent_number *values, const char *what)
{
    model_type *type = &draft->type->model;
    scope *names = &draft->type->names;
    for (uint32_t i = 0; i < draft->count; i++)
        draft->members[i].was =
            scope_claim_all(c, names, &draft->was[i], draft->members[i].name, (model_names){});
    uint32_t most = type->rt.kind == ENT_KIND_STRUCT ? ENT_MAX_PROPERTIES : UINT16_MAX;
    if (!has_right_count(c, name, names, most, what))
        return c->bad_type;
    type->members = draft->members;
    type->rt.member_count = draft->count;
    type->rt.fallbacks = resolve_fallbacks(c, draft->type, draft->fallbacks, what);
    return finish_type(c, draft->type, values, name.where);
}

/* ---- Enums ---- */

/* The integer type; after an error the widest, so that no member is refused on its account. */
static ent_kind enum_integer(checker *c, const syntax_declaration *syntax)
{
    if (!syntax->type)
        return syntax->has_broken_head ? ENT_KIND_I64 : ENT_KIND_I32;
    const model_type *type = resolve_type(c, syntax->type);
    if (ent_kind_is_integer(type->rt.kind))
        return type->rt.kind;
    if (type != c->bad_type)
        diag_error(c->errors, syntax->type->where, "an enum's type must be an integer, not %s",
                   type->spelling);
    return ENT_KIND_I64;
}

/* Turns `*value` from the previous member's into this one's. False if it cannot be known. */
static bool enum_value(checker *c, const syntax_member *member, ent_kind kind, bool has_previous,
                       ent_number *value)
{
    literal number;
    if (member->value)
        return read_literal(c, member->value, "a whole number", &number) &&
               literal_convert(c, &number, kind, value);
    if (has_previous && value->u == integer_most(kind).u) {
        diag_help(diag_error(c->errors, member->name.where,
                             "'%s' comes after %s, the most that %s holds", member->name.text,
                             spell_number(c->memory, *value, kind), kind_spelling(kind)),
                  "give it a value, or give the enum a wider type");
        return false;
    }
    value->u++;
    return has_previous;
}

bool resolve_enum(checker *c, symbol *self)
{
    const syntax_declaration *syntax = self->syntax;
    record draft = open_declared(c, ENT_KIND_ENUM, syntax);
    scope *names = &draft.type->names;
    ent_kind kind = enum_integer(c, syntax);
    ent_number *values = ARENA_ARRAY(c->memory, ent_number, syntax->members.count), value = {};
    map by_value = {.memory = c->memory};
    bool is_known = true;
    draft.type->model.rt.scalar = (uint8_t)kind;
    for (const syntax_member *member = syntax->members.first; member; member = member->next) {
        if (!has_form(c, names, member, !member->type && !member->arguments.where.file))
            continue;
        attribute_set attributes = read_attributes(c, &member->attributes, ON_ENUM_MEMBER);
        model_member made = {.initial.is_written = member->value != nullptr};
        if (!add_member(c, &draft, member, "member", made, &attributes))
            continue;
        if (member->value || draft.count > 1)
            is_known = enum_value(c, member, kind, is_known, &value);
        values[draft.count - 1] = value;
        const syntax_member *same = is_known && (member->value || !names->has_gaps)
                                        ? map_add_bytes(&by_value, &value, sizeof value, member)
                                        : nullptr;
        if (same)
            diag_note(diag_error(c->errors, member->name.where,
                                 "'%s' has the same value as '%s': %s", member->name.text,
                                 same->name.text, spell_number(c->memory, value, kind)),
                      same->name.where, "'%s' is declared here", same->name.text);
        is_known = is_known && !same;
    }
    self->type = close_record(c, &draft, syntax->name, values, "member");
    return self->type != c->bad_type;
}

/* ---- Structs, arguments and variants ---- */

static void add_field(checker *c, record *draft, const syntax_member *syntax, attribute_place place)
{
    attribute_set attributes = read_attributes(c, &syntax->attributes, place);
    model_member member = {.type = apply_limits(c, resolve_type(c, syntax->type), &attributes)};
    member.initial = place == ON_ARGUMENT
                         ? (model_default){member.type->initial, c->active->syntax->name.text,
                                           syntax->name.where, false}
                         : check_default(c, syntax, member.type, nullptr);
    add_member(c, draft, syntax, place == ON_ARGUMENT ? "argument" : "field", member, &attributes);
}

bool resolve_struct(checker *c, symbol *self)
{
    const syntax_declaration *syntax = self->syntax;
    record draft = open_declared(c, ENT_KIND_STRUCT, syntax);
    for (const syntax_member *member = syntax->members.first; member; member = member->next)
        if (has_form(c, &draft.type->names, member, member->type && !member->arguments.where.file))
            add_field(c, &draft, member, ON_STRUCT_FIELD);
    self->type = close_record(c, &draft, syntax->name, nullptr, "field");
    return self->type != c->bad_type;
}

const model_type *resolve_arguments(checker *c, const syntax_member *method)
{
    if (!method->parameters.count)
        return nullptr;
    record draft = open_record(c, ENT_KIND_STRUCT, &method->parameters);
    draft.type->model.spelling = arena_format(c->memory, "%s(...)", method->name.text);
    for (const syntax_member *member = method->parameters.first; member; member = member->next)
        add_field(c, &draft, member, ON_ARGUMENT);
    return close_record(c, &draft, method->name, nullptr, "argument");
}

const model_type *resolve_reply(checker *c, const syntax_member *method)
{
    if (!method->type)
        return nullptr;
    syntax_member value = {.name = {"value", method->type->where}, .type = method->type};
    record draft = open_record(c, ENT_KIND_STRUCT, &(syntax_members){.count = 1});
    draft.type->model.spelling = arena_format(c->memory, "the reply of %s", method->name.text);
    add_field(c, &draft, &value, ON_ARGUMENT);
    return close_record(c, &draft, method->name, nullptr, "value");
}

bool resolve_variant(checker *c, symbol *self)
{
    const syntax_declaration *syntax = self->syntax;
    record draft = open_declared(c, ENT_KIND_VARIANT, syntax);
    for (const syntax_member *arm = syntax->members.first; arm; arm = arm->next) {
        if (!has_form(c, &draft.type->names, arm, !arm->value && !arm->arguments.where.file))
            continue;
        attribute_set attributes = read_attributes(c, &arm->attributes, ON_ARM);
        model_member member = {.type = arm->type ? resolve_type(c, arm->type) : nullptr};
        add_member(c, &draft, arm, "arm", member, &attributes);
    }
    self->type = close_record(c, &draft, syntax->name, nullptr, "arm");
    return self->type != c->bad_type;
}

/* ---- Levels ---- */

static model_level read_level(checker *c, const syntax_member *syntax, const scope *parameters)
{
    model_level level = {syntax->name.text, syntax->doc, syntax->name.where, 0, 0, 0};
    binder list = {parameters, 2, level.name, .what = "setting"};
    bool may_have_radius = false;
    attribute_set attributes = read_attributes(c, &syntax->attributes, ON_LEVEL);
    const attribute *rate = attribute_of(&attributes, ATTRIBUTE_RATE);
    level.rate = rate && rate->number > 1 ? (uint16_t)rate->number : 0;
    for (const syntax_item *each = syntax->arguments.items.first; each; each = each->next) {
        uint32_t at = bind_argument(c, &list, each);
        literal number;
        may_have_radius = may_have_radius || at != 1;
        if (at != MODEL_ABSENT &&
            read_distance(c, each->value, at ? "hysteresis" : "a radius", at == 1, &number))
            *(at ? &level.hysteresis : &level.radius) = fabsf(number.single);
    }
    if (!may_have_radius)
        diag_help(diag_error(c->errors, level.where, "the level '%s' has no radius", level.name),
                  "write %s(radius=25, hysteresis=5)", level.name);
    return level;
}

bool resolve_levels(checker *c, symbol *self)
{
    const syntax_declaration *syntax = self->syntax;
    model_level *items = ARENA_ARRAY(c->memory, model_level, ENT_MAX_LEVELS);
    uint32_t count = 0;
    scope names, parameters;
    scope_init(c, &names, nullptr);
    scope_init(c, &parameters, nullptr);
    scope_insert(c, &parameters, (syntax_name){.text = "radius"}, nullptr);
    scope_insert(c, &parameters, (syntax_name){.text = "hysteresis"}, nullptr);
    names.has_gaps = syntax->lost_members;
    read_attributes(c, &syntax->attributes, ON_TYPE);
    for (const syntax_member *member = syntax->members.first; member; member = member->next) {
        if (!has_form(c, &names, member, !member->type && !member->value))
            continue;
        model_level level = read_level(c, member, &parameters);
        if (!scope_declare(c, &names, member->name, "level", nullptr) || count == ENT_MAX_LEVELS)
            continue;
        uint32_t at = count++;
        for (; at && items[at - 1].radius > level.radius; at--)
            items[at] = items[at - 1];
        items[at] = level;
    }
    self->levels = ARENA_NEW(c->memory, model_levels);
    *self->levels = (model_levels){syntax->name.text, items, count};
    return has_right_count(c, syntax->name, &names, ENT_MAX_LEVELS, "level");
}
