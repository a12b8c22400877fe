/* A quick hash for tables in memory. It differs between machines. */
#ifndef SUPPORT_HASH_H
#define SUPPORT_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static inline uint32_t hash_load32(const unsigned char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t hash_load64(const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The last word overlaps the one before it, and a short key's parts overlap each other. */
static inline uint64_t hash_bytes(const void *key, size_t size)
{
    const unsigned char *bytes = key;
    uint64_t hash = hash_mix(0, size), last = 0;
    if (size >= 8) {
        const unsigned char *last_word = bytes + size - 8;
        for (; bytes < last_word; bytes += 8)
            hash = hash_mix(hash, hash_load64(bytes));
        last = hash_load64(last_word);
    } else if (size >= 4) {
        last = (uint64_t)hash_load32(bytes) << 32 | hash_load32(bytes + size - 4);
    } else if (size) {
        last = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[size / 2] << 8 | bytes[size - 1];
    }
    return hash_mix(hash_mix(hash, last), 0);
}

#endif
