/* Small jobs on text: UTF-8, numbers as text, and "did you mean". */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "base/utf8.h"
#include "support/buffer.h"

#include <stdint.h>

void utf8_encode(buffer *text, uint32_t code);
/* As ent_text_is_valid, but it allows a NUL. */
bool utf8_is_valid(const char *bytes, size_t size);

static inline uint32_t utf16_length(uint32_t code)
{
    return code > 0xffff && code != ENT_UTF8_INVALID ? 2 : 1;
}

/* False for ENT_UTF8_INVALID, and for what would steer a terminal or reorder a line. */
bool unicode_is_printable(uint32_t code);

/* UTF-8 `text`, or if it is longer than `max_bytes`, the characters that fit and "...". */
const char *text_shorten(arena *memory, const char *text, size_t max_bytes);

/* The terminal cells that a printable character takes: 0, 1 or 2. */
unsigned unicode_width(uint32_t code);

/* The fewest digits that read back as the same value, as a float if `is_f32`: "25", "0.1",
 * "1e+30", "-0", "inf", "-inf" or "nan". */
const char *text_of_float(arena *memory, double value, bool is_f32);

const char *text_join(arena *memory, const char *first, const char *between, const char *last);
/* `convert` is tolower or toupper. */
const char *text_in_case(arena *memory, const char *text, int (*convert)(int));

/* "" for one and "s" for any other count. */
const char *text_plural(uint64_t count);

/* Finds the candidate that `typed` is most likely a slip for. Starts as {.typed = name}; offer
 * every candidate; `best` stays NULL if none is close. */
typedef struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *guess, const char *candidate);

#endif
