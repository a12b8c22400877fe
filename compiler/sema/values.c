/* Making values, the defaults of types, and the checks that every value passes: constants are
 * replaced, then the form is checked (value_forms.c), then the range. */
#include "sema/checker.h"

#include "value/value.h"

#include <math.h>
#include <string.h>

const model_value *make_value(checker *c, model_value draft)
{
    const ent_type *type = &draft.type->rt;
    bool holds_items = draft.fill || draft.items;
    bool is_sequence = type->kind == ENT_KIND_LIST || type->kind == ENT_KIND_MAP;
    bool count_is_stored = is_sequence || type->kind == ENT_KIND_OPTIONAL || draft.bytes;
    draft.weight = 1 + (holds_items ? 0 : draft.count);
    draft.pooled_bytes = is_sequence ? (uint64_t)draft.count * type->item->size : 0;
    draft.is_zero = !draft.number.u && !(count_is_stored && draft.count) &&
                    !(type->kind == ENT_KIND_VARIANT && draft.index) &&
                    !(type->kind == ENT_KIND_STR && !type->count); /* it points to "" */
    for (uint32_t i = 0; holds_items && i < (draft.fill ? 1 : draft.count); i++) {
        const model_value *item = model_value_item(&draft, i);
        draft.weight += item->weight * (draft.fill ? draft.count : 1);
        draft.pooled_bytes += item->pooled_bytes * (draft.fill ? draft.count : 1);
        draft.is_zero = draft.is_zero && item->is_zero;
    }
    for (uint32_t i = 0; draft.lanes && i < draft.count; i++)
        draft.is_zero = draft.is_zero && draft.lanes[i] == 0 && !signbit(draft.lanes[i]);
    model_value *value = ARENA_NEW(c->memory, model_value);
    *value = draft;
    return value;
}

const model_value *initial_value(checker *c, const model_type *type)
{
    static const float zero_lanes[16], identity_lanes[4] = {0, 0, 0, 1};
    model_value value = {.type = type->bare};
    ent_kind kind = type->rt.kind;
    if (kind == ENT_KIND_ENUM) {
        value.number = type->rt.members[0].value;
    } else if (kind == ENT_KIND_STR || kind == ENT_KIND_BYTES) {
        value.bytes = "";
    } else if (ent_starts_as_identity(&type->rt)) {
        value.count = COUNT_OF(identity_lanes);
        value.lanes = identity_lanes;
    } else if (kind == ENT_KIND_VECTOR || kind == ENT_KIND_ARRAY) {
        value.count = type->rt.count;
        value.lanes = type->item ? nullptr : zero_lanes;
        value.fill = type->item ? type->item->initial : nullptr;
    } else if (kind == ENT_KIND_VARIANT && type->members[0].type) {
        value.count = 1;
        value.items = &type->members[0].type->initial;
    } else if (kind == ENT_KIND_STRUCT) {
        value.count = type->rt.member_count;
        const model_value **items = ARENA_ARRAY(c->memory, const model_value *, value.count);
        for (uint32_t i = 0; i < value.count; i++)
            items[i] = type->members[i].initial.value;
        value.items = items;
    }
    return make_value(c, value);
}

static bool is_within(ent_number number, const ent_type *type)
{
    if (ent_kind_is_float(type->scalar) && isnan(number.f))
        return false;
    return number_compare(number, type->min, type->scalar) >= 0 &&
           number_compare(number, type->max, type->scalar) <= 0;
}

bool value_is_in_range(const model_value *value, const model_type *type)
{
    if (!(type->rt.flags & ENT_TYPE_RANGED))
        return true;
    for (uint32_t i = 0; value->lanes && i < value->count; i++)
        if (!is_within((ent_number){.f = value->lanes[i]}, &type->rt))
            return false;
    return value->lanes || is_within(value->number, &type->rt);
}

diagnostic *value_error(checker *c, span where, const char *format, ...)
{
    if (c->constant_failed)
        return nullptr;
    const syntax_value *use = c->constant_use;
    va_list arguments;
    va_start(arguments, format);
    diagnostic *entry =
        diag_vreport(c->errors, DIAG_ERROR, use ? use->where : where, format, arguments);
    va_end(arguments);
    if (use)
        diag_note(entry, where, "'%s' gets its value here", use->text);
    c->constant_failed = use != nullptr;
    return entry;
}

/* A member wins over a constant of the same name. */
static bool names_member(const syntax_value *syntax, const model_type *type)
{
    if (type->rt.kind == ENT_KIND_OPTIONAL)
        type = type->item;
    return (type->rt.kind == ENT_KIND_ENUM || type->rt.kind == ENT_KIND_VARIANT) &&
           scope_find(type_scope(type), syntax->text);
}

/* A constant is checked once for each type, and only up to its first error, so constants that are
 * built from constants cost no more than their text. */
static const model_value *check_constant(checker *c, const syntax_value *use, symbol *constant,
                                         const model_type *type)
{
    const void *key[2] = {constant, type};
    const model_value *value = map_get_bytes(&c->constant_values, key, sizeof key);
    if (value || !symbol_resolve(c, constant, use->where))
        return value;
    const syntax_value *outer_use = c->constant_use;
    c->constant_use = outer_use ? outer_use : use;
    value = check_value(c, constant->syntax->value, type);
    c->constant_use = outer_use;
    c->constant_failed = outer_use && !value;
    if (value)
        map_add_bytes(&c->constant_values, key, sizeof key, value);
    return value;
}

const model_value *check_value(checker *c, const syntax_value *syntax, const model_type *type)
{
    if (type == c->bad_type || c->constant_failed || c->is_too_large ||
        !enter_nesting(c, syntax->where))
        return nullptr;
    symbol *constant = syntax->is_negated ? nullptr : named_constant(c, syntax);
    bool is_constant = constant && !names_member(syntax, type);
    const model_value *value = is_constant ? check_constant(c, syntax, constant, type->bare)
                                           : check_form(c, syntax, type->bare);
    c->nesting--;
    if (value && !is_constant && value != type->initial)
        spend_on_value(c, value, (c->constant_use ? c->constant_use : syntax)->where);
    if (value && value->weight > MAX_VALUE_WEIGHT) {
        value_error(c, syntax->where, "this value expands past the limit of %u values",
                    MAX_VALUE_WEIGHT);
        return nullptr;
    }
    if (value && !value_is_in_range(value, type)) {
        value_error(c, syntax->where, "%s is outside the field's %s",
                    value->lanes ? "a part of this vector"
                                 : spell_number(c->memory, value->number, type->rt.scalar),
                    spell_range(c->memory, type));
        return nullptr;
    }
    return value;
}
