/* The short way of each kind of field. Most store whole words, and so need more room than they
 * keep. One that lacks the room, or meets a rare value, returns NULL and leaves the field to
 * value_codec.h. */
#include "encoder.h"

#include "core/value_codec.h"

ENT_INLINE uint8_t *put_bytes(uint8_t *at, size_t room, const uint8_t *value, size_t size)
{
    if (ENT_UNLIKELY(room < size))
        return NULL;
    ent_copy(at, value, size);
    return at + size;
}

ENT_INLINE uint8_t *put_steps(uint8_t *at, size_t room, const ent_field *field,
                              const uint8_t *value, bool is_varint)
{
    const ent_quantizer steps = field->steps;
    if (ENT_UNLIKELY(room < (size_t)8 * steps.lanes))
        return NULL;
    for (uint32_t lane = 0; lane < steps.lanes; lane++) {
        int64_t count;
        double number = ent_quantizer_load(&steps, field->type, value, lane);
        if (ENT_UNLIKELY(!ent_to_steps(number, steps.step, &count)))
            return NULL;
        if (is_varint) {
            at = ent_put_varint(at, ent_steps_to_code(count));
        } else {
            ent_store_le(at, (uint64_t)(count - steps.lowest), 8);
            at += steps.size;
        }
    }
    return at;
}

ENT_INLINE uint8_t *put_number(uint8_t *at, size_t room, uint64_t number)
{
    if (ENT_UNLIKELY(room < 8 || number >= ENT_WORD_VARINT_LIMIT))
        return NULL;
    return ent_put_varint(at, number);
}

/* Bytes up to the last one that is not zero. */
ENT_INLINE size_t used_bytes(uint64_t word)
{
    return (ent_highest_bit(word | 1) + 8) / 8 - !word;
}

/* Copies the padding too, and finds the length on the way. */
ENT_INLINE uint8_t *put_text(uint8_t *at, size_t room, const uint8_t *value, size_t bound)
{
    if (ENT_UNLIKELY(room < bound + 8))
        return NULL;
    size_t length = 0;
    if (bound < 8) {
        uint64_t word = ent_load_short(value, bound);
        ent_store_le(at + 1, word, 8);
        length = used_bytes(word);
    } else {
        size_t last = bound - 8;
        for (size_t done = 0; done < last; done += 8) {
            uint64_t word = ent_load_le(value + done, 8);
            ent_store_le(at + 1 + done, word, 8);
            length += used_bytes(word);
        }
        uint64_t word = ent_load_le(value + last, 8);
        ent_store_le(at + 1 + last, word, 8);
        length = (length < last ? length : last) + used_bytes(word);
    }
    *at = (uint8_t)length;
    return at + 1 + length;
}

ENT_INLINE uint8_t *put_pooled_text(uint8_t *at, size_t room, const ent_slot *slot)
{
    size_t length = slot->count;
    const uint8_t *chars = slot->items;
    if (ENT_UNLIKELY(room < 8 + length + ENT_SMALLEST_BLOCK))
        return NULL;
    if (length <= ENT_SMALLEST_BLOCK && slot->capacity) {
        *at = (uint8_t)length;
        memcpy(at + 1, chars, ENT_SMALLEST_BLOCK);
        return at + 1 + length;
    }
    at = ent_put_varint(at, length);
    if (length)
        ent_copy(at, chars, length);
    return at + length;
}

ENT_INLINE uint8_t *put_list(ent_writer *out, uint8_t *at, size_t room, const ent_fields *parts,
                             const ent_slot *slot)
{
    uint32_t count = slot->count;
    at = put_number(at, room, count);
    if (!at || !count)
        return at;
    if (ent_fields_are_plain(parts))
        return put_bytes(at, (size_t)(out->end - at), slot->items, (size_t)count * parts->stride);
    return ent_put_items(out, at, parts, slot->items, count);
}

ENT_INLINE uint8_t *put_short_way(ent_writer *out, uint8_t *at, const ent_field *field,
                                  const uint8_t *value)
{
    size_t room = (size_t)(out->end - at);
    if (field->move <= ENT_MOVE_BYTES)
        return put_bytes(at, room, value, field->size);
    switch (field->move) {
    case ENT_MOVE_STEPS:
        return put_steps(at, room, field, value, false);
    case ENT_MOVE_VARINT_STEPS:
        return put_steps(at, room, field, value, true);
    case ENT_MOVE_REF:
        return put_number(at, room, *(const ent_id *)value);
    case ENT_MOVE_TEXT:
        return put_text(at, room, value, field->size - 1);
    case ENT_MOVE_POOLED_TEXT:
        return put_pooled_text(at, room, (const ent_slot *)value);
    case ENT_MOVE_PARTS:
        return ent_put_items(out, at, &field->parts, value, field->count);
    case ENT_MOVE_OPTIONAL:
        at = put_number(at, room, *value);
        if (!at || !*value)
            return at;
        return ent_put_items(out, at, &field->parts, value + field->type->item->align, 1);
    case ENT_MOVE_LIST:
        return put_list(out, at, room, &field->parts, (const ent_slot *)value);
    default:
        return NULL;
    }
}

ENT_NOINLINE static uint8_t *put_long_way(ent_writer *out, uint8_t *at, const ent_field *field,
                                          const uint8_t *value)
{
    out->at = at;
    if (field->move <= ENT_MOVE_BYTES)
        ent_write_bytes(out, value, field->size);
    else if (field->move == ENT_MOVE_WHOLE_MODE)
        ent_write_byte(out, 0);
    else
        ent_write_value(out, field->type, value, field->is_quantized);
    return out->at;
}

ENT_INLINE uint8_t *put_field(ent_writer *out, uint8_t *at, const ent_field *field,
                              const uint8_t *value)
{
    uint8_t *next = put_short_way(out, at, field, value);
    return ENT_UNLIKELY(!next) ? put_long_way(out, at, field, value) : next;
}

uint8_t *ent_put_any_field(ent_writer *out, uint8_t *at, const ent_field *field,
                           const uint8_t *value)
{
    return put_field(out, at, field, value);
}

uint8_t *ent_put_items(ent_writer *out, uint8_t *at, const ent_fields *fields,
                       const uint8_t *memory, uint32_t count)
{
    const ent_field *end = fields->items + fields->count;
    for (; count; count--, memory += fields->stride) {
        for (const ent_field *field = fields->items; field < end; field++)
            at = put_field(out, at, field, memory + field->at);
    }
    return at;
}
