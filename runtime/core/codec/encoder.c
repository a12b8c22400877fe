/* The short way of each kind of field. Most store whole words, and so need more room than they
 * keep. One that lacks the room, or meets a rare value, leaves the field to put_value. */
#include "encoder.h"

#include "value/patch.h"

ENT_INLINE size_t room_at(const ent_writer *out, const uint8_t *at)
{
    return (size_t)(out->end - at);
}

ENT_NOINLINE static uint8_t *put_value(ent_writer *out, uint8_t *at, const ent_field *field,
                                       const uint8_t *value)
{
    out->at = at;
    ent_write_value(out, field->type, value, field->is_quantized);
    return out->at;
}

ENT_INLINE uint8_t *put_run(ent_writer *out, uint8_t *at, const uint8_t *value, size_t size)
{
    if (ENT_UNLIKELY(room_at(out, at) < size)) {
        out->status = ENT_ERR_FULL;
        return out->end;
    }
    ent_copy(at, value, size);
    return at + size;
}

static uint8_t *put_bytes(ent_writer *out, uint8_t *at, const ent_field *field,
                          const uint8_t *value)
{
    return put_run(out, at, value, field->size);
}

static uint8_t *put_number_steps(ent_writer *out, uint8_t *at, const ent_field *field,
                                 const uint8_t *value)
{
    double number = ent_lane_load(field->type, value, 0);
    if (room_at(out, at) < 8 || !ent_put_lane(&at, &field->steps, number, !field->steps.size))
        return put_value(out, at, field, value);
    return at;
}

static uint8_t *put_steps(ent_writer *out, uint8_t *at, const ent_field *field,
                          const uint8_t *value)
{
    uint8_t *next = ent_put_floats(out, at, field, value, false);
    return next ? next : put_value(out, at, field, value);
}

static uint8_t *put_varint_steps(ent_writer *out, uint8_t *at, const ent_field *field,
                                 const uint8_t *value)
{
    uint8_t *next = ent_put_floats(out, at, field, value, true);
    return next ? next : put_value(out, at, field, value);
}

static uint8_t *put_ref(ent_writer *out, uint8_t *at, const ent_field *field, const uint8_t *value)
{
    ent_id id = *(const ent_id *)value;
    if (ENT_UNLIKELY(room_at(out, at) < 8 || id >= ENT_WORD_VARINT_LIMIT))
        return put_value(out, at, field, value);
    return ent_put_varint(at, id);
}

/* Returns a word with a 1 in each byte that is not zero. */
ENT_INLINE uint64_t put_text_word(uint8_t *at, uint64_t word)
{
    ent_store_le(at, word, 8);
    return (((word & ~ENT_TOP_BITS) + ~ENT_TOP_BITS) | word) >> 7 & ENT_LOW_BITS;
}

/* Copies the padding too. Text has no NUL, so its length is how many bytes are not zero. */
static uint8_t *put_text(ent_writer *out, uint8_t *at, const ent_field *field, const uint8_t *value)
{
    size_t bound = field->size - 1, done = 0;
    if (ENT_UNLIKELY(room_at(out, at) < bound + 8))
        return put_value(out, at, field, value);
    uint64_t used = 0;
    for (; done + 8 <= bound; done += 8)
        used += put_text_word(at + 1 + done, ent_load_le(value + done, 8));
    if (done < bound)
        used += put_text_word(at + 1 + done, ent_load_short(value + done, bound - done));
    size_t length = (size_t)(used * ENT_LOW_BITS >> 56);
    *at = (uint8_t)length;
    return at + 1 + length;
}

static uint8_t *put_pooled_text(ent_writer *out, uint8_t *at, const ent_field *field,
                                const uint8_t *value)
{
    const ent_slot slot = *(const ent_slot *)value;
    size_t length = slot.count;
    if (ENT_UNLIKELY(room_at(out, at) < 8 + length + ENT_SMALLEST_BLOCK))
        return put_value(out, at, field, value);
    if (length > (size_t)2 * ENT_SMALLEST_BLOCK || !slot.capacity) {
        at = ent_put_varint(at, length);
        return length ? (uint8_t *)memcpy(at, slot.items, length) + length : at;
    }
    *at = (uint8_t)length;
    size_t size = length > ENT_SMALLEST_BLOCK ? length : ENT_SMALLEST_BLOCK;
    ent_copy_ends(at + 1, slot.items, size, ENT_SMALLEST_BLOCK);
    return at + 1 + length;
}

/* `count` is not zero. */
static uint8_t *put_items(ent_writer *out, uint8_t *at, const ent_field *field,
                          const uint8_t *memory, uint32_t count)
{
    const ent_fields *parts = &field->parts;
    size_t packed = field->packed_size, size = count * packed;
    if (packed == parts->stride)
        return put_run(out, at, memory, size);
    if (!packed || room_at(out, at) < size) {
        for (; count; count--, memory += parts->stride)
            at = ent_put_runs(out, at, parts, memory);
        return at;
    }
    uint8_t *to = at;
    for (const ent_field *part = parts->items; to < at + packed; to += part++->size)
        ent_copy_column(
            (ent_column){to, memory + part->at, packed, parts->stride, part->size, count});
    return at + size;
}

static uint8_t *put_parts(ent_writer *out, uint8_t *at, const ent_field *field,
                          const uint8_t *value)
{
    return put_items(out, at, field, value, field->count);
}

static uint8_t *put_optional(ent_writer *out, uint8_t *at, const ent_field *field,
                             const uint8_t *value)
{
    at = put_run(out, at, value, 1);
    return *value ? put_items(out, at, field, value + field->type->item->align, 1) : at;
}

static uint8_t *put_list(ent_writer *out, uint8_t *at, const ent_field *field, const uint8_t *value)
{
    const ent_slot slot = *(const ent_slot *)value;
    if (ENT_UNLIKELY(room_at(out, at) < 8))
        return put_value(out, at, field, value);
    at = ent_put_varint(at, slot.count);
    return slot.count ? put_items(out, at, field, slot.items, slot.count) : at;
}

/* The field is at zero, so its value is the entity. */
static uint8_t *put_whole_head(ent_writer *out, uint8_t *at, const ent_field *field,
                               const uint8_t *value)
{
    out->at = at;
    ent_write_whole_head(out, (const ent_entity *)value, field->bit);
    return out->at;
}

/* Each is a small function of its own, so that none pays to save the registers of another. */
static ent_putter *const putters[] = {
    [ENT_MOVE_WORD] = put_bytes,
    [ENT_MOVE_BYTES] = put_bytes,
    [ENT_MOVE_STEPS] = put_steps,
    [ENT_MOVE_VARINT_STEPS] = put_varint_steps,
    [ENT_MOVE_NUMBER_STEPS] = put_number_steps,
    [ENT_MOVE_REF] = put_ref,
    [ENT_MOVE_TEXT] = put_text,
    [ENT_MOVE_POOLED_TEXT] = put_pooled_text,
    [ENT_MOVE_PARTS] = put_parts,
    [ENT_MOVE_OPTIONAL] = put_optional,
    [ENT_MOVE_LIST] = put_list,
    [ENT_MOVE_WHOLE_HEAD] = put_whole_head,
    [ENT_MOVE_VALUE] = put_value,
};

uint8_t *ent_put_any_field(ent_writer *out, uint8_t *at, const ent_field *field,
                           const uint8_t *value)
{
    return putters[field->move](out, at, field, value);
}

uint8_t *ent_put_runs(ent_writer *out, uint8_t *at, const ent_fields *fields, const uint8_t *memory)
{
    const ent_field *end = fields->items + fields->count;
    for (const ent_field *field = fields->items; field < end; field++) {
        if (field->move == ENT_MOVE_BYTES)
            at = put_run(out, at, memory + field->at, field->size);
        else
            at = ent_put_any_field(out, at, field, memory + field->at);
    }
    return at;
}
