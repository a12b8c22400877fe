/* The one encoder of an entity's properties, for the serializers, updates and ghosts.
 *
 * A function that takes `at` writes there, and returns the next place. It stands in for `out->at`,
 * which the caller sets when it has finished, so that it can stay in a register. */
#ifndef ENT_ENCODER_H
#define ENT_ENCODER_H

#include "base/invariant.h"
#include "plan.h"

/* Writes the fields of the entity, or of the item, at `memory`. */
uint8_t *ent_put_runs(ent_writer *out, uint8_t *at, const ent_fields *fields,
                      const uint8_t *memory);

typedef uint8_t *ent_putter(ent_writer *out, uint8_t *at, const ent_field *field,
                            const uint8_t *value);
ent_putter ent_put_any_field;

/* Writes one field of `by_alias`, which is quantized, or of `by_bit`. `value` may be a copy, in
 * memory that is made of aligned words. A composite value goes plain, with no patch around it. */
ENT_INLINE uint8_t *ent_put_field(ent_writer *out, uint8_t *at, const ent_field *field,
                                  const uint8_t *value, bool quantized)
{
    ENT_ASSERT(quantized == field->is_quantized);
    if (field->move != ENT_MOVE_WORD || ENT_UNLIKELY(out->end - at < 8))
        return ent_put_any_field(out, at, field, value);
    /* One load and one store serve every width, so there is no branch to mispredict. */
    size_t skew = ent_skew(value), size = field->size;
    ent_store_le(at, ent_load_le(value - skew, 8) >> 8 * skew, 8);
    return at + size;
}

/* False if the number cannot be counted in steps. */
ENT_INLINE bool ent_put_lane(uint8_t **at, const ent_quantizer *steps, double number,
                             bool is_varint)
{
    int64_t count;
    if (ENT_UNLIKELY(!ent_to_steps(number, steps->step, &count)))
        return false;
    if (is_varint) {
        *at = ent_put_varint(*at, ent_steps_to_code(count));
    } else {
        ent_store_le(*at, (uint64_t)(count - steps->lowest), 8);
        *at += steps->size;
    }
    return true;
}

/* Quantized f32 lanes. NULL if the room is short, or one cannot be counted in steps. */
ENT_INLINE uint8_t *ent_put_floats(const ent_writer *out, uint8_t *at, const ent_field *field,
                                   const uint8_t *value, bool is_varint)
{
    const ent_quantizer steps = field->steps;
    if (ENT_UNLIKELY(out->end - at < (ptrdiff_t)8 * steps.lanes))
        return NULL;
    size_t lane = 0;
    do {
        if (!ent_put_lane(&at, &steps, ((const float *)value)[lane], is_varint))
            return NULL;
    } while (++lane < steps.lanes);
    return at;
}

/* Writes a field of `by_alias` that is likely to be an angle or the like, where it is sure to fit,
 * and returns its size. If that is at most eight, `*word` has the bytes too. */
ENT_INLINE uint32_t ent_put_motion(uint8_t *at, uint8_t *end, const ent_field *field,
                                   const uint8_t *value, uint64_t *word)
{
    const ent_quantizer *steps = &field->steps;
    if (field->move == ENT_MOVE_STEPS) {
        uint32_t size = 0, lane = 0;
        int64_t count;
        for (*word = 0; ent_to_steps(((const float *)value)[lane], steps->step, &count);) {
            uint64_t bits = (uint64_t)(count - steps->lowest);
            ent_store_le(at + size, bits, 8);
            *word |= bits << 8 * size % 64;
            size += steps->size;
            if (++lane == steps->lanes)
                return size;
        }
    }
    ent_writer out = ent_writer_of(at, (size_t)(end - at));
    uint32_t size = (uint32_t)(ent_put_field(&out, at, field, value, true) - at);
    ENT_ASSERT(!out.status);
    *word = size && size <= 8 ? ent_load_le(at, 8) & UINT64_MAX >> (64 - 8 * size) : 0;
    return size;
}

static inline void ent_write_runs(ent_writer *out, const ent_runs *runs, const ent_entity *entity)
{
    out->at = ent_put_runs(out, out->at, &runs->fields, (const uint8_t *)entity);
}

#endif
