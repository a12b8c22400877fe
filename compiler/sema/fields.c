/* The fields and methods of components and entities: from a member's text and attributes to its
 * type, flags and default. */
#include "sema/entity/entities.h"

#include <math.h>

void own_members_init(checker *c, own_members *own, const own_members *parent)
{
    const syntax_declaration *syntax = c->active->syntax;
    for (size_t i = 0; i < NAMESPACE_COUNT; i++)
        scope_init(c, &own->names[i], parent ? &parent->names[i] : nullptr);
    scope *fields = &own->names[FIELD_NAMES];
    map_reserve(&fields->names, syntax->members.count);
    fields->is_open =
        fields->is_open || syntax->has_broken_head || (syntax->parent.text && !parent);
    fields->has_gaps = fields->has_gaps || syntax->lost_members;
}

static bool is_indexable(const model_type *type)
{
    unsigned kind = type->rt.kind == ENT_KIND_OPTIONAL ? type->item->rt.kind : type->rt.kind;
    return kind <= ENT_KIND_REF || kind == ENT_KIND_STR || kind == ENT_KIND_BYTES;
}

/* An index that a field only inherits goes quietly when the field is not saved. */
static bool has_index(checker *c, const checked_field *field, const attribute_set *written,
                      attribute_id id)
{
    const attribute *index = attribute_of(&field->attributes, id);
    const model_type *type = field->model.type;
    if (!attribute_fits(c, index, type, is_indexable(type),
                        "bools, numbers, enums, refs, text and bytes, or an optional of one"))
        return false;
    if (attribute_of(&field->attributes, ATTRIBUTE_PERSISTENT))
        return true;
    if (written->given[id] && !field->attributes.is_partial)
        diag_help(diag_error(c->errors, index->where, "%s needs @persistent", index->spelling),
                  "only a field that is saved has a database index");
    return false;
}

/* The flags that its @position gives it, if any. */
static uint16_t position_flags(checker *c, const checked_field *field)
{
    const attribute *position = attribute_of(&field->attributes, ATTRIBUTE_POSITION);
    const model_type *type = field->model.type;
    if (!attribute_fits(c, position, type, type->rt.kind == ENT_KIND_VECTOR && type->rt.count <= 3,
                        "vec2 and vec3"))
        return 0;
    if (type->rt.count == 2 && position->number == ENT_PROPERTY_XYZ)
        diag_help(diag_error(c->errors, position->where, "a vec2 has no z"),
                  "make it a vec3, or write @position");
    if (!(field->model.flags & ENT_PROPERTY_BASE))
        return (uint16_t)(ENT_PROPERTY_POSITION | (type->rt.count == 3 ? position->number : 0));
    const attribute *audience = field->attributes.given[ATTRIBUTE_AUDIENCE];
    diagnostic *entry =
        diag_error(c->errors, position->where, "@position contradicts %s", audience->spelling);
    diag_help(entry, "a position lives on the cell");
    diag_note(entry, audience->where, "%s is given here", audience->spelling);
    return 0;
}

/* An attribute on what other clients get. A component's passes by the fields that they do not. */
static const attribute *attribute_for_others(const checked_field *field, attribute_id id)
{
    const attribute *given = attribute_of(&field->attributes, id);
    return given && given->is_default && !(field->model.flags & ENT_PROPERTY_OTHERS) ? nullptr
                                                                                     : given;
}

/* @predicted or @history, if the field has it and an audience with the `needed` flag. */
static const attribute *attribute_of_time(checker *c, const checked_field *field, attribute_id id,
                                          uint16_t needed, const char *advice)
{
    const attribute *given = attribute_of(&field->attributes, id);
    const model_type *type = field->model.type;
    if (!attribute_fits(c, given, type, type->rt.kind <= ENT_KIND_VECTOR,
                        "bools, numbers, enums, refs and vectors"))
        return nullptr;
    if ((field->model.flags & (needed | ENT_PROPERTY_BASE)) == needed)
        return given;
    if (!given->is_default && !field->attributes.is_partial)
        diag_help(diag_error(c->errors, given->where, "%s does not fit a field that is @%s",
                             given->spelling, model_audience_name(field->model.flags)),
                  "%s", advice);
    return nullptr;
}

static void apply_attributes(checker *c, checked_field *field, const model_type *bare,
                             const attribute_set *written)
{
    const attribute_set *set = &field->attributes;
    const attribute *audience = set->given[ATTRIBUTE_AUDIENCE], *id = set->given[ATTRIBUTE_ID];
    const attribute *moving = attribute_of(set, ATTRIBUTE_VOLATILE);
    model_field *result = &field->model;
    result->type = apply_limits(c, bare, set);
    result->flags = audience ? (uint16_t)audience->number : 0;
    result->flags |= attribute_of(set, ATTRIBUTE_PERSISTENT) ? ENT_PROPERTY_PERSISTENT : 0;
    result->flags |= has_index(c, field, written, ATTRIBUTE_INDEX) ? ENT_PROPERTY_INDEX : 0;
    result->flags |= has_index(c, field, written, ATTRIBUTE_UNIQUE) ? ENT_PROPERTY_UNIQUE : 0;
    result->flags |= position_flags(c, field);
    if (attribute_of_time(c, field, ATTRIBUTE_PREDICTED, ENT_PROPERTY_OWNER,
                          "its owner must see it on the cell, as with @own_client or @all_clients"))
        result->flags |= ENT_PROPERTY_PREDICTED;
    const attribute *history =
        attribute_of_time(c, field, ATTRIBUTE_HISTORY, ENT_PROPERTY_GHOSTS,
                          "ghosts must get it, as with @cell_public or @all_clients");
    result->history = history ? (uint16_t)history->number : 0;
    result->threshold = 0;
    if (attribute_fits(c, moving, bare, is_measurable(bare),
                       "numbers, vec2, vec3, vec4 and quat")) {
        result->flags |= ENT_PROPERTY_VOLATILE;
        result->threshold = fabsf(moving->numbers[0].single);
    }
    const attribute *detail = attribute_for_others(field, ATTRIBUTE_DETAIL);
    const attribute *rate = attribute_for_others(field, ATTRIBUTE_RATE);
    result->group = mention_of(attribute_for_others(field, ATTRIBUTE_GROUP));
    result->rate = rate && rate->number > 1 ? (uint16_t)rate->number : 0;
    result->rate_where = result->rate ? rate->where : (span){};
    result->detail = detail ? detail->name.text : nullptr;
    result->detail_where = detail ? detail->name.where : (span){};
    result->pinned_id = id ? (uint16_t)id->number : 0;
}

/* Fills in `field`, whose model holds what it inherits, if anything. */
static void check_field(checker *c, checked_field *field, const syntax_member *syntax,
                        const model_type *bare, const attribute_set *below)
{
    attribute_set written = read_attributes(c, &syntax->attributes, ON_FIELD);
    written.is_partial = written.is_partial || syntax->lost_attributes;
    field->attributes = written;
    if (below)
        inherit_attributes(&field->attributes, below);
    apply_attributes(c, field, bare, &written);
    model_field *result = &field->model;
    result->name = syntax->name.text;
    result->where = syntax->name.where;
    result->doc = syntax->doc ? syntax->doc : result->doc;
    result->initial =
        check_default(c, syntax, result->type, result->initial.value ? &result->initial : nullptr);
}

void declare_field(checker *c, own_members *own, const syntax_member *syntax,
                   const attribute_set *defaults)
{
    checked_field *field = ARENA_NEW(c->scratch, checked_field);
    check_field(c, field, syntax, resolve_type(c, syntax->type), defaults);
    field->entry = scope_declare(c, &own->names[FIELD_NAMES], syntax->name, "field", field);
    if (field->entry)
        VEC_PUSH(c->scratch, own->fields, field);
}

void declare_last_call(checker *c, own_members *own, const model_field *predicted)
{
    syntax_name name = {"last_call", c->active->syntax->name.where};
    const scope_entry *taken = scope_find(&own->names[FIELD_NAMES], name.text);
    if (taken) {
        if (!(((const checked_field *)taken->meaning)->model.flags & ENT_PROPERTY_LAST_CALL))
            diag_note(diag_error(c->errors, taken->where,
                                 "an entity with a @predicted field is given a 'last_call', so "
                                 "this needs another name"),
                      predicted->where, "'%s' is @predicted", predicted->name);
        return;
    }
    checked_field *field = ARENA_NEW(c->scratch, checked_field);
    const model_type *type = builtin_type(c, "u32");
    field->model = (model_field){
        .name = name.text,
        .doc = "The number of the owner's last call that the @predicted fields follow from.",
        .where = name.where,
        .type = type,
        .initial = {type->initial, c->active->syntax->name.text, name.where, false},
        .flags = ENT_PROPERTY_OWNER | ENT_PROPERTY_LAST_CALL,
    };
    field->entry = scope_declare(c, &own->names[FIELD_NAMES], name, "field", field);
    VEC_PUSH(c->scratch, own->fields, field);
}

checked_field *redeclare_field(checker *c, const syntax_member *syntax,
                               const checked_field *earlier)
{
    const model_field *before = &earlier->model;
    const model_type *bare = before->type->bare;
    const model_type *restated = syntax->type ? resolve_type(c, syntax->type) : bare;
    if (restated != bare) {
        if (restated == c->bad_type || bare == c->bad_type)
            return nullptr;
        diagnostic *entry = diag_error(c->errors, syntax->type->where,
                                       "'%s' is inherited as %s, and cannot become %s",
                                       before->name, bare->spelling, restated->spelling);
        diag_note(entry, before->where, "'%s' is declared here", before->name);
        return nullptr;
    }
    checked_field *field = ARENA_NEW(c->scratch, checked_field);
    field->model = *before;
    check_field(c, field, syntax, bare, &earlier->attributes);
    if (!((field->model.flags ^ before->flags) & ENT_PROPERTY_BASE))
        return field;
    bool was_base = before->flags & ENT_PROPERTY_BASE;
    if (earlier->attributes.is_partial)
        return nullptr;
    diagnostic *entry =
        diag_error(c->errors, field->attributes.given[ATTRIBUTE_AUDIENCE]->where,
                   "'%s' lives on the %s, and a child cannot move it to the %s", before->name,
                   was_base ? "base" : "cell", was_base ? "cell" : "base");
    diag_note(entry, before->where, "'%s' is declared here", before->name);
    return nullptr;
}

static void check_persistent_method(checker *c, const attribute *persistent, const attribute *side,
                                    bool is_unreliable, bool has_reply)
{
    if (side->number == ENT_SIDE_CLIENT)
        diag_help(diag_error(c->errors, persistent->where, "@persistent contradicts @client"),
                  "save a call to a @base method, and let its handler call the client");
    else if (is_unreliable)
        diag_help(diag_error(c->errors, persistent->where, "@persistent contradicts @unreliable"),
                  "a call that is saved is never dropped, so remove one of the two");
    else if (has_reply)
        diag_help(
            diag_error(c->errors, persistent->where, "a method with a reply cannot be @persistent"),
            "its caller may be gone by the time it runs; answer with another @persistent method");
}

void declare_method(checker *c, own_members *own, const syntax_member *syntax)
{
    attribute_set set = read_attributes(c, &syntax->attributes, ON_METHOD);
    const attribute *side = set.given[ATTRIBUTE_SIDE], *id = set.given[ATTRIBUTE_ID];
    const attribute *exposed = attribute_of(&set, ATTRIBUTE_EXPOSED);
    const attribute *unreliable = attribute_of(&set, ATTRIBUTE_UNRELIABLE);
    const attribute *persistent = attribute_of(&set, ATTRIBUTE_PERSISTENT);
    const model_type *arguments = resolve_arguments(c, syntax), *reply = resolve_reply(c, syntax);
    if (!side && !set.is_partial && !syntax->lost_attributes)
        diag_help(diag_error(c->errors, syntax->name.where,
                             "the method '%s' does not say where it runs", syntax->name.text),
                  "add @base, @cell or @client");
    if (!side)
        return;
    if (exposed && side->number == ENT_SIDE_CLIENT)
        diag_help(diag_error(c->errors, exposed->where, "@exposed contradicts @client"),
                  "@exposed lets the owning client call a @base or @cell method");
    else if (exposed && exposed->number && side->number == ENT_SIDE_BASE)
        diag_help(diag_error(c->errors, exposed->where, "@exposed(viewers) contradicts @base"),
                  "other clients see only the cell, so make it a @cell method");
    if (reply && side->number == ENT_SIDE_CLIENT)
        diag_help(
            diag_error(c->errors, syntax->type->where, "a @client method cannot have a reply"),
            "a server does not wait for a client; let it answer with an @exposed method");
    else if (reply && unreliable)
        diag_help(
            diag_error(c->errors, unreliable->where, "a method with a reply cannot be @unreliable"),
            "its caller always hears, so the call must arrive");
    if (persistent)
        check_persistent_method(c, persistent, side, unreliable, reply);
    checked_method *method = ARENA_NEW(c->memory, checked_method);
    method->was = set.was;
    method->model = (model_method){
        .name = syntax->name.text,
        .doc = syntax->doc,
        .where = syntax->name.where,
        .owner = c->active->syntax->name.text,
        .arguments = arguments,
        .reply = reply,
        .side = (ent_side)side->number,
        .flags = (uint8_t)((exposed ? ENT_METHOD_EXPOSED | exposed->number : 0) |
                           (unreliable ? ENT_METHOD_UNRELIABLE : 0) |
                           (persistent ? ENT_METHOD_PERSISTENT : 0)),
        .pinned_id = id ? (uint16_t)id->number : 0,
    };
    const char *what = arena_format(c->memory, "%s method", side->spelling);
    if (scope_declare(c, &own->names[side->number], syntax->name, what, method))
        VEC_PUSH(c->memory, own->methods, method);
}

void claim_member_names(checker *c, own_members *own)
{
    scope *fields = &own->names[FIELD_NAMES];
    for (size_t i = 0; i < fields->entries.count; i++) {
        checked_field *field = fields->entries.items[i]->meaning;
        if (!field->instance)
            field->model.was = scope_claim_all(c, fields, &field->attributes.was, field->model.name,
                                               field->model.was);
    }
    for (size_t i = 0; i < own->methods.count; i++) {
        checked_method *method = own->methods.items[i];
        method->model.was = scope_claim_all(c, &own->names[method->model.side], &method->was,
                                            method->model.name, (model_names){});
    }
}

model_names claim_declaration_names(checker *c, const former_names *was)
{
    const syntax_declaration *self = c->active->syntax;
    scope *names = &c->former_globals[self->kind];
    for (size_t i = 0; i < was->count; i++) {
        const symbol *live = symbol_named(c, was->items[i].text);
        if (live && live->syntax->kind == self->kind)
            scope_insert(c, names, live->syntax->name, nullptr);
    }
    return scope_claim_all(c, names, was, self->name.text, (model_names){});
}

void report_positions(checker *c, span where, const char *first, span first_where,
                      const char *second)
{
    diagnostic *entry =
        diag_error(c->errors, where, "both '%s' and '%s' are a @position", first, second);
    diag_help(entry, "an entity has at most one");
    diag_note(entry, first_where, "'%s' comes from here", first);
}

bool is_within_member_limit(checker *c, uint64_t count, const char *what)
{
    syntax_name name = c->active->syntax->name;
    if (count > ENT_MAX_PROPERTIES)
        diag_error(c->errors, name.where, "'%s' has %llu %s, past the limit of %d", name.text,
                   (unsigned long long)count, what, ENT_MAX_PROPERTIES);
    return count <= ENT_MAX_PROPERTIES;
}
