/* The serializers of codec.h: a whole audience, or its dirty part. The dirty ones are compiled once
 * more for the usual case of one mask word and exact values. */
#include "world.h"

ENT_INLINE ent_status finish_writing(ent_writer *out, uint8_t *start, uint8_t *end)
{
    out->at = out->status ? start : end;
    return out->status;
}

ENT_INLINE bool can_read(ent_entity *entity, const ent_plan *plan, ent_audience audience,
                         ent_reader *in)
{
    if (audience >= ENT_AUDIENCE_COUNT)
        ent_read_fail(in, ENT_ERR_ARGUMENT);
    else if (!ent_stage_reserve(&entity->world->stage, plan->by_bit.count + 1))
        ent_read_fail(in, ENT_ERR_MEMORY);
    return !in->status;
}

/* Commits and marks `bits`, or discards. */
ENT_INLINE ent_status finish_reading(ent_entity *entity, const ent_reader *in, const uint64_t *bits,
                                     uint32_t words)
{
    ent_stage *stage = &entity->world->stage;
    if (ENT_UNLIKELY(in->status)) {
        ent_stage_discard(stage);
        return in->status;
    }
    *ent_dirty_word(entity, 0) |= bits[0];
    for (uint32_t i = 1; i < words; i++)
        *ent_dirty_word(entity, i) |= bits[i];
    ent_mark_entity(entity);
    ent_stage_commit(stage);
    return ENT_OK;
}

ent_status ent_encode(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    if (out->status || audience >= ENT_AUDIENCE_COUNT)
        return out->status ? out->status : ENT_ERR_ARGUMENT;
    uint8_t *start = out->at, *at = start;
    ent_fields runs = ent_entity_plan(entity)->runs[audience];
    for (const ent_field *run = runs.items; run < runs.items + runs.count; run++)
        at = ent_put_field(out, at, run, ent_at(entity, run->at), ent_audience_is_client(audience));
    return finish_writing(out, start, at);
}

ent_status ent_decode(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    const ent_plan *plan = ent_entity_plan(entity);
    if (!can_read(entity, plan, audience, in))
        return in->status;
    ent_stage *stage = &entity->world->stage;
    ent_stager stager = ent_stager_begin(stage, in);
    ent_fields runs = plan->runs[audience];
    for (const ent_field *run = runs.items; run < runs.items + runs.count; run++)
        ent_stage_field(&stager, stage, in, run, entity, ent_audience_is_client(audience));
    ent_stager_end(stager, stage, in);
    return finish_reading(entity, in, ent_layout_mask(plan->layout, audience),
                          plan->layout->mask_words);
}

ENT_INLINE ent_status write_dirty(const ent_entity *entity, ent_fields fields, const uint64_t *set,
                                  uint32_t words, bool is_client, ent_writer *out)
{
    uint8_t *start = out->at;
    uint32_t form = ent_set_form(set, words, fields.count);
    uint8_t *at = ent_write_space(out, 1 + ent_set_size(fields.count, form));
    if (!at)
        return finish_writing(out, start, start);
    *at = (uint8_t)form;
    at = ent_put_set(at + 1, set, words, fields.count, form);
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);) {
        const ent_field *field = &fields.items[it.bit];
        at = ent_put_field(out, at, field, ent_at(entity, field->at), is_client);
    }
    return finish_writing(out, start, at);
}

ENT_NOINLINE static ent_status write_any_dirty(const ent_entity *entity, ent_audience audience,
                                               ent_writer *out)
{
    const ent_plan *plan = ent_entity_plan(entity);
    const uint64_t *allowed = ent_layout_mask(plan->layout, audience);
    bool is_client = ent_audience_is_client(audience);
    ent_fields fields = is_client ? plan->by_alias : plan->by_bit;
    uint32_t words = ent_mask_words(fields.count);
    uint64_t set[ENT_MAX_MASK_WORDS];
    set[0] = 0;
    if (is_client)
        ent_dirty_aliases(entity, allowed, set, words);
    for (uint32_t i = 0; i < words && !is_client; i++)
        set[i] = *ent_dirty_word(entity, i) & allowed[i];
    return write_dirty(entity, fields, set, words, is_client, out);
}

ent_status ent_encode_dirty(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    if (out->status || audience >= ENT_AUDIENCE_COUNT)
        return out->status ? out->status : ENT_ERR_ARGUMENT;
    const ent_plan *plan = ent_entity_plan(entity);
    if (plan->by_bit.count > 64 || ent_audience_is_client(audience))
        return write_any_dirty(entity, audience, out);
    uint64_t set = *ent_dirty_word(entity, 0) & plan->layout->audiences[audience];
    return write_dirty(entity, plan->by_bit, &set, 1, false, out);
}

ENT_INLINE void stage_set(ent_entity *entity, ent_fields fields, const uint64_t *set,
                          uint32_t words, bool is_client, ent_reader *in)
{
    ent_stage *stage = &entity->world->stage;
    ent_stager stager = ent_stager_begin(stage, in);
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);)
        ent_stage_field(&stager, stage, in, &fields.items[it.bit], entity, is_client);
    ent_stager_end(stager, stage, in);
}

ENT_NOINLINE static ent_status read_any_dirty(ent_entity *entity, ent_audience audience,
                                              ent_reader *in)
{
    const ent_plan *plan = ent_entity_plan(entity);
    bool is_client = ent_audience_is_client(audience);
    ent_fields fields = is_client ? plan->by_alias : plan->by_bit;
    uint32_t words = ent_mask_words(fields.count);
    uint64_t set[ENT_MAX_MASK_WORDS], bits[ENT_MAX_MASK_WORDS];
    ent_read_set(in, set, words, fields.count, ent_read_byte(in));
    memset(bits, 0, plan->layout->mask_words * sizeof *bits);
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);) {
        ent_mask_add(bits, fields.items[it.bit].bit);
        if (!ent_mask_has(ent_layout_mask(plan->layout, audience), fields.items[it.bit].bit))
            ent_read_fail(in, ENT_ERR_MALFORMED);
    }
    stage_set(entity, fields, set, words, is_client, in);
    return finish_reading(entity, in, bits, plan->layout->mask_words);
}

ent_status ent_decode_dirty(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    const ent_plan *plan = ent_entity_plan(entity);
    if (!can_read(entity, plan, audience, in))
        return in->status;
    if (plan->by_bit.count > 64 || ent_audience_is_client(audience))
        return read_any_dirty(entity, audience, in);
    uint64_t set;
    ent_read_set(in, &set, 1, plan->by_bit.count, ent_read_byte(in));
    if (set & ~plan->layout->audiences[audience])
        ent_read_fail(in, ENT_ERR_MALFORMED);
    stage_set(entity, plan->by_bit, &set, 1, false, in);
    return finish_reading(entity, in, &set, 1);
}
