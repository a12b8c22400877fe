/* The serializers of codec.h: a whole audience, or its dirty part.
 *
 * Where every value is its own wire form and the buffer has room to spare, a message is checked in
 * one pass and copied in another. Everything else, and every failure, goes the general way. */
#include "world.h"

static ent_status finish_writing(ent_writer *out, uint8_t *start, uint8_t *end)
{
    out->at = out->status ? start : end;
    return out->status;
}

static bool can_read(ent_entity *entity, const ent_plan *plan, ent_audience audience,
                     ent_reader *in)
{
    if (audience >= ENT_AUDIENCE_COUNT)
        ent_read_fail(in, ENT_ERR_ARGUMENT);
    else if (!ent_stage_reserve(&entity->world->stage, plan->by_bit.count + 1))
        ent_read_fail(in, ENT_ERR_MEMORY);
    return !in->status;
}

ENT_INLINE void mark_all(ent_entity *entity, const uint64_t *bits, uint32_t words)
{
    *ent_dirty_word(entity, 0) |= bits[0];
    for (uint32_t i = 1; i < words; i++)
        *ent_dirty_word(entity, i) |= bits[i];
    ent_mark_entity(entity);
}

/* Commits and marks `bits`, or discards. */
static ent_status finish_reading(ent_entity *entity, const ent_reader *in, const uint64_t *bits,
                                 uint32_t words)
{
    ent_stage *stage = &entity->world->stage;
    if (ENT_UNLIKELY(in->status)) {
        ent_stage_discard(stage);
        return in->status;
    }
    mark_all(entity, bits, words);
    ent_stage_commit(stage);
    return ENT_OK;
}

ENT_NOINLINE static ent_status write_any(const ent_entity *entity, ent_audience audience,
                                         ent_writer *out)
{
    if (out->status || audience >= ENT_AUDIENCE_COUNT)
        return out->status ? out->status : ENT_ERR_ARGUMENT;
    uint8_t *start = out->at, *at = start;
    ent_fields runs = ent_entity_plan(entity)->runs[audience];
    for (const ent_field *run = runs.items; run < runs.items + runs.count; run++)
        at = ent_put_field(out, at, run, ent_at(entity, run->at), ent_audience_is_client(audience));
    return finish_writing(out, start, at);
}

ENT_NOINLINE static ent_status read_any(ent_entity *entity, ent_audience audience, ent_reader *in)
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

ENT_NOINLINE static ent_status write_any_dirty(const ent_entity *entity, ent_audience audience,
                                               ent_writer *out)
{
    if (out->status || audience >= ENT_AUDIENCE_COUNT)
        return out->status ? out->status : ENT_ERR_ARGUMENT;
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

ENT_NOINLINE static ent_status read_any_dirty(ent_entity *entity, ent_audience audience,
                                              ent_reader *in)
{
    const ent_plan *plan = ent_entity_plan(entity);
    if (!can_read(entity, plan, audience, in))
        return in->status;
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
    ent_stage *stage = &entity->world->stage;
    ent_stager stager = ent_stager_begin(stage, in);
    for (ent_bits it = ent_bits_of(set, words); ent_bits_next(&it);)
        ent_stage_field(&stager, stage, in, &fields.items[it.bit], entity, is_client);
    ent_stager_end(stager, stage, in);
    return finish_reading(entity, in, bits, plan->layout->mask_words);
}

/* Entities of one type lie in a row, and are mostly encoded or decoded in that order. */
ENT_INLINE void load_ahead(const ent_entity *entity, const uint8_t *bytes)
{
    enum {
        AHEAD_BYTES = 1024
    };
    ent_entity_prefetch(ent_at(entity, AHEAD_BYTES));
    ent_prefetch(ent_at(bytes, AHEAD_BYTES), 192);
}

/* Text and vectors are mostly of 8 to 16 bytes, which two overlapping words cover. */
ENT_INLINE void copy_field(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size - 8 > 8) {
        memcpy(to, from, size);
        return;
    }
    memcpy(to, from, 8);
    memcpy(to + size - 8, from + size - 8, 8);
}

/* A run is short, so this beats a call to memcpy. Its last piece overlaps the one before. */
ENT_INLINE void copy_run(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size < 32) {
        copy_field(to, from, size);
        return;
    }
    for (size_t at = 0; at < size - 32; at += 32)
        memcpy(to + at, from + at, 32);
    memcpy(to + size - 32, from + size - 32, 32);
}

ent_status ent_encode(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    const ent_plan *plan = ent_entity_plan(entity);
    size_t size = audience < ENT_AUDIENCE_COUNT ? plan->fixed_sizes[audience] : 0;
    if (!size || out->status || ent_writer_room(out) < size)
        return write_any(entity, audience, out);
    uint8_t *at = out->at, *end = out->at += size;
    load_ahead(entity, at);
    for (const ent_field *run = plan->runs[audience].items; at < end; at += run++->size)
        copy_run(at, ent_at(entity, run->at), run->size);
    return ENT_OK;
}

ent_status ent_decode(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    const ent_plan *plan = ent_entity_plan(entity);
    size_t size = audience < ENT_AUDIENCE_COUNT ? plan->fixed_sizes[audience] : 0;
    if (!size || in->status || ent_reader_left(in) < size + ENT_FIELD_SLACK)
        return read_any(entity, audience, in);
    const ent_field *runs = plan->runs[audience].items, *run = runs;
    const uint8_t *start = in->at, *end = start + size;
    load_ahead(entity, start);
    for (const uint8_t *at = start; at < end; at += run++->size) {
        if (!ent_field_accepts(run, at))
            return read_any(entity, audience, in);
    }
    in->at = end;
    mark_all(entity, ent_layout_mask(plan->layout, audience), plan->layout->mask_words);
    for (const uint8_t *at = start; at < end; at += runs++->size)
        copy_run(ent_at(entity, runs->at), at, runs->size);
    return ENT_OK;
}

/* What the short way needs for the dirty part of one entity type and audience. */
typedef struct short_way {
    const ent_entity_type *type;
    const ent_field *fields;
    uint64_t audience_bits;
    uint64_t fixed_bits; /* of those, the ones that it can handle */
    uint32_t longest_list;
} short_way;

/* It takes up to this much room for each property, and once more. */
#define SHORT_WAY_BYTES (1 + sizeof(ent_mat4))

ENT_INLINE short_way short_way_of(const ent_entity *entity, ent_audience audience)
{
    const ent_plan *plan = ent_entity_plan(entity);
    short_way way = {entity->type, plan->by_bit.items, 0, 0,
                     ent_set_size(plan->by_bit.count, ENT_SET_BITMAP)};
    if (audience < ENT_AUDIENCE_COUNT && !ent_audience_is_client(audience) &&
        plan->by_bit.count <= 64) {
        way.audience_bits = plan->layout->audiences[audience];
        way.fixed_bits = plan->fixed_bits & way.audience_bits;
    }
    return way;
}

ENT_INLINE bool write_short_dirty(const short_way *way, const ent_entity *entity, ent_writer *out)
{
    uint64_t set = *ent_dirty_word(entity, 0) & way->audience_bits;
    size_t count = ent_bit_count(set);
    if (!way->fixed_bits || set & ~way->fixed_bits || count > way->longest_list ||
        ent_writer_room(out) < (count + 1) * SHORT_WAY_BYTES)
        return false;
    uint8_t *id = out->at, *at = id + 1 + count;
    for (*id = (uint8_t)count; set; set &= set - 1) {
        uint32_t bit = ent_lowest_bit(set);
        const ent_field *field = &way->fields[bit];
        *++id = (uint8_t)bit;
        if (field->move == ENT_MOVE_WORD)
            ent_put_word(at, field, ent_at(entity, field->at));
        else
            copy_field(at, ent_at(entity, field->at), field->size);
        at += field->size;
    }
    out->at = at;
    return true;
}

/* The listed properties as a mask; or zero, if the short way cannot accept them. */
ENT_INLINE uint64_t check_short_dirty(const short_way *way, const uint8_t *ids, size_t count)
{
    const uint8_t *at = ids + count;
    uint64_t allowed = way->fixed_bits, set = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bit = (uint64_t)1 << (ids[i] % 64);
        if (ids[i] >= 64 || !(allowed & bit) || !ent_field_accepts(&way->fields[ids[i]], at))
            return 0;
        allowed &= 0 - 2 * bit; /* the list must ascend */
        set |= bit;
        at += way->fields[ids[i]].size;
    }
    return set;
}

ENT_INLINE bool read_short_dirty(const short_way *way, ent_entity *entity, ent_reader *in)
{
    size_t left = ent_reader_left(in), count = left ? *in->at : 0;
    if (count > way->longest_list || left < (count + 1) * SHORT_WAY_BYTES)
        return false;
    const uint8_t *ids = in->at + 1, *at = ids + count;
    uint64_t set = check_short_dirty(way, ids, count);
    if (!set)
        return false;
    mark_all(entity, &set, 1);
    for (size_t i = 0; i < count; i++) {
        const ent_field *field = &way->fields[ids[i]];
        uint8_t *to = ent_at(entity, field->at - field->skew);
        if (field->move == ENT_MOVE_WORD) {
            uint64_t word = ent_load_le(to, 8), bits = ent_load_le(at, 8) << field->shift;
            ent_store_le(to, word ^ ((word ^ bits) & field->word_mask), 8);
        } else {
            copy_field(to, at, field->size);
        }
        at += field->size;
    }
    in->at = at;
    return true;
}

/* Returns entity `index`, with `way` fit for it. */
ENT_INLINE ent_entity *take_next(ent_entity *const *entities, size_t index, size_t count,
                                 ent_audience audience, short_way *way)
{
    if (index + ENT_LOOK_AHEAD < count)
        ent_entity_prefetch(entities[index + ENT_LOOK_AHEAD]);
    if (entities[index]->type != way->type)
        *way = short_way_of(entities[index], audience);
    return entities[index];
}

ent_status ent_encode_dirty_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                 ent_writer *out)
{
    short_way way = {0};
    ent_status status = out->status;
    for (size_t i = 0; i < count && !status; i++) {
        const ent_entity *entity = take_next(entities, i, count, audience, &way);
        if (!write_short_dirty(&way, entity, out))
            status = write_any_dirty(entity, audience, out);
    }
    return status;
}

ent_status ent_decode_dirty_each(ent_entity *const *entities, size_t count, ent_audience audience,
                                 ent_reader *in)
{
    short_way way = {0};
    ent_status status = in->status;
    for (size_t i = 0; i < count && !status; i++) {
        ent_entity *entity = take_next(entities, i, count, audience, &way);
        if (!read_short_dirty(&way, entity, in))
            status = read_any_dirty(entity, audience, in);
    }
    return status;
}

ent_status ent_encode_dirty(const ent_entity *entity, ent_audience audience, ent_writer *out)
{
    return ent_encode_dirty_each(&(ent_entity *){(ent_entity *)entity}, 1, audience, out);
}

ent_status ent_decode_dirty(ent_entity *entity, ent_audience audience, ent_reader *in)
{
    ent_entity_prefetch(entity);
    return ent_decode_dirty_each(&entity, 1, audience, in);
}
