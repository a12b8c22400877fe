/* The serializers of codec.h: a whole audience, or its dirty part. */
#include "codec/decoder.h"
#include "codec/encoder.h"
#include "entity.h"
#include "value/history.h"
#include "value_limit.h"

/* ---- Writing ---- */

/* `words` is that of the set. Where it is a constant 1, the loops over it go away. */
ENT_INLINE void write_set(ent_writer *out, const ent_entity *entity, const ent_fields *fields,
                          const uint64_t *set, uint32_t words, ent_audience audience)
{
    bool is_bare = ent_set_is_bare(audience, fields->count);
    uint32_t form = is_bare ? ENT_SET_BITMAP : ent_set_form(set, words, fields->count);
    uint8_t *at = ent_write_space(out, !is_bare + ent_set_size(fields->count, form));
    if (!at)
        return;
    if (is_bare && out->end - at >= 8) {
        ent_store_le(at, *set, 8);
    } else {
        *at = (uint8_t)form;
        ent_put_set(at + !is_bare, set, words, fields->count, form);
    }
    at = out->at;
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);) {
        const ent_field *field = &fields->items[it.bit];
        at = ent_put_field(out, at, field, ent_at(entity, field->at), field->is_quantized);
    }
    out->at = at;
}

ENT_INLINE void write_dirty(ent_writer *out, const ent_plan *plan, const ent_entity *entity,
                            ent_audience audience)
{
    const uint64_t *allowed = ent_layout_mask(plan->layout, audience);
    bool is_client = ent_audience_is_client(audience);
    const ent_fields *fields = is_client ? &plan->by_alias : &plan->by_bit;
    uint32_t words = ent_mask_words(fields->count);
    uint64_t set[ENT_MAX_MASK_WORDS];
    set[0] = *ent_dirty_word(entity, 0) & allowed[0];
    if (is_client)
        ent_dirty_aliases(entity, allowed, set, words);
    for (uint32_t i = 1; i < words && !is_client; i++)
        set[i] = *ent_dirty_word(entity, i) & allowed[i];
    if (words == 1)
        write_set(out, entity, fields, &(uint64_t){set[0]}, 1, audience);
    else
        write_set(out, entity, fields, set, words, audience);
}

/* ---- Reading ---- */

/* Commits and marks `bits`, or discards. */
ENT_INLINE void finish_reading(ent_entity *entity, const ent_reader *in, const uint64_t *bits,
                               uint32_t words)
{
    ent_stage *stage = &entity->world->stage;
    if (ENT_UNLIKELY(in->status)) {
        ent_stage_discard(stage);
        return;
    }
    *ent_dirty_word(entity, 0) |= bits[0];
    for (uint32_t i = 1; i < words; i++)
        *ent_dirty_word(entity, i) |= bits[i];
    ent_mark_entity(entity);
    if (ENT_UNLIKELY(entity->flags & ENT_ENTITY_HAS_HISTORY))
        ent_history_replace_all(entity, bits, words);
    ent_limit_forget(entity);
    ent_stage_commit(stage);
}

/* `set` and `bits` are room for two masks. `is_narrow` is a constant, which says that each is one
 * word, so that the loops over them go away. */
ENT_INLINE void read_set(ent_reader *in, const ent_plan *plan, ent_entity *entity,
                         ent_audience audience, uint64_t *set, uint64_t *bits, bool is_narrow)
{
    const ent_fields fields = ent_audience_is_client(audience) ? plan->by_alias : plan->by_bit;
    const uint64_t *allowed = ent_layout_mask(plan->layout, audience);
    uint32_t words = is_narrow ? 1 : ent_mask_words(fields.count);
    uint32_t bit_words = is_narrow ? 1 : plan->layout->mask_words;
    uint32_t form = ent_set_is_bare(audience, fields.count) ? ENT_SET_BITMAP : ent_read_byte(in);
    ent_read_set(in, set, words, fields.count, form);
    memset(bits, 0, bit_words * sizeof *bits);
    ent_stage *stage = &entity->world->stage;
    const uint8_t *at = in->at;
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);) {
        const ent_field *field = &fields.items[it.bit];
        uint32_t word = is_narrow ? 0 : field->bit / 64u;
        uint64_t bit = (uint64_t)1 << field->bit % 64;
        if (ENT_UNLIKELY(!(allowed[word] & bit))) {
            ent_read_fail(in, ENT_ERR_MALFORMED);
            at = in->end;
        }
        bits[word] |= bit;
        at = ent_stage_field(stage, in, at, field, entity);
    }
    in->at = at;
    finish_reading(entity, in, bits, bit_words);
}

ENT_NOINLINE static void read_wide_set(ent_reader *in, const ent_plan *plan, ent_entity *entity,
                                       ent_audience audience)
{
    uint64_t set[ENT_MAX_MASK_WORDS], bits[ENT_MAX_MASK_WORDS];
    read_set(in, plan, entity, audience, set, bits, false);
}

ENT_INLINE void read_one(ent_reader *in, ent_entity *entity, ent_audience audience, bool is_dirty)
{
    const ent_plan *plan = ent_entity_plan(entity);
    const ent_layout *layout = plan->layout;
    uint64_t set, bits;
    if (ENT_UNLIKELY(entity->flags & (ENT_ENTITY_BASE_AWAY | ENT_ENTITY_CELL_AWAY))) {
        ent_read_fail(in, ENT_ERR_READ_ONLY);
    } else if (!is_dirty) {
        ent_read_runs(&entity->world->stage, in, &plan->runs[audience], entity);
        finish_reading(entity, in, ent_layout_mask(layout, audience), layout->mask_words);
    } else if (layout->mask_words == 1) {
        read_set(in, plan, entity, audience, &set, &bits, true);
    } else {
        read_wide_set(in, plan, entity, audience);
    }
}

/* ---- One entity, or each of many ---- */

/* Starts loading an entity that is some way down the list. */
ENT_INLINE void load_ahead(ent_entity *const *entities, size_t count)
{
    if (count > ENT_LOOK_AHEAD)
        ent_entity_prefetch(entities[ENT_LOOK_AHEAD]);
}

ENT_INLINE ent_status write_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                 ent_writer *out, bool is_dirty)
{
    if (!out->status && audience >= ENT_AUDIENCE_COUNT)
        return ENT_ERR_ARGUMENT;
    for (; count && !out->status; entities++, count--) {
        const ent_plan *plan = ent_entity_plan(*entities);
        uint8_t *start = out->at;
        load_ahead(entities, count);
        if (is_dirty)
            write_dirty(out, plan, *entities, audience);
        else
            ent_write_runs(out, &plan->runs[audience], *entities);
        if (ENT_UNLIKELY(out->status))
            out->at = start;
    }
    return out->status;
}

ENT_INLINE ent_status read_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                ent_reader *in, bool is_dirty)
{
    if (audience >= ENT_AUDIENCE_COUNT)
        ent_read_fail(in, ENT_ERR_ARGUMENT);
    for (; count && !in->status; entities++, count--) {
        load_ahead(entities, count);
        read_one(in, *entities, audience, is_dirty);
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
