/* A hash table from a 64-bit key to a number that is not zero. */
#ifndef ENT_TABLE_H
#define ENT_TABLE_H

#include "bits.h"
#include "heap.h"

typedef struct ent_table_entry {
    uint64_t key;
    uint32_t value; /* zero where the entry is free */
} ent_table_entry;

typedef struct ent_table {
    ent_table_entry *entries;
    uint32_t count, capacity; /* the capacity is zero or a power of two */
} ent_table;

#define ENT_HASH_START UINT64_C(0xcbf29ce484222325)

/* For making a key of several words. It is one to one in either argument. */
static inline uint64_t ent_hash_step(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* FNV-1a, the hash that the wire format names. */
static inline uint64_t ent_fnv1a(const void *bytes, size_t size)
{
    uint64_t hash = ENT_HASH_START;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

void ent_table_fini(ent_table *table, ent_heap *heap);

/* Zero when the key is absent. */
static inline uint32_t ent_table_get(const ent_table *table, uint64_t key)
{
    if (!table->capacity)
        return 0;
    uint32_t mask = table->capacity - 1, i = ent_hash64(key) & mask;
    while (table->entries[i].value && table->entries[i].key != key)
        i = (i + 1) & mask;
    return table->entries[i].value;
}

/* Starts loading where the key is, or would go. The table must have room. */
static inline void ent_table_prefetch(const ent_table *table, uint64_t key)
{
    ENT_PREFETCH(&table->entries[ent_hash64(key) & (table->capacity - 1)]);
}

/* Makes room for `total` keys, so that putting them cannot fail. */
bool ent_table_reserve(ent_table *table, ent_heap *heap, size_t total);
/* Replaces the value of a key that is present. For one that is not, room must be reserved. */
void ent_table_put(ent_table *table, uint64_t key, uint32_t value);
/* The key must be present. */
void ent_table_remove(ent_table *table, uint64_t key);

#endif
