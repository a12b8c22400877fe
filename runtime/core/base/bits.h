/* Bit counting and little-endian loads and stores, with a fallback for every built-in. */
#ifndef ENT_BITS_H
#define ENT_BITS_H

#include <entdef/schema.h>

#include <float.h>
#include <string.h>

/* Extra precision would change who sees what, and so the bytes that are sent. */
#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "Floats have extra precision: use -msse2 -mfpmath=sse, or on s390x -fexcess-precision=fast."
#endif

#if defined(_WIN32) || (defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
#define ENT_LITTLE_ENDIAN 1
#else
#define ENT_LITTLE_ENDIAN 0
#endif

#if defined(__GNUC__) && !defined(__OPTIMIZE_SIZE__)
#define ENT_INLINE static inline __attribute__((always_inline))
#else
#define ENT_INLINE static inline
#endif

#ifdef __GNUC__
#define ENT_NOINLINE __attribute__((noinline))
#define ENT_MAY_ALIAS __attribute__((may_alias))
#define ENT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* The empty asm keeps gcc from dropping a function or loop that does nothing but this. */
#define ENT_PREFETCH(address)        \
    do {                             \
        __builtin_prefetch(address); \
        __asm__ volatile("");        \
    } while (0)
/* The same, as far as the second cache. Of these, a burst is not dropped. */
#define ENT_PREFETCH_FAR(address)          \
    do {                                   \
        __builtin_prefetch(address, 0, 2); \
        __asm__ volatile("");              \
    } while (0)
#else
#define ENT_NOINLINE
#define ENT_MAY_ALIAS
#define ENT_UNLIKELY(condition) (condition)
#define ENT_PREFETCH(address) ((void)(address))
#define ENT_PREFETCH_FAR(address) ((void)(address))
#endif

#define ENT_MAX_MASK_WORDS (ENT_MAX_PROPERTIES / 64)

static inline uint32_t ent_bit_count(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + (word >> 2 & 0x3333333333333333u);
    return (uint32_t)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
}

/* `word` is not zero. */
static inline uint32_t ent_lowest_bit(uint64_t word)
{
#ifdef __GNUC__
    return (uint32_t)__builtin_ctzll(word);
#else
    return ent_bit_count((word & (0 - word)) - 1);
#endif
}

/* `word` is not zero. */
static inline uint32_t ent_highest_bit(uint64_t word)
{
#ifdef __GNUC__
    return 63 - (uint32_t)__builtin_clzll(word);
#else
    uint32_t bit = 0;
    while (word >>= 1)
        bit++;
    return bit;
#endif
}

static inline void ent_mask_add(uint64_t *mask, uint32_t bit)
{
    mask[bit / 64] |= (uint64_t)1 << (bit % 64);
}

static inline void ent_mask_remove(uint64_t *mask, uint32_t bit)
{
    mask[bit / 64] &= ~((uint64_t)1 << (bit % 64));
}

static inline bool ent_mask_any(const uint64_t *mask, uint32_t words)
{
    uint64_t any = 0;
    for (uint32_t i = 0; i < words; i++)
        any |= mask[i];
    return any != 0;
}

/* Words in a mask of that many bits; at least one. */
static inline uint32_t ent_mask_words(uint32_t bit_count)
{
    return bit_count ? (bit_count + 63) / 64 : 1;
}

/* Walks the set bits of a mask, lowest first:
 *     for (ent_bits it = ent_bits_of(mask, words); ent_bits_next(&it);) use(it.bit); */
typedef struct ent_bits {
    const uint64_t *mask;
    uint64_t rest;
    uint32_t word, words, bit;
} ent_bits;

ENT_INLINE ent_bits ent_bits_of(const uint64_t *mask, uint32_t words)
{
    return (ent_bits){mask, mask[0], 0, words, 0};
}

ENT_INLINE bool ent_bits_next(ent_bits *it)
{
    while (!it->rest) {
        if (++it->word >= it->words)
            return false;
        it->rest = it->mask[it->word];
    }
    it->bit = it->word * 64 + ent_lowest_bit(it->rest);
    it->rest &= it->rest - 1;
    return true;
}

ENT_INLINE uint64_t ent_load_le(const uint8_t *bytes, uint32_t size)
{
    uint64_t value = 0;
    if (ENT_LITTLE_ENDIAN && size == 8) {
        memcpy(&value, bytes, 8);
        return value;
    }
    if (ENT_LITTLE_ENDIAN && size == 4) {
        uint32_t half;
        memcpy(&half, bytes, 4);
        return half;
    }
    for (uint32_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

ENT_INLINE void ent_store_le(uint8_t *bytes, uint64_t value, uint32_t size)
{
    if (ENT_LITTLE_ENDIAN && size == 8) {
        memcpy(bytes, &value, 8);
        return;
    }
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> (8 * i));
}

/* `size` is a constant of at most 16, so that this makes no call. */
ENT_INLINE void ent_swap_piece(uint8_t *left, uint8_t *right, size_t size)
{
    uint8_t held[16];
    memcpy(held, left, size);
    memcpy(left, right, size);
    memcpy(right, held, size);
}

static inline void ent_swap_bytes(void *a, void *b, size_t size)
{
    uint8_t *left = a, *right = b;
    size_t done = 0;
    for (; size - done >= 16; done += 16)
        ent_swap_piece(left + done, right + done, 16);
    for (; size - done >= 4; done += 4)
        ent_swap_piece(left + done, right + done, 4);
    for (; done < size; done++)
        ent_swap_piece(left + done, right + done, 1);
}

/* fabs and copysign, which may be in libm. `magnitude` is not negative. */
ENT_INLINE double ent_magnitude(double number)
{
#ifdef __GNUC__
    return __builtin_fabs(number);
#else
    return number < 0 ? -number : number;
#endif
}

ENT_INLINE float ent_float_magnitude(float number)
{
#ifdef __GNUC__
    return __builtin_fabsf(number);
#else
    return number < 0 ? -number : number;
#endif
}

ENT_INLINE double ent_with_sign(double magnitude, double number)
{
#ifdef __GNUC__
    return __builtin_copysign(magnitude, number);
#else
    return number < 0 ? -magnitude : magnitude;
#endif
}

/* Starts loading memory that is about to be used. */
ENT_INLINE void ent_prefetch(const void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += 64)
        ENT_PREFETCH((const char *)memory + at);
    ENT_PREFETCH((const char *)memory + size - 1);
}

static inline uint32_t ent_least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static inline size_t ent_round8(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

static inline uint32_t ent_hash64(uint64_t key)
{
    return (uint32_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15u >> 32);
}

#endif
