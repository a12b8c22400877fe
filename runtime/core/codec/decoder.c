/* The short way of each kind of field. One that meets a fault or a rare value leaves the field to
 * take_value, which is the judge of what is wrong. */
#include "decoder.h"

#include "value/map.h"
#include "value/value_codec.h"

enum {
    /* Storage up to this size is written again. More would cost too much to save, and a short value
     * would keep it for ever. */
    MOST_REUSED_BYTES = 256
};

ENT_INLINE size_t left_at(const ent_reader *in, const uint8_t *at)
{
    return (size_t)(in->end - at);
}

/* The pooled bytes that the field may claim. */
ENT_INLINE size_t allowance_of(const ent_stage *stage, const ent_reader *in, const ent_field *field)
{
    return field->shares_allowance ? stage->allowance : in->max_value_bytes;
}

ENT_NOINLINE static const uint8_t *take_value(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                              const ent_field *field, uint8_t *to)
{
    if (in->status)
        return in->end;
    in->at = at;
    ent_decoder decoder = {in, stage->heap, allowance_of(stage, in, field), field->is_quantized};
    if (!ent_type_is_pooled(field->type)) {
        ent_read_value(&decoder, field->type, memset(to, 0, field->size));
        return in->at;
    }
    void *value = ent_stage_value(stage, in, field->type, to);
    if (value)
        ent_read_value(&decoder, field->type, value);
    stage->allowance = decoder.allowance;
    return in->at;
}

ENT_INLINE const uint8_t *take_run(ent_reader *in, const uint8_t *at, const ent_field *field,
                                   uint8_t *to)
{
    size_t size = field->size;
    if (ENT_UNLIKELY(left_at(in, at) < size)) {
        ent_read_fail(in, ENT_ERR_TRUNCATED);
        return in->end;
    }
    if (field->checks.count && !ent_checks_pass(&field->checks, at, in->end)) {
        ent_read_fail(in, ENT_ERR_MALFORMED);
        return in->end;
    }
    ent_copy(to, at, size);
    return at + size;
}

static const uint8_t *take_bytes(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                 const ent_field *field, uint8_t *to)
{
    (void)stage;
    return take_run(in, at, field, to);
}

/* False unless there is a varint of up to a word. */
ENT_INLINE bool take_number(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
    size_t size = ent_take_varint(ent_peek(*at, end), number);
    if (ENT_UNLIKELY(!size || size > (size_t)(end - *at)))
        return false;
    *at += size;
    return true;
}

/* False unless there is a valid count of steps. */
ENT_INLINE bool take_lane(const uint8_t **at, const uint8_t *end, const ent_quantizer *steps,
                          bool is_varint, double *number)
{
    uint64_t code;
    if (is_varint) {
        if (!take_number(at, end, &code) || ENT_UNLIKELY(code == ENT_EXACT_FOLLOWS))
            return false;
        *number = ent_from_steps(steps, ent_code_to_steps(code));
        return true;
    }
    if (ENT_UNLIKELY(end - *at < 4)) {
        if (end - *at < steps->size)
            return false;
        code = ent_load_short(*at, steps->size);
    } else {
        code = ent_load_le(*at, 4) & ent_low_bytes(steps->size);
    }
    *at += steps->size;
    *number = ent_from_steps(steps, steps->lowest + (int64_t)code);
    return !ENT_UNLIKELY(code > steps->width);
}

static const uint8_t *take_number_steps(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                        const ent_field *field, uint8_t *to)
{
    const uint8_t *next = at;
    double number;
    if (!take_lane(&next, in->end, &field->steps, !field->steps.size, &number))
        return take_value(stage, in, at, field, to);
    ent_lane_store(field->type, to, 0, number);
    return next;
}

ENT_INLINE const uint8_t *take_floats(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                      const ent_field *field, uint8_t *to, bool is_varint)
{
    const uint8_t *next = at;
    for (size_t lane = 0; lane < field->steps.lanes; lane++) {
        double number;
        if (!take_lane(&next, in->end, &field->steps, is_varint, &number))
            return take_value(stage, in, at, field, to);
        ((float *)to)[lane] = (float)number;
    }
    return next;
}

static const uint8_t *take_steps(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                 const ent_field *field, uint8_t *to)
{
    return take_floats(stage, in, at, field, to, false);
}

static const uint8_t *take_varint_steps(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                        const ent_field *field, uint8_t *to)
{
    return take_floats(stage, in, at, field, to, true);
}

static const uint8_t *take_ref(ent_stage *stage, ent_reader *in, const uint8_t *at,
                               const ent_field *field, uint8_t *to)
{
    if (!take_number(&at, in->end, (ent_id *)to))
        return take_value(stage, in, at, field, to);
    return at;
}

/* Copies one word of a text, with zeros past its end. The result has a top bit set if a character
 * is a NUL or is not ASCII. */
ENT_INLINE uint64_t copy_text_word(uint8_t *to, uint64_t word, uint64_t mask)
{
    ent_store_le(to, word & mask, 8);
    return (word | (word - ENT_LOW_BITS)) & mask;
}

/* For text that is not ASCII, or where whole words would pass the end of the message or field. */
ENT_NOINLINE static const uint8_t *take_chars_exactly(ent_reader *in, const uint8_t *chars,
                                                      size_t length, uint8_t *to, size_t size)
{
    memcpy(memset(to, 0, size), chars, length);
    if (ent_text_is_valid(chars, length))
        return chars + length;
    ent_read_fail(in, ENT_ERR_MALFORMED);
    return in->end;
}

/* Fills `size` bytes with a text and then zeros. */
ENT_INLINE const uint8_t *take_chars(ent_reader *in, const uint8_t *chars, size_t length,
                                     uint8_t *to, size_t size)
{
    if (ENT_UNLIKELY(size < 8 || left_at(in, chars) < size))
        return take_chars_exactly(in, chars, length, to, size);
    size_t last = size - 8;
    uint64_t faults =
        copy_text_word(to + last, ent_load_le(chars + last, 8), ent_mask_at(length, last));
    for (size_t i = 0; i < last; i += 8)
        faults |= copy_text_word(to + i, ent_load_le(chars + i, 8), ent_mask_at(length, i));
    if (ENT_UNLIKELY(faults & ENT_TOP_BITS))
        return take_chars_exactly(in, chars, length, to, size);
    return chars + length;
}

/* The last byte of the field is always zero already. */
static const uint8_t *take_text(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                const ent_field *field, uint8_t *to)
{
    if (ENT_UNLIKELY(at == in->end || *at >= field->size || *at >= left_at(in, at)))
        return take_value(stage, in, at, field, to);
    return take_chars(in, at + 1, *at, to, field->size - 1);
}

/* Takes a text that fits in the storage of the one before it. */
static const uint8_t *take_pooled_text(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                       const ent_field *field, uint8_t *to)
{
    ent_slot *slot = (ent_slot *)to;
    size_t length = at == in->end ? 0 : *at, allowance = allowance_of(stage, in, field);
    if (!slot->capacity && !slot->count && slot->items && !length && at < in->end) {
        stage->allowance = allowance;
        return at + 1;
    }
    /* Every block is whole words, so this much is there even where the capacity says less. */
    size_t room = ent_round8(slot->capacity);
    room = room < ENT_SMALLEST_BLOCK ? ENT_SMALLEST_BLOCK : room;
    if (ENT_UNLIKELY(!slot->capacity || room > ENT_MASKED_BYTES || length >= room ||
                     length >= left_at(in, at) || length > allowance))
        return take_value(stage, in, at, field, to);
    stage->allowance = allowance - length;
    slot->count = (uint32_t)length;
    slot->capacity = (uint32_t)room;
    /* The block is written whole, so that no branch depends on the length. */
    if (!ent_stage_save_words(stage, in, slot->items, room))
        return in->end;
    return take_chars(in, at + 1, length, slot->items, room);
}

/* `count` is not zero. */
static const uint8_t *take_items(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                 const ent_field *field, uint8_t *memory, uint32_t count)
{
    const ent_fields *parts = &field->parts;
    size_t packed = field->packed_size, size = count * packed;
    if (!packed || left_at(in, at) < size) {
        for (; count && !in->status; count--, memory += parts->stride)
            at = ent_take_runs(stage, in, at, parts, memory);
        return at;
    }
    if (packed == parts->stride) {
        ent_copy(memory, at, size);
        return at + size;
    }
    const uint8_t *from = at;
    for (const ent_field *part = parts->items; from < at + packed; from += part++->size)
        ent_copy_column(
            (ent_column){memory + part->at, from, parts->stride, packed, part->size, count});
    return at + size;
}

static const uint8_t *take_parts(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                 const ent_field *field, uint8_t *to)
{
    return take_items(stage, in, at, field, to, field->count);
}

static const uint8_t *take_optional(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                    const ent_field *field, uint8_t *to)
{
    if (ENT_UNLIKELY(at == in->end || *at > 1))
        return take_value(stage, in, at, field, to);
    if (!*at) {
        memset(to, 0, field->size);
        return at + 1;
    }
    *to = 1;
    return take_items(stage, in, at + 1, field, to + field->type->item->align, 1);
}

/* The list that will hold `count` items: `slot` itself where its storage serves, or else a staged
 * one. A capacity that has the flag for a gap is always too large. NULL after a failure. */
ENT_INLINE ent_slot *open_list(ent_stage *stage, ent_reader *in, const ent_field *field,
                               ent_slot *slot, uint32_t count)
{
    size_t stride = field->parts.stride;
    if (count > slot->capacity || (uint64_t)slot->capacity * stride > MOST_REUSED_BYTES) {
        ent_slot *staged = ent_stage_value(stage, in, field->type, slot);
        if (staged && ent_slot_open(stage->heap, field->type, staged, 0, count))
            ent_read_fail(in, ENT_ERR_MEMORY);
        return in->status ? NULL : staged;
    }
    if (count && !ent_stage_save(stage, in, slot->items, count * stride))
        return NULL;
    /* Items that were in use have zeros for padding, and the others may not. */
    if (count > slot->count)
        memset(slot->items + slot->count * stride, 0, (count - slot->count) * stride);
    slot->count = count;
    return slot;
}

ENT_NOINLINE static const uint8_t *take_any_list(ent_stage *stage, ent_reader *in,
                                                 const uint8_t *at, const ent_field *field,
                                                 uint8_t *to)
{
    const uint8_t *next = at;
    size_t allowance = allowance_of(stage, in, field);
    uint64_t count;
    if (ENT_UNLIKELY(!take_number(&next, in->end, &count) || count > field->count ||
                     count > left_at(in, next) || count * field->parts.stride > allowance))
        return take_value(stage, in, at, field, to);
    stage->allowance = allowance - (size_t)count * field->parts.stride;
    ent_slot *slot = open_list(stage, in, field, (ent_slot *)to, (uint32_t)count);
    if (slot && count)
        next = take_items(stage, in, next, field, slot->items, (uint32_t)count);
    if (slot && count > 1 && field->type->kind == ENT_KIND_MAP && !in->status)
        ent_require(in, ent_map_is_sorted(field->type, slot), ENT_ERR_MALFORMED);
    return in->status ? in->end : next;
}

/* Most lists of most entities are empty, and stay so. */
static const uint8_t *take_list(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                const ent_field *field, uint8_t *to)
{
    if (at == in->end || *at || ((const ent_slot *)to)->count)
        return take_any_list(stage, in, at, field, to);
    stage->allowance = allowance_of(stage, in, field);
    return at + 1;
}

/* Each is a small function of its own, so that none pays to save the registers of another. A word
 * comes here only when it has a fault. */
static ent_taker *const takers[] = {
    [ENT_MOVE_WORD] = take_value,
    [ENT_MOVE_BYTES] = take_bytes,
    [ENT_MOVE_STEPS] = take_steps,
    [ENT_MOVE_VARINT_STEPS] = take_varint_steps,
    [ENT_MOVE_NUMBER_STEPS] = take_number_steps,
    [ENT_MOVE_REF] = take_ref,
    [ENT_MOVE_TEXT] = take_text,
    [ENT_MOVE_POOLED_TEXT] = take_pooled_text,
    [ENT_MOVE_PARTS] = take_parts,
    [ENT_MOVE_OPTIONAL] = take_optional,
    [ENT_MOVE_LIST] = take_list,
    [ENT_MOVE_VALUE] = take_value,
};

const uint8_t *ent_take_any_field(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                  const ent_field *field, uint8_t *to)
{
    return takers[field->move](stage, in, at, field, to);
}

const uint8_t *ent_take_runs(ent_stage *stage, ent_reader *in, const uint8_t *at,
                             const ent_fields *fields, uint8_t *memory)
{
    const ent_field *end = fields->items + fields->count;
    for (const ent_field *field = fields->items; field < end; field++) {
        if (field->move == ENT_MOVE_BYTES)
            at = take_run(in, at, field, memory + field->at);
        else
            at = ent_take_any_field(stage, in, at, field, memory + field->at);
    }
    return at;
}
