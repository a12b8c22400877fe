/* The hash table: open addressing, at most half full. */
#include "support/map.h"

#include "support/hash.h"

#include <string.h>

typedef struct map_slot {
    const void *key; /* NULL in a free slot */
    const void *value;
    uint32_t size;
    uint32_t hash;
} map_slot;

static inline map_slot key_of(const void *key, size_t size)
{
    return (map_slot){key, nullptr, (uint32_t)size, (uint32_t)hash_bytes(key, size)};
}

/* The slot that holds the key, or the free one where it belongs. */
static inline map_slot *find(const map *table, map_slot key)
{
    for (size_t i = key.hash;; i++) {
        map_slot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->key || (slot->hash == key.hash && slot->size == key.size &&
                           (slot->key == key.key || memcmp(slot->key, key.key, key.size) == 0)))
            return slot;
    }
}

static bool has_room(size_t capacity, size_t count)
{
    return count * 2 <= capacity;
}

void map_reserve(map *table, size_t count)
{
    map old = *table;
    if (has_room(old.capacity, count))
        return;
    for (table->capacity = 8; !has_room(table->capacity, count);)
        table->capacity *= 2;
    table->slots = ARENA_ARRAY(table->memory, map_slot, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find(table, old.slots[i]) = old.slots[i];
}

void map_clear(map *table)
{
    if (table->capacity > 256 && table->capacity > 8 * table->count)
        *table = (map){.memory = table->memory};
    else if (table->count)
        memset(table->slots, 0, table->capacity * sizeof *table->slots);
    table->count = 0;
}

/* The key's slot. A new one has no value yet. */
static map_slot *claim(map *table, const void *bytes, size_t size)
{
    if (!has_room(table->capacity, table->count + 1))
        map_reserve(table, table->count + 1);
    map_slot key = key_of(bytes, size);
    map_slot *slot = find(table, key);
    if (!slot->key) {
        *slot = key;
        table->count++;
    }
    return slot;
}

void *map_get_bytes(const map *table, const void *key, size_t size)
{
    return table->count ? (void *)find(table, key_of(key, size))->value : nullptr;
}

void *map_get(const map *table, const char *key)
{
    return map_get_bytes(table, key, strlen(key));
}

void *map_add(map *table, const char *key, const void *value)
{
    map_slot *slot = claim(table, key, strlen(key));
    if (slot->value)
        return (void *)slot->value;
    slot->value = value;
    return nullptr;
}

void *map_add_bytes(map *table, const void *key, size_t size, const void *value)
{
    map_slot *slot = claim(table, key, size);
    if (slot->value)
        return (void *)slot->value;
    slot->key = arena_copy(table->memory, key, size);
    slot->value = value;
    return nullptr;
}

void map_set(map *table, const char *key, const void *value)
{
    claim(table, key, strlen(key))->value = value;
}
