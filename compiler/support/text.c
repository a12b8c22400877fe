/* UTF-8, character widths, float formatting and spelling suggestions. None depends on the locale,
 * which the compiler never sets. */
#include "support/text.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SUGGESTED_BYTES 64

size_t utf8_decode(const char *bytes, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t lead = (unsigned char)bytes[0];
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    *code = lead < 0x80 ? lead : UTF8_INVALID;
    if (lead < 0xc2 || lead > 0xf4 || length > size)
        return 1;
    uint32_t value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((unsigned char)bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | ((unsigned char)bytes[i] & 0x3fU);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 1;
    *code = value;
    return length;
}

void utf8_encode(buffer *text, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_add_char(text, (char)(leads[tail] | code >> 6 * tail));
    while (tail--)
        buffer_add_char(text, (char)(0x80 | (code >> 6 * tail & 0x3f)));
}

static bool starts_ascii_word(const char *bytes, size_t size)
{
    uint64_t word;
    if (size < sizeof word)
        return false;
    memcpy(&word, bytes, sizeof word);
    return !(word & 0x8080808080808080U);
}

bool utf8_is_valid(const char *bytes, size_t size)
{
    uint32_t code = 0;
    for (size_t at = 0; at < size && code != UTF8_INVALID;)
        at += starts_ascii_word(bytes + at, size - at) ? sizeof(uint64_t)
                                                       : utf8_decode(bytes + at, size - at, &code);
    return code != UTF8_INVALID;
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

/* Most numbers that people write have few digits, and need no printf or strtod: within these bounds
 * the arithmetic below rounds as they would. NULL for the rest. */
static const char *text_of_short_float(arena *memory, double value, bool is_f32)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
    double size = fabs(value);
    if (FLT_EVAL_METHOD != 0 || !(size == 0 || (size >= 1e-3 && size < 1e6)))
        return NULL;
    for (int places = 0; places < (int)COUNT_OF(scales); places++) {
        double whole = rint(size * scales[places]), back = whole / scales[places];
        if (is_f32 ? (float)back != (float)size : back != size)
            continue;
        char text[24], *end = text + sizeof text, *at = end;
        for (uint64_t rest = (uint64_t)whole; rest || places >= 0; rest /= 10) {
            *--at = (char)('0' + rest % 10);
            if (--places == 0)
                *--at = '.';
        }
        if (signbit(value))
            *--at = '-';
        return arena_copy(memory, at, (size_t)(end - at));
    }
    return NULL;
}

const char *text_of_float(arena *memory, double value, bool is_f32)
{
    char text[40];
    if (isnan(value))
        return "nan";
    if (isinf(value))
        return value < 0 ? "-inf" : "inf";
    const char *quick = text_of_short_float(memory, value, is_f32);
    if (quick)
        return quick;
    for (int digits = is_f32 ? 1 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (is_f32 ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    /* %g with few digits spells 100 as 1e+02. */
    if (strstr(text, "e+") && value < 1e15 && value > -1e15)
        return arena_format(memory, "%.0f", strtod(text, NULL));
    return arena_copy(memory, text, strlen(text));
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][MAX_SUGGESTED_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

void suggestion_offer(suggestion *guess, const char *candidate)
{
    size_t typed_size = strlen(guess->typed), size = strlen(candidate);
    size_t allowed = typed_size < 2 ? 0 : typed_size < 6 ? 1 : typed_size / 3;
    if (typed_size > MAX_SUGGESTED_BYTES || size > MAX_SUGGESTED_BYTES ||
        size > typed_size + allowed || typed_size > size + allowed ||
        strcmp(candidate, guess->typed) == 0)
        return;
    size_t distance = edit_distance(guess->typed, typed_size, candidate, size);
    if (distance <= allowed && (!guess->best || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

bool unicode_is_printable(uint32_t code)
{
    bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code != UTF8_INVALID && code >= ' ' && (code < 0x7f || code >= 0xa0) && !reorders_text;
}

const char *text_shorten(arena *memory, const char *text, size_t max_bytes)
{
    if (strnlen(text, max_bytes + 1) <= max_bytes)
        return text;
    while (max_bytes && ((unsigned char)text[max_bytes] & 0xc0) == 0x80)
        max_bytes--;
    return arena_format(memory, "%.*s...", (int)max_bytes, text);
}
