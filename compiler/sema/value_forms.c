/* How a value of each kind of type is written. */
#include "sema/checker.h"

#include <stdlib.h>
#include <string.h>

static const model_value *mismatch(checker *c, const syntax_value *found, const model_type *type,
                                   const char *form)
{
    diagnostic *entry =
        report_mismatch(c, found, arena_format(c->memory, "%s for %s", form, type->spelling));
    ent_kind kind = type->rt.kind;
    if (kind == ENT_KIND_VECTOR && type->rt.count <= 4)
        diag_help(entry, "write them alone, as in (%.*s)", (int)type->rt.count * 3 - 2,
                  "1, 2, 3, 4");
    else if (kind == ENT_KIND_STR && found->kind == SYNTAX_NAME && entry && !entry->fix)
        diag_help(entry, "write \"%s\"", span_text(c->memory, found->where));
    return nullptr;
}

static const model_value *holding(checker *c, model_value draft, const model_value *item)
{
    if (!item)
        return nullptr;
    draft.count = 1;
    draft.items = memcpy(ARENA_NEW(c->memory, const model_value *), &item, sizeof(void *));
    return make_value(c, draft);
}

static bool read_number(checker *c, const syntax_value *syntax, ent_kind kind, ent_number *result)
{
    literal number;
    return read_literal(c, syntax, ent_kind_is_float(kind) ? "a number" : "a whole number",
                        &number) &&
           literal_convert(c, &number, kind, result);
}

static const model_value *check_vector(checker *c, const syntax_value *syntax,
                                       const model_type *type)
{
    uint32_t count = type->rt.count, at = 0;
    if (syntax->kind != SYNTAX_TUPLE)
        return mismatch(c, syntax, type,
                        arena_format(c->memory, "%u numbers in parentheses", count));
    if (syntax->items.count != count) {
        value_error(c, syntax->where, "%s takes %u numbers, not %u", type->spelling, count,
                    syntax->items.count);
        return nullptr;
    }
    float *lanes = ARENA_ARRAY(c->memory, float, count);
    bool is_valid = true;
    for (const syntax_item *item = syntax->items.first; item; item = item->next) {
        ent_number lane = {};
        is_valid = read_number(c, item->value, ENT_KIND_F32, &lane) && is_valid;
        lanes[at++] = (float)lane.f;
    }
    return is_valid ? make_value(c, (model_value){type, .count = count, .lanes = lanes}) : nullptr;
}

static const model_value *check_text(checker *c, const syntax_value *syntax, const model_type *type)
{
    if (syntax->kind != SYNTAX_STRING)
        return mismatch(c, syntax, type, "text in quotes");
    bool is_text = type->rt.kind == ENT_KIND_STR;
    if (is_text && !ent_text_is_valid(syntax->text, syntax->size)) {
        diag_help(value_error(c, syntax->where, "text must be UTF-8 and hold no NUL"),
                  "a field of type bytes can hold anything");
        return nullptr;
    }
    if (type->rt.count && syntax->size > type->rt.count) {
        value_error(c, syntax->where, "this text takes %zu bytes, but %s holds at most %u",
                    syntax->size, type->spelling, type->rt.count);
        return nullptr;
    }
    return make_value(c,
                      (model_value){type, .count = (uint32_t)syntax->size, .bytes = syntax->text});
}

static bool check_item_count(checker *c, const syntax_value *syntax, const model_type *type)
{
    uint32_t count = syntax->items.count, bound = type->rt.count;
    bool is_exact = type->rt.kind == ENT_KIND_ARRAY;
    if (is_exact ? count != bound : bound && count > bound)
        value_error(c, syntax->where, "%s holds %s %u item%s, not %u", type->spelling,
                    is_exact ? "exactly" : "at most", bound, text_plural(bound), count);
    else if ((uint64_t)count * type->item->rt.size > ENT_MAX_VALUE_BYTES)
        value_error(c, syntax->where, "this value is larger than the limit of %d bytes (16 MiB)",
                    ENT_MAX_VALUE_BYTES);
    else
        return true;
    return false;
}

static int compare_keys(const void *left, const void *right)
{
    const model_value *a = (*(const model_value *const *)left)->items[0];
    const model_value *b = (*(const model_value *const *)right)->items[0];
    return a->bytes ? strcmp(a->bytes, b->bytes)
                    : number_compare(a->number, b->number, a->type->rt.scalar);
}

static const model_value *check_entry(checker *c, const syntax_item *item, const model_type *type,
                                      map *keys)
{
    const model_value **pair = ARENA_ARRAY(c->memory, const model_value *, 2);
    const model_value *key = pair[0] = check_value(c, item->key, type->members[0].type);
    pair[1] = check_value(c, item->value, type->members[1].type);
    if (!key)
        return nullptr;
    const syntax_value *earlier =
        key->bytes ? map_add(keys, key->bytes, item->key)
                   : map_add_bytes(keys, &key->number, sizeof key->number, item->key);
    if (earlier)
        diag_note(value_error(c, item->key->where, "duplicate key in this map"), earlier->where,
                  "the key is first given here");
    return pair[1] && !earlier ? make_value(c, (model_value){type, .count = 2, .items = pair})
                               : nullptr;
}

/* An array, a list or a map. */
static const model_value *check_items(checker *c, const syntax_value *syntax,
                                      const model_type *type)
{
    bool is_map = type->rt.kind == ENT_KIND_MAP;
    if (syntax->kind != (is_map ? SYNTAX_MAP : SYNTAX_ARRAY))
        return mismatch(c, syntax, type, is_map ? "{key: value, ...}" : "items in square brackets");
    bool is_valid = check_item_count(c, syntax, type);
    const model_value **items = ARENA_ARRAY(c->memory, const model_value *, syntax->items.count);
    map keys = {.memory = c->memory};
    uint32_t count = 0;
    uint64_t weight = 0;
    /* What is too heavy already is cut short here, and refused by check_value. */
    for (const syntax_item *item = syntax->items.first; item && weight <= MAX_VALUE_WEIGHT;
         item = item->next) {
        const model_value *value = is_map ? check_entry(c, item, type->item, &keys)
                                          : check_value(c, item->value, type->item);
        is_valid = is_valid && value;
        weight += value ? value->weight : 0;
        items[count++] = value;
    }
    if (!is_valid)
        return nullptr;
    if (is_map)
        qsort(items, count, sizeof(void *), compare_keys);
    return make_value(c, (model_value){type, .count = count, .items = items});
}

static const model_value *check_fields(checker *c, const syntax_items *arguments,
                                       const model_type *type)
{
    if (!arguments->count)
        return type->initial;
    uint32_t count = type->rt.member_count;
    const model_value **items = ARENA_ARRAY(c->memory, const model_value *, count);
    memcpy(items, type->initial->items, count * sizeof(void *));
    binder list = {type_scope(type), count, type->spelling, .what = "field"};
    bool is_valid = true;
    for (const syntax_item *argument = arguments->first; argument; argument = argument->next) {
        uint32_t at = bind_argument(c, &list, argument);
        if (at != MODEL_ABSENT)
            items[at] = check_value(c, argument->value, type->members[at].type);
        is_valid = is_valid && at != MODEL_ABSENT && items[at];
    }
    return is_valid ? make_value(c, (model_value){type, .count = count, .items = items}) : nullptr;
}

/* Whether `name` is the type's, or an alias of it. A broken declaration may have been either. */
static bool names_type(checker *c, syntax_name name, const model_type *type)
{
    symbol *found = symbol_named(c, name.text);
    if (!found || found->syntax->kind < SYNTAX_ALIAS || found->syntax->kind > SYNTAX_VARIANT)
        return false;
    return !symbol_resolve(c, found, name.where) || found->type == type;
}

static const model_value *check_struct(checker *c, const syntax_value *syntax,
                                       const model_type *type)
{
    if (syntax->kind == SYNTAX_CALL && !syntax->qualifier &&
        names_type(c, value_name(syntax), type))
        return check_fields(c, &syntax->items, type);
    diag_help(report_mismatch(c, syntax, arena_format(c->memory, "%s(...)", type->spelling)),
              "write %s(%s=value)", type->spelling, type->members[0].name);
    return nullptr;
}

/* The index of the member or arm that a value names, or MODEL_ABSENT after an error. */
static uint32_t find_choice(checker *c, const syntax_value *syntax, const model_type *type)
{
    bool is_enum = type->rt.kind == ENT_KIND_ENUM;
    bool has_form = !syntax->is_negated &&
                    (syntax->kind == SYNTAX_NAME || (!is_enum && syntax->kind == SYNTAX_CALL));
    if (!has_form || (syntax->qualifier && !names_type(c, value_qualifier(syntax), type))) {
        bool is_quoted =
            syntax->kind == SYNTAX_STRING && scope_find(type_scope(type), syntax->text);
        diagnostic *entry = report_mismatch(
            c, syntax,
            arena_format(c->memory, "%s of %s", is_enum ? "a member" : "an arm", type->spelling));
        diag_help(entry, is_quoted ? "write '%s' without quotes" : "write a name, such as '%s'",
                  is_quoted ? syntax->text : type->members[0].name);
        return MODEL_ABSENT;
    }
    const scope_entry *found = scope_find(type_scope(type), syntax->text);
    if (!found && (syntax->qualifier || !c->globals.is_open))
        scope_report_unknown(c, type_scope(type), value_name(syntax), type->spelling,
                             is_enum ? "member" : "arm");
    return found ? found->position : MODEL_ABSENT;
}

/* Whether the one argument of an arm is the whole struct, not its first field. */
static bool is_whole_struct(checker *c, const syntax_value *value, const model_type *type)
{
    symbol *constant = named_constant(c, value);
    if (constant && symbol_resolve(c, constant, value->where))
        return constant->constant->value && constant->constant->value->type == type;
    return value->kind == SYNTAX_CALL && strcmp(value->text, type->spelling) == 0;
}

static const model_value *check_arm(checker *c, const syntax_value *syntax, const model_type *type)
{
    const syntax_item *first = syntax->items.first;
    bool is_single = syntax->items.count == 1 && !first->key;
    if (!first)
        return type->initial;
    if (type->rt.kind == ENT_KIND_STRUCT && !(is_single && is_whole_struct(c, first->value, type)))
        return check_fields(c, &syntax->items, type);
    if (is_single || type == c->bad_type)
        return check_value(c, first->value, type);
    diag_help(value_error(c, syntax->where, "'%s' holds one value, of type %s", syntax->text,
                          type->spelling),
              "write %s(%s)", syntax->text,
              type->rt.kind == ENT_KIND_VECTOR ? "(x, y, ...)" : "value");
    return nullptr;
}

static const model_value *check_choice(checker *c, const syntax_value *syntax,
                                       const model_type *type)
{
    uint32_t index = find_choice(c, syntax, type);
    if (index == MODEL_ABSENT)
        return nullptr;
    model_value draft = {type, type->rt.members[index].value, .index = index};
    if (type->members[index].type)
        return holding(c, draft, check_arm(c, syntax, type->members[index].type));
    if (!syntax->items.count)
        return make_value(c, draft);
    value_error(c, syntax->where, "'%s' holds nothing, so it takes no arguments", syntax->text);
    return nullptr;
}

const model_value *check_form(checker *c, const syntax_value *syntax, const model_type *type)
{
    bool is_none = is_word(syntax, "none") && !syntax->is_negated;
    model_value draft = {.type = type};
    switch (type->rt.kind) {
    case ENT_KIND_BOOL:
        draft.number.u = is_word(syntax, "true");
        if (syntax->is_negated || (!draft.number.u && !is_word(syntax, "false")))
            return mismatch(c, syntax, type, "true or false");
        return make_value(c, draft);
    case ENT_KIND_REF:
        return is_none ? type->initial : mismatch(c, syntax, type, "none");
    case ENT_KIND_OPTIONAL:
        return is_none ? type->initial : holding(c, draft, check_value(c, syntax, type->item));
    case ENT_KIND_VECTOR:
        return check_vector(c, syntax, type);
    case ENT_KIND_STR:
    case ENT_KIND_BYTES:
        return check_text(c, syntax, type);
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        return check_items(c, syntax, type);
    case ENT_KIND_STRUCT:
        return check_struct(c, syntax, type);
    case ENT_KIND_ENUM:
    case ENT_KIND_VARIANT:
        return check_choice(c, syntax, type);
    default:
        return read_number(c, syntax, type->rt.kind, &draft.number) ? make_value(c, draft)
                                                                    : nullptr;
    }
}
