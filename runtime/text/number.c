/* The C library rounds; it is shown and asked for digits and exponents alone, because the decimal
 * point is the locale's. */
#include "number.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No digit past the 768th can change how a double rounds, except by not being zero. */
enum {
    KEPT_DIGITS = 780
};

/* digits * 10^exponent, with no zero at either end of the digits. */
typedef struct decimal {
    bool is_negative;
    size_t count;
    int64_t exponent;
    char digits[KEPT_DIGITS + ENT_NUMBER_TEXT_BYTES];
} decimal;

typedef struct float_form {
    uint64_t sign, infinity, quiet_nan;
    int safe_digits, most_digits; /* that always survive a trip through it; that it ever needs */
} float_form;

static float_form form_of(uint32_t width)
{
    if (width == 4)
        return (float_form){0x80000000, 0x7f800000, 0x7fc00000, 6, 9};
    return (float_form){0x8000000000000000, 0x7ff0000000000000, 0x7ff8000000000000, 15, 17};
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t skip_digits(const char *text, size_t size, size_t at)
{
    while (at < size && is_digit(text[at]))
        at++;
    return at;
}

size_t ent_number_length(const char *text, size_t size)
{
    size_t start = size && text[0] == '-', end = skip_digits(text, size, start);
    if (end == start || (text[start] == '0' && end > start + 1))
        return 0;
    if (end < size && text[end] == '.') {
        start = end + 1;
        end = skip_digits(text, size, start);
    }
    if (end > start && end < size && (text[end] == 'e' || text[end] == 'E')) {
        start = end + 1 + (end + 1 < size && (text[end + 1] == '+' || text[end + 1] == '-'));
        end = skip_digits(text, size, start);
    }
    return end > start ? end : 0;
}

/* An exponent larger than any text is long stays that large. */
static int64_t parse_exponent(const char *text, size_t size)
{
    int64_t exponent = 0;
    for (size_t i = 0; i < size && exponent < INT64_C(1) << 40; i++) {
        if (is_digit(text[i]))
            exponent = exponent * 10 + (text[i] - '0');
    }
    return text[0] == '-' ? -exponent : exponent;
}

/* Any run of other bytes among the digits is the decimal point. */
static void parse_decimal(const char *text, size_t size, decimal *number)
{
    bool is_fraction = false;
    size_t at = number->is_negative = text[0] == '-';
    number->count = 0;
    number->exponent = 0;
    for (; at < size && text[at] != 'e' && text[at] != 'E'; at++) {
        if (!is_digit(text[at])) {
            is_fraction = true;
            continue;
        }
        number->exponent -= is_fraction;
        if (number->count == KEPT_DIGITS) {
            number->exponent++;
            if (text[at] != '0')
                number->digits[KEPT_DIGITS - 1] = '1';
        } else if (number->count || text[at] != '0') {
            number->digits[number->count++] = text[at];
        }
    }
    if (at < size)
        number->exponent += parse_exponent(text + at + 1, size - at - 1);
    for (; number->count && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
}

static ent_status magnitude_of(const decimal *number, uint64_t *magnitude)
{
    *magnitude = 0;
    if (!number->count)
        return ENT_OK;
    if (number->exponent < 0)
        return ENT_ERR_MALFORMED;
    for (uint64_t i = 0; i < number->count + (uint64_t)number->exponent; i++) {
        uint64_t digit = i < number->count ? (uint64_t)(number->digits[i] - '0') : 0;
        if (ckd_mul(magnitude, *magnitude, 10) || ckd_add(magnitude, *magnitude, digit))
            return ENT_ERR_RANGE;
    }
    return ENT_OK;
}

ent_status ent_parse_integer(const char *text, size_t size, bool *is_negative, uint64_t *magnitude)
{
    decimal number;
    parse_decimal(text, size, &number);
    *is_negative = number.is_negative && number.count;
    return magnitude_of(&number, magnitude);
}

/* The bits of the float nearest to the number, less its sign. */
static uint64_t round_decimal(decimal *number, uint32_t width)
{
    if (!number->count)
        return 0;
    number->digits[number->count] = 'e';
    ent_format_integer(number->digits + number->count + 1, (uint64_t)number->exponent, true);
    if (width == 4) {
        uint32_t bits;
        memcpy(&bits, &(float){strtof(number->digits, nullptr)}, sizeof bits);
        return bits;
    }
    uint64_t bits;
    memcpy(&bits, &(double){strtod(number->digits, nullptr)}, sizeof bits);
    return bits;
}

bool ent_parse_float(const char *text, size_t size, uint32_t width, uint64_t *bits)
{
    decimal number;
    parse_decimal(text, size, &number);
    uint64_t magnitude = round_decimal(&number, width);
    *bits = magnitude | (number.is_negative ? form_of(width).sign : 0);
    return magnitude != form_of(width).infinity;
}

bool ent_parse_float_word(const char *word, uint32_t width, uint64_t *bits)
{
    float_form form = form_of(width);
    bool is_negative = word[0] == '-';
    if (strcmp(word + is_negative, "inf") == 0) {
        *bits = form.infinity | (is_negative ? form.sign : 0);
        return true;
    }
    *bits = form.quiet_nan;
    if (strncmp(word, "nan:0x", 6) != 0)
        return strcmp(word, "nan") == 0;
    size_t digits = strspn(word + 6, "0123456789abcdefABCDEF");
    *bits = strtoull(word + 6, nullptr, 16);
    return digits == (size_t)width * 2 && !word[6 + digits] && (*bits & ~form.sign) > form.infinity;
}

void ent_format_integer(char *out, uint64_t value, bool is_signed)
{
    char digits[20];
    size_t count = 0;
    if (is_signed && value >> 63) {
        *out++ = '-';
        value = 0 - value;
    }
    do
        digits[count++] = (char)('0' + value % 10);
    while (value /= 10);
    while (count)
        *out++ = digits[--count];
    *out = 0;
}

static double widen(uint64_t bits, uint32_t width)
{
    float narrow;
    double wide;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return width == 4 ? narrow : wide;
}

/* `bits` is a positive, finite float. */
static void find_shortest(uint64_t bits, uint32_t width, decimal *number)
{
    float_form form = form_of(width);
    bool is_subnormal = !(bits & form.infinity), is_power_of_two = !(bits & ~form.infinity);
    for (int digits = is_subnormal ? 1 : form.safe_digits;; digits++) {
        char text[64];
        int size = snprintf(text, sizeof text, "%.*e", digits - 1, widen(bits, width));
        parse_decimal(text, (size_t)size, number);
        if (digits == form.most_digits || round_decimal(number, width) == bits)
            return;
        /* Floats are twice as far apart above a power of two as below it, so the next decimal up
         * may read back where the nearest does not. */
        char *last = strchr(text, 'e') - 1;
        if (is_power_of_two && *last != '9') {
            ++*last;
            parse_decimal(text, (size_t)size, number);
            if (round_decimal(number, width) == bits)
                return;
        }
    }
}

static void format_decimal(char *out, const decimal *number)
{
    int64_t count = (int64_t)number->count, whole = count + number->exponent;
    bool is_plain = whole > -4 && whole <= 16;
    int64_t point = is_plain ? whole : 1;
    for (int64_t i = point > 0 ? 0 : point - 1; i < count || i < point; i++) {
        if (i == point)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < count ? number->digits[i] : '0');
    }
    *out = is_plain ? 0 : 'e';
    if (!is_plain)
        ent_format_integer(out + 1, (uint64_t)(whole - 1), true);
}

bool ent_format_float(char *out, uint64_t bits, uint32_t width)
{
    float_form form = form_of(width);
    uint64_t magnitude = bits & ~form.sign;
    if (magnitude > form.infinity) {
        if (bits == form.quiet_nan)
            memcpy(out, "nan", 4);
        else
            snprintf(out, ENT_NUMBER_TEXT_BYTES, "nan:0x%" PRIx64, bits);
        return false;
    }
    if (bits & form.sign)
        *out++ = '-';
    double value = widen(magnitude, width);
    if (magnitude == form.infinity) {
        memcpy(out, "inf", 4);
    } else if (bits == form.sign) {
        memcpy(out, "0.0", 4); /* many readers take -0 for an integer, and lose its sign */
    } else if (value < 1e6 && value == (uint32_t)value) {
        ent_format_integer(out, (uint32_t)value, false);
    } else {
        decimal number;
        find_shortest(magnitude, width, &number);
        format_decimal(out, &number);
    }
    return magnitude != form.infinity;
}
