/* Writes that have been decoded and checked, and wait for the rest of their message. They are all
 * committed or all discarded, so no entity is ever half written. */
#ifndef ENT_STAGE_H
#define ENT_STAGE_H

#include "plan.h"

/* Replaces the bits of `mask` in the aligned word at `to`. */
typedef struct ent_staged_word {
    uint8_t *to;
    uint64_t mask, bits;
} ent_staged_word;

typedef struct ent_staged_value {
    uint8_t *to;
    const ent_type *type; /* NULL for bytes that are copied straight from the message */
    const uint8_t *bytes;
    uint32_t at; /* of a typed value, in the stage's memory */
    uint32_t size;
} ent_staged_value;

typedef struct ent_stage {
    ent_heap *heap;
    ENT_ARRAY(ent_staged_word) words;
    ENT_ARRAY(ent_staged_value) values;
    ent_buffer memory;
} ent_stage;

void ent_stage_fini(ent_stage *stage);

/* Makes room to stage that many more fields. */
static inline bool ent_stage_reserve(ent_stage *stage, uint32_t fields)
{
    return ENT_RESERVE_MORE(stage->heap, &stage->words, fields) &&
           ENT_RESERVE_MORE(stage->heap, &stage->values, fields);
}

/* Zeroed memory in which to build the value that will replace the one at `to`. It holds until the
 * next call. NULL when out of memory, which is then left in the reader. */
void *ent_stage_value(ent_stage *stage, ent_reader *in, const ent_type *type, void *to);

void ent_stage_other_field(ent_stage *stage, ent_reader *in, const ent_field *field, void *to,
                           bool quantized);

/* Reads one field. The message must outlive the commit. */
ENT_INLINE void ent_stage_field(ent_stage *stage, ent_reader *in, const ent_field *field,
                                ent_entity *entity, bool quantized)
{
    uint8_t *to = ent_at(entity, field->at);
    if (field->move == ENT_MOVE_WORD && ent_reader_left(in) >= 8) {
        size_t skew = (uintptr_t)to % 8;
        uint64_t mask = UINT64_MAX >> (64 - field->size * 8) << (skew * 8);
        stage->words.items[stage->words.count++] =
            (ent_staged_word){to - skew, mask, ent_load_le(in->at, 8) << (skew * 8) & mask};
        in->at += field->size;
    } else {
        ent_stage_other_field(stage, in, field, to, quantized);
    }
}

void ent_stage_commit(ent_stage *stage);
void ent_stage_discard(ent_stage *stage);

#endif
