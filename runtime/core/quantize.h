/* Numbers as clients get them: a whole count of steps. */
#ifndef ENT_QUANTIZE_H
#define ENT_QUANTIZE_H

#include "value.h"
#include "wire.h"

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

/* Stores that many steps in a lane, clamped to the type's range. */
void ent_store_steps(const ent_type *type, void *value, uint32_t lane, int64_t steps);

/* A range of few enough steps goes as a fixed number of bytes, counted from its lowest step. */
typedef struct ent_step_span {
    int64_t lowest;
    uint32_t width; /* steps above the lowest */
    uint32_t size;  /* bytes; zero where a varint is used instead */
} ent_step_span;

ent_step_span ent_step_span_of(const ent_type *type);

void ent_write_quantized(ent_writer *out, const ent_type *type, const void *value);
void ent_read_quantized(ent_reader *in, const ent_type *type, void *value);

#endif
