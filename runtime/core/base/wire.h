/* The primitives of the wire format. After a failure a writer writes nothing more and a reader
 * returns zeros, so callers check once, at the end. */
#ifndef ENT_WIRE_H
#define ENT_WIRE_H

#include <entdef/codec.h>

#include "words.h"

enum {
    ENT_MAX_VARINT_BYTES = 10
};

/* Whether the audience gets quantized values, numbered by aliasID. */
static inline bool ent_audience_is_client(ent_audience audience)
{
    return audience == ENT_AUDIENCE_OWNER || audience == ENT_AUDIENCE_OTHERS;
}

static inline size_t ent_writer_room(const ent_writer *out)
{
    return (size_t)(out->end - out->at);
}

static inline size_t ent_reader_left(const ent_reader *in)
{
    return (size_t)(in->end - in->at);
}

/* The next `size` bytes, or NULL. */
ENT_INLINE uint8_t *ent_write_space(ent_writer *out, size_t size)
{
    if (ENT_UNLIKELY(size > ent_writer_room(out))) {
        out->status = ENT_ERR_FULL;
        out->at = out->end;
        return NULL;
    }
    out->at += size;
    return out->at - size;
}

ENT_INLINE void ent_write_uint(ent_writer *out, uint64_t value, uint32_t size)
{
    uint8_t *space = ent_write_space(out, size);
    if (space)
        ent_store_le(space, value, size);
}

ENT_INLINE void ent_write_byte(ent_writer *out, uint32_t value)
{
    ent_write_uint(out, value, 1);
}

static inline void ent_write_bytes(ent_writer *out, const void *bytes, size_t size)
{
    uint8_t *space = ent_write_space(out, size);
    if (space && size)
        memcpy(space, bytes, size);
}

static inline void ent_write_varint(ent_writer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        ent_write_byte(out, (uint32_t)(value & 0x7f) | 0x80);
    ent_write_byte(out, (uint32_t)value);
}

static inline uint32_t ent_varint_size(uint64_t value)
{
    uint32_t size = 1;
    for (; value >= 0x80; value >>= 7)
        size++;
    return size;
}

static inline void ent_read_fail(ent_reader *in, ent_status status)
{
    if (!in->status)
        in->status = status;
    in->at = in->end;
}

/* Fails the reader unless the condition holds. Returns whether it is still sound. */
static inline bool ent_require(ent_reader *in, bool condition, ent_status otherwise)
{
    if (!condition)
        ent_read_fail(in, otherwise);
    return !in->status;
}

/* Whether all was read, and well. */
static inline bool ent_read_end(ent_reader *in)
{
    return ent_require(in, !ent_reader_left(in), ENT_ERR_MALFORMED);
}

/* The next `size` bytes, or NULL. */
ENT_INLINE const uint8_t *ent_read_bytes(ent_reader *in, uint64_t size)
{
    if (ENT_UNLIKELY(size > ent_reader_left(in))) {
        ent_read_fail(in, ENT_ERR_TRUNCATED);
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

ENT_INLINE uint64_t ent_read_uint(ent_reader *in, uint32_t size)
{
    const uint8_t *bytes = ent_read_bytes(in, size);
    return bytes ? ent_load_le(bytes, size) : 0;
}

ENT_INLINE uint32_t ent_read_byte(ent_reader *in)
{
    return (uint32_t)ent_read_uint(in, 1);
}

/* Only the shortest form of a number is valid. */
static inline uint64_t ent_read_varint(ent_reader *in)
{
    uint64_t value = 0;
    for (uint32_t shift = 0;; shift += 7) {
        uint64_t byte = ent_read_byte(in);
        if (ENT_UNLIKELY((shift && !byte) || (shift == 63 && byte > 1))) {
            ent_read_fail(in, ENT_ERR_MALFORMED);
            return 0;
        }
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

/* A varint that may not exceed `most`. */
static inline uint32_t ent_read_at_most(ent_reader *in, uint32_t most)
{
    uint64_t value = ent_read_varint(in);
    if (value <= most)
        return (uint32_t)value;
    ent_read_fail(in, ENT_ERR_MALFORMED);
    return 0;
}

/* A count of things that each take at least a byte of what is left. */
static inline uint32_t ent_read_count(ent_reader *in, uint32_t most)
{
    uint32_t count = ent_read_at_most(in, most);
    if (count <= ent_reader_left(in))
        return count;
    ent_read_fail(in, ENT_ERR_TRUNCATED);
    return 0;
}

/* A set of properties goes as a list of numbers or as a bitmap, whichever is shorter. `total` is
 * how many properties there are to choose from. */
enum {
    ENT_SET_BITMAP = 255 /* in place of a count */
};

/* Whether a serializer's set is always a bitmap, with no byte before it to say so. Between
 * servers, reading it in one word is worth more than the few bytes that a list can save. */
ENT_INLINE bool ent_set_is_bare(ent_audience audience, uint32_t total)
{
    return !ent_audience_is_client(audience) && total && total <= 64;
}

ENT_INLINE uint32_t ent_set_id_size(uint32_t total)
{
    return total < 255 ? 1 : 2;
}

/* `form` is the count that is written before the set: its length, or ENT_SET_BITMAP. */
ENT_INLINE uint32_t ent_set_size(uint32_t total, uint32_t form)
{
    return form == ENT_SET_BITMAP ? (total + 7) / 8 : form * ent_set_id_size(total);
}

ENT_INLINE uint32_t ent_set_form_of(uint32_t count, uint32_t total)
{
    bool is_list =
        count < ENT_SET_BITMAP && ent_set_size(total, count) <= ent_set_size(total, ENT_SET_BITMAP);
    return is_list ? count : ENT_SET_BITMAP;
}

ENT_INLINE uint32_t ent_set_form(const uint64_t *mask, uint32_t words, uint32_t total)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < words; i++)
        count += ent_bit_count(mask[i]);
    return ent_set_form_of(count, total);
}

/* Writes ent_set_size bytes at `at`, and returns the next place. */
ENT_INLINE uint8_t *ent_put_set(uint8_t *at, const uint64_t *mask, uint32_t words, uint32_t total,
                                uint32_t form)
{
    if (form == ENT_SET_BITMAP) {
        for (uint32_t i = 0; i < ent_set_size(total, form); i++)
            *at++ = (uint8_t)(mask[words > 1 ? i / 8 : 0] >> (i % 8 * 8));
        return at;
    }
    for (ent_bits it = ent_bits_of(mask, words); ent_bits_next(&it);) {
        *at++ = (uint8_t)it.bit;
        if (words > 1 && ent_set_id_size(total) == 2)
            *at++ = (uint8_t)(it.bit >> 8);
    }
    return at;
}

ENT_INLINE bool ent_take_bitmap(const uint8_t *bytes, const uint8_t *end, uint64_t *mask,
                                uint32_t words, uint32_t total)
{
    uint32_t last = words - 1, rest = total - 64 * last;
    for (uint32_t i = 0; i < last; i++, bytes += 8)
        mask[i] = ent_load_le(bytes, 8);
    mask[last] = ent_peek(bytes, end) & ent_low_bytes((rest + 7) / 8);
    return rest == 64 || mask[last] >> rest == 0;
}

ENT_INLINE bool ent_take_list(const uint8_t *bytes, uint32_t count, uint64_t *mask, uint32_t words,
                              uint32_t total)
{
    /* The volatile keeps a compiler from calling memset for a word or two. */
    mask[0] = 0;
    for (uint32_t i = 1; i < words; i++)
        *(volatile uint64_t *)&mask[i] = 0;
    for (uint32_t least = 0; count; count--) {
        uint32_t id = *bytes++;
        if (ENT_UNLIKELY(ent_set_id_size(total) == 2))
            id |= (uint32_t)*bytes++ << 8;
        if (ENT_UNLIKELY(id < least || id >= total))
            return false;
        mask[words > 1 ? id / 64 : 0] |= (uint64_t)1 << (id % 64);
        least = id + 1;
    }
    return true;
}

/* Fills `mask`, of ent_mask_words(total) words, which is empty after a failure. */
ENT_INLINE void ent_read_set(ent_reader *in, uint64_t *mask, uint32_t words, uint32_t total,
                             uint32_t form)
{
    const uint8_t *bytes = ent_read_bytes(in, ent_set_size(total, form));
    bool is_valid = bytes && !in->status;
    if (is_valid && form == ENT_SET_BITMAP)
        is_valid = ent_take_bitmap(bytes, in->end, mask, words, total);
    else if (is_valid)
        is_valid = ent_take_list(bytes, form, mask, words, total);
    if (ENT_UNLIKELY(!is_valid)) {
        ent_read_fail(in, ENT_ERR_MALFORMED);
        memset(mask, 0, words * sizeof *mask);
    }
}

#endif
