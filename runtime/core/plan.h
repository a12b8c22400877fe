/* What the codecs need to know about one layout, worked out once from its tables. */
#ifndef ENT_PLAN_H
#define ENT_PLAN_H

#include "value_codec.h"

/* How a field moves between memory and the wire. */
typedef enum ent_move {
    ENT_MOVE_WORD,  /* a scalar that is its own wire form, and lies within one aligned word */
    ENT_MOVE_BYTES, /* `size` bytes that are their own wire form: a vector, or a run of fields */
    ENT_MOVE_TEXT,  /* bounded text whose length fits one byte */
    ENT_MOVE_VALUE  /* anything else */
} ent_move;

typedef struct ent_field {
    const ent_type *type;
    int32_t at;
    uint32_t size;
    uint16_t bit;
    uint16_t move; /* ent_move */
} ent_field;

typedef struct ent_fields {
    ent_field *items;
    uint32_t count;
} ent_fields;

typedef struct ent_plan {
    const ent_layout *layout;
    ent_fields by_bit;
    ent_fields by_alias;
    ent_fields runs[ENT_AUDIENCE_COUNT]; /* each audience's fields, with neighbours joined */
    size_t allocated_bytes;
} ent_plan;

ent_status ent_plan_init(ent_plan *plan, ent_heap *heap, const ent_layout *layout);
void ent_plan_fini(ent_plan *plan, ent_heap *heap);

/* Writes a field whose value is at `value`, inside an entity. */
ENT_INLINE void ent_write_field(ent_writer *out, const ent_field *field, const void *value,
                                bool quantized)
{
    if (field->move == ENT_MOVE_WORD && ent_writer_room(out) >= 8) {
        /* One load and one store for every width, so there is no branch to mispredict. */
        size_t skew = (uintptr_t)value % 8;
        uint64_t word = ent_load_le((const uint8_t *)value - skew, 8);
        ent_store_le(out->at, word >> (skew * 8), 8);
        out->at += field->size;
    } else if (field->move <= ENT_MOVE_BYTES) {
        ent_write_bytes(out, value, field->size);
    } else {
        ent_write_value(out, field->type, value, quantized);
    }
}

#endif
