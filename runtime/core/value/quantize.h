/* Numbers as clients get them: a whole count of steps. */
#ifndef ENT_QUANTIZE_H
#define ENT_QUANTIZE_H

#include "base/wire.h"
#include "value.h"

/* Cutting off the result's fraction rounds the number, halves away from zero. */
ENT_INLINE double ent_nudge(double number)
{
    const double half = 0.49999999999999994; /* with 0.5, the double just below it would round up */
    return number + ent_with_sign(half, number);
}

/* Rounds to the nearest step. False when the number is not finite, or so many steps from zero that
 * a double cannot count them. */
ENT_INLINE bool ent_to_steps(double number, double step, int64_t *steps)
{
    const double limit = 4503599627370496.0; /* 2^52 */
    double exact = number / step;
    if (!(ent_magnitude(exact) < limit))
        return false;
    *steps = (int64_t)ent_nudge(exact);
    return true;
}

/* How the lanes of a quantized type go to steps and back, worked out from the type. A range of few
 * enough steps goes as a fixed number of bytes, counted from its lowest step. */
typedef struct ent_quantizer {
    double step;
    double min, max; /* what a reader clamps to */
    int64_t lowest;
    uint32_t width; /* steps above the lowest */
    uint8_t size;   /* bytes of a lane; zero where a varint is used instead */
    uint8_t lanes;
} ent_quantizer;

ent_quantizer ent_quantizer_of(const ent_type *type);

/* The number that is so many steps, clamped to what the type holds. */
ENT_INLINE double ent_from_steps(const ent_quantizer *quantizer, int64_t steps)
{
    double number = (double)steps * quantizer->step;
    number = number > quantizer->min ? number : quantizer->min;
    return number < quantizer->max ? number : quantizer->max;
}

/* In the varint form, zero says that the lane's own bytes follow. */
enum {
    ENT_EXACT_FOLLOWS = 0
};

/* Any other varint is 2 * steps + 1, or for negative steps -2 * steps. Signs are as good as random,
 * so neither of these branches. */
ENT_INLINE uint64_t ent_steps_to_code(int64_t steps)
{
    uint64_t sign = 0 - ((uint64_t)steps >> 63);
    return ((uint64_t)steps << 1 ^ sign) + 1;
}

ENT_INLINE int64_t ent_code_to_steps(uint64_t code)
{
    int64_t sign = (int64_t)(code & 1) - 1;
    return ((int64_t)(code / 2) ^ sign) - sign;
}

void ent_write_quantized(ent_writer *out, const ent_type *type, const void *value);
void ent_read_quantized(ent_reader *in, const ent_type *type, void *value);

#endif
