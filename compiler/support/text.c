/* UTF-8, character widths, float formatting and spelling suggestions. None depends on the locale,
 * which the compiler never sets. */
#include "support/text.h"

#include "text/edit_distance.h"
#include "text/number.h"

#include <entdef/schema.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

void utf8_encode(buffer *text, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_add_char(text, (char)(leads[tail] | code >> 6 * tail));
    while (tail--)
        buffer_add_char(text, (char)(0x80 | (code >> 6 * tail & 0x3f)));
}

bool utf8_is_valid(const char *bytes, size_t size)
{
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(bytes + at, size - at);
        if (!ent_text_is_valid(bytes + at, length))
            return false;
    }
    return true;
}

/* wcwidth would need a UTF-8 locale, and would make messages differ between machines. */
unsigned unicode_width(uint32_t code)
{
    static const struct {
        uint32_t first, last, width;
    } ranges[] = {
        {0x0300, 0x036f, 0},   {0x0483, 0x0489, 0},   {0x0591, 0x05bd, 0},   {0x064b, 0x065f, 0},
        {0x0e31, 0x0e31, 0},   {0x0e34, 0x0e3a, 0},   {0x0e47, 0x0e4e, 0},   {0x1100, 0x115f, 2},
        {0x1160, 0x11ff, 0},   {0x1ab0, 0x1aff, 0},   {0x1dc0, 0x1dff, 0},   {0x200b, 0x200f, 0},
        {0x2060, 0x2064, 0},   {0x20d0, 0x20ff, 0},   {0x3099, 0x309a, 0},   {0x2e80, 0x303e, 2},
        {0x3041, 0xa4cf, 2},   {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},
        {0xfe30, 0xfe6f, 2},   {0xfeff, 0xfeff, 0},   {0xff01, 0xff60, 2},   {0xffe0, 0xffe6, 2},
        {0x1f300, 0x1f6ff, 2}, {0x1f900, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i].first && code <= ranges[i].last)
            return ranges[i].width;
    return 1;
}

const char *text_of_float(arena *memory, double value, bool is_f32)
{
    if (isnan(value))
        return "nan";
    if (value == 0)
        return signbit(value) ? "-0" : "0";
    union {
        float value;
        uint32_t bits;
    } narrow = {is_f32 ? (float)value : 0};
    char text[ENT_NUMBER_TEXT_BYTES];
    ent_format_float(text, is_f32 ? narrow.bits : (ent_number){.f = value}.u, is_f32 ? 4 : 8);
    /* An exponent is spelt as printf spells it. */
    int size = (int)strcspn(text, "e");
    if (text[size])
        return arena_format(memory, "%.*se%+03ld", size, text,
                            strtol(text + size + 1, nullptr, 10));
    return arena_copy(memory, text, (size_t)size);
}

const char *text_join(arena *memory, const char *first, const char *between, const char *last)
{
    size_t between_at = strlen(first), last_at = between_at + strlen(between);
    size_t size = last_at + strlen(last);
    char *joined = arena_text(memory, size);
    memcpy(joined, first, between_at + 1);
    memcpy(joined + between_at, between, last_at - between_at + 1);
    memcpy(joined + last_at, last, size - last_at + 1);
    return joined;
}

const char *text_in_case(arena *memory, const char *text, int (*convert)(int))
{
    char *copy = arena_copy(memory, text, strlen(text));
    for (char *at = copy; *at; at++)
        *at = (char)convert((unsigned char)*at);
    return copy;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

void suggestion_offer(suggestion *guess, const char *candidate)
{
    size_t typed_size = strlen(guess->typed), size = strlen(candidate);
    size_t allowed = typed_size < 2 ? 0 : typed_size < 6 ? 1 : typed_size / 3;
    if (typed_size > ENT_MAX_COMPARED_BYTES || size > ENT_MAX_COMPARED_BYTES ||
        size > typed_size + allowed || typed_size > size + allowed ||
        strcmp(candidate, guess->typed) == 0)
        return;
    size_t distance = ent_edit_distance(guess->typed, typed_size, candidate, size);
    if (distance <= allowed && (!guess->best || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

bool unicode_is_printable(uint32_t code)
{
    bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code != ENT_UTF8_INVALID && code >= ' ' && (code < 0x7f || code >= 0xa0) &&
           !reorders_text;
}

const char *text_shorten(arena *memory, const char *text, size_t max_bytes)
{
    size_t size = strnlen(text, max_bytes + 1), kept = ent_utf8_prefix(text, size, max_bytes);
    return kept == size ? text : arena_format(memory, "%.*s...", (int)kept, text);
}
