/* The short way of each kind of field. One that meets a fault or a rare value returns NULL, and
 * leaves the field to value_codec.h, which is the judge of what is wrong. */
#include "decoder.h"

#include "core/map.h"
#include "core/value_codec.h"

enum {
    /* Storage up to this size is written again. More would cost too much to save, and a short value
     * would keep it for ever. */
    MOST_REUSED_BYTES = 256
};

ENT_INLINE const uint8_t *take_bytes(const uint8_t *at, const uint8_t *end, const ent_field *field,
                                     uint8_t *to)
{
    size_t size = field->size;
    if (ENT_UNLIKELY((size_t)(end - at) < size || !ent_checks_pass(field->checks, at, end)))
        return NULL;
    ent_copy(to, at, size);
    return at + size;
}

ENT_INLINE const uint8_t *take_number(const uint8_t *at, const uint8_t *end, uint64_t *number)
{
    size_t size = ent_take_varint(ent_peek(at, end), number);
    return ENT_UNLIKELY(!size || size > (size_t)(end - at)) ? NULL : at + size;
}

ENT_INLINE const uint8_t *take_steps(const uint8_t *at, const uint8_t *end, const ent_field *field,
                                     uint8_t *to)
{
    const ent_quantizer steps = field->steps;
    uint64_t mask = ent_low_bytes(steps.size);
    if (ENT_UNLIKELY((size_t)(end - at) < (size_t)steps.lanes * steps.size))
        return NULL;
    for (uint32_t lane = 0; lane < steps.lanes; lane++, at += steps.size) {
        uint64_t code = ent_peek(at, end) & mask;
        if (ENT_UNLIKELY(code > steps.width))
            return NULL;
        ent_quantizer_store(&steps, field->type, to, lane, steps.lowest + (int64_t)code);
    }
    return at;
}

ENT_INLINE const uint8_t *take_varint_steps(const uint8_t *at, const uint8_t *end,
                                            const ent_field *field, uint8_t *to)
{
    const ent_quantizer steps = field->steps;
    for (uint32_t lane = 0; lane < steps.lanes; lane++) {
        uint64_t code;
        at = take_number(at, end, &code);
        if (ENT_UNLIKELY(!at || code == ENT_EXACT_FOLLOWS))
            return NULL;
        ent_quantizer_store(&steps, field->type, to, lane, ent_code_to_steps(code));
    }
    return at;
}

/* The word `offset` bytes into a text, with zeros past its end. Adds top bits to `faults` where a
 * character is a NUL or is not ASCII. */
ENT_INLINE uint64_t text_word(const uint8_t *chars, size_t length, const uint8_t *end,
                              size_t offset, uint64_t *faults)
{
    size_t start = offset < length ? offset : length, left = length - start;
    uint64_t mask = ent_low_bytes(left < 8 ? left : 8), word = ent_peek(chars + start, end);
    *faults |= (word | (word - ENT_LOW_BITS)) & mask;
    return word & mask;
}

/* Fills `size` bytes with a text and then zeros, and returns whether the text is valid. */
ENT_INLINE bool copy_text(uint8_t *to, size_t size, const uint8_t *chars, size_t length,
                          const uint8_t *end)
{
    uint64_t faults = 0;
    if (size < 8) {
        ent_store_le(to, text_word(chars, length, end, 0, &faults), (uint32_t)size);
    } else {
        for (size_t done = 0; done < size - 8; done += 8)
            ent_store_le(to + done, text_word(chars, length, end, done, &faults), 8);
        ent_store_le(to + size - 8, text_word(chars, length, end, size - 8, &faults), 8);
    }
    return !(faults & ENT_TOP_BITS) || ent_text_is_valid(chars, length);
}

/* The last byte of the field is always zero already. */
ENT_INLINE const uint8_t *take_text(const uint8_t *at, const uint8_t *end, size_t bound,
                                    uint8_t *to)
{
    if (ENT_UNLIKELY(at == end || *at > bound || *at >= end - at))
        return NULL;
    size_t length = *at++;
    return copy_text(to, bound, at, length, end) ? at + length : NULL;
}

static void open_allowance(ent_stage *stage, const ent_reader *in, const ent_field *field)
{
    if (!field->shares_allowance)
        stage->allowance = in->max_value_bytes;
}

/* Takes a text that fits in the storage of the one before it. */
ENT_INLINE const uint8_t *take_pooled_text(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                           const ent_field *field, ent_slot *slot)
{
    const uint8_t *end = in->end;
    open_allowance(stage, in, field);
    if (ENT_UNLIKELY(at == end || *at > 0x7f || *at >= end - at || *at > stage->allowance))
        return NULL;
    size_t length = *at++;
    if (!slot->capacity)
        return length || slot->count ? NULL : at;
    /* Every block is whole words, so this much is there even where the capacity says less. */
    size_t size = ENT_SMALLEST_BLOCK, room = ent_round8(slot->capacity);
    if (length >= size) {
        size = ent_round8(length + 1);
        if (size > room)
            return NULL;
    }
    if (ENT_UNLIKELY(room > MOST_REUSED_BYTES))
        return NULL;
    if (!ent_stage_save_words(stage, in, slot->items, size))
        return end;
    if (ENT_UNLIKELY(!copy_text(slot->items, size, at, length, end)))
        return NULL;
    stage->allowance -= length;
    slot->count = (uint32_t)length;
    slot->capacity = (uint32_t)(size > room ? size : room);
    return at + length;
}

ENT_INLINE const uint8_t *take_optional(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                        const ent_field *field, uint8_t *to)
{
    if (ENT_UNLIKELY(at == in->end || *at > 1))
        return NULL;
    if (!*at) {
        memset(to, 0, field->size);
        return at + 1;
    }
    *to = 1;
    return ent_take_items(stage, in, at + 1, &field->parts, to + field->type->item->align, 1);
}

/* The list that will hold `count` items: `slot` itself where its storage serves, or else a staged
 * one. NULL after a failure. */
ENT_INLINE ent_slot *open_list(ent_stage *stage, ent_reader *in, const ent_field *field,
                               ent_slot *slot, uint32_t count)
{
    size_t stride = field->parts.stride;
    if (count > slot->capacity || slot->capacity * stride > MOST_REUSED_BYTES) {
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

ENT_INLINE const uint8_t *take_list(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                    const ent_field *field, ent_slot *slot)
{
    uint64_t count;
    open_allowance(stage, in, field);
    at = take_number(at, in->end, &count);
    if (ENT_UNLIKELY(!at || count > field->count || count > (size_t)(in->end - at) ||
                     count * field->parts.stride > stage->allowance))
        return NULL;
    size_t size = (size_t)count * field->parts.stride;
    stage->allowance -= size;
    slot = open_list(stage, in, field, slot, (uint32_t)count);
    if (!slot || !count)
        return slot ? at : in->end;
    if (ent_fields_are_plain(&field->parts) && size <= (size_t)(in->end - at)) {
        ent_copy(slot->items, at, size);
        at += size;
    } else {
        at = ent_take_items(stage, in, at, &field->parts, slot->items, (uint32_t)count);
    }
    if (count > 1 && field->type->kind == ENT_KIND_MAP && !ent_map_is_sorted(field->type, slot))
        ent_read_fail(in, ENT_ERR_MALFORMED);
    return in->status ? in->end : at;
}

ENT_INLINE const uint8_t *take_short_way(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                         const ent_field *field, uint8_t *to)
{
    if (field->move == ENT_MOVE_BYTES)
        return take_bytes(at, in->end, field, to);
    switch (field->move) {
    case ENT_MOVE_STEPS:
        return take_steps(at, in->end, field, to);
    case ENT_MOVE_VARINT_STEPS:
        return take_varint_steps(at, in->end, field, to);
    case ENT_MOVE_REF:
        return take_number(at, in->end, (ent_id *)to);
    case ENT_MOVE_TEXT:
        return take_text(at, in->end, field->size - 1, to);
    case ENT_MOVE_POOLED_TEXT:
        return take_pooled_text(stage, in, at, field, (ent_slot *)to);
    case ENT_MOVE_PARTS:
        return ent_take_items(stage, in, at, &field->parts, to, field->count);
    case ENT_MOVE_OPTIONAL:
        return take_optional(stage, in, at, field, to);
    case ENT_MOVE_LIST:
        return take_list(stage, in, at, field, (ent_slot *)to);
    default:
        return NULL;
    }
}

ENT_NOINLINE static const uint8_t *take_long_way(ent_stage *stage, ent_reader *in,
                                                 const uint8_t *at, const ent_field *field,
                                                 uint8_t *to)
{
    if (in->status)
        return in->end;
    in->at = at;
    ent_decoder decoder = ent_decoder_of(in, stage->heap, field->is_quantized);
    if (field->move == ENT_MOVE_BYTES) {
        /* A run has no other way, so it is cut short or has failed a check. */
        ent_read_bytes(in, field->size);
        ent_read_fail(in, ENT_ERR_MALFORMED);
    } else if (!ent_type_is_pooled(field->type)) {
        ent_read_value(&decoder, field->type, memset(to, 0, field->size));
    } else {
        open_allowance(stage, in, field);
        decoder.allowance = stage->allowance;
        void *value = ent_stage_value(stage, in, field->type, to);
        if (value)
            ent_read_value(&decoder, field->type, value);
        stage->allowance = decoder.allowance;
    }
    return in->at;
}

ENT_INLINE const uint8_t *take_field(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                     const ent_field *field, uint8_t *to)
{
    const uint8_t *next = take_short_way(stage, in, at, field, to);
    return ENT_UNLIKELY(!next) ? take_long_way(stage, in, at, field, to) : next;
}

const uint8_t *ent_take_any_field(ent_stage *stage, ent_reader *in, const uint8_t *at,
                                  const ent_field *field, uint8_t *to)
{
    return take_field(stage, in, at, field, to);
}

const uint8_t *ent_take_items(ent_stage *stage, ent_reader *in, const uint8_t *at,
                              const ent_fields *fields, uint8_t *memory, uint32_t count)
{
    const ent_field *end = fields->items + fields->count;
    for (; count && !in->status; count--, memory += fields->stride) {
        for (const ent_field *field = fields->items; field < end; field++)
            at = take_field(stage, in, at, field, memory + field->at);
    }
    return at;
}
