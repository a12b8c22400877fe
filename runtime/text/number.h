/* Numbers to and from decimal text, exactly, and whatever the C locale. */
#ifndef ENT_NUMBER_H
#define ENT_NUMBER_H

#include <entdef/base.h>

/* Room for any number that is written here, with its NUL. */
enum {
    ENT_NUMBER_TEXT_BYTES = 32
};

/* The length of the JSON number at the start of `text`, or zero if there is none. */
size_t ent_number_length(const char *text, size_t size);

/* These two take text that is one JSON number. For an integer, ENT_ERR_MALFORMED means that it has
 * a fraction, and ENT_ERR_RANGE that it is past 64 bits. A float is an f32 if `width` is 4 and an
 * f64 if it is 8; false means that it is too large. */
ent_status ent_parse_integer(const char *text, size_t size, bool *is_negative, uint64_t *magnitude);
bool ent_parse_float(const char *text, size_t size, uint32_t width, uint64_t *bits);
/* Reads "inf", "-inf", "nan", or "nan:0x" and the bits. */
bool ent_parse_float_word(const char *word, uint32_t width, uint64_t *bits);

void ent_format_integer(char *out, uint64_t value, bool is_signed);
/* Writes the fewest digits that read back, or returns false and writes one of those words. */
bool ent_format_float(char *out, uint64_t bits, uint32_t width);

#endif
