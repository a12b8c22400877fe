/* The serializers of codec.h: a whole audience, or its dirty part. Here is the general way, which
 * takes whatever the short way of fixed.h leaves, and judges every failure. */
#include "fixed.h"

static void finish_writing(ent_writer *out, uint8_t *start, uint8_t *end)
{
    out->at = out->status ? start : end;
}

static bool can_stage(ent_entity *entity, const ent_plan *plan, ent_reader *in)
{
    if (ent_refuses_decoding(entity))
        ent_read_fail(in, ENT_ERR_READ_ONLY);
    else if (!ent_stage_reserve(&entity->world->stage, plan->by_bit.count + 1))
        ent_read_fail(in, ENT_ERR_MEMORY);
    return !in->status;
}

/* Commits and marks `bits`, or discards. */
static void finish_reading(ent_entity *entity, const ent_reader *in, const uint64_t *bits,
                           uint32_t words)
{
    ent_stage *stage = &entity->world->stage;
    if (ENT_UNLIKELY(in->status)) {
        ent_stage_discard(stage);
        return;
    }
    ent_mark_all(entity, bits, words);
    ent_stage_commit(stage);
}

static void write_any(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    uint8_t *start = out->at, *at = start;
    ent_fields runs = ent_entity_plan(entity)->runs[audience];
    for (const ent_field *run = runs.items; run < runs.items + runs.count; run++)
        at = ent_put_field(out, at, run, ent_at(entity, run->at), ent_audience_is_client(audience));
    finish_writing(out, start, at);
}

static void read_any(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    const ent_plan *plan = ent_entity_plan(entity);
    if (!can_stage(entity, plan, in))
        return;
    ent_stage *stage = &entity->world->stage;
    ent_stager stager = ent_stager_begin(stage, in);
    ent_fields runs = plan->runs[audience];
    for (const ent_field *run = runs.items; run < runs.items + runs.count; run++)
        ent_stage_field(&stager, stage, in, run, entity, ent_audience_is_client(audience));
    ent_stager_end(stager, stage, in);
    finish_reading(entity, in, ent_layout_mask(plan->layout, audience), plan->layout->mask_words);
}

static void write_any_dirty(const ent_entity *entity, ent_audience audience, ent_writer *out)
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

    uint8_t *start = out->at;
    bool is_bare = ent_set_is_bare(audience, fields.count);
    uint32_t form = is_bare ? ENT_SET_BITMAP : ent_set_form(set, words, fields.count);
    uint8_t *at = ent_write_space(out, !is_bare + ent_set_size(fields.count, form));
    if (!at) {
        out->at = start;
        return;
    }
    *at = (uint8_t)form;
    at = ent_put_set(at + !is_bare, set, words, fields.count, form);
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);) {
        const ent_field *field = &fields.items[it.bit];
        at = ent_put_field(out, at, field, ent_at(entity, field->at), is_client);
    }
    finish_writing(out, start, at);
}

static void read_any_dirty(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    const ent_plan *plan = ent_entity_plan(entity);
    if (!can_stage(entity, plan, in))
        return;
    bool is_client = ent_audience_is_client(audience);
    ent_fields fields = is_client ? plan->by_alias : plan->by_bit;
    uint32_t words = ent_mask_words(fields.count);
    uint64_t set[ENT_MAX_MASK_WORDS], bits[ENT_MAX_MASK_WORDS];
    uint32_t form = ent_set_is_bare(audience, fields.count) ? ENT_SET_BITMAP : ent_read_byte(in);
    ent_read_set(in, set, words, fields.count, form);
    memset(bits, 0, plan->layout->mask_words * sizeof *bits);
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);) {
        ent_mask_add(bits, fields.items[it.bit].bit);
        if (!ent_mask_has(ent_layout_mask(plan->layout, audience), fields.items[it.bit].bit))
            ent_read_fail(in, ENT_ERR_MALFORMED);
    }
    ent_stage *stage = &entity->world->stage;
    ent_stager stager = ent_stager_begin(stage, in);
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);)
        ent_stage_field(&stager, stage, in, &fields.items[it.bit], entity, is_client);
    ent_stager_end(stager, stage, in);
    finish_reading(entity, in, bits, plan->layout->mask_words);
}

ENT_INLINE ent_status write_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                 ent_writer *out, bool is_dirty)
{
    if (!out->status && audience >= ENT_AUDIENCE_COUNT)
        return ENT_ERR_ARGUMENT;
    for (size_t done; count && !out->status; entities += done, count -= done) {
        done = ent_write_fixed(entities, count, audience, is_dirty, out);
        if (!done) {
            ent_load_ahead(entities, count);
            (is_dirty ? write_any_dirty : write_any)(entities[done++], audience, out);
        }
    }
    return out->status;
}

ENT_INLINE ent_status read_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                ent_reader *in, bool is_dirty)
{
    if (audience >= ENT_AUDIENCE_COUNT)
        ent_read_fail(in, ENT_ERR_ARGUMENT);
    for (size_t done; count && !in->status; entities += done, count -= done) {
        done = ent_read_fixed(entities, count, audience, is_dirty, in);
        if (!done) {
            ent_load_ahead(entities, count);
            (is_dirty ? read_any_dirty : read_any)(entities[done++], audience, in);
        }
    }
    return in->status;
}

ent_status ent_encode_each(ent_entity *const *entities, size_t count, ent_audience audience,
                           ent_writer *out)
{
    return write_each(entities, count, audience, out, false);
}

ent_status ent_decode_each(ent_entity *const *entities, size_t count, ent_audience audience,
                           ent_reader *in)
{
    return read_each(entities, count, audience, in, false);
}

ent_status ent_encode_dirty_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                 ent_writer *out)
{
    return write_each(entities, count, audience, out, true);
}

ent_status ent_decode_dirty_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                 ent_reader *in)
{
    return read_each(entities, count, audience, in, true);
}

ent_status ent_encode(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    return write_each(&(ent_entity *){(ent_entity *)entity}, 1, audience, out, false);
}

ent_status ent_decode(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    return read_each(&entity, 1, audience, in, false);
}

ent_status ent_encode_dirty(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    return write_each(&(ent_entity *){(ent_entity *)entity}, 1, audience, out, true);
}

ent_status ent_decode_dirty(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    ent_entity_prefetch(entity);
    return read_each(&entity, 1, audience, in, true);
}
