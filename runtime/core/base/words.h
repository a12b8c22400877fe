/* Short runs of bytes and varints, moved a word at a time. A branch on a length that differs from
 * message to message is mispredicted, so these compute where they can. */
#ifndef ENT_WORDS_H
#define ENT_WORDS_H

#include "bits.h"

#define ENT_LOW_BITS UINT64_C(0x0101010101010101) /* of each byte */
#define ENT_TOP_BITS UINT64_C(0x8080808080808080)
/* The numbers below this have a varint that fits in a word. */
#define ENT_WORD_VARINT_LIMIT (UINT64_C(1) << 56)

enum {
    ENT_MASKED_BYTES = 128
};

/* The mask of the word `offset` bytes into something that is `size` bytes long. Neither is more
 * than ENT_MASKED_BYTES. */
ENT_INLINE uint64_t ent_mask_at(size_t size, size_t offset)
{
    static const int64_t ones[2 * ENT_MASKED_BYTES / 8 + 1] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                               -1, -1, -1, -1, -1, -1, -1, -1};
    return ent_load_le((const uint8_t *)ones + ENT_MASKED_BYTES - size + offset, 8);
}

/* A mask of the lowest `count` bytes. */
ENT_INLINE uint64_t ent_low_bytes(size_t count)
{
    return ent_mask_at(count, 0);
}

/* How far `memory` is into its aligned word. */
ENT_INLINE size_t ent_skew(const void *memory)
{
    return (uintptr_t)memory % 8;
}

/* Loads fewer than 8 bytes. */
ENT_INLINE uint64_t ent_load_short(const uint8_t *bytes, size_t size)
{
    if (size >= 4)
        return ent_load_le(bytes, 4) | ent_load_le(bytes + size - 4, 4) << 8 * (size - 4);
    if (!size)
        return 0;
    uint64_t middle = bytes[size / 2], last = bytes[size - 1];
    return bytes[0] | middle << 8 * (size / 2) | last << 8 * (size - 1);
}

/* The word at `at`, with zeros in place of the bytes from `end` on. */
ENT_INLINE uint64_t ent_peek(const uint8_t *at, const uint8_t *end)
{
    if (ENT_UNLIKELY(end - at < 8))
        return ent_load_short(at, (size_t)(end - at));
    return ent_load_le(at, 8);
}

/* Copies from `piece` to twice that many bytes, in two pieces that may overlap. Pieces of one byte
 * take up to three. */
ENT_INLINE void ent_copy_ends(uint8_t *to, const uint8_t *from, size_t size, size_t piece)
{
    memcpy(to, from, piece);
    memcpy(to + size - piece, from + size - piece, piece);
    if (piece == 1)
        to[size / 2] = from[size / 2];
}

/* As memcpy, for one byte or more. Most runs are short, and then this beats the call. */
ENT_INLINE void ent_copy(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size <= 16) {
        if (size >= 8)
            ent_copy_ends(to, from, size, 8);
        else if (size >= 4)
            ent_copy_ends(to, from, size, 4);
        else
            ent_copy_ends(to, from, size, 1);
    } else if (size <= 32) {
        ent_copy_ends(to, from, size, 16);
    } else if (size <= 64) {
        ent_copy_ends(to, from, size, 32);
    } else {
        memcpy(to, from, size);
    }
}

/* The same bytes of each of `count` items, one or more, which lie so many bytes apart. */
typedef struct ent_column {
    uint8_t *to;
    const uint8_t *from;
    size_t to_stride, from_stride, size, count;
} ent_column;

ENT_INLINE void ent_copy_column_by(ent_column column, size_t piece)
{
    for (;;) {
        if (piece)
            ent_copy_ends(column.to, column.from, column.size, piece);
        else
            memcpy(column.to, column.from, column.size);
        if (!--column.count)
            return;
        column.to += column.to_stride;
        column.from += column.from_stride;
    }
}

/* Chooses how to copy once, and not for each item. */
ENT_INLINE void ent_copy_column(ent_column column)
{
    if (column.size < 4)
        ent_copy_column_by(column, 1);
    else if (column.size <= 8)
        ent_copy_column_by(column, 4);
    else if (column.size <= 16)
        ent_copy_column_by(column, 8);
    else
        ent_copy_column_by(column, 0);
}

/* Writes the varint of a number below ENT_WORD_VARINT_LIMIT, and returns the next place. It needs
 * room for a word. */
ENT_INLINE uint8_t *ent_put_varint(uint8_t *at, uint64_t value)
{
    if (value < 1 << 14) {
        uint64_t goes_on = value > 0x7f;
        ent_store_le(at, value + (value & 0x3f80) + (goes_on << 7), 8);
        return at + 1 + goes_on;
    }
    /* Each line halves the groups of bits, and moves the upper halves up to open a gap. */
    value = (value & 0x000000000fffffffu) | (value & 0x00fffffff0000000u) << 4;
    value = (value & 0x00003fff00003fffu) | (value & 0x0fffc0000fffc000u) << 2;
    value += value & 0x3f803f803f803f80u;
    uint32_t last = ent_highest_bit(value) / 8;
    ent_store_le(at, value | (ENT_TOP_BITS & ent_low_bytes(last)), 8);
    return at + last + 1;
}

/* Finds the varint that a word starts with, and returns its size. That is zero if the varint is
 * longer than the word, or is not in its shortest form. */
ENT_INLINE size_t ent_take_varint(uint64_t word, uint64_t *value)
{
    if ((word & 0x8080) != 0x8080) {
        uint64_t goes_on = word >> 7 & 1, high = word >> 1 & 0x3f80 & (0 - goes_on);
        *value = (word & 0x7f) | high;
        if (ENT_UNLIKELY(high < goes_on))
            return 0;
        return (size_t)(1 + goes_on);
    }
    uint64_t stops = ~word & ENT_TOP_BITS;
    if (ENT_UNLIKELY(!stops))
        return 0;
    uint32_t last = ent_lowest_bit(stops) / 8;
    word &= stops ^ (stops - 1);
    if (ENT_UNLIKELY(!(word >> 8 * last)))
        return 0;
    word = (word & 0x007f007f007f007fu) | (word & 0x7f007f007f007f00u) >> 1;
    word = (word & 0x00003fff00003fffu) | (word & 0x3fff00003fff0000u) >> 2;
    *value = (word & 0x000000000fffffffu) | (word & 0x0fffffff00000000u) >> 4;
    return last + 1;
}

#endif
