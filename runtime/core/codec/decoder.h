/* The one decoder of an entity's properties, for the serializers, clients and ghosts. What it reads
 * goes through a stage, which the caller then commits or discards. It never reads past `in->end`,
 * and keeps no pointer into the message.
 *
 * A function that takes `at` reads there, and returns the next place. It stands in for `in->at`,
 * which the caller sets when it has finished. After a failure it is the end. */
#ifndef ENT_DECODER_H
#define ENT_DECODER_H

#include "base/invariant.h"
#include "plan.h"
#include "stage.h"

/* These three write in place, to memory that the caller has saved or can throw away. */
const uint8_t *ent_take_runs(ent_stage *stage, ent_reader *in, const uint8_t *at,
                             const ent_fields *fields, uint8_t *memory);

typedef const uint8_t *ent_taker(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                 const ent_field *field, uint8_t *to);
ent_taker ent_take_any_field;

ENT_INLINE const uint8_t *ent_take_field(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                         const ent_field *field, uint8_t *to)
{
    if (field->move != ENT_MOVE_WORD)
        return ent_take_any_field(stage, in, at, field, to);
    /* One load and one store serve every width, so there is no branch to mispredict. */
    size_t size = field->size, skew = ent_skew(to);
    uint64_t bits = ent_peek(at, in->end), word = ent_load_le(to - skew, 8);
    if (ENT_UNLIKELY((size_t)(in->end - at) < size || !ent_interval_has(&field->interval, bits)))
        return ent_take_any_field(stage, in, at, field, to);
    uint64_t differs = (word >> 8 * skew ^ bits) & field->interval.mask;
    ent_store_le(to - skew, word ^ differs << 8 * skew, 8);
    return at + size;
}

/* Reads one field of `by_alias` or `by_bit`. A composite value comes plain, with no patch. */
ENT_INLINE const uint8_t *ent_stage_field(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                          const ent_field *field, ent_entity *entity)
{
    uint8_t *to = ent_at(entity, field->at);
    if (field->move == ENT_MOVE_WORD) {
        if (!ent_stage_save_words(stage, in, to - ent_skew(to), 8))
            return in->end;
        return ent_take_field(stage, in, at, field, to);
    }
    if (!ent_stage_save(stage, in, to, field->size))
        return in->end;
    return ent_take_any_field(stage, in, at, field, to);
}

/* Reads what ent_write_runs wrote. A lone run is not saved, so commit before reading more. */
ENT_INLINE void ent_read_runs(ent_stage *stage, ent_reader *in, const ent_runs *runs,
                              ent_entity *entity)
{
    ENT_ASSERT(runs->form != ENT_FORM_UPDATE);
    for (uint32_t i = 0; i < runs->span_count; i++) {
        ent_span span = runs->spans[i];
        if (!ent_stage_save_words(stage, in, ent_at(entity, span.at), span.size))
            return;
    }
    in->at = ent_take_runs(stage, in, in->at, &runs->fields, (uint8_t *)entity);
}

#endif
