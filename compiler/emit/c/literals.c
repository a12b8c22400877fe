/* Numbers and text as C literals that mean the same to every compiler, and draw no warning. */
#include "emit/c/literals.h"

#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* ISO C promises no longer string literal. */
#define MAX_LITERAL_BYTES 4095

static const char *float_literal(arena *memory, double value, bool is_f32)
{
    if (isnan(value))
        return signbit(value) ? "-NAN" : "NAN";
    if (isinf(value))
        return value < 0 ? "-INFINITY" : "INFINITY";
    const char *digits = text_of_float(memory, value, is_f32);
    return text_join(memory, digits, strpbrk(digits, ".e") ? "" : ".0", is_f32 ? "f" : "");
}

bool c_fits_int(unsigned kind, ent_number number)
{
    if (ent_kind_is_signed(kind))
        return number.i >= INT32_MIN && number.i <= INT32_MAX;
    return number.u <= INT32_MAX;
}

const char *c_number(arena *memory, unsigned kind, ent_number number)
{
    if (kind == ENT_KIND_BOOL)
        return number.u ? "true" : "false";
    if (ent_kind_is_float(kind))
        return float_literal(memory, number.f, kind == ENT_KIND_F32);
    if (ent_kind_is_signed(kind) && (number.i == INT64_MIN || number.i == INT32_MIN))
        return number.i == INT64_MIN ? "INT64_MIN" : "INT32_MIN";
    if (c_fits_int(kind, number))
        return arena_format(memory, "%" PRId64, number.i);
    if (ent_kind_is_signed(kind) && number.i < 0)
        return arena_format(memory, "-INT64_C(%" PRId64 ")", -number.i);
    const char *macro = kind == ENT_KIND_I64 ? "INT64" : kind == ENT_KIND_U64 ? "UINT64" : "UINT32";
    return arena_format(memory, "%s_C(%" PRIu64 ")", macro, number.u);
}

/* Anything but printable ASCII is in octal, which no source character set can change. */
static const char *quoted(arena *memory, const char *text, size_t size)
{
    buffer literal = {.memory = memory};
    buffer_add_char(&literal, '"');
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c == '"' || c == '\\' || (c == '?' && i && text[i - 1] == '?'))
            buffer_format(&literal, "\\%c", c);
        else if (c == '\n' || c == '\t')
            buffer_add(&literal, c == '\n' ? "\\n" : "\\t");
        else if (c < ' ' || c > '~')
            buffer_format(&literal, "\\%03o", c);
        else
            buffer_add_char(&literal, (char)c);
    }
    buffer_add_char(&literal, '"');
    return literal.bytes;
}

const char *c_chars(arena *memory, const char *text, size_t size)
{
    if (size <= MAX_LITERAL_BYTES)
        return quoted(memory, text, size);
    buffer list = {.memory = memory};
    buffer_add_char(&list, '{');
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)text[i];
        if ((unsigned)((c | 32) - 'a') < 26)
            buffer_format(&list, "'%c', ", c);
        else
            buffer_format(&list, "'\\%o', ", c);
    }
    buffer_add(&list, "0}");
    return list.bytes;
}

const char *c_string(arena *memory, const char *text)
{
    if (!text)
        return "NULL";
    const char *chars = c_chars(memory, text, strlen(text));
    return *chars == '"' ? chars : text_join(memory, "(const char[])", "", chars);
}

const char *c_bytes(arena *memory, const char *bytes, size_t size)
{
    buffer list = {.memory = memory};
    for (size_t i = 0; i < size; i++)
        buffer_format(&list, "%s0x%02x", i ? ", " : "{", (unsigned char)bytes[i]);
    buffer_add_char(&list, '}');
    return list.bytes;
}

const char *c_plain_value(const c_plan *plan, arena *memory, const model_value *value)
{
    const ent_type *type = &value->type->rt;
    if (type->kind == ENT_KIND_ENUM)
        return c_type_of(plan, value->type)->choices[value->index].constant;
    if (type->kind != ENT_KIND_VECTOR)
        return c_number(memory, type->kind, value->number);
    bool is_matrix = type->count > 4;
    buffer list = {.memory = memory};
    buffer_add(&list, is_matrix ? "{{" : "{");
    for (uint32_t i = 0; i < type->count; i++) {
        buffer_add(&list, i ? ", " : "");
        buffer_add(&list, float_literal(memory, value->lanes[i], true));
    }
    buffer_add(&list, is_matrix ? "}}" : "}");
    return list.bytes;
}
