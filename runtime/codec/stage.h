/* Writes that have been decoded and checked, and wait for the rest of their message. They are all
 * committed or all discarded, so no entity is ever half written. */
#ifndef ENT_STAGE_H
#define ENT_STAGE_H

#include "plan.h"

/* How a staged write is done. */
typedef enum ent_write_kind {
    ENT_WRITE_WORD,  /* replaces the bits `second` of an aligned word with `first` */
    ENT_WRITE_TEXT,  /* stores `first` at the start of `size` bytes, and `second` at their end */
    ENT_WRITE_BYTES, /* copies from the message */
    ENT_WRITE_VALUE  /* moves a value of `type` from offset `second` of the stage's memory */
} ent_write_kind;

typedef struct ent_staged {
    uint8_t *to;
    union {
        uint64_t first;
        const uint8_t *bytes;
        const ent_type *type;
    };
    uint64_t second;
    uint32_t size;
    uint32_t kind; /* ent_write_kind */
} ent_staged;

typedef struct ent_stage {
    ent_heap *heap;
    ENT_ARRAY(ent_staged) writes;
    ent_buffer memory;
} ent_stage;

void ent_stage_fini(ent_stage *stage);

/* Makes room to stage that many more fields. */
static inline bool ent_stage_reserve(ent_stage *stage, uint32_t fields)
{
    return ENT_RESERVE_MORE(stage->heap, &stage->writes, fields);
}

/* Zeroed memory in which to build the value that will replace the one at `to`. It holds until the
 * next call. NULL when out of memory, which is then left in the reader. */
void *ent_stage_value(ent_stage *stage, ent_reader *in, const ent_type *type, void *to);

/* Reads one field in the general way. The message must outlive the commit. */
void ent_stage_any_field(ent_stage *stage, ent_reader *in, const ent_field *field, void *to,
                         bool quantized);

/* Stands in for the reader's place and the stage's count while several fields are read, so that
 * both can stay in registers. */
typedef struct ent_stager {
    const uint8_t *at;
    ent_staged *next;
} ent_stager;

ENT_INLINE ent_stager ent_stager_begin(const ent_stage *stage, const ent_reader *in)
{
    return (ent_stager){in->at, stage->writes.items + stage->writes.count};
}

ENT_INLINE void ent_stager_end(ent_stager self, ent_stage *stage, ent_reader *in)
{
    in->at = self.at;
    stage->writes.count = (uint32_t)(self.next - stage->writes.items);
}

/* False unless it is ASCII with no NUL, and within its bound. */
ENT_INLINE bool ent_stage_text(ent_stager *self, size_t size, uint8_t *to)
{
    static const uint8_t ones[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                     255, 255, 255, 255, 255, 255, 255, 255};
    const uint64_t low_bits = 0x0101010101010101u;
    size_t length = self->at[0];
    if (length >= size)
        return false;
    uint64_t head = ent_load_le(self->at + 1, 8), tail = ent_load_le(self->at + 1 + size - 8, 8);
    uint64_t in_head = ent_load_le(ones + 16 - length, 8);
    uint64_t in_tail = ent_load_le(ones + 16 - length + size - 8, 8);
    if ((((head | (head - low_bits)) & in_head) | ((tail | (tail - low_bits)) & in_tail)) &
        low_bits << 7)
        return false;
    *self->next++ =
        (ent_staged){to, {head & in_head}, tail & in_tail, (uint32_t)size, ENT_WRITE_TEXT};
    self->at += 1 + length;
    return true;
}

ENT_INLINE bool ent_stage_short_way(ent_stager *self, const ent_field *field, uint8_t *to)
{
    size_t size = field->size;
    if (field->move == ENT_MOVE_TEXT)
        return ent_stage_text(self, size, to);
    if (field->move > ENT_MOVE_BYTES || !ent_checks_pass_with_slack(field->checks, self->at))
        return false;
    ent_staged *write = self->next++;
    if (field->move == ENT_MOVE_WORD) {
        write->to = to - field->skew;
        write->second = field->word_mask;
        write->first = ent_load_le(self->at, 8) << field->shift & field->word_mask;
        write->kind = ENT_WRITE_WORD;
    } else {
        write->to = to;
        write->bytes = self->at;
        write->size = (uint32_t)size;
        write->kind = ENT_WRITE_BYTES;
    }
    self->at += size;
    return true;
}

/* Reads one field. Whatever the short way does not accept, the general way judges. */
ENT_INLINE void ent_stage_field(ent_stager *self, ent_stage *stage, ent_reader *in,
                                const ent_field *field, ent_entity *entity, bool quantized)
{
    uint8_t *to = ent_at(entity, field->at);
    size_t slack = quantized ? ENT_FIELD_SLACK : ENT_TEXT_WINDOW; /* only exact text is padded */
    if ((size_t)(in->end - self->at) >= field->size + slack && ent_stage_short_way(self, field, to))
        return;
    ent_stager_end(*self, stage, in);
    ent_stage_any_field(stage, in, field, to, quantized);
    *self = ent_stager_begin(stage, in);
}

void ent_stage_move_value(ent_stage *stage, const ent_staged *write);

ENT_INLINE void ent_stage_commit(ent_stage *stage)
{
    const ent_staged *write = stage->writes.items;
    for (uint32_t left = stage->writes.count; left; left--, write++) {
        uint8_t *to = write->to;
        if (write->kind == ENT_WRITE_WORD) {
            ent_store_le(to, (ent_load_le(to, 8) & ~write->second) | write->first, 8);
        } else if (write->kind == ENT_WRITE_TEXT) {
            ent_store_le(to + write->size - 8, write->second, 8);
            ent_store_le(to, write->first, 8);
        } else if (write->kind == ENT_WRITE_BYTES) {
            memcpy(to, write->bytes, write->size);
        } else {
            ent_stage_move_value(stage, write);
        }
    }
    stage->writes.count = stage->memory.count = 0;
}

void ent_stage_discard(ent_stage *stage);

#endif
