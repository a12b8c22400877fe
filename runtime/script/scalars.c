/* A script's value as a bool, number, enum or ref. Nothing is wrapped or cut to fit. */
#include "quick.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdckdint.h>
#include <stdio.h>

/* Below this, a float that is whole is the one integer that it looks like. */
#define EXACT_FLOATS 0x1p53
/* From here up, a double rounds to an infinite float. */
#define PAST_FLOATS 0x1.ffffffp127

enum {
    NUMBER_BYTES = 32
};

static const char *spell(char chars[NUMBER_BYTES], uint64_t bits, bool is_signed)
{
    if (is_signed)
        snprintf(chars, NUMBER_BYTES, "%" PRId64, (int64_t)bits);
    else
        snprintf(chars, NUMBER_BYTES, "%" PRIu64, bits);
    return chars;
}

/* ---- Integers ---- */

static bool parse_digits(const ent_datum *text, ent_datum *number)
{
    *number = ent_datum_of_unsigned(0);
    for (size_t i = 0; i < text->text.size; i++) {
        unsigned digit = (unsigned)(text->text.chars[i] - '0');
        if (digit > 9)
            return false;
        if (ckd_mul(&number->bits, number->bits, 10) || ckd_add(&number->bits, number->bits, digit))
            number->form = ENT_FORM_HUGE;
    }
    return text->text.size != 0;
}

/* Gives an INTEGER or a HUGE for a datum that is neither, if the language has it stand for one. */
static bool loosen(ent_run *run, const ent_proxy *at, bool takes_digits, const ent_datum *datum,
                   ent_datum *number)
{
    bool is_loose = run->script->language->is_loose;
    if (is_loose && takes_digits && datum->form == ENT_FORM_TEXT && parse_digits(datum, number))
        return true;
    if (!is_loose || datum->form != ENT_FORM_FLOAT)
        return ent_script_expected(run, at, "an integer", datum);
    double real = datum->real;
    if (!(real > -EXACT_FLOATS && real < EXACT_FLOATS) || (double)(int64_t)real != real)
        return ent_script_fail(run, at, ENT_FAULT_TYPE,
                               "expected an integer, found the float %.17g", real);
    *number = ent_datum_of_unsigned((uint64_t)(int64_t)real);
    number->is_negative = real < 0;
    return true;
}

static bool to_integer(ent_run *run, const ent_proxy *at, const ent_type *type,
                       const ent_datum *datum, void *value)
{
    ent_datum loose = {};
    if (datum->form != ENT_FORM_INTEGER && datum->form != ENT_FORM_HUGE) {
        if (!loosen(run, at, type->kind == ENT_KIND_U64, datum, &loose))
            return false;
        datum = &loose;
    }
    if (datum->form == ENT_FORM_INTEGER &&
        ent_integer_fits(type, datum->bits, datum->is_negative)) {
        ent_scalar_store(value, datum->bits, type->size);
        return true;
    }
    bool is_signed = ent_kind_is_signed(type->kind);
    uint64_t least, most;
    ent_integer_limits(type, &least, &most);
    if (type->flags & ENT_TYPE_CLAMPED) {
        bool is_below = datum->form == ENT_FORM_HUGE ? datum->real < 0
                        : datum->is_negative
                            ? !is_signed || (int64_t)datum->bits < (int64_t)least
                            : !(is_signed && (int64_t)least < 0) && datum->bits < least;
        ent_scalar_store(value, is_below ? least : most, type->size);
        return true;
    }
    char words[3][NUMBER_BYTES];
    return ent_script_fail(run, at, ENT_FAULT_VALUE, "%s is out of range; use %s to %s",
                           datum->form == ENT_FORM_HUGE
                               ? "the integer"
                               : spell(words[0], datum->bits, datum->is_negative),
                           spell(words[1], least, is_signed), spell(words[2], most, is_signed));
}

bool ent_script_unsigned(ent_run *run, const char *what, const ent_datum *datum, uint64_t most,
                         uint64_t *number)
{
    ent_type type = {.kind = ENT_KIND_U64, .flags = ENT_TYPE_RANGED, .size = 8, .max.u = most};
    if (to_integer(run, nullptr, &type, datum, number))
        return true;
    char cause[sizeof run->message];
    memcpy(cause, run->message, strlen(run->message) + 1);
    return ent_script_fail(run, nullptr, run->fault, "%s: %s", what, cause);
}

/* ---- The others ---- */

static bool to_float(ent_run *run, const ent_proxy *at, const ent_type *type,
                     const ent_datum *datum, void *value)
{
    double real = datum->real, most = type->kind == ENT_KIND_F32 ? FLT_MAX : DBL_MAX;
    if (datum->form == ENT_FORM_INTEGER)
        real = datum->is_negative ? (double)(int64_t)datum->bits : (double)datum->bits;
    else if (datum->form != ENT_FORM_FLOAT && datum->form != ENT_FORM_HUGE)
        return ent_script_expected(run, at, "a number", datum);
    bool is_too_large = isinf(real) ? datum->form == ENT_FORM_HUGE
                                    : type->kind == ENT_KIND_F32 && fabs(real) >= PAST_FLOATS;
    if (!is_too_large || type->flags & ENT_TYPE_CLAMPED) {
        ent_lane_store(type, value, 0, is_too_large ? copysign(most, real) : real);
        if (ent_scalar_admit(type, value))
            return true;
    }
    bool is_ranged = type->flags & ENT_TYPE_RANGED;
    return ent_script_fail(run, at, ENT_FAULT_VALUE, "%.9g is out of range; use %.7g to %.7g", real,
                           is_ranged ? type->min.f : -most, is_ranged ? type->max.f : most);
}

static bool to_enum(ent_run *run, const ent_proxy *at, const ent_type *type, const ent_datum *datum,
                    void *value)
{
    if (datum->form != ENT_FORM_TEXT)
        return ent_script_expected(run, at, "a member's name", datum);
    uint32_t index = ent_script_look_up(run->script, ENT_SCOPE_TYPE, type, nullptr, datum);
    if (index == ENT_NO_NAME)
        return ent_script_fail(run, at, ENT_FAULT_VALUE, "%s has no member '%.*s'", type->name,
                               ent_script_quotable(datum), datum->text.chars);
    ent_scalar_store(value, type->members[index].value.u, type->size);
    return true;
}

/* Of an entity that is not here only an ancestor's type may be known, and that passes too. */
static bool may_be(ent_script *script, ent_id id, const ent_entity_type *known, const char *name)
{
    const ent_world *world = script->def.world;
    const ent_entity *entity = ent_world_find(world, id);
    for (const ent_entity_type *type = entity ? entity->type : known; type; type = type->parent) {
        if (strcmp(type->name, name) == 0)
            return true;
    }
    return !entity &&
           (!known || ent_entity_type_is(ent_schema_find_type(world->def.schema, name), known));
}

static bool to_ref(ent_run *run, const ent_proxy *at, const ent_type *type, const ent_datum *datum,
                   void *value)
{
    const ent_proxy *entity = ent_datum_proxy(datum, ENT_PROXY_ENTITY);
    ent_datum target = datum->form == ENT_FORM_REF ? *datum : (ent_datum){};
    if (entity && entity->script != run->script)
        return ent_script_fail(run, at, ENT_FAULT_VALUE, "the entity is of another world");
    if (entity)
        target = (ent_datum){.ref = {entity->id, entity->entity_type}};
    else if (datum->form != ENT_FORM_REF && !ent_datum_is_none(datum) &&
             !(datum->form == ENT_FORM_INTEGER && !datum->bits))
        return ent_script_expected(run, at, "an entity", datum);
    if (!ent_script_is_open(run, run->script))
        return false;
    if (target.ref.id && type->name &&
        !may_be(run->script, target.ref.id, target.ref.type, type->name))
        return ent_script_expected(run, at, type->name, datum);
    ent_scalar_store(value, target.ref.id, 8);
    return true;
}

bool ent_script_scalar(ent_run *run, const ent_proxy *at, const ent_type *type,
                       const ent_datum *datum, void *value)
{
    if (ent_kind_is_integer(type->kind))
        return to_integer(run, at, type, datum, value);
    if (ent_kind_is_float(type->kind))
        return to_float(run, at, type, datum, value);
    if (type->kind == ENT_KIND_ENUM)
        return to_enum(run, at, type, datum, value);
    if (type->kind == ENT_KIND_REF)
        return to_ref(run, at, type, datum, value);
    if (datum->form != ENT_FORM_BOOL)
        return ent_script_expected(run, at, "true or false", datum);
    *(uint8_t *)value = (uint8_t)datum->bits;
    return true;
}
