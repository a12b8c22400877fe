/* Reads attributes: which exist, where each may stand, and what arguments it takes. */
#include "sema/attributes.h"

#include "sema/foreign.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define PLACE(place) (1U << (place))
#define ON_FIELDS (PLACE(ON_FIELD) | PLACE(ON_COMPONENT))
#define ON_RENAMED (~(PLACE(ON_ARGUMENT) | PLACE(ON_LEVEL) | PLACE(ON_OVERRIDE)))

typedef struct attribute_form {
    const char *spelling;
    attribute_id id;
    unsigned places;
    uint32_t least, most; /* arguments */
    const char *usage;
} attribute_form;

static const attribute_form forms[] = {
    {"@cell_private", ATTRIBUTE_AUDIENCE, ON_FIELDS, 0, 0, ""},
    {"@cell_public", ATTRIBUTE_AUDIENCE, ON_FIELDS, 0, 0, ""},
    {"@own_client", ATTRIBUTE_AUDIENCE, ON_FIELDS, 0, 0, ""},
    {"@cell_public_and_own", ATTRIBUTE_AUDIENCE, ON_FIELDS, 0, 0, ""},
    {"@other_clients", ATTRIBUTE_AUDIENCE, ON_FIELDS, 0, 0, ""},
    {"@all_clients", ATTRIBUTE_AUDIENCE, ON_FIELDS, 0, 0, ""},
    {"@base", ATTRIBUTE_AUDIENCE, ON_FIELDS, 0, 0, ""},
    {"@base_and_client", ATTRIBUTE_AUDIENCE, ON_FIELDS, 0, 0, ""},
    {"@persistent", ATTRIBUTE_PERSISTENT, ON_FIELDS | PLACE(ON_METHOD), 0, 1, ""},
    {"@index", ATTRIBUTE_INDEX, ON_FIELDS, 0, 1, ""},
    {"@unique", ATTRIBUTE_UNIQUE, ON_FIELDS, 0, 1, ""},
    {"@position", ATTRIBUTE_POSITION, PLACE(ON_FIELD), 0, 1, ", @position(xy) or @position(xyz)"},
    {"@detail", ATTRIBUTE_DETAIL, ON_FIELDS, 1, 1, "(level)"},
    {"@volatile", ATTRIBUTE_VOLATILE, ON_FIELDS, 0, 1, "(threshold)"},
    {"@quantize", ATTRIBUTE_QUANTIZE, ON_FIELDS | PLACE(ON_STRUCT_FIELD), 1, 1, "(step)"},
    {"@range", ATTRIBUTE_RANGE, ON_FIELDS | PLACE(ON_STRUCT_FIELD) | PLACE(ON_ARGUMENT), 2, 2,
     "(min, max)"},
    {"@id", ATTRIBUTE_ID, PLACE(ON_FIELD) | PLACE(ON_METHOD) | PLACE(ON_ENTITY), 1, 1, "(number)"},
    {"@was", ATTRIBUTE_WAS, ON_RENAMED, 1, UINT32_MAX, "(old_name)"},
    {"@base", ATTRIBUTE_SIDE, PLACE(ON_METHOD), 0, 0, ""},
    {"@cell", ATTRIBUTE_SIDE, PLACE(ON_METHOD), 0, 0, ""},
    {"@client", ATTRIBUTE_SIDE, PLACE(ON_METHOD), 0, 0, ""},
    {"@exposed", ATTRIBUTE_EXPOSED, PLACE(ON_METHOD), 0, 1, " or @exposed(viewers)"},
    {"@unreliable", ATTRIBUTE_UNRELIABLE, PLACE(ON_METHOD), 0, 1, ""},
    {"@levels", ATTRIBUTE_LEVELS, PLACE(ON_ENTITY), 1, 1, "(Table)"},
    {"@fallback", ATTRIBUTE_FALLBACK, PLACE(ON_ENUM_MEMBER) | PLACE(ON_ARM), 1, 1, "(name)"},
    {"@group", ATTRIBUTE_GROUP, ON_FIELDS | PLACE(ON_ENTITY), 1, 1, "(key)"},
    {"@hidden", ATTRIBUTE_HIDDEN, PLACE(ON_ENTITY), 1, 1, "(flag)"},
    {"@shown_to", ATTRIBUTE_SHOWN_TO, PLACE(ON_ENTITY), 1, 1, "(key)"},
    {"@view", ATTRIBUTE_VIEW, PLACE(ON_ENTITY), 1, 1, "(radius)"},
    {"@global", ATTRIBUTE_GLOBAL, PLACE(ON_ENTITY), 0, 1, ""},
    {"@priority", ATTRIBUTE_PRIORITY, PLACE(ON_ENTITY), 1, 1, "(weight)"},
    {"@rate", ATTRIBUTE_RATE, ON_FIELDS | PLACE(ON_LEVEL), 1, 1, "(ticks)"},
    {"@clamp", ATTRIBUTE_CLAMP, ON_FIELDS, 0, 1, ""},
    {"@angle", ATTRIBUTE_ANGLE, ON_FIELDS, 0, 1, ""},
    {"@predicted", ATTRIBUTE_PREDICTED, ON_FIELDS, 0, 1, ""},
    {"@history", ATTRIBUTE_HISTORY, ON_FIELDS, 1, 1, "(ticks)"},
};

static const char *const place_phrases[] = {
    [ON_FIELD] = "a field",
    [ON_COMPONENT] = "a component",
    [ON_ENTITY] = "an entity",
    [ON_INSTANCE] = "a component in an entity",
    [ON_METHOD] = "a method",
    [ON_ARGUMENT] = "a method's argument",
    [ON_STRUCT_FIELD] = "a struct's field",
    [ON_ENUM_MEMBER] = "an enum's member",
    [ON_ARM] = "a variant's arm",
    [ON_TYPE] = "this kind of declaration",
    [ON_LEVEL] = "a level",
    [ON_OVERRIDE] = "a new value for an entity's field",
};

static const char *misplacement_advice(const attribute_form *form, attribute_place place)
{
    if (place == ON_OVERRIDE)
        return "an entity changes only values; a child component can change attributes too";
    if (form->id == ATTRIBUTE_SIDE && (ON_FIELDS & PLACE(place)))
        return "a field takes an audience, such as @cell_private, @own_client or @all_clients";
    if (form->id == ATTRIBUTE_AUDIENCE && place == ON_METHOD)
        return "a method runs on one side: @base, @cell or @client";
    if (form->places == PLACE(ON_METHOD))
        return "it goes on a method";
    if (form->places == PLACE(ON_ENTITY))
        return "it goes after an entity's name";
    if (form->id == ATTRIBUTE_FALLBACK)
        return "it goes on an enum's member or a variant's arm";
    if (place == ON_INSTANCE)
        return "put it where the component is declared, or declare a child component that has it";
    if (place == ON_STRUCT_FIELD || place == ON_ARM || place == ON_TYPE)
        return "put it on the field of the component or entity that holds the value";
    return form->places & PLACE(ON_FIELD) ? "it goes on a field" : nullptr;
}

static void report_unknown(checker *c, syntax_name name, attribute_place place)
{
    diagnostic *entry = diag_error(c->errors, name.where, "unknown attribute '%s'", name.text);
    bool has_foreign_names = PLACE(place) & (ON_FIELDS | PLACE(ON_METHOD));
    if (!entry ||
        (has_foreign_names && advise_on_foreign_attribute(entry, name.text, place == ON_METHOD)))
        return;
    suggestion guess = {.typed = name.text};
    buffer all = {.memory = c->memory};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!(forms[i].places & PLACE(place)))
            continue;
        suggestion_offer(&guess, forms[i].spelling);
        buffer_format(&all, "%s%s", all.size ? ", " : "", forms[i].spelling);
    }
    if (!diag_suggest(entry, guess.best))
        diag_help(entry, "%s takes %s", place_phrases[place],
                  all.size ? all.bytes : "no attribute");
}

static const attribute_form *find_form(checker *c, syntax_name name, attribute_place place)
{
    const attribute_form *misplaced = nullptr;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (forms[i].spelling[1] != name.text[1] || strcmp(forms[i].spelling, name.text) != 0)
            continue;
        if (forms[i].places & PLACE(place))
            return &forms[i];
        misplaced = misplaced ? misplaced : &forms[i];
    }
    if (misplaced) {
        diagnostic *entry = diag_error(c->errors, name.where, "%s does not apply to %s", name.text,
                                       place_phrases[place]);
        const char *advice = misplacement_advice(misplaced, place);
        if (advice)
            diag_help(entry, "%s", advice);
        return nullptr;
    }
    report_unknown(c, name, place);
    return nullptr;
}

/* Whether the one argument is `false`, written out or through a constant. */
static bool is_switched_off(checker *c, const attribute_form *form, const syntax_items *arguments)
{
    if (arguments->count != 1 || form->id < ATTRIBUTE_DETAIL || form->id > ATTRIBUTE_RANGE)
        return false;
    const syntax_value *value = arguments->first->value;
    symbol *constant = form->id < ATTRIBUTE_VIEW ? nullptr : named_constant(c, value);
    return is_word(constant ? constant->syntax->value : value, "false");
}

/* An argument may be named as in the usage, in its own position. */
static bool is_named_rightly(const attribute_form *form, const syntax_item *argument, bool is_first)
{
    if (!argument->key)
        return true;
    if (*form->usage != '(')
        return false;
    const char *name = strpbrk(form->usage, is_first ? "(" : " ");
    size_t size = strlen(argument->key->text);
    return name && strncmp(name + 1, argument->key->text, size) == 0 && ispunct(name[size + 1]) &&
           name[size + 1] != '_';
}

static bool has_right_arguments(checker *c, const attribute_form *form,
                                const syntax_attribute *syntax)
{
    const syntax_items *arguments = &syntax->arguments.items;
    bool is_right = arguments->count >= form->least && arguments->count <= form->most;
    for (const syntax_item *each = arguments->first; each; each = each->next)
        is_right = is_right && is_named_rightly(form, each, each == arguments->first);
    if (!is_right)
        diag_help(diag_error(c->errors, syntax->where, "wrong arguments for %s", form->spelling),
                  "write %s%s", form->spelling, form->usage);
    return is_right;
}

static bool read_name(checker *c, const syntax_value *value, bool allows_dot, syntax_name *name)
{
    if (value->kind != SYNTAX_NAME || value->is_negated || (value->qualifier && !allows_dot)) {
        diagnostic *entry = diag_error(c->errors, value->where, "expected a name%s",
                                       value->qualifier ? " with no dot" : "");
        if (value->kind == SYNTAX_STRING)
            diag_help(entry, "write it without quotes");
        else if (value->qualifier)
            diag_help(entry, "only a field or a method can move from one component to another");
        return false;
    }
    *name = (syntax_name){value->text, value->where};
    if (value->qualifier)
        name->text = arena_format(c->memory, "%s.%s", value->qualifier, value->text);
    return true;
}

static bool read_fallback(checker *c, const syntax_value *value, syntax_name *name)
{
    if (value->kind != SYNTAX_NAME || !value->qualifier)
        return read_name(c, value, false, name);
    diag_help(diag_error(c->errors, value->where, "expected a name with no dot"),
              "a fallback is of the same type, so write @fallback(%s)", value->text);
    return false;
}

static bool read_range(checker *c, const syntax_item *first, attribute *range)
{
    range->numbers = ARENA_ARRAY(c->scratch, literal, 2);
    literal *min = &range->numbers[0], *max = &range->numbers[1];
    bool has_min = read_literal(c, first->value, "a number", min);
    if (!read_literal(c, first->next->value, "a number", max) || !has_min)
        return false;
    if (isnan(min->real) || isnan(max->real))
        diag_error(c->errors, range->where, "a bound of @range cannot be nan");
    else if (min->real > max->real)
        diag_help(diag_error(c->errors, range->where, "this range is empty: %s is more than %s",
                             literal_text(c, min), literal_text(c, max)),
                  "write @range(min, max)");
    return min->real <= max->real;
}

static bool read_priority(checker *c, const syntax_value *value, attribute *result)
{
    result->numbers = ARENA_NEW(c->scratch, literal);
    if (!read_distance(c, value, "a priority", false, result->numbers))
        return false;
    bool fits = result->numbers->real >= 0.01 && result->numbers->real <= 100;
    if (!fits)
        diag_help(diag_error(c->errors, value->where, "a priority is from 0.01 to 100, not %s",
                             literal_text(c, result->numbers)),
                  "an entity with no @priority has 1");
    return fits;
}

static bool read_switch(checker *c, const syntax_item *first, attribute *result)
{
    const model_value *on = first ? check_value(c, first->value, builtin_type(c, "bool")) : nullptr;
    result->is_off = on && !on->number.u;
    return on || !first;
}

/* A switch that also takes a word, as in @position(xy). */
static bool read_mode(checker *c, const attribute_form *form, const syntax_item *first,
                      attribute *result)
{
    static const struct {
        const char *word;
        attribute_id id;
        uint32_t flags;
    } modes[] = {{"xz", ATTRIBUTE_POSITION, 0},
                 {"xy", ATTRIBUTE_POSITION, ENT_PROPERTY_XY},
                 {"xyz", ATTRIBUTE_POSITION, ENT_PROPERTY_XYZ},
                 {"viewers", ATTRIBUTE_EXPOSED, ENT_METHOD_VIEWERS}};
    const syntax_value *value = first ? first->value : nullptr;
    if (!value || value->kind != SYNTAX_NAME || is_builtin_value_name(value->text) ||
        named_constant(c, value))
        return read_switch(c, first, result);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        result->number = modes[i].flags;
        if (modes[i].id == form->id && is_word(value, modes[i].word))
            return true;
    }
    diag_help(diag_error(c->errors, value->where, "wrong arguments for %s", form->spelling),
              "write %s%s", form->spelling, form->usage);
    return false;
}

static bool read_arguments(checker *c, const attribute_form *form, const syntax_item *first,
                           attribute *result)
{
    uint16_t flags = 0;
    switch (form->id) {
    case ATTRIBUTE_AUDIENCE:
        model_audience_flags(form->spelling + 1, &flags);
        result->number = flags;
        return true;
    case ATTRIBUTE_SIDE:
        while (strcmp(model_side_name((ent_side)result->number), form->spelling + 1) != 0)
            result->number++;
        return true;
    case ATTRIBUTE_DETAIL:
    case ATTRIBUTE_LEVELS:
        return first && read_name(c, first->value, false, &result->name);
    case ATTRIBUTE_FALLBACK:
        return first && read_fallback(c, first->value, &result->name);
    case ATTRIBUTE_VOLATILE:
        result->numbers = ARENA_NEW(c->scratch, literal);
        return !first || read_distance(c, first->value, "a threshold", true, result->numbers);
    case ATTRIBUTE_QUANTIZE:
        result->numbers = ARENA_NEW(c->scratch, literal);
        return first && read_distance(c, first->value, "a step", false, result->numbers);
    case ATTRIBUTE_RANGE:
        return first && read_range(c, first, result);
    case ATTRIBUTE_ID:
        return first && read_count(c, first->value, "an id", 1, UINT16_MAX, &result->number);
    case ATTRIBUTE_GROUP:
    case ATTRIBUTE_HIDDEN:
    case ATTRIBUTE_SHOWN_TO:
        return first && read_name(c, first->value, true, &result->name);
    case ATTRIBUTE_VIEW:
        result->numbers = ARENA_NEW(c->scratch, literal);
        return first && read_distance(c, first->value, "a radius", false, result->numbers);
    case ATTRIBUTE_PRIORITY:
        return first && read_priority(c, first->value, result);
    case ATTRIBUTE_RATE:
        return first &&
               read_count(c, first->value, "a rate in ticks", 1, ENT_MAX_RATE, &result->number);
    case ATTRIBUTE_HISTORY:
        return first && read_count(c, first->value, "a history in ticks", 1, ENT_MAX_HISTORY,
                                   &result->number);
    case ATTRIBUTE_POSITION:
    case ATTRIBUTE_EXPOSED:
        return read_mode(c, form, first, result);
    default:
        return read_switch(c, first, result);
    }
}

static void report_repeat(checker *c, const attribute *second, const attribute *first,
                          attribute_id id)
{
    diagnostic *entry;
    if (strcmp(first->spelling, second->spelling) == 0) {
        entry = diag_error(c->errors, second->where, "%s is given twice", second->spelling);
    } else {
        entry = diag_error(c->errors, second->where, "%s contradicts %s", second->spelling,
                           first->spelling);
        diag_help(entry, "%s",
                  id == ATTRIBUTE_SIDE ? "a method runs on one side; declare it once for each"
                                       : "a field has one audience");
    }
    diag_note(entry, first->where, "%s is given here", first->spelling);
}

static void read_former_names(checker *c, const syntax_attribute *syntax, attribute_place place,
                              attribute_set *set)
{
    syntax_name name;
    for (const syntax_item *each = syntax->arguments.items.first; each; each = each->next)
        if (read_name(c, each->value, place == ON_FIELD || place == ON_METHOD, &name))
            VEC_PUSH(c->memory, set->was, name);
}

static bool read_attribute(checker *c, const syntax_attribute *syntax, attribute_place place,
                           attribute_set *set)
{
    const attribute_form *form = find_form(c, syntax->name, place);
    bool is_off = form && is_switched_off(c, form, &syntax->arguments.items);
    if (!form || (!is_off && !has_right_arguments(c, form, syntax)))
        return false;
    if (form->id == ATTRIBUTE_WAS) {
        read_former_names(c, syntax, place, set);
        return true;
    }
    attribute *result = ARENA_NEW(c->scratch, attribute);
    *result =
        (attribute){syntax->where, form->spelling, is_off, .is_default = place == ON_COMPONENT};
    if (!is_off && !read_arguments(c, form, syntax->arguments.items.first, result))
        return false;
    if (set->given[form->id]) {
        report_repeat(c, result, set->given[form->id], form->id);
        return false;
    }
    set->given[form->id] = result;
    return true;
}

attribute_set read_attributes(checker *c, const syntax_attributes *list, attribute_place place)
{
    attribute_set set = {};
    for (const syntax_attribute *each = list->first; each; each = each->next)
        if (!read_attribute(c, each, place, &set))
            set.is_partial = true;
    return set;
}

const attribute *attribute_of(const attribute_set *set, attribute_id id)
{
    return set->given[id] && !set->given[id]->is_off ? set->given[id] : nullptr;
}

void inherit_attributes(attribute_set *set, const attribute_set *below)
{
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
        set->given[i] = set->given[i] ? set->given[i] : below->given[i];
    set->is_partial = set->is_partial || below->is_partial;
}
