/* A quick hash for tables in memory. It differs between machines. */
#ifndef SUPPORT_HASH_H
#define SUPPORT_HASH_H

#include "base/table.h"

static inline uint64_t hash_bytes(const void *key, size_t size)
{
    const unsigned char *bytes = key;
    uint64_t hash = size, word = 0;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = ent_hash_step(hash, word);
    }
    while (size)
        word = word << 8 | bytes[--size];
    return ent_hash_step(ent_hash_step(hash, word), 0);
}

#endif
