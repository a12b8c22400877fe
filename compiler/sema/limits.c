/* Applies @range, @quantize, @clamp and @angle to a type, and holds a field's default to them. */
#include "sema/attributes.h"

#include "value/value.h"

#include <math.h>

bool is_measurable(const model_type *type)
{
    unsigned kind = type->rt.kind;
    return ent_kind_is_integer(kind) || ent_kind_is_float(kind) ||
           (kind == ENT_KIND_VECTOR && type->rt.count <= 4);
}

bool attribute_fits(checker *c, const attribute *given, const model_type *type, bool fits,
                    const char *fitting)
{
    if (!given || type == c->bad_type)
        return false;
    if (!fits && !given->is_default)
        diag_help(diag_error(c->errors, given->where, "%s does not fit the type %s",
                             given->spelling, type->spelling),
                  "it fits %s", fitting);
    return fits;
}

/* A component's range is for fields of many types, so each takes the part that it can hold. */
static ent_number nearest_bound(const literal *bound, ent_kind kind, bool is_min)
{
    ent_number exact;
    if (literal_fits(bound, kind, &exact) || ent_kind_is_float(kind))
        return exact;
    double whole = is_min ? ceil(bound->real) : floor(bound->real);
    ent_number least = integer_least(kind), most = integer_most(kind);
    if (whole <= (double)least.i)
        return least;
    if (whole >= (double)most.u)
        return most;
    return whole < 0 ? (ent_number){.i = (int64_t)whole} : (ent_number){.u = (uint64_t)whole};
}

static void apply_range(checker *c, const attribute *range, const model_type *bare,
                        ent_type *limits)
{
    ent_kind kind = bare->rt.scalar;
    ent_number min, max;
    if (!attribute_fits(c, range, bare, is_measurable(bare), "numbers, vec2, vec3, vec4 and quat"))
        return;
    if (range->is_default) {
        min = nearest_bound(&range->numbers[0], kind, true);
        max = nearest_bound(&range->numbers[1], kind, false);
    } else {
        bool has_min = literal_convert(c, &range->numbers[0], kind, &min);
        if (!literal_convert(c, &range->numbers[1], kind, &max) || !has_min)
            return;
    }
    if (number_compare(min, max, kind) <= 0)
        *limits = (ent_type){.flags = ENT_TYPE_RANGED, .min = min, .max = max};
    else if (!range->is_default)
        diag_error(c->errors, range->where, "this range is empty");
}

static void apply_step(checker *c, const attribute *quantize, const model_type *bare,
                       ent_type *limits)
{
    bool is_integer = ent_kind_is_integer(bare->rt.kind);
    if (!attribute_fits(c, quantize, bare,
                        is_measurable(bare) && !(is_integer && bare->rt.size > 4),
                        "floats, vec2, vec3, vec4, quat and integers of up to 32 bits"))
        return;
    const literal *step = quantize->numbers;
    if (!is_integer ||
        (step->real == floor(step->real) && step->real <= (double)integer_most(bare->rt.kind).u))
        limits->step = step->real;
    else if (!quantize->is_default)
        diag_error(c->errors, step->use->where,
                   "a step for %s must be a whole number that it holds, not %s", bare->spelling,
                   literal_text(c, step));
}

/* Whether the field has an attribute that says what happens at the ends of its range. */
static bool has_rule_for_ends(checker *c, const attribute_set *set, attribute_id id,
                              const ent_type *limits)
{
    const attribute *given = attribute_of(set, id);
    if (given && !given->is_default && !set->is_partial && !attribute_of(set, ATTRIBUTE_RANGE))
        diag_help(diag_error(c->errors, given->where, "%s needs a @range", given->spelling), "%s",
                  id == ATTRIBUTE_ANGLE ? "give it one turn, as in @range(0, 360)"
                                        : "add @range(min, max)");
    return given && limits->flags & ENT_TYPE_RANGED;
}

static bool is_angle(checker *c, const attribute_set *set, const model_type *bare,
                     const ent_type *limits)
{
    const attribute *angle = attribute_of(set, ATTRIBUTE_ANGLE);
    if (!has_rule_for_ends(c, set, ATTRIBUTE_ANGLE, limits) ||
        !attribute_fits(c, angle, bare,
                        ent_kind_is_float(bare->rt.scalar) && !ent_type_is_quat(&bare->rt),
                        "floats, vec2, vec3 and vec4"))
        return false;
    double turn = limits->max.f - limits->min.f;
    if (!(turn > 0 && isfinite(turn)) && !angle->is_default)
        diag_error(c->errors, angle->where,
                   "the @range of an @angle needs two finite ends that differ");
    return turn > 0 && isfinite(turn);
}

const model_type *apply_limits(checker *c, const model_type *bare, const attribute_set *set)
{
    ent_type limits = {};
    apply_range(c, attribute_of(set, ATTRIBUTE_RANGE), bare, &limits);
    apply_step(c, attribute_of(set, ATTRIBUTE_QUANTIZE), bare, &limits);
    if (has_rule_for_ends(c, set, ATTRIBUTE_CLAMP, &limits))
        limits.flags |= ENT_TYPE_CLAMPED;
    if (is_angle(c, set, bare, &limits))
        limits.flags |= ENT_TYPE_ANGLE;
    return limited_type(c, bare, &limits);
}

/* The value nearest zero that the range allows. It stands in for a default that was refused, so
 * that those who inherit the field have nothing more to report. */
static const model_value *value_in_range(checker *c, const model_type *type)
{
    model_value value = *type->initial;
    if (value_is_in_range(&value, type))
        return type->initial;
    bool is_above = number_compare(type->rt.min, (ent_number){}, type->rt.scalar) > 0;
    value.number = is_above ? type->rt.min : type->rt.max;
    value.lanes = nullptr;
    return make_value(c, value);
}

model_default check_default(checker *c, const syntax_member *field, const model_type *type,
                            const model_default *inherited)
{
    const char *owner = c->active->syntax->name.text;
    if (field->value) {
        const model_value *value = check_value(c, field->value, type);
        return (model_default){value ? value : value_in_range(c, type), owner, field->value->where,
                               true};
    }
    model_default result =
        inherited ? *inherited : (model_default){nullptr, owner, field->name.where, false};
    if (!result.is_written) /* a quat's depends on the range, which a child may have changed */
        result.value = type->initial;
    if (value_is_in_range(result.value, type))
        return result;
    const char *start = ent_type_is_quat(&type->rt) ? "starts at (0, 0, 0, 1), which is"
                                                    : "starts at zero, which is";
    diagnostic *entry =
        diag_error(c->errors, field->name.where, "'%s' %s outside its %s", field->name.text,
                   result.is_written ? "inherits a default" : start, spell_range(c->memory, type));
    diag_help(entry, "give it a default within the range");
    if (result.is_written)
        diag_note(entry, result.where, "the default is given here");
    result.value = value_in_range(c, type);
    return result;
}
