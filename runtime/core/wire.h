/* The primitives of the wire format. After a failure a writer writes nothing more and a reader
 * returns zeros, so callers check once, at the end. */
#ifndef ENT_WIRE_H
#define ENT_WIRE_H

#include <entdef/codec.h>

#include "bits.h"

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

static inline uint32_t ent_set_id_size(uint32_t total)
{
    return total < 255 ? 1 : 2;
}

static inline uint32_t ent_set_bitmap_size(uint32_t total)
{
    return (total + 7) / 8;
}

/* The count to write before the set: its size, or ENT_SET_BITMAP. */
ENT_INLINE uint32_t ent_set_form(const uint64_t *mask, uint32_t words, uint32_t total)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < words; i++)
        count += ent_bit_count(mask[i]);
    bool is_list =
        count < ENT_SET_BITMAP && count * ent_set_id_size(total) <= ent_set_bitmap_size(total);
    return is_list ? count : ENT_SET_BITMAP;
}

ENT_INLINE void ent_write_set(ent_writer *out, const uint64_t *mask, uint32_t words, uint32_t total,
                              uint32_t form)
{
    if (form == ENT_SET_BITMAP) {
        for (uint32_t i = 0; i < ent_set_bitmap_size(total); i++)
            ent_write_byte(out, (uint8_t)(mask[i / 8] >> (i % 8 * 8)));
        return;
    }
    for (ent_bits it = ent_bits_of(mask, words); ent_bits_next(&it);)
        ent_write_uint(out, it.bit, ent_set_id_size(total));
}

/* Fills `mask`, which is empty after a failure. */
ENT_INLINE void ent_read_set(ent_reader *in, uint64_t *mask, uint32_t words, uint32_t total,
                             uint32_t form)
{
    bool is_valid = true;
    for (uint32_t i = 0; i < words; i++)
        mask[i] = 0;
    if (form == ENT_SET_BITMAP) {
        for (uint32_t i = 0; i < ent_set_bitmap_size(total); i++)
            mask[i / 8] |= (uint64_t)ent_read_byte(in) << (i % 8 * 8);
        is_valid = total % 64 == 0 || mask[total / 64] >> (total % 64) == 0;
    } else {
        for (uint32_t i = 0, least = 0; i < form && is_valid; i++) {
            uint32_t id = (uint32_t)ent_read_uint(in, ent_set_id_size(total));
            is_valid = id >= least && id < total;
            if (is_valid)
                ent_mask_add(mask, id);
            least = id + 1;
        }
    }
    if (ENT_UNLIKELY(!is_valid || in->status)) {
        ent_read_fail(in, ENT_ERR_MALFORMED);
        memset(mask, 0, words * sizeof *mask);
    }
}

#endif
