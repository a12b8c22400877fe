/* What the codecs need to know about one layout, worked out once from its tables. The common kinds
 * of field have a short way to the wire and back, which gives what value_codec.h gives. */
#ifndef ENT_PLAN_H
#define ENT_PLAN_H

#include "check.h"
#include "core/quantize.h"
#include "core/value_codec.h"

/* How a field moves between memory and the wire. */
typedef enum ent_move {
    ENT_MOVE_WORD,  /* a scalar that is its own wire form, and lies within one aligned word */
    ENT_MOVE_BYTES, /* `size` bytes that are their own wire form: a vector, or a run of fields */
    ENT_MOVE_TEXT,  /* bounded text in 8 to 16 bytes, which two overlapping words cover */
    ENT_MOVE_STEPS, /* a quantized f32 of fixed width */
    ENT_MOVE_VALUE  /* anything else */
} ent_move;

enum {
    /* The short ways read and write whole words, so they need this much room past a field. */
    ENT_FIELD_SLACK = 17,
    ENT_FIELD_WINDOW = 16
};

typedef struct ent_field {
    const ent_type *type;
    ent_checks checks;
    int32_t at;
    uint32_t size;
    uint16_t bit;
    uint8_t move;        /* ent_move */
    uint8_t steps_size;  /* for ENT_MOVE_STEPS */
    uint8_t skew, shift; /* for ENT_MOVE_WORD: its place in its word, in bytes and in bits */
    bool is_in_window;   /* ENT_FIELD_WINDOW bytes from `at` hold it, and are all the entity's */
    union {
        int64_t lowest_step;
        uint64_t word_mask;
    };
} ent_field;

typedef struct ent_fields {
    ent_field *items;
    uint32_t count;
} ent_fields;

typedef struct ent_plan {
    const ent_layout *layout;
    ent_fields by_bit;                   /* exact */
    ent_fields by_alias;                 /* quantized */
    ent_fields runs[ENT_AUDIENCE_COUNT]; /* each audience's fields, with neighbours joined */
    /* For each audience, its size on the wire if all its runs are their own wire form; or zero. */
    uint32_t fixed_sizes[ENT_AUDIENCE_COUNT];
    ent_checks fixed_checks[ENT_AUDIENCE_COUNT]; /* of that whole message */
    uint64_t fixed_bits;   /* among the first 64: the fields that are their own exact wire form */
    uint64_t checked_bits; /* of those, the ones that have checks */
    bool has_avx2;
    size_t allocated_bytes;
} ent_plan;

ent_status ent_plan_init(ent_plan *plan, ent_heap *heap, const ent_layout *layout);
void ent_plan_fini(ent_plan *plan, ent_heap *heap);

/* For a field of ENT_MOVE_WORD. One load and one store serve every width, so there is no branch to
 * mispredict. */
ENT_INLINE void ent_put_word(uint8_t *at, const ent_field *field, const uint8_t *value)
{
    ent_store_le(at, ent_load_le(value - field->skew, 8) >> field->shift, 8);
}

/* For a field of ENT_MOVE_STEPS. */
ENT_INLINE uint64_t ent_field_steps(const ent_field *field, const void *value)
{
    int64_t steps = field->lowest_step;
    ent_to_steps(*(const float *)value, field->type->step, &steps);
    return (uint64_t)(steps - field->lowest_step);
}

/* Bytes up to the last one that is not zero. */
ENT_INLINE uint32_t ent_used_bytes(uint64_t word)
{
    return (ent_highest_bit(word | 1) + 8) / 8 - !word;
}

uint8_t *ent_put_any_field(ent_writer *out, uint8_t *at, const ent_field *field, const void *value,
                           bool quantized);

/* Writes a field of an entity at `at`, and returns the next place. It stands in for `out->at`,
 * which the caller sets when it has finished, so that it can stay in a register. */
ENT_INLINE uint8_t *ent_put_field(ent_writer *out, uint8_t *at, const ent_field *field,
                                  const uint8_t *value, bool quantized)
{
    size_t size = field->size;
    if (ENT_UNLIKELY((size_t)(out->end - at) < size + ENT_FIELD_SLACK))
        return ent_put_any_field(out, at, field, value, quantized);
    if (field->move == ENT_MOVE_WORD) {
        ent_put_word(at, field, value);
        return at + size;
    }
    if (field->move == ENT_MOVE_TEXT) {
        uint64_t head = ent_load_le(value, 8), tail = ent_load_le(value + size - 8, 8);
        size_t length = ent_used_bytes(tail ? tail : head) + (tail ? size - 8 : 0);
        at[0] = (uint8_t)length;
        ent_store_le(at + 1, head, 8);
        ent_store_le(at + 1 + size - 8, tail, 8);
        return at + 1 + length;
    }
    if (field->move == ENT_MOVE_BYTES)
        return (uint8_t *)memcpy(at, value, size) + size;
    if (quantized && field->move == ENT_MOVE_STEPS) {
        ent_store_le(at, ent_field_steps(field, value), 8);
        return at + field->steps_size;
    }
    return ent_put_any_field(out, at, field, value, quantized);
}

#endif
