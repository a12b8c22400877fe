/* The serializers of codec.h: a whole audience, or its dirty part. */
#include "world.h"

static ent_status finish_writing(ent_writer *out, uint8_t *start)
{
    if (out->status)
        out->at = start;
    return out->status;
}

static ent_status finish_reading(ent_entity *entity, const ent_reader *in)
{
    if (in->status) {
        ent_stage_discard(&entity->world->stage);
        return in->status;
    }
    ent_stage_commit(&entity->world->stage);
    return ENT_OK;
}

static void mark_all(ent_entity *entity, const uint64_t *mask, uint32_t words)
{
    for (uint32_t i = 0; i < words; i++)
        *ent_dirty_word(entity, i) |= mask[i];
    ent_mark_entity(entity);
}

static bool can_read(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    if (audience >= ENT_AUDIENCE_COUNT)
        ent_read_fail(in, ENT_ERR_ARGUMENT);
    else if (!ent_stage_reserve(&entity->world->stage, entity->type->layout->property_count))
        ent_read_fail(in, ENT_ERR_MEMORY);
    return !in->status;
}

ent_status ent_encode(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    if (out->status || audience >= ENT_AUDIENCE_COUNT)
        return out->status ? out->status : ENT_ERR_ARGUMENT;
    uint8_t *start = out->at;
    ent_fields runs = ent_entity_plan(entity)->runs[audience];
    for (const ent_field *run = runs.items; run < runs.items + runs.count; run++)
        ent_write_field(out, run, ent_at(entity, run->at), ent_audience_is_client(audience));
    return finish_writing(out, start);
}

ent_status ent_decode(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    if (!can_read(entity, audience, in))
        return in->status;
    const ent_plan *plan = ent_entity_plan(entity);
    ent_fields runs = plan->runs[audience];
    for (const ent_field *run = runs.items; run < runs.items + runs.count; run++)
        ent_stage_field(&entity->world->stage, in, run, entity, ent_audience_is_client(audience));
    if (!in->status)
        mark_all(entity, ent_layout_mask(plan->layout, audience), plan->layout->mask_words);
    return finish_reading(entity, in);
}

ent_status ent_encode_dirty(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    if (out->status || audience >= ENT_AUDIENCE_COUNT)
        return out->status ? out->status : ENT_ERR_ARGUMENT;
    const ent_plan *plan = ent_entity_plan(entity);
    const ent_layout *layout = plan->layout;
    bool is_client = ent_audience_is_client(audience);
    ent_fields fields = is_client ? plan->by_alias : plan->by_bit;
    uint32_t words = ent_mask_words(fields.count);

    uint64_t set[ENT_MAX_MASK_WORDS];
    if (is_client)
        ent_dirty_aliases(entity, ent_layout_mask(layout, audience), set, words);
    for (uint32_t i = 0; i < words && !is_client; i++)
        set[i] = *ent_dirty_word(entity, i) & ent_layout_mask(layout, audience)[i];

    uint8_t *start = out->at;
    uint32_t form = ent_set_form(set, words, fields.count);
    ent_write_byte(out, form);
    ent_write_set(out, set, words, fields.count, form);
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);) {
        const ent_field *field = &fields.items[it.bit];
        ent_write_field(out, field, ent_at(entity, field->at), is_client);
    }
    return finish_writing(out, start);
}

ent_status ent_decode_dirty(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    if (!can_read(entity, audience, in))
        return in->status;
    const ent_plan *plan = ent_entity_plan(entity);
    bool is_client = ent_audience_is_client(audience);
    ent_fields fields = is_client ? plan->by_alias : plan->by_bit;
    uint32_t words = ent_mask_words(fields.count);

    uint64_t set[ENT_MAX_MASK_WORDS];
    ent_read_set(in, set, words, fields.count, ent_read_byte(in));
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);) {
        const ent_field *field = &fields.items[it.bit];
        if (!ent_mask_has(ent_layout_mask(plan->layout, audience), field->bit))
            ent_read_fail(in, ENT_ERR_MALFORMED);
        ent_stage_field(&entity->world->stage, in, field, entity, is_client);
    }
    for (ent_bits it = ent_bits_of(set, words); !in->status && ent_bits_next(&it);)
        ent_mark(entity, fields.items[it.bit].bit);
    return finish_reading(entity, in);
}
