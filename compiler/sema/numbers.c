/* Numbers: from their text, through constants, to a kind that holds them. An integer never passes
 * through a double, and an f32 is rounded once. */
#include "sema/checker.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

static unsigned integer_bits(ent_kind kind)
{
    return 8U << ((unsigned)kind - ENT_KIND_I8) % 4; /* four signed kinds, then four unsigned */
}

ent_number integer_most(ent_kind kind)
{
    return (ent_number){.u = UINT64_MAX >> (64 - integer_bits(kind) + ent_kind_is_signed(kind))};
}

ent_number integer_least(ent_kind kind)
{
    return (ent_number){.i = ent_kind_is_signed(kind) ? -integer_most(kind).i - 1 : 0};
}

int number_compare(ent_number a, ent_number b, ent_kind kind)
{
    if (ent_kind_is_float(kind))
        return a.f < b.f ? -1 : a.f > b.f;
    if (ent_kind_is_signed(kind))
        return a.i < b.i ? -1 : a.i > b.i;
    return a.u < b.u ? -1 : a.u > b.u;
}

static void parse_literal(literal *number)
{
    const char *text = number->written->text;
    number->is_whole = number->written->kind == SYNTAX_INTEGER;
    number->real = strtod(text, nullptr);
    number->single = strtof(text, nullptr);
    number->is_huge = isinf(number->real) && number->written->kind != SYNTAX_NAME;
    if (number->is_whole) {
        errno = 0;
        number->magnitude = strtoull(text, nullptr, text[1] == 'x' || text[1] == 'X' ? 16 : 10);
        number->is_huge = errno == ERANGE;
    }
    if (number->is_negative && !isnan(number->real)) {
        number->real = -number->real;
        number->single = -number->single;
    }
}

static bool is_number(const syntax_value *value)
{
    return value->kind == SYNTAX_INTEGER || value->kind == SYNTAX_FLOAT || is_word(value, "inf") ||
           is_word(value, "nan");
}

/* Points to the constant that a number came from. */
static void note_origin(diagnostic *entry, const literal *number)
{
    if (number->written != number->use)
        diag_note(entry, number->written->where, "'%s' gets its value here", number->use->text);
}

bool read_literal(checker *c, const syntax_value *value, const char *expected, literal *result)
{
    *result = (literal){.use = value, .is_negative = value->is_negated};
    symbol *constant;
    for (int steps = 0; steps <= ENT_MAX_DEPTH && (constant = named_constant(c, value)); steps++) {
        if (!symbol_resolve(c, constant, value->where))
            return false;
        value = constant->syntax->value;
        result->is_negative = result->is_negative != value->is_negated;
    }
    result->written = value;
    if (is_number(value)) {
        parse_literal(result);
        return true;
    }
    note_origin(report_mismatch(c, result->use, expected), result);
    return false;
}

const char *literal_text(checker *c, const literal *number)
{
    const char *digits = number->written->text;
    return arena_format(c->memory, "%s%.40s%s", number->is_negative ? "-" : "", digits,
                        number->written->where.end - number->written->where.start > 41 ? "..."
                                                                                       : "");
}

bool literal_fits(const literal *number, ent_kind kind, ent_number *result)
{
    if (ent_kind_is_float(kind)) {
        result->f = kind == ENT_KIND_F32 ? (double)number->single : number->real;
        return !isinf(result->f) || number->written->kind == SYNTAX_NAME;
    }
    uint64_t most = number->is_negative ? 0 - integer_least(kind).u : integer_most(kind).u;
    result->u = number->is_negative ? 0 - number->magnitude : number->magnitude;
    return number->is_whole && !number->is_huge && number->magnitude <= most;
}

bool literal_convert(checker *c, const literal *number, ent_kind kind, ent_number *result)
{
    if (literal_fits(number, kind, result))
        return true;
    const char *text = literal_text(c, number), *name = kind_spelling(kind);
    span where = number->use->where;
    diagnostic *entry;
    if (ent_kind_is_float(kind))
        entry = value_error(c, where, "%s is too large for %s", text, name);
    else if (!number->is_whole)
        entry = value_error(c, where, "expected a whole number for %s, found %s", name, text);
    else
        entry = value_error(c, where, "%s does not fit in %s, which holds %s to %s", text, name,
                            spell_number(c->memory, integer_least(kind), kind),
                            spell_number(c->memory, integer_most(kind), kind));
    note_origin(entry, number);
    return false;
}

bool read_count(checker *c, const syntax_value *value, const char *what, uint32_t least,
                uint32_t most, uint32_t *result)
{
    literal number;
    ent_number count;
    if (!read_literal(c, value, what, &number))
        return false;
    if (literal_fits(&number, ENT_KIND_U32, &count) && count.u >= least && count.u <= most) {
        *result = (uint32_t)count.u;
        return true;
    }
    const char *text = literal_text(c, &number);
    diagnostic *entry =
        !number.is_whole
            ? diag_error(c->errors, value->where, "%s must be a whole number, not %s", what, text)
        : number.real < least ? diag_error(c->errors, value->where,
                                           "%s must be at least %u, not %s", what, least, text)
                              : diag_error(c->errors, value->where,
                                           "%s of %s is past the limit of %u", what, text, most);
    note_origin(entry, &number);
    return false;
}

bool read_distance(checker *c, const syntax_value *value, const char *what, bool allows_zero,
                   literal *result)
{
    if (!read_literal(c, value, "a number", result))
        return false;
    if (isfinite(result->single) && (allows_zero ? result->single >= 0 : result->single > 0))
        return true;
    const char *rule = !isfinite(result->single) ? "finite as an f32"
                       : allows_zero             ? "zero or more"
                                                 : "more than zero";
    note_origin(diag_error(c->errors, value->where, "%s must be %s, not %s", what, rule,
                           literal_text(c, result)),
                result);
    return false;
}
